"""Does the prior matter? A grid of priors, the map of every statement, and power-scaling."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from circpc_core.analysis import words
from circpc_core.analysis.compare import Comparison
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.plane import Plane
from circpc_core.analysis.power_scaling import THRESHOLD, power_scaling
from circpc_core.data.options import listed
from circpc_core.figures.comparison import plane_figure
from circpc_core.figures.posterior import concentration_figure, direction_figure
from circpc_core.sections import tables
from circpc_core.sections.files import as_csv
from circpc_core.sections.section import Section
from circpc_core.sections.size_sensitivity import size_sensitivity_section
from circpc_core.sections.subjects import between_sensitivity_section

_PLANE_HELP = (
    "Each point is one statement P(quantity > U) = α, and its colour is the result under that statement. "
    "An even colour means that the prior does not matter. Blank areas are statements that no prior can meet, "
    "or, for any model but one plain mode, those too far from your own to reuse its draws."
)
_SCALING_NOTE = (
    "The prior, then the likelihood, is made slightly stronger and weaker, and the posterior's movement is "
    f"measured. From {THRESHOLD} up, it counts as sensitive."
)


def sensitivity_section(comparison: Comparison) -> Section:
    """Fits under several priors, numbered in the order given. They may be of several models too."""
    fits, is_of_priors = comparison.fits, comparison.is_of_priors
    names = [fit.model.prior.label for fit in fits] if is_of_priors else comparison.names
    heading, numbers = "Prior" if is_of_priors else "Model", [str(i + 1) for i in range(len(fits))]
    named = {f"{number}: {name}": fit for number, name, fit in zip(numbers, names, fits, strict=True)}
    sentences, drawings, notes = [comparison.explain()] * (len(fits) > 1 or not is_of_priors), [], []
    added: list[Section] = []
    if is_of_priors:
        group = comparison.most_moved_group
        curves = {number: fit.parts[group] for number, fit in zip(numbers, fits, strict=True)}
        drawings = [partial(draw, curves) for draw in (concentration_figure, direction_figure)]
        verdict = comparison.explain_posteriors()
        model = fits[0].model
        added += [size_sensitivity_section(fits[0])] if model.kind in ("regression", "curve") else []
        added += [between_sensitivity_section(fits[0])] if model.between else []
        if added:
            whose = "within a subject" if model.between else "on the concentration"
            verdict = " ".join(
                [*(own.text for own in added), verdict.replace("The prior ", f"The prior {whose} ")]
            )
        sentences.insert(0, verdict)
        notes = [f"The figures are of {listed([group])}, the group that the priors move most."] * bool(group)
    scores = Section(
        "Predictive scores",
        tables=[tables.scores_table(comparison, numbers, heading)],
        help=tables.SCORES_HELP,
        downloads=[as_csv("Scores", "scores", lambda: comparison.table)],
    )
    return Section(
        "Sensitivity to the prior" if is_of_priors else "Fits compared",
        sentences,
        [tables.posteriors_table(named, heading)],
        drawings,
        comparison.warnings,
        [*notes, *comparison.notes],
        tables.POSTERIOR_HELP,
        [as_csv("Posteriors", "posteriors", lambda: comparison.posteriors)],
        lambda: comparison.to_dict() | {"sensitivity": sentences[0] if is_of_priors else None},
        parts=[scores, *(replace(own, sentences=()) for own in added)],
    )


def plane_section(plane: Plane, summary: str | None = None) -> Section:
    """Of one of the plane's `values`, by default the first."""
    summary = summary or next(iter(plane.values))
    sentences = [f"{plane.title(summary)}." * (summary != "log_bayes_factor"), plane.explain(summary)]
    return Section(
        "Every statement at once", sentences, (), [partial(plane_figure, plane, summary)], help=_PLANE_HELP
    )


def power_scaling_section(fit: Fit) -> Section:
    found, rows = {label: power_scaling(own) for label, own in fit.parts.items()}, []
    titles = {
        own.name: words.parameter_title(own, fit.model, fit.sample.convention)
        for posterior in fit.posteriors.values()
        for own in posterior.parameters
    }
    for label, table in found.items():
        for name, row in table.iterrows():
            cells = {"Prior": words.fixed(row.prior, 3), "Likelihood": words.fixed(row.likelihood, 3)}
            place = ({"Group": label} if label else {}) | {"Parameter": titles[name]}
            rows.append(place | cells | {"Diagnosis": row.diagnosis})

    def fields() -> dict[str, Any]:
        return tables.by_part(
            {label: {"power_scaling": own.to_dict("index")} for label, own in found.items()}
        )

    return Section("Power-scaling", tables=[pd.DataFrame(rows)], notes=[_SCALING_NOTE], fields=fields)
