"""Groups: the same model fitted to each, and how they differ."""

from functools import partial

import streamlit as st

from circpc_core.analysis.groups import ALL_PAIRS_UP_TO
from circpc_core.sections.groups import (
    comparisons_of_groups,
    differences_section,
    groups_section,
)
from circpc_core.ui import analyses, model, state, widgets
from circpc_core.ui.activity import show_activity
from circpc_core.ui.data.picker import offer_example, require_sample
from circpc_core.ui.render import show, show_roses

st.title("Do groups differ?")
if require_sample("pigeons").groups is None:
    offer_example("pigeons", "These data have no groups. Choose a group column on the Data page.")
inputs = model.model_bar()
if not inputs.model.by_group:
    st.caption("The other pages pool the groups. This one fits them apart.")
if inputs.model.terms:
    st.caption(
        "This page leaves out the model's columns. To compare groups while allowing for them, add the group column "
        "as a term on the Fit page."
    )
fit = analyses.outlined(analyses.fit(inputs.changed(by_group=True, terms=())))
show(analyses.section("groups", fit, lambda _: groups_section(fit)), leads=True)
show_activity(fit)
show_roses(fit)

differences, sharing = analyses.awaited(
    "sharing", fit.inputs, fit.settings.engine, partial(comparisons_of_groups, fit)
)
if len(fit.groups) > ALL_PAIRS_UP_TO:
    pair = tuple(st.multiselect("Compare any two groups", list(fit.groups), max_selections=2))
    if len(pair) == 2:
        differences = state.remembered(
            "differences", (fit.inputs, pair), partial(differences_section, fit, pair)
        )
show(differences)
show(sharing)
widgets.next_step("report", "save a report")
