"""The filters as widgets: for each column, how to compare its cells, and with what."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import streamlit as st

from circpc_core.data.angles.filters import BOUNDS, column_and_sign
from circpc_core.data.angles.ledger import distinct, glimpse
from circpc_core.data.tables.table import Table
from circpc_core.ui import state
from circpc_core.ui.data.source import Source, change
from circpc_core.ui.text import plain

_MOST_VALUES = 500
_SIGNS = {"": "is", "!": "is not", ">": "is above", ">=": "is at least", "<": "is below", "<=": "is at most"}

Filters = dict[tuple[str, str], list[str]]


def _values_of(source: Source, table: Table, name: str) -> list[str]:
    if name in table.columns and ("values", name) not in source.memo:
        labels, codes = distinct(table.columns[name].take(glimpse(len(table), 200_000)))
        commonest = np.argsort(-np.bincount(codes), kind="stable")[:_MOST_VALUES]
        source.memo["values", name] = sorted({labels[index].strip() for index in commonest})
    return source.memo.get(("values", name), [])


# Streamlit keeps callbacks after their visitor has gone, so these must not hold the file.
def _use(role: str, filters: Filters) -> None:
    change(role, where={name + sign: values for (name, sign), values in filters.items()})


def _choose_columns(role: str, filters: Filters, signs: dict[str, list[str]], names: Sequence[str]) -> None:
    st.session_state[f"{role}.filtered"] = {name: signs.get(name, [""]) for name in names}
    _use(role, {key: values for key, values in filters.items() if key[0] in names})


def _choose_signs(
    role: str, filters: Filters, signs: dict[str, list[str]], name: str, own: list[str]
) -> None:
    st.session_state[f"{role}.filtered"] = signs | {name: own}
    _use(role, {key: values for key, values in filters.items() if key[0] != name or key[1] in own})


def _choose_values(role: str, filters: Filters, key: tuple[str, str], values: list[str] | str) -> None:
    _use(role, filters | {key: values if isinstance(values, list) else [values] * bool(values.strip())})


def filter_choices(source: Source, table: Table) -> None:
    role, key, filters = source.role, f"{source.role}.filtered", Filters()
    # A column and a sign may be chosen before any value is.
    signs = {name: own for name, own in st.session_state.get(key, {}).items() if name in table.columns}
    for written, value in source.options.where:
        name, sign = column_and_sign(table, written)
        filters.setdefault((name := table.lookup(name) or name, sign), []).append(value)
        signs[name] = list(dict.fromkeys([*signs.get(name, []), sign]))
    st.multiselect(
        "Filter by",
        list(dict.fromkeys([*table.columns, *signs])),
        placeholder="Choose columns",
        **state.bound(key, list(signs), partial(_choose_columns, role, filters, signs)),
    )
    for name, own in signs.items():
        choose = partial(_choose_signs, role, filters, signs, name)
        st.pills(
            f"Compare {plain(name)}",
            list(_SIGNS),
            selection_mode="multi",
            format_func=_SIGNS.__getitem__,
            **state.bound(f"{key}.signs.{name}", own, choose),
        )
        for sign in own:
            label, kept = f"Keep rows where {plain(name)} {_SIGNS[sign]}", filters.get((name, sign), [])
            tie = partial(
                state.bound,
                f"{key}.{name}{sign}",
                change=partial(_choose_values, role, filters, (name, sign)),
            )
            if sign in BOUNDS and len(kept) < 2:
                st.text_input(label, placeholder="A number, a date or a time", **tie("".join(kept)))
            else:
                values = list(dict.fromkeys([*_values_of(source, table, name), *kept]))
                st.multiselect(
                    label, values, accept_new_options=True, placeholder="Choose values", **tie(kept)
                )
