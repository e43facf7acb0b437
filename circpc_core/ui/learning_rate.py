"""The Learning rate page's choices: what to learn, and from which held-out angles."""

from functools import partial
from typing import Any

import streamlit as st

from circpc_core.analysis import words
from circpc_core.analysis.groups import split
from circpc_core.data.reader import read
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError
from circpc_core.generalised.calibration import TARGETS
from circpc_core.generalised.splits import default_split
from circpc_core.ui import state, widgets
from circpc_core.ui.text import plain, show_error
from circpc_core.ui.uploads import upload_box

_LEARNED: dict[str, dict[str, Any]] = {
    "Learning rate η": {},
    "β-loss b": {"loss": "beta", "eta": 1.0},
    "Both": {"loss": "beta"},
}
_SOURCES = {
    "random": "Random split",
    "blocks": "Blocks in time",
    "group": "A trusted group",
    "file": "A second file",
}
_HYPERPRIORS = {"uniform": "Uniform up to 1", "exponential": "Exponential, mean 3"}


def _uploaded(sample: Sample, name: str, content: bytes) -> None:
    kept = state.kept_with_sample()
    try:
        try:
            kept["held_out"] = read(content, name=name, **sample.provenance.choices)
        except InputError:
            # A file from another instrument need not share the first one's columns and filters.
            kept["held_out"] = read(content, name=name, axial=sample.convention.axial)
    except InputError as problem:
        kept["held_out"] = InputError(f"{name}: {problem}")


def _second_file(sample: Sample) -> Sample | None:
    upload_box("Angles that you trust, from the same source", "rate.upload", partial(_uploaded, sample))
    trusted = state.kept_with_sample().get("held_out")
    if isinstance(trusted, InputError):
        show_error(trusted)
    if not isinstance(trusted, Sample):
        return None
    source = trusted.provenance
    st.caption(plain(f"Held out: {source.source}, {source.column}: {words.contents(trusted)}."))
    widgets.show_warnings(list(source.warnings))
    return trusted


def _held_out(sample: Sample) -> dict[str, Any] | None:
    kept, suited = state.kept_with_sample(), state.remembered("rate.split", (), lambda: default_split(sample))
    # Until the visitor chooses, the page follows their data.
    st.session_state["rate.source"] = kept.get("rate.source", suited)
    source = st.segmented_control(
        "Hold out",
        [name for name in _SOURCES if name != "group" or sample.groups is not None],
        format_func=_SOURCES.__getitem__,
        required=True,
        key="rate.source",
        on_change=lambda: kept.update({"rate.source": st.session_state["rate.source"]}),
        help="The model is fitted without these angles, and judged by how well it predicts them.",
    )
    if source == "file":
        trusted = _second_file(sample)
        return {"held_out": trusted} if trusted else None
    if source == "group":
        labels = state.remembered("rate.groups", (), lambda: list(split(sample)))
        key = f"rate.group.{hash(tuple(labels))}"
        return {
            "held_out_group": st.selectbox(
                "Trusted group", labels, key=key, persist_state="session", width=340
            )
        }
    return {} if source == suited else {"split": source}


def choose_calibration(sample: Sample) -> dict[str, Any] | None:
    """Arguments for `learn_rate`, or None while a second file is awaited."""
    left, right = st.columns([2, 3], gap="large")
    learned = left.segmented_control(
        "Learn",
        list(_LEARNED),
        default=next(iter(_LEARNED)),
        required=True,
        key="rate.learned",
        persist_state="session",
        help="η makes every angle count for less, which widens intervals. The β-loss, with b = 1/β below 1, "
        "makes outliers count for less than the rest.",
    )
    with right:
        held_out = _held_out(sample)
    with st.expander("More settings"), st.container(horizontal=True, gap="large"):
        target = st.selectbox(
            "Target",
            ["suited", *TARGETS],
            format_func=lambda name: (
                f"{name.capitalize()}: {TARGETS[name]}" if name in TARGETS else "To suit the data"
            ),
            key="rate.target",
            persist_state="session",
        )
        hyperprior = st.selectbox(
            "Prior on η",
            list(_HYPERPRIORS),
            format_func=_HYPERPRIORS.__getitem__,
            key="rate.prior",
            persist_state="session",
        )
        share = st.number_input(
            "Held out by a split (%)", 5, 80, 33, key="rate.share", persist_state="session"
        )
        seed = st.number_input("Seed", 0, 2**31 - 1, 1, key="rate.seed", persist_state="session")
    if held_out is None:
        return None
    settings = {"target": target if target in TARGETS else None, "hyperprior": hyperprior, "seed": seed}
    # 33% stands for the third that the command line holds out.
    return _LEARNED[learned] | held_out | settings | ({} if share == 33 else {"share": share / 100})
