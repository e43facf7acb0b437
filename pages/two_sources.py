"""Two sources: from the cut to Bayes."""

from functools import partial

import streamlit as st

from circpc_core.model.model import MODELS
from circpc_core.model.shapes import ONE_MODE
from circpc_core.project.data_file import MAIN
from circpc_core.sections.two_sources import two_sources_section
from circpc_core.ui import analyses, model, state
from circpc_core.ui.data import source as files
from circpc_core.ui.render import show
from circpc_core.ui.server import jobs
from circpc_core.ui.text import plain
from circpc_core.ui.two_sources import choose_settings, choose_sources

st.title("Two sources")
st.caption(
    "One sample that you trust, and one that may be off by an unknown amount. The **cut** takes the direction from "
    "the trusted one alone, and **Bayes** believes both in full. Find the best blend."
)
project = choose_sources()
trusted, _ = analyses.pair(project)
with st.container(horizontal=True, gap="medium"):
    model.model_choice()
    model.level_choice()
    if project.two_sources.kind == "groups":
        model.series_choice(files.sample_of(MAIN))
shape = MODELS[model.model_name()][1]
unused = {
    f"your {'mixture' if shape.is_mixture else 'curve'}, since each source has one mode": shape != ONE_MODE,
    "your terms, since each source has one direction": project.model.used_terms,
    "the applied learning rate, since it learns its own": not project.model.loss.is_ordinary,
    "Stan, since it is worked out exactly": project.engine == "stan",
}
if reasons := [reason for reason, applies in unused.items() if applies]:
    st.info(f"This page cannot use {', nor '.join(reasons)}.", icon=":material/info:")
choose_settings(project, trusted.convention)

result = analyses.blend(project)
if (kind := project.two_sources.kind) != "example":
    # The report needs to know which sources these were.
    state.edit("two_sources", kind=state.project().two_sources.kind or kind)
    analyses.note_done("two_sources")
prior, repeats = result.stages.trusted.prior, None
st.caption(
    plain(
        f"Prior on each source's concentration: {prior.family.title}, {prior.label}. {model.carrying_note()}"
    )
)
results = st.container()
if not (result.in_blocks or result.rate_name in result.fixed) and st.toggle("Try four other splits"):
    repeats = jobs.background("two sources, splits", result, "exact", partial(result.on_splits, 5))
section = state.remembered(
    "two sources", (result, not repeats), partial(two_sources_section, result, repeats or ())
)
with results:
    show(section, leads=True)
