"""`circpc two-sources`."""

from pathlib import Path
from typing import Annotated

import typer

from circpc_core.analysis import words
from circpc_core.analysis.groups import split
from circpc_core.cli.options import JsonFlag, with_groups
from circpc_core.cli.output import Output
from circpc_core.cli.prior_choices import PriorChoices, prior_options
from circpc_core.cli.priors import only, prior_rows
from circpc_core.cli.progress import progress_on_stderr
from circpc_core.cli.reading import load, reading_options
from circpc_core.data.options import ReadOptions
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError, choose
from circpc_core.generalised.two_sources import TwoSources, two_sources, wording
from circpc_core.project.file import Project

Value = float | None


def _source(role: str, path: Path, group: str | None, options: ReadOptions) -> Sample:
    if options.by and group is None:
        raise InputError(f"With --by, say which group is {role}: give --{role}-group.")
    try:
        sample = load(path, options)
        return sample if group is None else choose(split(sample), group, "group")
    except InputError as error:
        raise InputError(f"In the {role} source: {error}") from None


def _describe(sample: Sample, group: str | None) -> str:
    provenance = sample.provenance
    place = f"{provenance.source}, column {provenance.column}" + f", group {group}" * (group is not None)
    return f"{place}: {words.contents(sample)}"


def _output(result: TwoSources, groups: tuple[str | None, str | None]) -> Output:
    own, kappa = result.leading, result.stages.offset.kappa
    limit = result.convention.format_width(wording.offset_limit(kappa))
    sources = {"Trusted": result.trusted, "Suspect": result.suspect}
    heading = [
        *((role, _describe(sources[role], group)) for role, group in zip(sources, groups, strict=True)),
        *prior_rows(result.stages.trusted.prior, result.convention),
        ("Offset prior", f"K = {kappa:g}: within ±{limit} with 90% probability"),
    ]
    warnings = [f"{role} source: {text}" for role, one in sources.items() for text in one.provenance.warnings]
    output = Output(heading, warnings + result.warnings)
    if result.widened:
        output.add(wording.dependence(own), wording.table(own), "Taking the rows as independent:")
    output.add(wording.table(result), result.explain(), wording.learning(own), *wording.notes(own))
    return output


@with_groups(options=reading_options, choices=prior_options)
def two_sources_command(
    trusted: Annotated[Path, typer.Argument(help="The file of angles that you trust.")],
    options: ReadOptions,
    choices: PriorChoices,
    offset_kappa: Annotated[
        float, typer.Option(metavar="K", help="The offset is von Mises(0, K): 50 keeps it within about 13°.")
    ],
    suspect: Annotated[
        Path | None,
        typer.Argument(help="The file with an unknown offset. Leave out for two groups of one file."),
    ] = None,
    method: Annotated[
        str | None, typer.Option(help="eta (the default), gamma, eta-beta, cut or bayes.")
    ] = None,
    eta: Annotated[Value, typer.Option(help="Fix η: 0 is the cut and 1 is Bayes.")] = None,
    gamma: Annotated[Value, typer.Option(help="Fix γ: 0 is the cut and 1 is Bayes.")] = None,
    beta: Annotated[
        Value, typer.Option(help="Fix β: 1 is the likelihood, and more discounts outliers.")
    ] = None,
    target: Annotated[str | None, typer.Option(help="Learn the rate for: product or pooled.")] = None,
    trusted_group: Annotated[str | None, typer.Option(metavar="LABEL", help="With --by.")] = None,
    suspect_group: Annotated[str | None, typer.Option(metavar="LABEL", help="With --by.")] = None,
    seed: Annotated[int, typer.Option(help="For the split of the trusted angles.")] = 1,
    as_json: JsonFlag = False,
) -> None:
    """Combine a trusted sample with a suspect one. A rate that is not fixed is learned."""
    if trusted_group == suspect_group and (suspect is None or suspect.resolve() == trusted.resolve()):
        raise InputError(
            "The trusted and the suspect source are the same data. Give two files, or one file with "
            "--by COLUMN and different labels for --trusted-group and --suspect-group."
        )
    first = _source("trusted", trusted, trusted_group, options)
    result = two_sources(
        first,
        _source("suspect", suspect or trusted, suspect_group, options),
        offset_kappa,
        only(choices.priors(Project().elicitation.suited_to(first.convention))),
        method and method.lower(),
        eta=eta,
        gamma=gamma,
        beta=beta,
        target=target and target.lower(),
        seed=seed,
        progress=progress_on_stderr(),
    )
    output = _output(result, (trusted_group, suspect_group))
    output.fields |= result.to_dict()
    output.print(as_json)
