"""Keeping the prior, the page's address and the data's unit in step, on every page."""

from dataclasses import replace

import streamlit as st

from circpc_core.angles import DEGREES
from circpc_core.errors import InputError
from circpc_core.project.elicitation import Elicitation
from circpc_core.project.link import LINK_KEYS, from_link, to_link
from circpc_core.ui import state
from circpc_core.ui.data import source as files
from circpc_core.ui.prior.session import elicitation, use_elicitation, use_priors

# The priors of the link that opened this session, or None, and what was wrong with that link.
_LINKED = "prior.linked"


def link_parameters() -> dict[str, str]:
    said, between = elicitation(), state.project().between
    return to_link(said, between) if between or replace(said, convention=DEGREES) != Elicitation() else {}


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
    priors, fault = st.session_state[_LINKED]
    state.tell("", fault, "error")
    if priors:
        use_priors(*priors)


def follow_link() -> None:
    """Call before any page runs. A link is read once, when it opens; after that the address follows the prior."""
    address = st.query_params.to_dict()
    held = {key: value for key, value in address.items() if key in LINK_KEYS}
    if _LINKED not in st.session_state:
        try:
            st.session_state[_LINKED] = (from_link(held) if held else None), ""
        except InputError as error:
            st.session_state[_LINKED] = None, f"{error} It is ignored."
        apply_link()
    _follow_the_data()
    if (wanted := link_parameters()) != held:
        others = {key: st.query_params.get_all(key) for key in address if key not in LINK_KEYS}
        st.query_params.from_dict(others | wanted)
