import streamlit as st

from circpc_core.ui.prior import controls, direction, experts, feedback, keeping, panel
from circpc_core.ui.widgets import next_step

SECTIONS = {
    "What it implies": feedback.implications,
    "Other priors": feedback.comparison,
    "Experts": experts.experts,
    "Expected direction": direction.direction,
    "Code and methods": keeping.exports,
    "Save or open": keeping.keeping,
}

st.title("How concentrated are your angles?")
controls.controls()
panel.live_panel()
next_step("data", "load your data, or try an example")

# Only the open tab runs, which keeps the page quick after a drag.
for tab, show in zip(
    st.tabs(list(SECTIONS), key="prior.section", on_change="rerun"), SECTIONS.values(), strict=True
):
    if tab.open:
        with tab:
            show()
