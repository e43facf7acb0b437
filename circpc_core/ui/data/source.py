"""The visitor's file and reading choices, which outlast the widgets that set them.

The draft is what the Data page shows, and may still have an open question. The loaded source is the
last draft that gave a sample: the other pages use it, so no failure takes their data away.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from circpc_core.data.examples import EXAMPLES, with_credit
from circpc_core.data.options import Question, ReadOptions
from circpc_core.data.reader import Reading, interpret
from circpc_core.data.tables.containers import parse
from circpc_core.data.tables.table import Table
from circpc_core.errors import InputError, choose
from circpc_core.ui import state

_DRAFT, _LOADED, _REFUSAL = "data.draft", "data.loaded", "data.refusal"
_OF_A_COLUMN = ("unit", "period", "labels", "zero", "resolution", "out_of_range", "date_order", "dial")
_OF_A_TABLE = (*_OF_A_COLUMN, "column", "count", "sample_size", "by", "where")


@dataclass(frozen=True, eq=False)
class Source:
    """`table` was parsed with the choices `parsed_with`, and `memo` holds what was worked out from it."""

    name: str
    content: bytes
    options: ReadOptions
    example: str | None = None
    table: Table | None = None
    parsed_with: ReadOptions | None = None
    reading: Reading | None = None
    problem: InputError | None = None
    memo: dict[Any, Any] = field(default_factory=dict)


def draft() -> Source | None:
    return st.session_state.get(_DRAFT)


def loaded() -> Source | None:
    return st.session_state.get(_LOADED)


def take_refusal() -> InputError | None:
    """Why the last file or choice was refused, once."""
    return st.session_state.pop(_REFUSAL, None)


def current_source() -> tuple[str, bytes, ReadOptions] | None:
    source = loaded()
    return None if source is None else (source.name, source.content, source.options)


def _read(source: Source) -> Source:
    try:
        if source.table is None or source.parsed_with != source.options.parsing:
            table = parse(source.content, source.options, source.name)
            source = replace(source, table=table, parsed_with=source.options.parsing, memo={})
        assert source.table is not None
        reading = interpret(source.table, source.options)
    except InputError as problem:
        # Its traceback would keep the reader's working arrays in the session.
        problem.__context__ = None
        return replace(source, reading=None, problem=problem.with_traceback(None))
    if source.example:
        reading = replace(reading, sample=with_credit(reading.sample, EXAMPLES[source.example].credit))
    return replace(source, reading=reading, problem=None)


def _keep(source: Source) -> None:
    st.session_state[_DRAFT] = source
    if source.reading:
        st.session_state[_LOADED] = source
        state.set_sample(source.reading.sample)


def _new(name: str, content: bytes, options: ReadOptions) -> Source:
    same = (key for key, known in EXAMPLES.items() if known.file_name == name and known.content() == content)
    return _read(Source(name, content, options, next(same, None)))


def use_source(name: str, content: bytes, options: ReadOptions) -> None:
    """Make this the current data, or raise an `InputError` and change nothing."""
    source = _new(name, content, options)
    if source.problem:
        raise source.problem
    _keep(source)


def use_example(name: str) -> None:
    example = choose(EXAMPLES, name, "example")
    use_source(example.file_name, example.content(), example.options)


def offer(name: str, content: bytes) -> None:
    """Start on a visitor's file. If it holds no table, everything stays as it was."""
    source = _new(name, content, ReadOptions())
    if source.table is None and not isinstance(source.problem, Question):
        st.session_state[_REFUSAL] = InputError(f"{name} was not loaded. {source.problem}")
    else:
        _keep(source)


def change(**choices: Any) -> None:
    """Read the draft again with other choices, forgetting those that were about another column or sheet."""
    source = draft()
    assert source is not None
    is_new_table = {"sheet", "header_row", "separator"} & set(choices)
    outdated = _OF_A_TABLE if is_new_table else _OF_A_COLUMN if "column" in choices else ()
    kept = {name: value for name, value in source.options.to_dict().items() if name not in outdated}
    try:
        _keep(_read(replace(source, options=ReadOptions(**kept | choices))))
    except InputError as refusal:
        st.session_state[_REFUSAL] = refusal


def discard_draft() -> None:
    st.session_state[_DRAFT] = loaded()
