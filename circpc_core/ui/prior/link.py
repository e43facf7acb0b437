"""Keeping the prior, the page's address and the data's unit in step, on every page."""

from dataclasses import replace

import streamlit as st

from circpc_core.angles import DEGREES
from circpc_core.errors import InputError
from circpc_core.project.elicitation import Elicitation
from circpc_core.project.link import LINK_KEYS, from_link, to_link
from circpc_core.ui import state
from circpc_core.ui.data import source as data_source
from circpc_core.ui.prior.session import elicitation, show_messages, tell, use_elicitation

_PLACE = "link"
# The name and reading choices of the data file that an opened project did not hold.
AWAITED = "prior.awaited_data"


def link_parameters() -> dict[str, str]:
    said = elicitation()
    return {} if replace(said, convention=DEGREES) == Elicitation() else to_link(said)


def _apply_saved_reading() -> None:
    awaited, source = st.session_state.get(AWAITED), data_source.draft()
    if awaited is None or source is None or source.name != awaited[0]:
        return
    _, options = st.session_state.pop(AWAITED)
    try:
        data_source.use_source(source.name, source.content, options)
    except InputError as error:
        tell(
            _PLACE,
            f"The project's reading choices do not fit this file, so they were not used. {error}",
            "warning",
        )


def _follow_the_data() -> None:
    said, sample = elicitation(), state.sample()
    if sample is None or sample.convention == said.convention:
        return
    try:
        use_elicitation(said.suited_to(sample.convention))
    except InputError as error:
        # Only doubling can put a belief out of range.
        use_elicitation(said.suited_to(replace(sample.convention, axial=said.convention.axial)))
        problem = (
            "Your prior does not suit axial data, so its angles are being taken as doubled ones."
            if sample.convention.axial
            else "Your prior suits only axial data, so its angles are being doubled."
        )
        tell(_PLACE, f"{problem} Restate it on the Prior page. {error}", "warning")


def restore_from_link() -> None:
    """Call before any page runs. A link is read once, when it opens; after that the address follows the prior."""
    address = st.query_params.to_dict()
    held = {key: value for key, value in address.items() if key in LINK_KEYS}
    if not st.session_state.get("prior.link_read"):
        st.session_state["prior.link_read"] = True
        try:
            if held:
                use_elicitation(from_link(held))
        except InputError as error:
            tell(_PLACE, f"{error} The default prior is in use.", "error")
            show_messages(_PLACE)
            return
    _apply_saved_reading()
    _follow_the_data()
    show_messages(_PLACE)
    if (wanted := link_parameters()) != held:
        others = {key: st.query_params.get_all(key) for key in address if key not in LINK_KEYS}
        st.query_params.from_dict(others | wanted)
