"""The Two sources page's choices: which two samples, and how to blend them."""

import math
from dataclasses import replace

import streamlit as st

from circpc_core.analysis import words
from circpc_core.angles import Convention
from circpc_core.data.sample import Sample
from circpc_core.generalised.two_sources import example, wording
from circpc_core.generalised.two_sources.stages import METHODS, MOST_OFFSET_KAPPA
from circpc_core.priors.direction import DirectionPrior
from circpc_core.project.file import Project
from circpc_core.ui import model, state
from circpc_core.ui.data import source as files
from circpc_core.ui.data.picker import offer_example, pick_further_file, require_sample
from circpc_core.ui.learning_rate import target_choice
from circpc_core.ui.text import plain

_PART = "two_sources"
_KINDS = {"files": "Two files", "groups": "Two groups", "example": "Simulated example"}
_ROLES = {"trusted": "Trusted, such as a reference vane", "suspect": "Suspect, with an unknown offset"}
_ABOUT_METHODS = {
    "eta": "Each suspect angle counts for η of one.",
    "gamma": "All that the suspect source says, after allowing for its offset, counts for γ.",
    "eta-beta": "As η-SMI, and a β above 1 also discounts outlying suspect angles.",
}


def _two_groups(sample: Sample) -> None:
    if sample.groups is None or len(labels := list(sample.group_rows)) < 2:
        offer_example("pigeons", "These data have no two groups. Choose a group column on the Data page.")
    st.caption(
        plain(f"{sample.provenance.source}, column {sample.provenance.column}: {words.contents(sample)}")
    )
    for (role, title), usual, column in zip(_ROLES.items(), labels, st.columns(2, gap="large"), strict=False):
        column.selectbox(
            title,
            labels,
            format_func=lambda label: f"{label} ({sample.weights[sample.group_rows[label]].sum():,.0f})",
            **state.choice(_PART, role, usual),
        )


def choose_sources() -> Project:
    """The project with its kind of sources settled: until the visitor chooses, that follows their data."""
    project, sample = state.project(), files.sample()
    suited = "groups" if sample and sample.groups is not None else "files" if project.files else "example"
    kind = st.segmented_control(
        "Sources",
        list(_KINDS),
        format_func=_KINDS.__getitem__,
        required=True,
        **state.choice(_PART, "kind", suited),
    )
    if kind == "example":
        st.info(example.DESCRIPTION, icon=":material/science:")
    elif kind == "groups":
        _two_groups(require_sample("pigeons"))
    else:
        ready = []
        for (role, label), column in zip(_ROLES.items(), st.columns(2, gap="large"), strict=True):
            with column:
                ready.append(pick_further_file(role, label))
        if not all(ready):
            raise state.Halt
    return replace(project, two_sources=replace(project.two_sources, kind=kind))


def _offset_choice(kappa: float, convention: Convention) -> None:
    limit = wording.offset_limit(kappa)
    shown, low, high = (
        float(f"{float(convention.width(limit)):.4g}"),
        convention.span / 36_000,
        0.44 * convention.span,
    )
    if st.session_state.get("two.as_kappa") or not low <= shown <= high:
        chosen = state.choice(_PART, "offset_kappa", kappa)
        st.number_input(
            "The offset's concentration K", 0.0, MOST_OFFSET_KAPPA, step=10.0, format="%g", **chosen
        )
        st.caption(f"Within ±{convention.format_width(limit)} with 90% probability.")
        return

    def restate(typed: float) -> None:
        state.edit(_PART, offset_kappa=DirectionPrior.within(0, 2 * typed / float(convention.width(1))).kappa)

    st.number_input(
        f"You expect an offset within ± ({convention.suffix.strip() or 'unit'})",
        low,
        high,
        step=10.0 ** math.floor(math.log10(convention.span / 100)),
        format="%g",
        help="With 90% probability, before seeing these data. The tighter it is, the more the suspect source "
        "can say, and the more harm it can do.",
        **state.bound("two.limit", shown, restate),
    )
    st.caption(f"The offset's prior is von Mises(0, K = {words.number(kappa)}).")


def _learned_or_fixed(name: str, symbol: str, low: float, high: float, usual: float) -> None:
    is_fixed = getattr(state.project().two_sources, name) is not None
    fixing = state.bound(
        f"two.fix.{name}", is_fixed, lambda on: state.edit(_PART, **{name: usual if on else None})
    )
    if st.toggle(f"Fix {symbol} yourself", **fixing):
        st.number_input(symbol, low, high, step=0.05, format="%g", **state.choice(_PART, name))


def choose_settings(project: Project, convention: Convention) -> None:
    offset, how, more = st.columns([3, 4, 3], gap="medium")
    with offset:
        _offset_choice(project.two_sources_keywords()["offset_kappa"], convention)
    method = how.segmented_control(
        "Method",
        list(METHODS),
        required=True,
        format_func=METHODS.__getitem__,
        help="Semi-modular inference (SMI) runs from the cut, at 0, to Bayes, at 1.",
        **state.choice(_PART, "method"),
    )
    how.caption(_ABOUT_METHODS[method or "eta"])
    with more:
        _learned_or_fixed("rate", "γ" if method == "gamma" else "η", 0.0, 1.0, 0.5)
        if method == "eta-beta":
            _learned_or_fixed("beta", "β", 1 / 3, 4.0, 1.5)
        with st.popover("More settings", icon=":material/settings:"):
            target_choice(_PART)
            model.seed_choice()
            st.toggle("State the offset's prior as K", key="two.as_kappa", persist_state="session")
