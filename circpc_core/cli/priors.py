"""`circpc prior` and `circpc export`."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from circpc_core.angles import Convention, unit_convention
from circpc_core.cli.between_choices import BetweenChoices, between_options
from circpc_core.cli.inputs import (
    FileArgument,
    Given,
    Modes,
    ProjectOption,
    Terms,
    shared_options,
    term_options,
)
from circpc_core.cli.options import JsonFlag, with_groups
from circpc_core.cli.output import print_json, print_rows, warn
from circpc_core.cli.prior_choices import PriorChoices, numbers, only, prior_options
from circpc_core.engines.stan.run import Sampling
from circpc_core.errors import InputError
from circpc_core.model.wording import size_cells
from circpc_core.priors.export import EXPORTS
from circpc_core.priors.implications import quantile_table, translations
from circpc_core.priors.pc import PCPrior
from circpc_core.priors.prior import Prior
from circpc_core.priors.tiers import ALL_ANGLES, BETWEEN_SUBJECTS, WITHIN_A_SUBJECT, Tier
from circpc_core.priors.wording import statement_sentence
from circpc_core.project.export import model_code
from circpc_core.project.file import Project, load_project
from circpc_core.sections.inputs import prior_cells


def _print(
    prior: Prior, convention: Convention, points: list[float], levels: list[float], tier: Tier
) -> None:
    if tier.title:
        print("\n" * tier.is_between + tier.title)
    rows = [
        *prior_cells(prior, convention).items(),
        ("In words", statement_sentence(prior, convention, tier)),
    ]
    if isinstance(prior, PCPrior) and prior.statement:
        rows.append(("On other scales", "; ".join(map(str, translations(prior.statement, prior.family)))))
    print_rows([[*map(tier.spelled, row)] for row in rows])
    print()
    print_rows(quantile_table(prior, levels, convention, tier=tier))
    if points:
        print()
        values = zip(points, prior.pdf(points), prior.cdf(points), strict=True)
        print_rows(
            [
                (tier.spelled(prior.family.symbol), "Density", "CDF"),
                *([f"{v:.7g}" for v in row] for row in values),
            ]
        )


def _fields(prior: Prior, points: list[float], levels: list[float]) -> dict[str, Any]:
    at = {"density": prior.pdf(points).tolist(), "cdf": prior.cdf(points).tolist()}
    return (
        {"rate": None, "achieved_alpha": None}
        | prior.to_dict()
        | at
        | {"quantiles": prior.ppf(levels).tolist()}
    )


@with_groups(choices=prior_options, between_choices=between_options)
def prior_command(
    choices: PriorChoices,
    between_choices: BetweenChoices,
    at: Annotated[
        str | None, typer.Option(metavar="X,…", help="Concentrations at which to give the density and CDF.")
    ] = None,
    quantiles: Annotated[
        str, typer.Option(metavar="P,…", help="Probabilities at which to give quantiles.")
    ] = "0.05,0.5,0.95",
    export: Annotated[
        str | None, typer.Option(metavar="|".join(EXPORTS), help="Print code or a paragraph instead.")
    ] = None,
    unit: Annotated[
        str | None, typer.Option(metavar="NAME", help="The unit of --direction and of printed angles.")
    ] = None,
    axial: Annotated[bool, typer.Option("--axial", help="The prior is for axial data.")] = False,
    project: ProjectOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Calibrate a prior."""
    saved = Project() if project is None else load_project(project)
    said = saved.elicitation
    convention = unit_convention(unit.lower()) if unit else said.convention
    convention = replace(convention, axial=axial or said.convention.axial)
    priors, skipped = choices.priors(said.suited_to(convention))
    prior = only(priors)
    between = (
        between_choices.prior(saved.between, convention) if between_choices.typed or saved.between else None
    )
    points, levels = numbers(at, "--at"), numbers(quantiles, "--quantiles")
    if wrong := [level for level in levels if not 0 <= level <= 1]:
        raise InputError(
            f"--quantiles takes probabilities from 0 to 1, not {wrong[0]:g}. For 5%, write 0.05."
        )
    model = saved.stated_model(prior, convention, between)
    sample = saved.inputs().sample if export and model.terms and saved.data is not None else None
    text = model_code(export.lower(), model, convention, sample) if export else None
    if as_json:
        result = _fields(prior, points, levels) | {"warnings": skipped}
        if between:
            result["between"] = _fields(between, points, levels) | {
                "label": BETWEEN_SUBJECTS.spelled(between.label)
            }
        print_json(result | ({"export": text} if text else {}))
        return
    if text:
        print(text)
    elif between:
        _print(prior, convention, points, levels, WITHIN_A_SUBJECT)
        _print(between, convention, points, levels, BETWEEN_SUBJECTS)
    else:
        _print(prior, convention, points, levels, ALL_ANGLES)
    if not text and (sizes := size_cells(model, convention)):
        print()
        print_rows(list(sizes.items()))
    warn(skipped)


@with_groups(terms=term_options, given=shared_options)
def export_command(
    given: Given,
    terms: Terms,
    file: FileArgument = None,
    to: Annotated[str, typer.Option(metavar="|".join(EXPORTS), help="The tool; stan by default.")] = "stan",
    modes: Modes = None,
    as_json: JsonFlag = False,
) -> None:
    """Print a file's model, with all its priors, as code or as a paragraph. Nothing is fitted."""
    sample = given.sample(file)
    inputs = given.inputs(sample, only(given.priors(sample)), "quick", Sampling.timeout, terms, modes=modes)
    given.sizes.refuse_idle(inputs.model)
    text = model_code(to.lower(), inputs.model, sample.convention, inputs.sample)
    warnings = [*inputs.sample.provenance.warnings, *given.warnings]
    if as_json:
        print_json({"export": text, "warnings": warnings})
        return
    print(text)
    warn(warnings)
