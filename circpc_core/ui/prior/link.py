"""Keeping the prior, the page's address and the data's unit in step, on every page."""

from dataclasses import replace

import streamlit as st

from circpc_core.errors import InputError
from circpc_core.project.link import LINK_KEYS, from_link, link_of, with_linked_model
from circpc_core.ui import state
from circpc_core.ui.data import source as files
from circpc_core.ui.prior.session import elicitation, use_elicitation, use_priors

# The parameters of the link that opened this session.
_LINKED = "prior.linked"


def _follow_the_data() -> None:
    said, sample = elicitation(), files.sample()
    if sample is None or sample.convention == said.convention:
        return
    try:
        use_elicitation(said.suited_to(sample.convention))
    except InputError as error:
        # Only a change to or from axial data can put a belief out of range.
        use_elicitation(said.suited_to(replace(sample.convention, axial=said.convention.axial)))
        problem = "does not suit axial data" if sample.convention.axial else "suits only axial data"
        state.tell("", f"Your prior {problem}. Restate it on the Prior page. {error}", "warning")


def apply_link() -> None:
    if not (link := st.session_state[_LINKED]):
        return
    try:
        priors = from_link(link)
        # Tried first, so that a faulty link changes nothing.
        with_linked_model(state.project(), link)
        use_priors(*priors)
        state.session().project = with_linked_model(state.project(), link)
    except InputError as error:
        state.tell("", f"{error} It is ignored.", "error")


def follow_link() -> None:
    """Call before any page runs. A link is read once, when it opens; after that the address follows the prior."""
    address = st.query_params.to_dict()
    held = {key: value for key, value in address.items() if key in LINK_KEYS}
    if _LINKED not in st.session_state:
        st.session_state[_LINKED] = held
        apply_link()
    _follow_the_data()
    if (wanted := link_of(state.project())) != held:
        others = {key: st.query_params.get_all(key) for key in address if key not in LINK_KEYS}
        st.query_params.from_dict(others | wanted)
