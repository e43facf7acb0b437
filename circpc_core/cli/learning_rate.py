"""`circpc learning-rate`."""

from pathlib import Path
from typing import Annotated

import typer

from circpc_core.analysis.fit import ENGINES
from circpc_core.cli.inputs import with_inputs
from circpc_core.cli.options import JsonFlag
from circpc_core.cli.output import Output
from circpc_core.cli.priors import only, prior_rows
from circpc_core.cli.progress import progress_on_stderr
from circpc_core.cli.reading import load, sample_rows
from circpc_core.data.options import ReadOptions
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError, choose
from circpc_core.generalised.one_sample import discounts, learn_rate, wording
from circpc_core.generalised.splits import SHARE
from circpc_core.priors.prior import Prior
from circpc_core.report import tables
from circpc_core.report.files import write_report

Word = str | None


def _read_held_out(path: Path, options: ReadOptions) -> Sample:
    try:
        return load(path, options)
    except InputError as error:
        raise InputError(f"In the held-out file: {error}") from None


@with_inputs
def learning_rate_command(
    sample: Sample,
    priors: list[Prior],
    held_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Angles that you trust, to calibrate on.")
    ] = None,
    held_out_group: Annotated[
        Word, typer.Option(metavar="LABEL", help="With --by: the group that you trust.")
    ] = None,
    split: Annotated[
        Word, typer.Option(metavar="random|blocks", help="By default, blocks for rows in time order.")
    ] = None,
    held_out_share: Annotated[
        float, typer.Option(help="The share of the angles that a split holds out.", show_default="1/3")
    ] = SHARE,
    target: Annotated[
        Word, typer.Option(metavar="product|pooled", help="By default, pooled for rows in time order.")
    ] = None,
    loss: Annotated[
        str, typer.Option(metavar="likelihood|beta", help="beta learns b = 1/β as well as η.")
    ] = "likelihood",
    eta: Annotated[float | None, typer.Option(help="With --loss beta: fix η, and learn only b.")] = None,
    hyperprior: Annotated[
        str, typer.Option(metavar="uniform|exponential", help="η's prior: on (0, 1], or with mean 3.")
    ] = "uniform",
    splits: Annotated[int, typer.Option(help="How many splits to compare the estimate over.")] = 5,
    engine: Annotated[str, typer.Option(metavar="exact|stan", help="For the fit at the estimate.")] = "exact",
    seed: Annotated[int, typer.Option(help="For the random split, and for Stan.")] = 1,
    report: Annotated[
        Path | None, typer.Option(metavar="OUT.html", help="Save a report of the recommended fit.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Learn from held-out angles how far to trust the model."""
    choose(ENGINES, engine := engine.lower(), "engine")
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{report} should end in .html or .htm.")
    prior, progress = only(priors), progress_on_stderr()
    trusted = _read_held_out(held_out, ReadOptions.from_dict(sample.provenance.choices)) if held_out else None
    result = learn_rate(
        sample,
        prior,
        loss=loss.lower(),
        eta=eta,
        held_out=trusted,
        held_out_group=held_out_group,
        split=split and split.lower(),
        share=held_out_share,
        target=target and target.lower(),
        hyperprior=hyperprior.lower(),
        seed=seed,
        progress=progress,
    )
    repeats = result.repeats(splits, progress)
    fitted = result.fit.with_stan(progress=progress) if engine == "stan" else result.fit
    warnings = [*sample.provenance.warnings, *fitted.warnings]
    warnings += [f"Held-out file: {warning}" for warning in trusted.provenance.warnings] if trusted else []
    output = Output([*sample_rows(sample), *prior_rows(prior, sample.convention)], warnings)
    if as_json:
        output.fields |= result.to_dict() | {"fit": fitted.to_dict(), "splits": repeats.to_dict("records")}
        output.fields["held_out"] = trusted and trusted.to_dict()
    else:
        if trusted:
            output.add(
                "Held out: " + "; ".join(f"{name.lower()} {text}" for name, text in sample_rows(trusted))
            )
        output.add(wording.method(result), result.explain(), wording.estimators_table(result))
        remarks = [*result.notes, wording.stability(repeats)]
        if result.beta != 1:
            remarks.append(wording.discounting(discounts(result.fit), result.beta))
        output.add(*filter(None, remarks), tables.summary_table(result.fits | {"Calibrated": fitted}))
    output.print(as_json)
    if report:
        write_report(fitted if result.recommended is result.fit else result.recommended, report)
