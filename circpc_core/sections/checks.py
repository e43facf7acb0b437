"""Would the fitted model have made data like these?"""

from functools import partial
from typing import Any

import pandas as pd

from circpc_core.analysis import words
from circpc_core.analysis.checks import FEWEST_CHECKED, Battery, Check, Checks
from circpc_core.analysis.replicates import MOST_CHECKED
from circpc_core.analysis.suggestions import suggest
from circpc_core.data.options import listed
from circpc_core.figures.checks import check_figure
from circpc_core.sections import tables
from circpc_core.sections.files import as_csv
from circpc_core.sections.section import Section

_HELP = (
    "The fitted model simulates data sets like yours. The **tail probability** is how often one is at least as "
    "extreme as the real one. Under 0.01 fails, and under 0.05 is borderline."
)
_CHECK_HELP = {
    "resultant": "How concentrated the angles are, from 0 (evenly spread) to 1 (all the same).",
    "second_moment": "The mean of cos 2(x − mean): high for a sharp peak with heavy tails, or for two opposed peaks.",
    "skewness": "The mean of sin 2(x − mean): 0 for a symmetric spread.",
    "gap": "The widest arc with no angle in it.",
    "subjects": "The mean of cos 2(x − mean) over the subjects' own mean directions.",
    "turn": "How far the residuals' mean differs between runs of a column's values, for the worst column in the model.",
    "spread": "How far the residuals' spread differs between runs of a column's values, for the worst column.",
    "rose": "Each petal's tip should usually end inside the blue range of the model's replicates.",
    "loo_pit": "Where each angle falls among the model's predictions of it. The line should stay near 0.",
}


def _card(battery: Battery, check: Check) -> Section:
    sentences = [f"Tail probability {words.probability(check.tail_probability)}.", check.verdict]
    drawings = [partial(check_figure, battery, check.name)]
    return Section(check.title, sentences, (), drawings, help=_CHECK_HELP[check.name], outcome=check.outcome)


def _by_group(checks: Checks) -> pd.DataFrame:
    return pd.DataFrame(
        {"Group": label}
        | {
            own.title: f"{own.outcome} ({words.probability(own.tail_probability)})"
            for own in part.checks.values()
        }
        for label, part in checks.parts.items()
    )


def checks_section(checks: Checks, label: str | None = None) -> Section:
    """Its parts are the checks of the group with this `label`, by default the one that does worst."""
    fit, parts, suggestion = checks.fit, checks.parts, suggest(checks)
    if label not in parts:
        label = min(parts, key=lambda name: min(own.tail_probability for own in parts[name].checks.values()))
    small, battery = [name for name in fit.groups if name not in parts], parts[label]
    notes = {
        f"Of more than {MOST_CHECKED:,} angles, a random {MOST_CHECKED:,} are checked.": any(
            own.sample.n > MOST_CHECKED for own in fit.parts.values()
        ),
        f"Groups of fewer than {FEWEST_CHECKED} angles are not checked: {listed(small)}.": small,
        "Each angle is checked with its row's effects taken out.": fit.model.terms,
        "Each replicate has new subjects, with as many rows each as yours.": fit.sample.subjects is not None,
        "The replicates are series too, as persistent as your data.": fit.sample.is_series,
        f"The checks below are of {listed([label])}.": label,
    }

    def numbers() -> pd.DataFrame:
        return checks.table.rename_axis([*checks.table.index.names[:-1], "check"]).reset_index()

    def fields() -> dict[str, Any]:
        own = tables.by_part({name: part.to_dict() for name, part in parts.items()})
        return own | {"suggestion": suggestion and vars(suggestion)}

    return Section(
        "Checks",
        [checks.explain(), suggestion.reason if suggestion else ""],
        [_by_group(checks)] if fit.groups else [],
        notes=[note for note, applies in notes.items() if applies],
        help=_HELP,
        downloads=[as_csv("Checks", "checks", numbers)],
        fields=fields,
        parts=[_card(battery, own) for own in battery.checks.values()],
    )
