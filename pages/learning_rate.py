"""Learning rate: how far to trust the model, learned from held-out angles."""

from functools import partial

import streamlit as st

from circpc_core.sections.learning_rate import learning_rate_section
from circpc_core.ui import analyses, model, state, widgets
from circpc_core.ui.learning_rate import choose_calibration, offer_rates
from circpc_core.ui.render import show
from circpc_core.ui.server import jobs

st.title("Learning rate")
st.markdown(
    "Outliers, heavy tails and serial dependence make ordinary Bayes too sure of itself. "
    "Angles that the model has not seen can tell you how far to trust it."
)
inputs = model.model_bar()
choose_calibration(inputs.sample)
result = analyses.rate(inputs)
analyses.note_done("learning_rate")

with st.container():
    repeats = jobs.background("rate, splits", result, inputs.settings.engine, partial(result.repeats, 5))
section = state.remembered("rate", (result, repeats is None), partial(learning_rate_section, result, repeats))
with show(section, leads=True):
    offer_rates(result)
widgets.next_step("checks", "does the model fit?")
