"""Models: how many peaks are there, which model describes them best, and is there any pattern at all?"""

from functools import partial

import streamlit as st

from circpc_core.analysis import words
from circpc_core.model.model import TITLES
from circpc_core.sections.direction import direction_section
from circpc_core.sections.ranking import ranking_section
from circpc_core.ui import analyses, model, regression, state, widgets
from circpc_core.ui.render import show

st.title("Which model?")
inputs = model.model_bar("turtles")
st.toggle(
    "Add more mixtures",
    help="Opposed modes, three modes, and one or two over a uniform background.",
    **state.bound(
        "mixtures", "mixtures" in state.project().reported, partial(analyses.add_to_report, "mixtures")
    ),
)
comparison = analyses.models(inputs)
finding = show(state.remembered("ranking", comparison, partial(ranking_section, comparison)), leads=True)
with finding:
    is_offered, best = regression.offer_term(comparison.fits[0]), comparison.advised.model.name
    if not is_offered and best in TITLES and st.button(f"Fit the {TITLES[best]}", type="primary"):
        model.choose_model(best)
        st.switch_page("pages/fit.py")

fit = analyses.outlined(analyses.fit(inputs))
finding = show(analyses.section("direction", fit, partial(direction_section, fit)))
if not inputs.model.prior.direction.kappa:
    label = f"Expecting a particular {words.noun(inputs.sample.convention)}? State it in your prior"
    finding.page_link("pages/prior.py", label=label, icon=":material/tune:")
widgets.next_step("groups", "do groups differ?")
