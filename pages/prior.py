from collections.abc import Callable
from functools import partial

import streamlit as st

from circpc_core.ui.prior import controls, direction, experts, feedback, heading, keeping, panel
from circpc_core.ui.prior.session import has_subjects, named
from circpc_core.ui.widgets import next_step

tier = heading.heading()
controls.controls(tier)
panel.live_panel(tier)
if has_subjects():
    next_step("fit", "fit your data")
else:
    next_step("data", "load your data, or try an example")

alternatives = {"Other priors": feedback.comparison, "Experts": experts.experts}
sections: dict[str, Callable[[], None]] = {
    "What it implies": partial(feedback.implications, tier),
    **({} if tier.is_between else alternatives),
    "Expected direction": direction.direction,
    "Code and methods": keeping.exports,
    "Save or open": keeping.keeping,
}
# Only the open tab runs, which keeps the page quick after a drag.
tabs = st.tabs(list(sections), key=named("prior.section", tier), on_change="rerun")
for tab, show in zip(tabs, sections.values(), strict=True):
    if tab.open:
        with tab:
            show()
