"""Lesson 10: semi-modular inference from the cut to Bayes, on two studies."""

import streamlit as st

from circpc_core.analysis.words import fixed
from circpc_core.figures.lessons import generalised as figures
from circpc_core.studies.hpv_model import INFECTED
from circpc_core.studies.paths import ANCHOR_NOISE, HIDDEN_NOISE, RATES, feedback_path
from circpc_core.ui import lesson_frame as lesson
from circpc_core.ui.lesson_controls import Choice, Slider, controls

STORIES = {
    "state-space": "A time series is read with noise. Readings of known states are trusted; the rest are suspect, "
    f"because their noise SD is really {HIDDEN_NOISE:g} and not the {ANCHOR_NOISE:g} that we want to find.",
    "hpv": f"Surveys of HPV infection in {len(INFECTED)} populations are trusted. A Poisson regression of cervical "
    "cancer on prevalence is suspect. Counts from Maucort-Boulch and others (2008), as given by Plummer (2015).",
}

lesson.begin(
    10,
    "When two parts of a model share a parameter, a wrong part corrupts the sound one. The **cut** (η = 0) stops "
    "that feedback, **Bayes** (η = 1) allows it all, and semi-modular inference lets held-out data choose between.",
)
name, rate = controls(
    Choice("study", "Study", {"state-space": "State space", "hpv": "HPV and cancer"}),
    Slider("eta", "Influence η of the suspect part", RATES, 0.35),
)
with lesson.progress_bar() as progress:
    path = feedback_path(name, progress)
is_hpv = name == "hpv"
quantity, decimals = ("slope", 1) if is_hpv else ("noise SD", 2)
lesson.pictures(
    {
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


between = f", {at(rate)} at η = {rate:g}" if 0 < rate < 1 else ""
lesson.conclude(
    f"The {quantity} is {at(0)} under the cut{between} and {at(1)} under Bayes.",
    "How small an η takes the slope halfway from the cut to Bayes?"
    if is_hpv
    else "Slide from the cut to Bayes. The posterior narrows all the way: where does it start to leave the truth?",
)
st.markdown(STORIES[name])
lesson.end(10)
