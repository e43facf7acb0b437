import streamlit as st

from circpc_core.ui import state
from circpc_core.ui.text import plain
from circpc_core.ui.two_sources import analyse, choose_settings, show
from circpc_core.ui.two_sources_data import choose_sources

st.title("Two sources")
st.caption(
    "One sample that you trust, and one that may be off by an unknown amount. The **cut** takes the direction from "
    "the trusted one alone, and **Bayes** believes both in full. Find the best blend."
)
pair, simulated = choose_sources()
if pair:
    prior = state.prior()
    settings = choose_settings(pair[0].convention, simulated)
    st.caption(
        f"**Prior on each source's concentration:** {plain(prior.family.title)}, {plain(prior.label)}."
    )
    if shown := analyse(pair, prior, settings):
        show(shown)
