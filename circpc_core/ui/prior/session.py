"""The visitor's elicitation. Widgets only mirror it, and a change that fails leaves it as it was."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from circpc_core.errors import InputError
from circpc_core.project.edits import made_meetable
from circpc_core.project.elicitation import Elicitation
from circpc_core.ui import state
from circpc_core.ui.text import plain

_KEY, _MESSAGES = "prior.elicitation", "prior.messages"


def elicitation() -> Elicitation:
    return st.session_state.get(_KEY) or Elicitation()


def use_elicitation(said: Elicitation) -> None:
    """Make this the prior on every page, or raise an `InputError` and change nothing."""
    said.stated_prior()
    state.set_prior(said.prior())
    st.session_state[_KEY] = said


def tell(place: str, message: str, level: str = "info") -> None:
    """Leave a message for `show_messages`: a callback runs before the page exists."""
    if message:
        st.session_state.setdefault(_MESSAGES, {}).setdefault(place, []).append((level, message))


def take_messages(place: str) -> list[tuple[str, str]]:
    return st.session_state.get(_MESSAGES, {}).pop(place, [])


def show_messages(place: str) -> None:
    # One slot whether or not it is used, so that what follows is not rebuilt.
    slot = st.empty()
    if messages := take_messages(place):
        with slot.container():
            for level, message in messages:
                getattr(st, level)(plain(message))


def edit(place: str, change: Callable[[Elicitation], Elicitation]) -> None:
    try:
        said, notice = made_meetable(change(elicitation()))
        use_elicitation(said)
        tell(place, notice, "warning")
    except InputError as error:
        tell(place, f"{error} The prior has not changed.", "error")


def mirror(
    place: str, name: str, value: Any, change: Callable[[Elicitation, Any], Elicitation], hidden: bool = False
) -> dict[str, Any]:
    """Keywords that make a widget show this value, and edit the elicitation when the visitor changes it.

    A `hidden` widget, as in a closed popover, misses a value that is sent only once, so it is sent every time.
    """
    key = f"prior.{name}"
    if hidden or key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: edit(place, lambda said: change(said, st.session_state[key]))}
