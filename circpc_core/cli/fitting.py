"""`circpc fit`, `circpc compare` and `circpc setup`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from circpc_core.analysis.checks import check
from circpc_core.analysis.compare import compare
from circpc_core.analysis.dependence import Allowance, allow_for_dependence
from circpc_core.analysis.fit import DEFAULT_SEED, Fit, fit
from circpc_core.analysis.fitted import Parametric
from circpc_core.analysis.groups import fit_groups
from circpc_core.analysis.models import compare_models, suggest
from circpc_core.analysis.modes import fit_modes
from circpc_core.analysis.power_scaling import power_scaling
from circpc_core.analysis.uniformity import direction_test
from circpc_core.cli.inputs import with_inputs
from circpc_core.cli.options import JsonFlag
from circpc_core.cli.output import Output, tell
from circpc_core.cli.priors import only, prior_rows
from circpc_core.cli.progress import progress_on_stderr
from circpc_core.cli.reading import sample_rows
from circpc_core.data.sample import Sample
from circpc_core.engines.stan.build import set_up
from circpc_core.engines.stan.run import Sampling
from circpc_core.errors import InputError
from circpc_core.priors.prior import Prior
from circpc_core.report import tables
from circpc_core.report.files import csv_bytes, netcdf_bytes, write_report
from circpc_core.saving import save

Engine = Annotated[str, typer.Option(metavar="stan|exact", help="NUTS in Stan, or quadrature.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same draws.")]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="Stan's time limit for each fit.")]


def setup_command() -> None:
    """Install Stan's toolchain if needed, and compile the models."""
    set_up(progress_on_stderr())
    tell("Stan is ready.")


def _add_fit(output: Output, result: Allowance[Parametric]) -> None:
    fitted = result.independent
    output.fields |= result.to_dict()
    output.add(f"{result.leading.explain()} {result.notice}", tables.summary_table(result.named()))
    if isinstance(fitted, Fit):
        test = direction_test(fitted.sample, fitted.prior)
        output.fields["direction_test"] = test.to_dict()
        output.add(tables.direction_table(test))
    if fitted.engine == "stan":
        output.add(tables.diagnostics_table(fitted), f"Divergences: {fitted.diagnostics['divergences']}")
    output.warnings += fitted.warnings


def _add_checks(output: Output, fitted: Parametric) -> None:
    checks = check(fitted)
    suggestion = suggest(checks)
    output.fields |= checks.to_dict() | {"suggestion": suggestion and vars(suggestion)}
    output.add(f"{checks.explain()} {suggestion.reason if suggestion else ''}", tables.checks_table(checks))


def _add_power_scaling(output: Output, fitted: Parametric) -> None:
    if not isinstance(fitted, Fit):
        raise InputError("Power-scaling is for models with one mode. Leave out --modes or --power-scaling.")
    sensitivities = power_scaling(fitted)
    output.fields["power_scaling"] = sensitivities.to_dict("index")
    output.add(tables.power_scaling_table(sensitivities))


def _add_groups(output: Output, sample: Sample, prior: Prior, **settings: Any) -> None:
    grouped = fit_groups(sample, prior, **settings)
    output.fields |= grouped.to_dict() | {"sharing": None}
    output.add(tables.groups_table(grouped))
    if grouped.contrasts:
        output.add(tables.contrasts_table(grouped.contrasts, sample.convention, prior.family.symbol))
    if len(grouped.comparable) > 1:
        sharing = grouped.sharing(settings["progress"])
        output.fields["sharing"] = sharing.to_dict()
        output.add(" ".join([sharing.explain(), *sharing.notes]), tables.ranking_table(sharing))
    output.warnings += grouped.warnings


@with_inputs
def fit_command(
    sample: Sample,
    priors: list[Prior],
    engine: Engine = "stan",
    seed: Seed = DEFAULT_SEED,
    modes: Annotated[
        str | None, typer.Option(metavar="2|opposed|background", help="Fit a mixture, in Stan.")
    ] = None,
    eta: Annotated[float, typer.Option(help="A learning rate: the power of the likelihood.")] = 1.0,
    beta: Annotated[float, typer.Option(help="Use the β-loss, which above 1 discounts outliers.")] = 1.0,
    checks: Annotated[bool, typer.Option("--checks", help="Add the predictive checks.")] = False,
    scaling: Annotated[bool, typer.Option("--power-scaling", help="Add power-scaling sensitivity.")] = False,
    draws: Annotated[Path | None, typer.Option(metavar="OUT.csv|OUT.nc", help="Save the draws.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="OUT.html", help="Save a report.")] = None,
    timeout: Timeout = Sampling.timeout,
    as_json: JsonFlag = False,
) -> None:
    """Fit a model to a file of angles."""
    prior, progress = only(priors), progress_on_stderr()
    settings: dict[str, Any] = {"seed": seed, "sampling": Sampling(timeout=timeout), "progress": progress}
    for path, endings in ((draws, (".csv", ".nc")), (report, (".html", ".htm"))):
        if path and path.suffix.lower() not in endings:
            raise InputError(f"{path} should end in {' or '.join(endings)}.")
    if draws and draws.name == sample.provenance.source and draws.exists():
        raise InputError(f"--draws would overwrite the data in {draws}. Choose another name.")
    output = Output(
        [*sample_rows(sample), *prior_rows(prior, sample.convention)], list(sample.provenance.warnings)
    )

    if sample.groups is not None:
        if modes or draws or checks or scaling or (eta, beta) != (1, 1):
            raise InputError(
                "--by fits one mode by ordinary Bayes. For more, pick one group with --where instead."
            )
        _add_groups(output, sample, prior, engine=engine.lower(), **settings)
        result: Allowance[Parametric] | None = (
            allow_for_dependence(fit(sample, prior, engine.lower(), **settings)) if report else None
        )
    else:
        if modes and (engine.lower() != "stan" or beta != 1):
            raise InputError(
                "Mixtures are fitted in Stan, with the likelihood. Leave out --engine and --beta."
            )
        fitted = (
            fit_modes(sample, prior, modes.lower(), eta=eta, **settings)
            if modes
            else fit(sample, prior, engine.lower(), eta=eta, beta=beta, **settings)
        )
        _add_fit(output, result := allow_for_dependence(fitted, progress))
        if checks:
            _add_checks(output, fitted)
        if scaling:
            _add_power_scaling(output, fitted)
        if draws:
            is_csv = draws.suffix.lower() == ".csv"
            save(draws, csv_bytes(result.leading.draws_table()) if is_csv else netcdf_bytes(result.leading))
    if report and result:
        write_report(result, report)
    output.print(as_json)


@with_inputs
def compare_command(
    sample: Sample,
    priors: list[Prior],
    engine: Engine = "stan",
    seed: Seed = DEFAULT_SEED,
    families: Annotated[
        bool, typer.Option("--all-families", help="Carry one statement across every family.")
    ] = False,
    modes: Annotated[
        str | None, typer.Option(metavar="2,opposed,background", help="Rank mixtures with them.")
    ] = None,
    timeout: Timeout = Sampling.timeout,
    as_json: JsonFlag = False,
) -> None:
    """Compare every valid mix of comma-separated --family, --base, --u and --alpha."""
    settings: dict[str, Any] = {"sampling": Sampling(timeout=timeout), "progress": progress_on_stderr()}
    output = Output(sample_rows(sample), list(sample.provenance.warnings))
    if sample.groups is not None:
        output.warnings.append("The groups are pooled here. `circpc fit --by` fits them apart.")
    if families or modes:
        mixtures = [name.strip().lower() for name in modes.split(",")] if modes else []
        comparison = compare_models(sample, only(priors), engine.lower(), seed, modes=mixtures, **settings)
        output.add(tables.ranking_table(comparison))
    else:
        comparison = compare(sample, priors, engine.lower(), seed, **settings)
        named = {f"{i}: {one.label}": one for i, one in enumerate(comparison.fits, 1) if isinstance(one, Fit)}
        numbers = [str(i) for i in range(1, len(named) + 1)]
        output.add(tables.posteriors_table(named, "Model"), tables.scores_table(comparison, numbers, "Model"))
    output.add(" ".join([comparison.explain(), *comparison.notes]))
    output.fields |= comparison.to_dict()
    output.warnings += comparison.sampling_warnings
    output.print(as_json)
