"""Lesson 10: semi-modular inference from the cut to Bayes, on two studies."""

import streamlit as st

from circpc_core.lessons.cutting_feedback import ANCHOR_NOISE, HIDDEN_NOISE, RATES, feedback_path, view
from circpc_core.studies.hpv_model import INFECTED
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
lesson.prepare(feedback_path, name)
lesson.show(view, name, rate)
if name == "hpv":
    st.caption("The counts are from Maucort-Boulch and others (2008), as given by Plummer (2015).")
lesson.end(10, working_page=("two_sources", "Do this with two sources of angles"))
