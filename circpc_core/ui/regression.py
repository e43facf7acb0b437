"""What the Fit page offers beside a regression's results: adding and dropping terms, and predictions."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from circpc_core.analysis.dropping import dropped, going_with, title_of
from circpc_core.analysis.effects import predictions
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.inputs import Inputs, Settings
from circpc_core.data.covariates import Covariate
from circpc_core.errors import InputError
from circpc_core.model.terms import Term
from circpc_core.sections.effects import (
    MOST_DRAWN,
    PREDICTIONS,
    column_section,
    drawn_columns,
    drops_section,
    is_quick_to_drop,
    predictions_section,
)
from circpc_core.sections.section import Section
from circpc_core.ui import state, terms
from circpc_core.ui.render import show
from circpc_core.ui.server import jobs
from circpc_core.ui.text import plain

_MOST_BUTTONS = 8


def offer_term(fit: Fit) -> bool:
    """A button that adds a term which clearly matters, if there is one."""
    if found := fit.omitted:
        st.button(plain(found.offer), type="primary", on_click=terms.add, args=((found.part, found.columns),))
    return found is not None


def _last_drop() -> dict[str, Any]:
    """It is kept among the results, which a new file clears."""
    return state.remembered("last drop", (), dict)


def _drop(fit: Fit, term: Term) -> None:
    terms.remove((term.part, term.columns))
    _last_drop().update(fit=fit, term=term, left=state.project().model)


def drop_buttons(fit: Fit) -> None:
    """One for each term, under what the last one that was dropped had been worth."""
    if (last := _last_drop()) and last["left"] == state.project().model:
        before, term = last["fit"], last["term"]
        gone = [(own.part, own.columns) for own in going_with(term, before.model.terms)]
        with st.container(horizontal=True, vertical_alignment="center"):
            if found := jobs.background(
                "drop", (before.inputs, term), "exact", partial(dropped, before, [term])
            ):
                st.info(plain(found[0].sentence), icon=":material/compare_arrows:")
            st.button("Put it back", on_click=terms.add, args=tuple(gone), icon=":material/undo:")
    if own_terms := fit.model.terms:
        place = st.expander("Drop a term") if len(own_terms) > _MOST_BUTTONS else st.container()
        with place, st.container(horizontal=True):
            for own in own_terms:
                key, label = f"drop.{own.part}.{own.columns}", plain(f"Drop {title_of(own)}")
                st.button(label, key, on_click=_drop, args=(fit, own), icon=":material/close:")


def _suggested(column: Covariate) -> list[str]:
    places = range(len(column.levels)) or np.quantile(
        column.values, [0, 0.25, 0.5, 0.75, 1], method="nearest"
    )
    return list(dict.fromkeys(map(column.format, places)))


def _choose(name: str, values: list[str]) -> None:
    state.edit(predicted=tuple((dict(state.project().predicted) | {name: tuple(values)}).items()))


def chosen_values(inputs: Inputs) -> list[dict[str, Any]]:
    """The values at which the visitor has asked for predictions, if any."""
    return predictions.chosen_values(inputs, state.project().predicted)


def _predicted(fit: Fit, chosen: Mapping[str, Sequence[str]]) -> Section:
    if not chosen:
        return Section(
            PREDICTIONS, notes=["A column that you leave empty stays at its first level or its mean."]
        )
    try:
        return predictions_section(fit, predictions.crossed(chosen))
    except InputError as error:
        return Section(PREDICTIONS, warnings=[str(error)])


def _predictions(fit: Fit, names: list[str]) -> None:
    chosen = predictions.usable_values(fit.inputs, state.project().predicted)
    section = state.remembered("predictions", (fit.inputs, *chosen.items()), partial(_predicted, fit, chosen))
    with show(section), st.container(horizontal=True):
        for name in dict.fromkeys([*names, *chosen]):
            column, values = fit.sample.columns[name], list(chosen.get(name, ()))
            st.multiselect(
                plain(f"Predict at {name}"),
                list(dict.fromkeys([*_suggested(column), *values])),
                placeholder="Choose levels" if column.levels else "Choose or type values",
                accept_new_options=not column.levels,
                width=280,
                **state.bound(f"predicted.{name}", values, partial(_choose, name)),
            )


def regression_tools(fit: Fit) -> None:
    """Nothing here holds up the rest of the page."""
    if not fit.model.terms:
        return
    every = drawn_columns(next(iter(fit.parts.values())).effects)
    names = every[:MOST_DRAWN]
    if not fit.groups and (
        len(every) > MOST_DRAWN or any(len(fit.sample.columns[n].levels) > 6 for n in every)
    ):
        name = st.selectbox("Draw any column in full", every, None, placeholder="Choose a column", width=320)
        if name:
            names.append(name)
            show(
                state.remembered("column", (fit.inputs, name), partial(column_section, fit, name), 1),
                key="one",
            )
    _predictions(fit, names)
    is_wanted = is_quick_to_drop(fit) or st.toggle("Refit without each term, to see what it is worth")
    work = partial(dropped, fit, fit.model.terms)
    if is_wanted and (
        found := jobs.background("drops", fit.inputs.changed(level=Settings.level), "exact", work)
    ):
        show(drops_section(found))
