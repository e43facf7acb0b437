"""Checks: would the fitted model have made data like these?"""

from functools import partial

import streamlit as st

from circpc_core.analysis.checks import check
from circpc_core.analysis.suggestions import suggest
from circpc_core.model.model import TITLES
from circpc_core.sections.checks import checks_section
from circpc_core.ui import analyses, model, regression, state, widgets
from circpc_core.ui.render import show

st.title("Does the model fit?")
fit = analyses.outlined(analyses.fit(model.model_bar()))
checks = analyses.worked("checks", fit.inputs, fit.inputs, partial(check, fit), "exact")
label = None
if fit.groups:
    label = st.selectbox(
        "Group to draw", list(checks.parts), None, placeholder="The one that does worst", width=320
    )

finding = show(
    state.remembered("checks section", (checks, label), partial(checks_section, checks, label)), leads=True
)
if (suggestion := suggest(checks)) and (name := suggestion.model):
    finding.button(f"Fit the {TITLES[name]}", type="primary", on_click=model.choose_model, args=(name,))
elif suggestion:
    with finding:
        regression.offer_term(fit)
widgets.next_step("report", "save a report")
