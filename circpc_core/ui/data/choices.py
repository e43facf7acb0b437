"""The reading choices as widgets. Each shows the project's value for one file, and changes it there."""

import pandas as pd
import streamlit as st

from circpc_core.data.angles.choosing import candidates
from circpc_core.data.angles.structure import split
from circpc_core.data.options import CHOICES, NONE
from circpc_core.data.tables.table import Table
from circpc_core.sections.files import inert
from circpc_core.ui import state
from circpc_core.ui.data.calendar import calendar_choices
from circpc_core.ui.data.controls import AUTOMATIC, asks, bound, in_words, select
from circpc_core.ui.data.design import design_choices
from circpc_core.ui.data.events import event_choices, time_zone
from circpc_core.ui.data.filters import filter_choices
from circpc_core.ui.data.others import other_columns, weights
from circpc_core.ui.data.questions import label_table
from circpc_core.ui.data.source import Source, change
from circpc_core.ui.titles import FILTERS, LAYOUT, VALUES

_ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "mac-roman", "cp932", "gbk", "cp949")


def _columns(source: Source, table: Table) -> list[str]:
    """Every column, the likeliest first."""
    if "columns" not in source.memo:
        likely = [candidate.column for candidate in candidates(table, source.options.parsing)]
        source.memo["columns"] = list(dict.fromkeys([*likely, *table.columns]))
    return source.memo["columns"]


def _has_design(source: Source, table: Table) -> bool:
    """One plain column keeps the choice of a time order out of the way."""
    is_series = source.sample is not None and source.sample.is_series
    return len(table.columns) > 1 or is_series or bool(source.options.series) or asks(source, "series")


def _counts(source: Source, table: Table, others: list[str]) -> None:
    """To say that there are none is an answer too, so the box stays empty while that is in question."""
    role, count, none = source.role, source.options.count, "" if NONE in table.columns else NONE
    shown = count if count is not None else table.count or (None if asks(source, "count") else none)
    st.selectbox(
        "Counts",
        list(dict.fromkeys([none, *others, shown or none])),
        index=None if shown is None else 0,
        format_func=lambda name: "One observation a row" if name == none else name,
        placeholder="Choose one",
        help="How often each angle occurred.",
        **state.bound(f"{role}.count", shown, lambda new: change(role, count=new)),
    )


def main_choices(source: Source, table: Table) -> None:
    options, sample = source.options, source.sample
    if len(table.sheets) > 1:
        select(source, "sheet", table.sheets, None, found=table.sheet)
    left, right = st.columns(2)
    with left:
        column = sample.provenance.column if sample else options.column
        unset = None if column or asks(source, "column") else AUTOMATIC
        select(source, "column", _columns(source, table), unset, found=column)
    with right:
        unit = options.unit or (sample.convention.unit if sample else None)
        st.selectbox(
            "Unit",
            CHOICES["unit"],
            index=None,
            format_func=in_words,
            placeholder=f"One turn is {options.period:g}" if options.period else AUTOMATIC,
            help="Results come back in this unit. For any other, give the length of one turn under “Values and codes”.",
            **bound(source, "unit", unit if unit in CHOICES["unit"] else None, period=None, resolution=None),
        )
    if others := [name for name in table.columns if name != column and len(table.columns) > 1]:
        with left:
            by = [table.lookup(name) or name for name in split(table, options.by)] if options.by else []
            st.multiselect(
                "Groups",
                list(dict.fromkeys([*others, *by])),
                placeholder="No groups",
                help="Fit and compare groups of rows. With several columns, each combination is a group.",
                **bound(source, "by", by),
            )
        with right:
            _counts(source, table, others)
    if _has_design(source, table):
        design_choices(source, others)
    weights(source)
    if options.sample_size or asks(source, "sample_size"):
        st.number_input(
            "Sample size",
            min_value=1,
            value=None,
            help="The number of observations behind the shares.",
            **bound(source, "sample_size", options.sample_size),
        )
    st.toggle(
        "Axial data: opposite directions are the same",
        help="For strikes, fibres and other lines with no arrowhead. Angles are doubled for the analysis "
        "and reported as axes.",
        **bound(source, "axial", bool(options.axial)),
    )
    calendar_choices(source, table)


def value_choices(source: Source, table: Table) -> None:
    options, sample = source.options, source.sample
    left, right = st.columns(2)
    found = f"{float(sample.convention.width(sample.resolution)):.4g}" if sample else None
    with left:
        st.number_input(
            "Resolution",
            min_value=0.0,
            value=None,
            step=1.0,
            format="%g",
            placeholder=f"{AUTOMATIC}: {found}" if found else AUTOMATIC,
            help="The step to which angles were rounded, in the data's unit. 0 means that they are exact.",
            **bound(source, "resolution", options.resolution),
        )
        select(source, "zero", help="Decided by any speed column.")
        select(
            source,
            "still",
            help="These are dropped as calms. For a threshold, filter the rows.",
        )
        if not options.has_place:
            time_zone(source)
        st.number_input(
            "Length of one turn",
            min_value=0.0,
            value=None,
            step=1.0,
            format="%g",
            placeholder="From the unit",
            help="For any other unit: 7 for weekdays, 29.53 for lunar days, 6400 for mils.",
            **bound(source, "period", options.period, unit=None, resolution=None),
        )
    with right:
        st.multiselect(
            "Codes for missing",
            options.missing,
            accept_new_options=True,
            placeholder="Type a code",
            help="NA, ---, 999 and the like are dropped already.",
            **bound(source, "missing", list(options.missing)),
        )
        select(source, "out_of_range")
        select(source, "date_order")
        select(source, "dial", help="How figures are drawn. No number changes.")
        if options.by or options.letter_case or options.na or (sample and sample.subjects is not None):
            select(source, "letter_case")
            select(source, "na")
    if not _has_design(source, table):
        design_choices(source, [])


def layout_choices(source: Source) -> None:
    options, table = source.options, source.table
    left, right = st.columns(2)
    with left:
        st.number_input(
            "Header row",
            min_value=0,
            value=None,
            placeholder=f"{AUTOMATIC}: {table.header_row or 'none'}" if table else AUTOMATIC,
            help="The row that names the columns, or 0 if there is none.",
            **bound(source, "header_row", options.header_row),
        )
        select(source, "decimal")
    if table is None or "separator" not in table.unused:
        with right:
            select(source, "separator")
            select(source, "encoding", _ENCODINGS)
    if table and table.top:
        st.caption("The top of the file")
        top = (
            pd.DataFrame([row[:30] for row in table.top])
            .fillna("")
            .rename(columns=lambda index: str(index + 1))
        )
        st.dataframe(
            inert(top).set_axis(pd.RangeIndex(table.top_row, table.top_row + len(top), name="Row")),
            height=220,
        )


def all_choices(source: Source) -> None:
    table = source.table
    if table:
        main_choices(source, table)
        event_choices(source, table)
        with st.expander(VALUES):
            value_choices(source, table)
        if len(table.columns) > 1 or source.options.where:
            with st.expander(FILTERS, expanded=bool(source.options.where)):
                filter_choices(source, table)
        other_columns(source)
        # A question about labels has a table of its own.
        if source.options.labels and not asks(source, "labels"):
            with st.expander("Labels", expanded=source.problem is not None):
                label_table(source)
    if table is None or table.top:
        with st.expander(LAYOUT):
            layout_choices(source)
