"""Daily activity, and the overlap of two groups in any unit."""

from functools import partial
from typing import Any

import pandas as pd

from circpc_core.analysis.activity import Activity, activity, is_daily, percentages
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.group_words import share_with_interval
from circpc_core.analysis.outline_words import brief
from circpc_core.analysis.words import capitalised
from circpc_core.engines.progress import Progress, silent
from circpc_core.figures.activity import activity_figure
from circpc_core.priors.numbers import percent
from circpc_core.sections.files import as_csv
from circpc_core.sections.groups import UNADJUSTED
from circpc_core.sections.section import Section

_HELP = (
    "Each line is a smooth curve, with its interval as a band and the records as ticks below. **Overlap** is the "
    "area under both curves: 0 if they never meet, and 1 if they are the same."
)
_DAILY_HELP = (
    "\n\nThe **activity level** is the curve's mean height over its greatest. If every animal is active at the "
    "peak, it is the share of the 24 hours that they spend active. **Day** and **night** are shares of the records."
)


def _table(found: Activity) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Group": label,
            "n": f"{found.parts[label].sample.size:,}",
            "Activity level": share_with_interval(own["level"]),
            "Day": percentages(own["day"]),
            "Night": percentages(own["night"]),
            "Pattern": capitalised(brief(found.fit.side_by_side.sides[label].described)),
        }
        for label, own in found.summaries.items()
    )


def activity_section(found: Activity) -> Section:
    has_table = bool(found.fit.groups and found.summaries)
    return Section(
        "Daily activity" if found.is_daily else "Overlap",
        [found.explain()],
        [_table(found)] if has_table else [],
        [partial(activity_figure, found)] * bool(found.pair),
        notes=[f"Intervals are {percent(found.fit.settings.level)}."] * has_table
        + [UNADJUSTED] * bool(found.contrast and found.fit.model.terms),
        help=_HELP + _DAILY_HELP * found.is_daily,
        downloads=[as_csv("Activity", "activity", lambda: found.table)] * bool(found.summaries),
        fields=found.to_dict,
    )


def has_activity(fit: Fit) -> bool:
    return is_daily(fit.sample.convention) or (len(fit.groups) > 1 and bool(fit.model.parameters))


def suited(fit: Fit, keywords: dict[str, Any]) -> dict[str, Any]:
    """A project's choices for `activity`, less those that were made for other data."""
    return {name: own for name, own in keywords.items() if name == "pair" or is_daily(fit.sample.convention)}


def activity_sections(fit: Fit, progress: Progress = silent) -> list[Section]:
    """The section with no choices made, if the fit is of times of day or of groups."""
    return [activity_section(activity(fit, progress=progress))] if has_activity(fit) else []
