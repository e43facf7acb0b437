"""The activity section on a page, under the widgets that choose its pair and its hours."""

from typing import Any

import streamlit as st

from circpc_core.analysis.activity import CENTRES, USUAL_DAY, Activity, activity
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.inputs import Inputs
from circpc_core.sections.activity import activity_section, has_activity, suited
from circpc_core.ui import analyses, state
from circpc_core.ui.render import show

_HALF_HOURS = [step / 2 for step in range(48)]


def _keywords(fit: Fit) -> dict[str, Any]:
    return suited(fit, state.project().activity.keywords(fit.groups))


def _activity(fit: Fit) -> Activity:
    keywords = _keywords(fit)
    return state.remembered("activity", (fit.inputs, *keywords.items()), lambda: activity(fit, **keywords))


def chosen_activity(inputs: Inputs) -> list[Activity]:
    """For the report, if the visitor made any choice. Otherwise the report makes its own."""
    if not state.project().activity.keywords(state.project().activity.pair):
        return []
    fit = analyses.fit(
        inputs.changed(by_group=True, terms=()) if inputs.sample.groups is not None else inputs
    )
    if not (has_activity(fit) and (keywords := _keywords(fit))):
        return []
    asked = (fit.inputs, *keywords.items())
    return [analyses.awaited("activity", asked, "exact", lambda p: activity(fit, progress=p, **keywords))]


def _pick(name: str, place: int, both: list[Any], label: str, options: list[Any], **more: Any) -> None:
    """One of two values. Choosing the other one's swaps them."""

    def change(new: Any) -> None:
        chosen = [both[place] if own == new else own for own in both]
        chosen[place] = new
        state.edit("activity", **{name: tuple(chosen)})

    st.selectbox(label, options, **more, **state.bound(f"activity.{name}.{place}", both[place], change))


def _widgets(found: Activity) -> None:
    convention = found.fit.sample.convention
    for place, label in enumerate(("Group", "Against") if len(found.parts) > 2 else ()):
        _pick("pair", place, found.pair, label, list(found.parts), width=200)
    if not found.is_daily:
        return
    st.segmented_control(
        "In the centre",
        list(CENTRES),
        format_func=str.capitalize,
        required=True,
        **state.choice("activity", "centre"),
    )
    if found.fit.sample.daylight is None or "day" in found.keywords:
        day = list(found.keywords.get("day", USUAL_DAY))
        for place, label in enumerate(("Day from", "Day to")):
            hours = sorted({*_HALF_HOURS, *day})
            _pick(
                "day",
                place,
                day,
                label,
                hours,
                format_func=lambda hour: convention.format(float(convention.to_radians(hour))),
                width=110,
            )


def show_activity(fit: Fit) -> None:
    """Nothing, unless the fit is of times of day or of groups. Its curves should be fitted already."""
    if not has_activity(fit):
        return
    found = _activity(fit)
    section = state.remembered("activity section", found, lambda: activity_section(found))
    with show(section).container(horizontal=True, vertical_alignment="bottom"):
        _widgets(found)
