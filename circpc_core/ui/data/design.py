"""The controls that say what a row is."""

from collections.abc import Sequence

import streamlit as st

from circpc_core.data.options import NONE, ROWS
from circpc_core.data.rows import Design
from circpc_core.ui.data.controls import AUTOMATIC, bound
from circpc_core.ui.data.source import Source
from circpc_core.ui.titles import TITLES

SERIES = {ROWS: "The order of the rows", NONE: "Not a series"}
_SUBJECTS = {NONE: "No subjects"}


def _choice(
    source: Source,
    option: str,
    words: dict[str, str],
    others: Sequence[str],
    found: str | None,
    help: str,
) -> None:
    value = getattr(source.options, option) or ""
    words = words | {"": f"{AUTOMATIC}: {words.get(found, found)}" if found and not value else AUTOMATIC}
    st.selectbox(
        TITLES[option][0],
        list(dict.fromkeys(["", *words, *others, value])),
        format_func=lambda entry: words.get(entry, entry),
        help=help,
        **bound(source, option, value),
    )


def design_choices(source: Source, others: Sequence[str]) -> None:
    """`others` are the columns beside the angles."""
    found = source.sample.known_design if source.sample else Design()
    left, right = st.columns(2)
    if others:
        with right:
            about = "Rows with the same label are repeated measures on one animal, person or site."
            _choice(source, "subject", _SUBJECTS, others, found.subject, about)
    with left:
        about = "Rows close in time that resemble each other are worth fewer independent ones."
        order = (found.time or ROWS) if found.is_series else None
        _choice(source, "series", SERIES, others, order, about)
