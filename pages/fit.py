"""Fit: the exact posterior at once, and Stan's beside it."""

from functools import partial

import streamlit as st

from circpc_core.sections.fit import diagnostics_section
from circpc_core.ui import analyses, model, state, widgets
from circpc_core.ui.render import show, show_roses

st.title("Fit")
fit = analyses.fit(model.model_bar())
results = st.container()
twin = analyses.twin(fit.inputs)
with results:
    finding = show(analyses.findings(fit, twin), leads=True)
if fit.groups:
    finding.page_link("pages/groups.py", label="Do the groups differ?", icon=":material/workspaces:")
    show_roses(fit)

if sampled := fit if fit.settings.engine == "stan" else twin:
    chains = state.remembered("chains", sampled.inputs, partial(diagnostics_section, sampled), 1)
    show(chains, title="Stan's diagnostics")
widgets.figure_format_choice()
widgets.next_step("sensitivity", "does the prior matter?")
