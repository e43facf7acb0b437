"""Controls for sun time and thinning, shown only for times of day that have dates."""

import zoneinfo
from functools import cache

import streamlit as st

from circpc_core.data.angles.events import date_columns, thinning_columns
from circpc_core.data.angles.structure import split
from circpc_core.data.angles.values import holds_dates
from circpc_core.data.options import NONE, OF_EVENTS
from circpc_core.data.tables.table import Table
from circpc_core.data.vocabulary import names
from circpc_core.ui import state
from circpc_core.ui.data.controls import asks, bound, select
from circpc_core.ui.data.source import Source, change
from circpc_core.ui.titles import EVENTS, TITLES


@cache
def _time_zones() -> list[str]:
    return ["UTC", *sorted(zone for zone in zoneinfo.available_timezones() if "/" in zone)]


def time_zone(source: Source) -> None:
    about = "Timestamps that state their offset are moved to this zone. Type +01:00 for a clock with no summer time."
    select(source, "timezone", _time_zones(), "As written", about, may_type=True)


def _is_in_use(source: Source) -> bool:
    return any(getattr(source.options, option) for option in OF_EVENTS)


def _has_events(source: Source, table: Table) -> bool:
    if _is_in_use(source) or not source.reading:
        return _is_in_use(source)
    convention, parts = source.reading.sample.convention, source.reading.columns
    if convention.unit != "hours" or convention.axial:
        return False
    return holds_dates(table.columns[parts[0]]) or bool(date_columns(table, parts))


def _coordinate(source: Source, table: Table, option: str, example: str, negative: str) -> None:
    about = f"In degrees, negative to the {negative}."
    spellings = {option, option[:3], "long" * (option == "longitude")}
    if found := [name for name in table.columns if spellings & set(names.words(name).split())]:
        select(source, option, found, "None", f"{about} Type a number, or choose a column.", may_type=True)
    else:
        value = getattr(source.options, option) or ""
        st.text_input(TITLES[option][0], placeholder=example, help=about, **bound(source, option, value))


def _thinning(source: Source, table: Table) -> None:
    options, role = source.options, source.role
    st.number_input(
        TITLES["thin"][0],
        min_value=0.0,
        value=None,
        step=5.0,
        format="%g",
        placeholder="Keep every record",
        help="A record is dropped if it follows another of the same species at the same camera by less than this. "
        "30 is usual.",
        **state.bound(f"{role}.thin", options.thin, lambda gap: change(role, thin=gap or None)),
    )
    if options.thin and len(table.columns) > 1:
        shared = split(table, options.thin_by) if asks(source, "thin_by") and options.thin_by else None
        shared = shared or thinning_columns(table, options.without(["by"] * asks(source, "by")))
        st.multiselect(
            TITLES["thin_by"][0],
            list(dict.fromkeys([*table.columns, *shared])),
            placeholder="Nothing: one camera and one species",
            **state.bound(f"{role}.thin_by", shared, lambda new: change(role, thin_by=new or NONE)),
        )


def event_choices(source: Source, table: Table) -> None:
    if not _has_events(source, table):
        return
    options = source.options
    with st.expander(EVENTS, key=f"{source.role}.events", expanded=_is_in_use(source)):
        st.caption("Give a place to measure the times against sunrise and sunset.")
        left, right = st.columns(2)
        with left:
            _coordinate(source, table, "latitude", "Such as 51.5", "south")
            if options.has_place:
                time_zone(source)
        with right:
            _coordinate(source, table, "longitude", "Such as -3.2", "west")
            if options.has_place:
                about = "Day and night are each stretched, so that every sunrise and every sunset falls at one time."
                select(source, "sun_time", unset=None, help=about, found=options.sun_time or "equinox")
        if options.date or asks(source, "date"):
            select(source, "date", date_columns(table, []))
        _thinning(source, table)
