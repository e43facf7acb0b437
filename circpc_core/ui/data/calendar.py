"""Controls for exposure, the dates of observation and whole hours. Each shows only where it could apply."""

import streamlit as st

from circpc_core.data.angles.recorded import has_whole_hours
from circpc_core.data.options import NONE
from circpc_core.data.tables.table import Table
from circpc_core.ui import state
from circpc_core.ui.data.controls import asks, bound, select
from circpc_core.ui.data.source import Source, change


def _dates_observed(source: Source) -> None:
    role, observed = source.role, source.options.observed
    st.text_input(
        "Dates observed",
        placeholder="First and last: YYYY-MM-DD, YYYY-MM-DD",
        help="The first and last days on which an event could have been seen. For the same days of every year, "
        "leave the years out: 04-01, 09-30.",
        **bound(source, "observed", "" if observed in (None, NONE) else observed),
    )
    if observed == NONE or (not observed and source.sample and source.sample.recording.exposure):
        st.toggle(
            "Allow for times of year that the dates cover more often",
            help="Two and a half years hold three Januaries and two Julys. Turn this off if every part of the "
            "year was watched equally.",
            **state.bound(
                f"{role}.span", not observed, lambda on: change(role, observed=None if on else NONE)
            ),
        )


def calendar_choices(source: Source, table: Table) -> None:
    options, sample = source.options, source.sample
    taken = (sample.provenance.column if sample else options.column, options.count, options.by)
    spare = [name for name in table.columns if name not in taken]
    if options.exposure or asks(source, "exposure") or (spare and sample and sample.is_tally):
        about = "What each count is out of, such as all births, trap nights or hours of watching."
        select(source, "exposure", [*spare, NONE], help=about)
    has_dates = sample and sample.convention.is_calendar and not sample.convention.axial
    if options.observed or asks(source, "observed") or (has_dates and options.exposure in (None, NONE)):
        _dates_observed(source)
    if options.clock or asks(source, "clock"):
        select(source, "clock")
    if options.whole_hours or (sample and has_whole_hours(sample)):
        select(source, "whole_hours")
