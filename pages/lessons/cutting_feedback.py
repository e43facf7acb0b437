"""Lesson 10: semi-modular inference from the cut to Bayes, on two studies."""

import streamlit as st

from circpc_core.analysis.words import fixed
from circpc_core.figures.lessons import generalised as figures
from circpc_core.studies.hpv_model import INFECTED
from circpc_core.studies.paths import ANCHOR_NOISE, HIDDEN_NOISE, RATES, feedback_path
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Choice, Slider, controls, setting

STUDY = Choice("study", "Study", {"state-space": "State space", "hpv": "HPV and cancer"})
STORIES = {
    "state-space": f"Here a time series has trusted readings with noise SD {ANCHOR_NOISE:g}, and suspect ones that "
    f"the model gives the same SD, though theirs is {HIDDEN_NOISE:g}.",
    "hpv": f"Here HPV surveys of {len(INFECTED)} populations are trusted, and a regression of cancer rates on "
    "their prevalence is suspect.",
}

lesson.begin(
    10,
    "A wrong part of a model can corrupt a sound one. The **cut** (η = 0) stops that feedback, **Bayes** (η = 1) "
    f"allows it all, and semi-modular inference lies between. {STORIES[setting(STUDY)[0]]}",
)
name, rate = controls(STUDY, Slider("eta", "Influence η of the suspect part", RATES, 0.1))
with lesson.progress_bar() as progress:
    path = feedback_path(name, progress)
is_hpv = name == "hpv"
quantity, decimals = ("slope", 1) if is_hpv else ("noise SD", 2)
lesson.pictures(
    lambda: {
        "Posterior draws of the regression" if is_hpv else "Posterior of the noise SD": (
            figures.coefficients_figure(rate) if is_hpv else figures.noise_figure(rate, ANCHOR_NOISE)
        ),
        "From the cut to Bayes": figures.path_figure(path, rate, "Slope" if is_hpv else "Noise SD φ"),
        f"What held-out data say: mean η = {fixed(path.learned.mean)}": figures.learned_figure(
            path.learned, rate
        ),
    }
)


def at(eta: float) -> str:
    return "{} ± {}".format(*(fixed(path.table.loc[eta, column], decimals) for column in ("mean", "sd")))


between = f", through {at(rate)} here," if 0 < rate < 1 else ""
lesson.conclude(
    f"Feedback takes the {quantity} from {at(0)} under the cut{between} to {at(1)} under Bayes.",
    "How small an η takes the slope halfway from the cut to Bayes?"
    if is_hpv
    else "Slide from the cut to Bayes. The posterior narrows all the way: where does it start to leave the truth?",
)
if is_hpv:
    st.caption("The counts are from Maucort-Boulch and others (2008), as given by Plummer (2015).")
lesson.end(10, working_page=("two_sources", "Do this with two sources of angles"))
