"""Choosing the trusted and the suspect sample: two groups, two files or the simulated example."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from circpc_core.analysis import words
from circpc_core.analysis.groups import split
from circpc_core.data.options import CHOICES, Question
from circpc_core.data.reader import read
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError
from circpc_core.generalised.two_sources import example
from circpc_core.ui import state
from circpc_core.ui.text import plain, show_error
from circpc_core.ui.uploads import upload_box

EXAMPLE, GROUPS, FILES = "Simulated example", "Two groups", "Two files"
_ROLES = {"trusted": "Trusted, such as a reference vane", "suspect": "Suspect, with an unknown offset"}

Pair = tuple[Sample, Sample]


@dataclass
class _Slot:
    """One of the two files. `content` is None for a sample that the Data page read."""

    name: str
    content: bytes | None = None
    sample: Sample | None = None
    problem: InputError | None = None
    choices: dict[str, Any] = field(default_factory=dict)

    def read(self, **choices: Any) -> None:
        self.choices |= choices
        try:
            self.sample, self.problem = read(self.content, name=self.name, **self.choices), None
        except InputError as problem:
            self.sample, self.problem = None, problem.with_traceback(None)


def _slots() -> dict[str, _Slot]:
    return st.session_state.setdefault("two.files", {})


def _uploaded(role: str, name: str, content: bytes) -> None:
    _slots()[role] = slot = _Slot(name, content)
    current = state.sample()
    slot.read(axial=bool(current and current.convention.axial))


def _take_current(role: str, sample: Sample) -> None:
    _slots()[role] = _Slot(sample.provenance.source, sample=sample)


def _describe(sample: Sample) -> None:
    provenance = sample.provenance
    st.markdown(
        f"**{plain(provenance.source)}**, column {plain(provenance.column)}: {plain(words.contents(sample))}"
    )
    for warning in provenance.warnings:
        st.caption(f":material/visibility: {plain(warning)}")


def _ask(role: str, slot: _Slot) -> None:
    question = slot.problem
    if not isinstance(question, Question):
        show_error(InputError(f"{slot.name}: {question}"))
        return
    st.warning(f"{plain(slot.name)}: {plain(question.problem)}", icon=":material/help:")
    answers = CHOICES.get(question.option) or question.answers
    if answers and question.option != "labels":
        key = f"two.answer.{role}.{question.option}.{len(slot.choices)}"
        st.selectbox(
            question.option.replace("_", " ").capitalize(),
            answers,
            index=None,
            key=key,
            on_change=lambda: slot.read(**{question.option: st.session_state[key]}),
        )


def _file(role: str) -> Sample | None:
    upload_box(_ROLES[role], f"two.upload.{role}", partial(_uploaded, role))
    slot, current = _slots().get(role), state.sample()
    if current and not (slot and slot.sample is current):
        st.button(
            f"Use {plain(current.provenance.source)} from the Data page",
            key=f"two.current.{role}",
            on_click=_take_current,
            args=(role, current),
            icon=":material/input:",
        )
    if slot and slot.sample:
        _describe(slot.sample)
    elif slot:
        _ask(role, slot)
    return slot.sample if slot else None


def _two_files() -> Pair | None:
    found = []
    for role, column in zip(_ROLES, st.columns(2, gap="large"), strict=True):
        with column:
            found.append(_file(role))
    st.caption(
        "To read a file another way (a column, unit or filter), load it on the Data page and then use it here. "
        "It stays here when you load the other."
    )
    return (found[0], found[1]) if found[0] and found[1] else None


def _two_groups() -> Pair | None:
    sample = state.sample()
    groups = (
        state.remembered("two.groups", sample, lambda: split(sample), 1) if sample and _has_groups() else {}
    )
    if sample is None or len(groups) < 2:
        st.info(
            "Load a file on the Data page, and choose the column that names its groups.",
            icon=":material/info:",
        )
        st.page_link("pages/data.py", label="Go to the Data page", icon=":material/upload_file:")
        return None
    _describe(sample)
    first, second = (
        column.selectbox(
            title,
            list(groups),
            index=index,
            format_func=lambda label: f"{label} ({groups[label].n:,})",
            key=f"two.group.{role}.{hash(tuple(groups))}",
            persist_state="session",
        )
        for index, ((role, title), column) in enumerate(
            zip(_ROLES.items(), st.columns(2, gap="large"), strict=True)
        )
    )
    return groups[first], groups[second]


def _has_groups() -> bool:
    sample = state.sample()
    return sample is not None and sample.groups is not None


def choose_sources() -> tuple[Pair | None, bool]:
    """The trusted and the suspect sample once both are there, and whether they are the simulated ones."""
    suited = GROUPS if _has_groups() else FILES if state.sample() or _slots() else EXAMPLE
    # Until the visitor chooses, the page follows their data.
    st.session_state["two.kind"] = st.session_state.get("two.chosen", suited)
    kind = st.segmented_control(
        "Sources",
        [FILES, GROUPS, EXAMPLE],
        required=True,
        key="two.kind",
        on_change=lambda: st.session_state.update({"two.chosen": st.session_state["two.kind"]}),
    )
    if kind == EXAMPLE:
        st.info(example.DESCRIPTION, icon=":material/science:")
        return state.remembered("two.example", None, example.simulated_vanes), True
    pair = _two_files() if kind == FILES else _two_groups()
    if pair and pair[0] is pair[1]:
        st.info(
            "The trusted and the suspect source are the same data. Change one of them.",
            icon=":material/info:",
        )
        return None, False
    return pair, False
