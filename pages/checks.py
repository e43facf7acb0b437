"""Checks: would the fitted model have made data like these?"""

from functools import partial

import streamlit as st
from circpc_core.analysis.models import MODELS, suggest

from circpc_core.analysis import words
from circpc_core.analysis.checks import check
from circpc_core.figures.checks import check_figure
from circpc_core.ui import model, state, widgets
from circpc_core.ui.glossary import CHECK_HELP, HELP
from circpc_core.ui.text import plain

BADGES = {"passes": ("green", "check"), "borderline": ("orange", "help"), "fails": ("red", "close")}

st.title("Does the model fit?")
sample = widgets.require_sample()
result = model.chosen_fit(sample)
checks = state.remembered("checks", result.independent, partial(check, result.independent))

with st.container(border=True):
    st.markdown(plain(checks.explain()), help=HELP["tail_probability"])
    if suggestion := suggest(checks):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(suggestion.reason), width="content")
            if suggestion.model:
                label = f"Fit the {MODELS[suggestion.model]}"
                st.button(label, type="primary", on_click=model.choose_model, args=(suggestion.model,))
if checks.sample.n < sample.n:
    st.caption(f"These checks use a random {checks.sample.n:,} of the {sample.n:,} angles.")
if result.widened:
    st.caption(
        "The replicates have independent rows and your data do not, so small tail probabilities overstate misfit."
    )

found = list(checks.checks.values())
for row in (found[:2], found[2:4], found[4:]):
    for column, one in zip(st.columns(2, border=True), row, strict=True):
        with column, st.container(key=f"check_{one.name}"):
            st.subheader(one.title, help=CHECK_HELP[one.name], anchor=False)
            colour, icon = BADGES[one.outcome]
            st.markdown(
                f":{colour}-badge[:material/{icon}: {one.outcome.capitalize()}] "
                + plain(f"Tail probability {words.probability(one.tail_probability)}. {one.verdict}")
            )
            widgets.chart(check_figure(checks, one.name))

widgets.download_csv("Checks", "checks", checks.table)
widgets.next_step("report", "save a report")
