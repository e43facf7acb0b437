"""Fit: the quickest posterior at once, and then the smooth curve's verdict on it and Stan's posterior beside it."""

from functools import partial

import streamlit as st

from circpc_core.model.shapes import CURVE
from circpc_core.sections.fit import diagnostics_section
from circpc_core.ui import analyses, model, regression, state, widgets
from circpc_core.ui.activity import show_activity
from circpc_core.ui.render import show, show_roses

st.title("Fit")
fit = analyses.fit(model.model_bar())
results, is_checked = st.container(), fit.is_outlined
twin = analyses.twin(fit)
with results:
    finding = show(analyses.findings(fit, twin, is_checked), leads=True)
if not is_checked:
    with finding:
        analyses.outlined(fit)
    st.rerun()
with finding:
    regression.drop_buttons(fit)
    if fit.groups:
        if not fit.model.terms:
            st.page_link("pages/groups.py", label="Do the groups differ?", icon=":material/workspaces:")
    elif (
        not (regression.offer_term(fit) or fit.model.terms)
        and fit.model.loss.beta == 1
        and fit.adequacy.misleads
    ):
        st.button(f"Fit the {CURVE.title}", on_click=model.choose_model, args=(CURVE.name,))
if not fit.groups:
    show_activity(fit)
elif not fit.model.terms:
    show_roses(fit)
regression.regression_tools(fit)

for own in filter(None, (fit, twin)):
    if own.engine != "exact":
        found = state.remembered("diagnostics", own.inputs, partial(diagnostics_section, own), 2)
        title = "Stan's diagnostics" if own.engine == "stan" else "The quick engine's diagnostics"
        show(found, title=title, key=own.engine)
widgets.figure_format_choice()
widgets.next_step("sensitivity", "does the prior matter?")
