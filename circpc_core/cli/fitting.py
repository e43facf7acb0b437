"""`circpc fit`, `circpc compare` and `circpc setup`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from circpc_core.analysis.activity import activity
from circpc_core.analysis.checks import check
from circpc_core.analysis.compare import Comparison, compare, compare_models, comparison_of
from circpc_core.analysis.dropping import dropped, terms_named
from circpc_core.analysis.effects.predictions import chosen_values, require_predictable
from circpc_core.analysis.fit import solve
from circpc_core.cli.inputs import (
    Engine,
    FileArgument,
    Given,
    Modes,
    Report,
    Terms,
    Timeout,
    Word,
    predicted_at,
    shared_options,
    term_options,
)
from circpc_core.cli.options import JsonFlag, with_groups
from circpc_core.cli.output import show, tell
from circpc_core.cli.prior_choices import names, only
from circpc_core.cli.progress import progress_on_stderr
from circpc_core.engines.stan.build import set_up
from circpc_core.engines.stan.run import Sampling
from circpc_core.errors import choose
from circpc_core.model.model import MODELS
from circpc_core.model.shapes import ONE_MODE, SHAPES
from circpc_core.report.writing import write_report
from circpc_core.saving import save
from circpc_core.sections.activity import activity_section, has_activity, suited
from circpc_core.sections.checks import checks_section
from circpc_core.sections.direction import direction_section
from circpc_core.sections.effects import drops_section, predictions_section
from circpc_core.sections.files import draws_files
from circpc_core.sections.fit import diagnostics_section, fit_section
from circpc_core.sections.groups import comparisons_of_groups
from circpc_core.sections.inputs import data_section, prior_section
from circpc_core.sections.ranking import ranking_section
from circpc_core.sections.sensitivity import power_scaling_section, sensitivity_section


def setup_command() -> None:
    """Install Stan's toolchain if needed, and compile the models."""
    set_up(progress_on_stderr())
    tell("Stan is ready.")


@with_groups(terms=term_options, given=shared_options)
def fit_command(
    given: Given,
    terms: Terms,
    file: FileArgument = None,
    engine: Engine = None,
    modes: Modes = None,
    eta: Annotated[float | None, typer.Option(help="A learning rate: the power of the likelihood.")] = None,
    beta: Annotated[
        float | None, typer.Option(help="Use the β-loss, which above 1 discounts outliers.")
    ] = None,
    predict: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A=1,2,B=x", help="With terms: predict at every mix of these values. Repeatable."
        ),
    ] = None,
    drop: Annotated[
        Word,
        typer.Option(
            metavar="A,B|each", help="Refit without each of these terms, for its paired LOO difference."
        ),
    ] = None,
    pair: Annotated[
        Word, typer.Option(metavar="A,B", help="The two groups whose overlap is described.")
    ] = None,
    day: Annotated[Word, typer.Option(metavar="FROM,TO", help="The hours of day, such as 6,18:30.")] = None,
    centre: Annotated[
        Word, typer.Option(metavar="noon|midnight", help="The middle of the report's picture of a day.")
    ] = None,
    checks: Annotated[bool, typer.Option("--checks", help="Add the predictive checks.")] = False,
    scaling: Annotated[bool, typer.Option("--power-scaling", help="Add power-scaling sensitivity.")] = False,
    draws: Annotated[Path | None, typer.Option(metavar="OUT.csv|OUT.nc", help="Save the draws.")] = None,
    report: Report = None,
    timeout: Timeout = Sampling.timeout,
    as_json: JsonFlag = False,
) -> None:
    """Fit a model to a file of angles."""
    given.protect(file, report=report, draws=draws)
    sample, progress = given.sample(file), progress_on_stderr()
    prior = only(given.priors(sample))
    inputs = given.inputs(
        sample, prior, "stan", timeout, terms, engine=engine, modes=modes, eta=eta, beta=beta
    )
    given.sizes.refuse_idle(inputs.model)
    at = predicted_at(predict, inputs.sample) if predict else chosen_values(inputs, given.project.predicted)
    require_predictable(inputs, at)
    dropping = terms_named(inputs.model, None if drop == "each" else drop) if drop else []
    (fit,) = solve([inputs], progress)
    sections = [
        data_section(inputs.sample),
        prior_section(prior, sample.convention, inputs.model.between, model=inputs.model),
        fit_section(fit, progress=progress),
    ]
    sections += [predictions_section(fit, at)] if at else []
    sections += [drops_section(dropped(fit, dropping, progress))] if dropping else []
    sections += comparisons_of_groups(fit, progress) if fit.groups and not fit.model.terms else []
    typed: dict[str, Any] = {
        "pair": pair and [own.strip() for own in pair.split(",")],
        "day": names(day),
        "centre": centre,
    }
    chosen = suited(fit, given.project.activity.keywords(fit.groups)) | {k: v for k, v in typed.items() if v}
    curves = [activity(fit, progress=progress, **chosen)] if chosen or has_activity(fit) else []
    sections += map(activity_section, curves)
    sections += [direction_section(fit, progress, with_map=False)] if fit.model.parameters else []
    sections += [diagnostics_section(fit)] if fit.engine != "exact" else []
    sections += [checks_section(check(fit, progress))] if checks else []
    sections += [power_scaling_section(fit)] if scaling else []
    if draws:
        save(
            draws,
            next(own for own in draws_files(fit) if own.file_name.endswith(draws.suffix.lower())).content(),
        )
    if report:
        results: list[object] = [fit, *(curves if chosen else [])]
        if given.project.has_grid:
            grid, faults = given.project.grid_priors(inputs)
            results.append(compare(fit, grid, progress=progress))
            given.warnings += faults
        write_report(results, report, given.project.notes, progress, at)
    show(sections, given.warnings, as_json)


@with_groups(terms=term_options, given=shared_options)
def compare_command(
    given: Given,
    terms: Terms,
    file: FileArgument = None,
    engine: Engine = None,
    families: Annotated[
        bool, typer.Option("--all-families", help="Rank every family, the curve and two modes.")
    ] = False,
    modes: Annotated[
        Word, typer.Option(metavar="2,opposed,any,…", help="Add these models, as for fit.")
    ] = None,
    eta: Annotated[float | None, typer.Option(help="A learning rate for every fit.")] = None,
    beta: Annotated[float | None, typer.Option(help="The β-loss for every fit.")] = None,
    report: Report = None,
    timeout: Timeout = Sampling.timeout,
    as_json: JsonFlag = False,
) -> None:
    """Compare every valid mix of comma-separated --family, --base, --u and --alpha."""
    given.protect(file, report=report)
    sample, progress = given.sample(file), progress_on_stderr()
    priors, shapes = given.priors(sample), [name for name in names(modes) if name != "1"]
    shape = "1" if modes or families else None
    batch = [
        given.inputs(sample, own, "stan", timeout, terms, engine=engine, modes=shape, eta=eta, beta=beta)
        for own in priors
    ]
    comparison: Comparison
    bend = given.sizes.prior(given.project.model, "bend", (), sample.convention)
    if families or (shapes and len(priors) == 1):
        family, saved = MODELS[given.project.model.name or only(priors).family.name]
        also = [saved.name] * (saved != ONE_MODE and family is only(priors).family)
        comparison = compare_models(batch[0], modes=shapes or None, also=also, bend=bend, progress=progress)
        section = ranking_section(comparison)
    else:
        if given.project.has_grid and given.choices.is_empty:
            grid, faults = given.project.grid_priors(batch[0])
            batch = [batch[0].changed(prior=own) for own in grid]
            given.warnings += faults
        for name in shapes:
            # A mixture or a curve is of one family, so the priors of others keep to one mode.
            needed = choose(SHAPES, name, "choice of modes").family
            suited = [own for own in batch[: len(priors)] if needed in (None, own.model.family)]
            batch += [own.changed(modes=name, bend=bend) for own in suited or batch[:1]]
        section = sensitivity_section(comparison := comparison_of(solve(batch, progress)))
    given.sizes.refuse_idle(*(own.model for own in comparison.fits))
    if batch[0].model.by_group:
        given.warnings.append(
            "Each group is fitted apart, and a score is the sum over groups. Leave out --by to pool."
        )
    if report:
        write_report(comparison, report, given.project.notes, progress)
    show([data_section(batch[0].sample), section], given.warnings, as_json)
