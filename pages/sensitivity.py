"""Sensitivity: how much the results depend on the prior."""

import streamlit as st

from circpc_core.sections.sensitivity import plane_section, power_scaling_section, sensitivity_section
from circpc_core.ui import analyses, model, state, widgets
from circpc_core.ui.grid import prior_grid
from circpc_core.ui.render import show

st.title("Does the prior matter?")
inputs = model.model_bar()
prior_grid(inputs)
comparison = analyses.grid(inputs)
analyses.note_done("sensitivity")
fit = comparison.fits[0]
section = analyses.section("grid", fit, lambda _: sensitivity_section(comparison), comparison)
show(section, leads=True).caption("Prior 1 is yours.")

plane, wanted = comparison.plane, st.session_state.get("plane.summary")
summary = wanted if wanted in plane.values else next(iter(plane.values))
with show(state.remembered("plane", (plane, summary), lambda: plane_section(plane, summary))):
    chosen = state.bound("plane.shown", summary, lambda new: st.session_state.update({"plane.summary": new}))
    st.selectbox("Show", list(plane.values), format_func=plane.title, width=340, **chosen)

show(analyses.section("power-scaling", fit, lambda _: power_scaling_section(fit)))
widgets.next_step("checks", "does the model fit?")
