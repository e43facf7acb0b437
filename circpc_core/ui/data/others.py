"""Controls for the columns beside the angles: weights, and what each holds as a covariate."""

from collections.abc import Mapping

import streamlit as st

from circpc_core.data.options import KINDS
from circpc_core.errors import InputError
from circpc_core.ui import state
from circpc_core.ui.data.controls import AUTOMATIC, asks, in_words, select
from circpc_core.ui.data.source import Source, change
from circpc_core.ui.text import plain
from circpc_core.ui.titles import OTHERS, unflagged

_WORDS = {"numeric": "An amount", "factor": "Labels", "cyclic": "A cycle", "months": "Month of the year"}


def _usable(source: Source) -> Mapping[str, str]:
    return source.sample.columns.usable if source.sample else {}


def weights(source: Source) -> None:
    table, sample = source.table, source.sample
    assert table is not None
    amounts = [name for name, kind in _usable(source).items() if kind == "numeric" and name in table.columns]
    if source.options.weight or asks(source, "weight") or (amounts and sample and not sample.is_tally):
        about = "For rows that count unequally, as by a trace's length. Weights never add to the sample size."
        with st.columns(2)[0]:
            select(source, "weight", amounts, "Every row counts alike", about)


def other_columns(source: Source) -> None:
    table, sample, stated, role = source.table, source.sample, dict(source.options.kinds), source.role
    if not table or not sample or not (stated or _usable(source)):
        return
    with st.expander(OTHERS):
        st.caption("How each is read if a model uses it to turn the direction or change the spread.")
        left, right = st.columns(2)
        offered = [
            own
            for own in (*_usable(source), *table.columns)
            if own in table.columns and own in sample.columns
        ]
        name = left.selectbox("Other column", list(dict.fromkeys(offered)), key=f"{role}.other")
        if name is None:
            return
        found = _WORDS.get(_usable(source).get(name, "")) if name not in stated else None
        automatic = f"{AUTOMATIC}: {found.lower()}" if found else AUTOMATIC

        def choose(kind: str | None) -> None:
            change(role, kinds={own: its for own, its in (stated | {name: kind}).items() if its})

        right.selectbox(
            "Holds",
            list(dict.fromkeys(["", *KINDS, stated.get(name, "")])),
            format_func=lambda kind: _WORDS.get(kind) or in_words(kind) or automatic,
            accept_new_options=True,
            help="For any other cycle, type its length: 12.42 for a tide in hours, or 7 for weekdays.",
            **state.bound(f"{role}.kind.{name}", stated.get(name, ""), choose),
        )
        try:
            note = sample.columns[name].note if name in stated or len(table) < 100_000 else ""
        except InputError as error:
            note = str(error)
        if note:
            st.caption(plain(unflagged(note)))
