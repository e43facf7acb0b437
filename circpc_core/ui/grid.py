"""The editable grid of priors on the Sensitivity page."""

import uuid
from dataclasses import asdict, fields, replace
from typing import Any

import pandas as pd
import streamlit as st

from circpc_core.analysis.inputs import Inputs
from circpc_core.angles import Convention
from circpc_core.families import Family
from circpc_core.priors.scales import SCALES
from circpc_core.project.grid import Grid, Row
from circpc_core.ui import state

_EDITOR = "grid.editor"


def _shown(family: Family, convention: Convention) -> tuple[Any, ...]:
    return state.session().visits, convention, state.project().grid.rows_of(family)


def _edited(family: Family, convention: Convention) -> None:
    key, start, _ = st.session_state[_EDITOR]
    edits = st.session_state[key]
    changed = {int(index): cells for index, cells in edits["edited_rows"].items()}
    rows = [
        replace(row.shown(convention), **changed[index]).typed(convention) if index in changed else row
        for index, row in enumerate(start)
        if index not in edits["deleted_rows"]
    ]
    rows += [
        Row(**{name: cells.get(name) for name in vars(Row())}).typed(convention)
        for cells in edits["added_rows"]
    ]
    state.edit("grid", rows=state.project().grid.rows | {family.name: tuple(rows)})
    st.session_state[_EDITOR] = key, start, _shown(family, convention)


def _editor(family: Family, convention: Convention) -> None:
    # The editor reports changes to the rows that it began with, so it begins again if anything else moves them.
    shown, columns = _shown(family, convention), st.column_config
    if st.session_state.get(_EDITOR, [None])[-1] != shown:
        st.session_state[_EDITOR] = f"grid.{uuid.uuid4().hex}", shown[-1], shown
    key, start, _ = st.session_state[_EDITOR]
    table = pd.DataFrame(
        [asdict(row.shown(convention)) for row in start], columns=[own.name for own in fields(Row)]
    )
    scales = [name for name, scale in SCALES.items() if scale.suits(family)]
    st.data_editor(
        table.astype({"u": "string", "alpha": float}),
        key=key,
        on_change=_edited,
        args=(family, convention),
        num_rows="dynamic",
        hide_index=True,
        column_config={
            "base": columns.SelectboxColumn("Base model", options=list(family.bases), default="uniform"),
            "scale": columns.SelectboxColumn("Scale", options=scales, default="resultant"),
            "u": columns.TextColumn("U"),
            "alpha": columns.NumberColumn("α", default=0.5),
        },
    )


def prior_grid(inputs: Inputs) -> None:
    family, convention = inputs.model.family, inputs.sample.convention
    with st.expander("Edit the priors compared with yours"):
        spread = " The spread is an index from 0 to 2π, and takes pi/2." * SCALES["spread"].suits(family)
        st.caption(
            f"Each row says P(quantity > U) = α. An SD or an arc is in your unit: {convention.name}.{spread}"
        )
        _editor(family, convention)
        with st.container(horizontal=True, vertical_alignment="center"):
            if len(family.bases) > 1:
                st.toggle(
                    f"Drop the rows' mass at {family.symbol} = 0, as the tutorial does",
                    help="Conditioning on a positive concentration changes the probability that a row states.",
                    **state.choice("grid", "conditioned"),
                )
            if state.project().has_grid:
                st.button(
                    "Back to the usual rows", on_click=state.edit, kwargs={"grid": Grid()}, type="tertiary"
                )
