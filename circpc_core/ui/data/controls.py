"""Widgets that show a reading choice of one file, and change it in the project."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from circpc_core.data.options import CHOICES, Question
from circpc_core.ui import state
from circpc_core.ui.data.source import Source, change
from circpc_core.ui.titles import TITLES

AUTOMATIC = "Automatic"
WORDS = {
    "tens-of-degrees": "Tens of degrees",
    "turns": "Fractions of a turn",
    "day-fraction": "Fractions of a day",
    "24-hour": "It is a 24-hour clock",
    "am": "All are am",
    "pm": "All are pm",
    "day": "From 6 am to 6 pm",
    "night": "From 6 pm to 6 am",
    "match": "They are different labels",
    "ignore": "They are one label",
    "label": "NA is a label",
    "missing": "NA means no value",
    "keep": "Keep them",
    "hours": "Time of day",
    "day-of-year": "Day of the year",
    "north": "0 is a direction",
    "calm": "0 is calm or missing",
    "day-first": "Day first",
    "month-first": "Month first",
    "wrap": "Wrap them",
    "drop": "Drop them",
    "begin": "14:00 to 15:00",
    "nearest": "13:30 to 14:30",
    "end": "13:00 to 14:00",
    "equinox": "At 06:00 and 18:00",
    "average": "At their mean times",
    "compass": "Compass: north up, clockwise",
    "maths": "Mathematical: from the east, anticlockwise",
    "clock": "Clock: midnight up",
    "year": "Year: January up",
}


def in_words(choice: str, option: str = "") -> str:
    if (option, choice) == ("sun_time", "clock"):
        return "Keep clock time"
    return WORDS.get(choice, choice.capitalize())


def bound(source: Source, option: str, value: Any, **forgotten: None) -> dict[str, Any]:
    """The keywords that tie a widget to a reading choice. An empty entry leaves the choice to the reader."""
    role = source.role
    return state.bound(
        f"{role}.{option}",
        value,
        lambda new: change(role, **{option: None if new == "" else new}, **forgotten),
    )


def select(
    source: Source,
    option: str,
    choices: Sequence[str] = (),
    unset: str | None = AUTOMATIC,
    help: str | None = None,
    found: str | None = None,
    may_type: bool = False,
) -> None:
    """`unset` names the entry for no choice, if there is one. What the reader `found` is shown in its place."""
    value = getattr(source.options, option) if found is None else found
    choices = CHOICES.get(option, choices)
    entries = list(dict.fromkeys([*([""] if unset else []), *choices, *([value] if value else [])]))
    st.selectbox(
        TITLES[option][0],
        entries,
        index=None if not unset else 0,
        format_func=lambda entry: (in_words(entry, option) if option in CHOICES else entry) or unset or "",
        help=help,
        placeholder="Choose one",
        accept_new_options=may_type,
        **bound(source, option, value or ("" if unset else None)),
    )


def asks(source: Source, *options: str) -> bool:
    return isinstance(source.problem, Question) and source.problem.option in options
