"""Choosing a regression's terms. A visitor picks among the file's columns, and types no formula."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import streamlit as st

from circpc_core.analysis import words
from circpc_core.analysis.inputs import Inputs
from circpc_core.data.options import listed
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError
from circpc_core.model.design import TermDesign
from circpc_core.model.model import MODELS, TITLES
from circpc_core.model.shapes import ONE_MODE
from circpc_core.model.terms import MEAN, SPREAD
from circpc_core.project.choices import ModelChoices
from circpc_core.project.file import Project
from circpc_core.project.sizes import Columns
from circpc_core.ui import state
from circpc_core.ui.text import plain
from circpc_core.ui.titles import unflagged

Named = tuple[str, Columns]
# Pairs of more columns than this would bury the columns themselves.
_MOST_PAIRED = 12
_HELP = {
    MEAN: "Other columns of your file: numbers, labels, or cycles such as the hour. Once you have picked two, their "
    "interaction (×) is offered too. Rows with no value in a column are dropped, and counted above.",
    SPREAD: "Columns that make the angles bunch more or less tightly.",
}


class Applied(NamedTuple):
    """The project's model on a sample, less the terms that are `aside`, each with the reason."""

    inputs: Inputs
    aside: dict[Named, str]


def _with(chosen: ModelChoices, terms: Iterable[Named]) -> ModelChoices:
    terms = sorted(dict.fromkeys(terms), key=lambda own: len(own[1]))
    mean, spread = (tuple(columns for own, columns in terms if own == part) for part in (MEAN, SPREAD))
    return replace(chosen, mean=mean, concentration=spread)


def _held(chosen: ModelChoices) -> list[Named]:
    return [(MEAN, own) for own in chosen.mean] + [(SPREAD, own) for own in chosen.concentration]


def add(*terms: Named) -> None:
    chosen = state.project().model
    state.edit(model=_with(chosen, [*_held(chosen), *terms]))


def remove(*terms: Named) -> None:
    """A column takes its interactions with it."""
    chosen = state.project().model
    kept = [
        (part, columns)
        for part, columns in _held(chosen)
        if not any(part == own and set(gone) <= set(columns) for own, gone in terms)
    ]
    state.edit(model=_with(chosen, kept))


def _checked(project: Project, sample: Sample, terms: Iterable[Named]) -> Inputs:
    inputs = replace(project, model=_with(project.model, terms)).inputs(sample)
    if inputs.model.terms:
        TermDesign.of(inputs.sample, inputs.model.terms)
    return inputs


def applied(project: Project, sample: Sample) -> Applied:
    """A term that these data cannot take, alone or after those before it, is set aside and not forgotten."""
    try:
        return Applied(_checked(project, sample, project.model.used_terms), {})
    except InputError:
        inputs, kept, aside = _checked(project, sample, []), list[Named](), dict[Named, str]()
    for part, columns in project.model.used_terms:
        if lacking := [name for name in columns if name not in sample.columns]:
            aside[part, columns] = f"These data have no other column called {listed(lacking)}."
            continue
        try:
            inputs = _checked(project, sample, [*kept, (part, columns)])
            kept.append((part, columns))
        except InputError as error:
            aside[part, columns] = unflagged(error)
    return Applied(inputs, aside)


def _pick(part: str, shown: list[Columns], picked: list[Columns]) -> None:
    add(*((part, own) for columns in picked if columns not in shown for own in (*zip(columns), columns)))
    remove(*((part, own) for own in shown if own not in picked))


def picker(sample: Sample) -> None:
    """Nothing, unless the file has other columns or the project has terms."""
    chosen, usable = state.project().model, sample.columns.usable
    if chosen.name and MODELS[chosen.name][1] != ONE_MODE:
        if names := dict.fromkeys(name for _, columns in _held(chosen) for name in columns):
            remedy = f"Choose a model with one mode to use {listed(names)} again."
            st.info(plain(f"The {TITLES[chosen.name]} takes no columns. {remedy}"), icon=":material/info:")
        return
    if not (usable or _held(chosen)):
        return
    titles = {MEAN: words.capitalised(words.noun(sample.convention)), SPREAD: "Concentration"}
    for (part, title), place in zip(titles.items(), st.columns(2, gap="medium"), strict=True):
        shown = [columns for own, columns in _held(chosen) if own == part]
        pairs = itertools.combinations([own[0] for own in shown if len(own) == 1][:_MOST_PAIRED], 2)
        offered = [*zip(usable), *(own for own in pairs if own[::-1] not in shown), *shown]
        place.multiselect(
            f"{title} depends on",
            list(dict.fromkeys(offered)),
            format_func=" × ".join,
            placeholder="No other column",
            help=_HELP[part],
            select_all=False,
            **state.bound(f"model.{part}", shown, partial(_pick, part, shown)),
        )


def show_aside(aside: dict[Named, str]) -> None:
    if not aside:
        return
    names = listed(dict.fromkeys(" × ".join(columns) for _, columns in aside))
    reasons = " ".join(list(dict.fromkeys(aside.values()))[:3])
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(plain(f"The model is fitted without {names}. {reasons}"), icon=":material/warning:")
        st.button("Remove " + ("them" if len(aside) > 1 else "it"), on_click=remove, args=tuple(aside))
