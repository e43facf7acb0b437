"""Showing text that may hold a user's own words."""

import re

import streamlit as st

from circpc_core.errors import CircpcError
from circpc_core.ui.titles import unflagged

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds links, emoji and icons after it has read the escapes; a word joiner breaks them up.
_TRIGGERS = re.compile(
    r"(?<=[:@])(?=[A-Za-z/+_])|(?<=www)(?=\.)|(?<=-)(?=[->])|(?<=<)(?=[-=])", re.IGNORECASE
)


def plain(text: object) -> str:
    """Markdown that shows exactly this text, on one line."""
    joined = _TRIGGERS.sub("\u2060", " ".join(str(text).split()))
    return _PUNCTUATION.sub(r"\\\g<0>", joined)


def show_error(error: CircpcError) -> None:
    st.error(plain(unflagged(error)), icon=":material/error:")


def explain_failure(error: Exception) -> bool:
    """The last resort for anything a page did not catch. Streamlit logs the details on the server."""
    if isinstance(error, CircpcError):
        show_error(error)
    else:
        st.error(
            "Something went wrong on this page. Your prior and data are still here: change a setting "
            "or open another page. The terminal that runs circpc has the details.",
            icon=":material/error:",
        )
    return True
