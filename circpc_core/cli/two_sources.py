"""`circpc two-sources`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from circpc_core.cli.inputs import Given, Report, Word, lowered, shared_options
from circpc_core.cli.options import JsonFlag, with_groups
from circpc_core.cli.output import show
from circpc_core.cli.prior_choices import only
from circpc_core.cli.progress import progress_on_stderr
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError
from circpc_core.generalised.two_sources.analysis import two_sources
from circpc_core.model.model import Model
from circpc_core.project.choices import SourceChoices
from circpc_core.project.data_file import MAIN
from circpc_core.report.writing import write_report
from circpc_core.sections.inputs import data_section, prior_section
from circpc_core.sections.two_sources import two_sources_section

Value = float | None


def _source(given: Given, role: str, path: Path | None, group: Word, is_shared: bool = False) -> Sample:
    if given.reading.by and group is None:
        raise InputError(f"With --by, say which group is {role}: give --{role}-group.")
    try:
        sample = given.sample(path, role if group is None else MAIN, is_shared)
        return sample if group is None else sample.group(group)
    except InputError as error:
        raise InputError(f"In the {role} source: {error}") from None


@with_groups(given=shared_options)
def two_sources_command(
    given: Given,
    trusted: Annotated[Path | None, typer.Argument(help="The file of angles that you trust.")] = None,
    suspect: Annotated[
        Path | None,
        typer.Argument(help="The file with an unknown offset. Leave out for two groups of one file."),
    ] = None,
    offset_kappa: Annotated[
        Value, typer.Option(metavar="K", help="The offset is von Mises(0, K): 50 keeps it within about 13°.")
    ] = None,
    method: Annotated[Word, typer.Option(help="eta (the default), gamma, eta-beta, cut or bayes.")] = None,
    eta: Annotated[Value, typer.Option(help="Fix η: 0 is the cut and 1 is Bayes.")] = None,
    gamma: Annotated[Value, typer.Option(help="Fix γ: 0 is the cut and 1 is Bayes.")] = None,
    beta: Annotated[
        Value, typer.Option(help="Fix β: 1 is the likelihood, and more discounts outliers.")
    ] = None,
    target: Annotated[Word, typer.Option(help="Learn the rate for: product or pooled.")] = None,
    trusted_group: Annotated[Word, typer.Option(metavar="LABEL", help="With --by.")] = None,
    suspect_group: Annotated[Word, typer.Option(metavar="LABEL", help="With --by.")] = None,
    report: Report = None,
    as_json: JsonFlag = False,
) -> None:
    """Combine a trusted sample with a suspect one. A rate that is not fixed is learned."""
    given.protect(trusted, suspect, report=report)
    if given.between.typed:
        raise InputError(f"Two sources take no prior between subjects. Drop {given.between.typed}.")
    project, progress = given.project, progress_on_stderr()
    if trusted is None and trusted_group is None and suspect_group is None:
        first, second = project.sources(lambda role: given.sample(None, role))
    elif trusted_group == suspect_group and (
        suspect is None or trusted is None or suspect.resolve() == trusted.resolve()
    ):
        raise InputError(
            "The trusted and the suspect source are the same data. Give two files, or one file with "
            "--by COLUMN and different labels for --trusted-group and --suspect-group."
        )
    else:
        try:
            first, suits_first = _source(given, "trusted", trusted, trusted_group), True
        except InputError:
            first, suits_first = _source(given, "trusted", trusted, trusted_group, is_shared=True), False
        second = _source(given, "suspect", suspect or trusted, suspect_group, is_shared=suits_first)
    if offset_kappa is None and project.two_sources == SourceChoices():
        raise InputError(
            "Say how large the suspect source's offset may be, with --offset-kappa: 50 is within about 13°."
        )
    # A method or a rate replaces the project's method together with its rates.
    saved, rates = project.two_sources_keywords(), lowered(method=method, eta=eta, gamma=gamma, beta=beta)
    keywords = {
        name: value for name, value in saved.items() if not rates or name in ("offset_kappa", "target")
    }
    keywords |= rates | lowered(offset_kappa=offset_kappa, target=target)
    prior = only(given.priors(first))
    _, model, how = project.inputs(first, prior).changed(by_group=False, **given.settings)
    if replace(model, between=None) != Model(model.prior):
        given.warnings.append(
            "Each source has one mode and the method's own rates, not the project's mixture or rate."
        )
    result = two_sources(
        first, second, prior=prior, seed=how.seed, level=how.level, progress=progress, **keywords
    )
    if report:
        write_report(result, report, project.notes, progress)
    sources = [data_section(first, "Trusted source"), data_section(second, "Suspect source")]
    show(
        [*sources, prior_section(prior, first.convention), two_sources_section(result)],
        given.warnings,
        as_json,
    )
