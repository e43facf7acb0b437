"""The data as they were understood: the summary, the rose, and what became of each row."""

import streamlit as st

from circpc_core.data.audit import USED, dropped_table, rows_table
from circpc_core.data.options import counted
from circpc_core.data.reader import Reading
from circpc_core.data.sample import Sample
from circpc_core.data.tables.table import Table
from circpc_core.figures.rose import rose
from circpc_core.model.shapes import MIXTURES
from circpc_core.sections.files import inert
from circpc_core.sections.inputs import resolution_text
from circpc_core.ui import state
from circpc_core.ui.data.questions import warn
from circpc_core.ui.data.source import Source
from circpc_core.ui.text import plain
from circpc_core.ui.widgets import chart

_SHOWN_ROWS = 500


def heading(source: Source) -> None:
    example = source.example
    st.subheader(example.title if example else plain(source.name), anchor=False)
    if example:
        st.caption(f"{plain(example.description)} Source: {plain(example.credit)}")


def summary(source: Source, sample: Sample) -> None:
    convention, dropped = sample.convention, sum(sample.provenance.dropped.values())
    tally = f" (from {counted(len(sample.angles), 'row')})" * sample.is_tally
    groups = "" if sample.groups is None else f", in {counted(len(sample.groups.categories), 'group')}"
    st.markdown(f"**{sample.size:,} used{tally}, {dropped:,} dropped**{groups}")
    if dropped:
        by_reason = (f"{plain(why)}: {number:,}" for why, number in sample.provenance.dropped.items())
        st.caption(f"Dropped as {' · '.join(by_reason)}. The rows are listed below.")
    st.markdown(plain(" ".join([sample.known_design.explain(), *sample.recording.sentences])))
    warn(source)
    shown = sample.levelled
    figure, numbers = st.columns([5, 2], vertical_alignment="center")
    with figure:
        chart(state.remembered("data rose", sample, lambda: rose(sample), keep=1))
    numbers.metric(
        "Mean axis" if convention.axial else "Mean",
        "none" if shown.mean is None else convention.format(shown.mean),
        help="The circular mean. Evenly spread angles have none.",
    )
    numbers.metric(
        "Resultant length",
        f"{shown.mean_resultant_length:.3f}",
        help="The mean resultant length: 0 for evenly spread angles, and 1 for identical ones.",
    )
    numbers.metric(
        "Circular SD",
        "none" if shown.mean is None else convention.format_width(shown.circular_sd),
        help="√(−2 log R), where R is the resultant length. For tight data it reads like an ordinary SD.",
    )
    numbers.metric(
        "Resolution",
        resolution_text(sample),
        help="The step to which the angles were rounded. Fits allow for it.",
    )


def _open_prior_between() -> None:
    st.session_state["prior.tier"] = True


def prior_between(sample: Sample) -> None:
    label = "State how closely you expect subjects to agree"
    has_level = sample.subjects is not None and state.project().model.name not in MIXTURES
    if has_level and st.button(label, type="tertiary", icon=":material/tune:", on_click=_open_prior_between):
        st.switch_page("pages/prior.py")


def reasons(sample: Sample) -> None:
    if notes := [note for note in sample.provenance.notes if note not in sample.recording.sentences]:
        st.caption(" ".join(map(plain, notes)))


def rows(table: Table, reading: Reading | None) -> None:
    st.subheader("The rows", anchor=False)
    fate, total = None, len(table)
    if reading and reading.dropped_rows:
        st.table(dropped_table(table, reading).map(plain), hide_index=True)
        totals = {"": len(table), USED: len(reading.sample.angles), **reading.sample.provenance.dropped}
        fate = st.selectbox(
            "Show",
            list(totals),
            format_func=lambda fate: {"": "All rows", USED: "Used"}.get(fate, f"Dropped: {fate}"),
            width=360,
        )
        total = totals[fate]
    frame = state.remembered(
        "data rows",
        (table, reading, fate),
        lambda: inert(rows_table(table, reading, fate or None, _SHOWN_ROWS)),
        keep=1,
    )
    st.dataframe(
        frame, height=min(320, 38 + 35 * len(frame)), width="content" if frame.shape[1] < 5 else "stretch"
    )
    hidden = len(table.columns) - frame.shape[1] + bool(reading)
    if total > len(frame) or hidden:
        columns = f", without the last {counted(hidden, 'column')}" if hidden else ""
        st.caption(f"Showing {len(frame):,} of {counted(total, 'row')}{columns}.")
