from collections.abc import Callable
from functools import partial

import streamlit as st

from circpc_core.ui.data import source as files
from circpc_core.ui.prior import controls, direction, experts, feedback, heading, keeping, panel, sizes
from circpc_core.ui.prior.session import has_subjects, named
from circpc_core.ui.widgets import next_step

tier, kind = heading.heading()
if kind:
    sizes.size_prior(kind)
else:
    controls.controls(tier)
    panel.live_panel(tier)
if has_subjects() or (kind and files.sample()):
    next_step("fit", "fit your data")
else:
    next_step("data", "load your data, or try an example")

alternatives = {"Other priors": feedback.comparison, "Experts": experts.experts}
of_a_tier: dict[str, Callable[[], None]] = {
    "What it implies": partial(feedback.implications, tier),
    **({} if tier.is_between else alternatives),
    "Expected direction": direction.direction,
}
sections = ({} if kind else of_a_tier) | {
    "Code and methods": keeping.exports,
    "Save or open": keeping.keeping,
}
# Only the open tab runs, which keeps the page quick after a drag.
tabs = st.tabs(
    list(sections), key="prior.size-section" if kind else named("prior.section", tier), on_change="rerun"
)
for tab, show in zip(tabs, sections.values(), strict=True):
    if tab.open:
        with tab:
            show()
