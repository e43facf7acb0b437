"""Any section, on a page."""

from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from circpc_core.analysis.fit import Fit
from circpc_core.sections.groups import roses_section
from circpc_core.sections.section import Section
from circpc_core.ui import state, widgets
from circpc_core.ui.text import plain
from circpc_core.ui.titles import unflagged

_BADGES = {"passes": ("green", "check"), "borderline": ("orange", "help"), "fails": ("red", "close")}
# A table with more columns than this needs the page's whole width.
_NARROW = 4
_ROSES_AT_ONCE = 12


def _places(count: int, across: int, border: bool = False) -> Sequence[DeltaGenerator]:
    rows = (st.columns(across, gap="medium", border=border) for _ in range(0, count, across))
    return [place for row in rows for place in row][:count]


def _figures_and_tables(section: Section, key: str) -> None:
    figures, tables = section.figures, section.tables
    is_round = bool(figures) and figures[0].data[0].type.endswith("polar")
    if len(figures) == len(tables) == 1 and tables[0].shape[1] <= _NARROW:
        *places, below = st.columns([2, 3] if is_round else [3, 2], gap="large")
    else:
        across = min(len(figures), 4 if is_round else 2) or 1
        places, below = [*_places(len(figures), across)], st.container() if tables else st.empty()
    for index, (place, figure) in enumerate(zip(places, figures, strict=True)):
        with place:
            widgets.chart(figure, f"{key}.{index}")
    for table in tables:
        with below:
            widgets.text_table(table)


def show(section: Section, leads: bool = False, title: str = "", key: str = "") -> DeltaGenerator:
    """One that `leads` its page has its finding in a box, and no heading. Gives the place under the finding."""
    key, help = key + section.title, section.help or None
    if not leads:
        st.subheader(plain(title or section.title), help=help, anchor=False)
    finding, text = st.container(border=leads), plain(section.text)
    if section.outcome:
        colour, icon = _BADGES[section.outcome]
        text = f":{colour}-badge[:material/{icon}: {section.outcome.capitalize()}] {text}"
    if text:
        finding.markdown(text, help=help if leads else None)
    # Always there, so that a late warning does not shift and redraw the figures.
    with st.container():
        for warning in section.warnings:
            st.warning(plain(unflagged(warning)), icon=":material/warning:")
    _figures_and_tables(section, key)
    if section.notes:
        st.caption(plain(" ".join(section.notes)))
    # Cards are the body of their section, so they come before its downloads.
    cards = [part for part in section.parts if part.outcome]
    for card, place in zip(cards, _places(len(cards), 2, border=True), strict=True):
        with place:
            show(card, key=key)
    if section.downloads:
        with st.container(horizontal=True):
            for download in section.downloads:
                widgets.download(*download)
    for part in section.parts:
        if not part.outcome:
            show(part, key=key)
    return finding


def show_roses(fit: Fit) -> None:
    labels = list(fit.groups)
    pages = {
        f"{start + 1} to {min(start + _ROSES_AT_ONCE, len(labels))}": labels[start : start + _ROSES_AT_ONCE]
        for start in range(0, len(labels), _ROSES_AT_ONCE)
    }
    shown = pages[st.selectbox("Roses of groups", list(pages), width=200)] if len(pages) > 1 else labels
    show(state.remembered("roses", (fit.inputs, *shown), lambda: roses_section(fit, shown)))
