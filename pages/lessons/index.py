"""The lessons, in teaching order."""

import streamlit as st

from circpc_core.ui.lessons.catalogue import GENERALISED, PC_PRIORS, SHAPES, STUDY_DESIGN
from circpc_core.ui.text import plain

st.html("<style>.stMain [data-testid=stPageLink] p { font-size: 1.1rem; }</style>")
st.title("Lessons", anchor=False)
st.markdown(
    "One idea each, with nothing to set up. The address bar keeps a lesson's settings: "
    "copy it, and your class sees what you see."
)
parts = {
    "PC priors for angles": (
        PC_PRIORS,
        "After Xiang Ye's tutorial, *Penalized Complexity Priors for Circular Distributions*.",
    ),
    "Generalised Bayes": (
        GENERALISED,
        "After the paper *Bayesian inference for the learning rate in Generalised Bayesian Inference*.",
    ),
    "Study design": (STUDY_DESIGN, "For anyone who measures an animal, a person or a site more than once."),
    "Any shape": (SHAPES, "For angles that no one-peak family fits."),
}
for title, (lessons, credit) in parts.items():
    st.subheader(title, anchor=False)
    st.caption(credit)
    for lesson in lessons:
        with st.container(horizontal=True, vertical_alignment="center", gap="xxsmall"):
            st.page_link(lesson.script, label=f":primary[**{plain(lesson.heading)}**]", width=290)
            st.markdown(lesson.summary, width="content")
