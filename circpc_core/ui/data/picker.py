"""The one way in for a file of any role. The main data can also be an example, or pasted."""

from typing import Any, NoReturn

import streamlit as st

from circpc_core.analysis import words
from circpc_core.data.examples import EXAMPLES
from circpc_core.data.reader import PASTED
from circpc_core.data.sample import Sample
from circpc_core.data.tables.table import MAX_BYTES, MAX_ROWS
from circpc_core.project.data_file import MAIN, DataFile
from circpc_core.ui import state
from circpc_core.ui.data import source as files
from circpc_core.ui.data.choices import all_choices
from circpc_core.ui.data.questions import ask, warn
from circpc_core.ui.text import plain
from circpc_core.ui.uploads import upload_box


def _upload(role: str, label: str, **look: Any) -> None:
    upload_box(
        label, f"{role}.upload", lambda name, content: files.offer(role, DataFile(name, content)), **look
    )
    state.show_messages(role)
    if notice := files.awaited(role):
        st.info(plain(notice), icon=":material/upload_file:")


def _pasted() -> None:
    files.offer(MAIN, DataFile(PASTED, st.session_state["data.pasted"].encode()))


def pick_data() -> None:
    upload, other = st.columns([3, 2], gap="large")
    with upload:
        _upload(
            MAIN,
            "Upload a file: CSV or other text, Excel, ODS, JSON, Parquet, R, SPSS or Stata",
            help=f"Up to {MAX_BYTES // 2**20} MB and {MAX_ROWS:,} rows, plain or gzipped. Title lines, other "
            "separators and codes for missing values are fine. The file stays in your session and your tab.",
        )
    example = state.project().file().example
    other.selectbox(
        "Or pick an example",
        list(EXAMPLES),
        index=None,
        format_func=lambda name: EXAMPLES[name].title,
        placeholder="Published data sets",
        **state.bound(
            "data.example",
            next((name for name in EXAMPLES if EXAMPLES[name] is example), None),
            lambda name: files.use_example(name) if name else None,
        ),
    )
    with other.expander("Or paste values"), st.form("data.paste", border=False):
        st.text_area(
            "Values, or cells copied from a spreadsheet",
            placeholder="350, 10, 25, 340, 5",
            key="data.pasted",
            persist_state="session",
        )
        st.form_submit_button("Use these values", on_click=_pasted)


def pick_further_file(role: str, label: str) -> bool:
    """A file that is read on its own terms, whatever the main data are. Says whether it gave a sample."""
    _upload(role, label)
    source, main = files.draft(role), files.draft()
    if role != "held-out" and main and main.reading and not (source and source.file == main.file):
        st.button(
            f"Use {plain(main.file.name)} from the Data page",
            key=f"{role}.from_main",
            on_click=files.offer,
            args=(role, main.file),
            icon=":material/input:",
        )
    if source is None:
        return False
    if sample := source.sample:
        column = plain(sample.provenance.column)
        st.markdown(f"**{plain(source.name)}**, column {column}: {plain(words.contents(sample))}")
        warn(source)
    else:
        st.markdown(f"**{plain(source.name)}**")
        ask(source)
    with st.expander("How it is read", expanded=sample is None):
        all_choices(source)
    return sample is not None


def stop_for(page: str, label: str) -> NoReturn:
    st.page_link(f"pages/{page}.py", label=label, icon=":material/arrow_back:")
    raise state.Halt


def offer_example(name: str, reason: str) -> NoReturn:
    """Stop the page, offering an example that suits it."""
    st.info(plain(reason), icon=":material/info:")
    with st.container(horizontal=True, vertical_alignment="center"):
        label = f"Try an example: {EXAMPLES[name].title}"
        st.button(label, type="primary", on_click=files.use_example, args=(name,))
        st.page_link("pages/data.py", label="Load your own data", icon=":material/upload_file:")
    raise state.Halt


def require_sample(example: str = "wind") -> Sample:
    if (source := files.draft()) is None:
        offer_example(example, files.awaited() or "There are no data yet.")
    if source.sample is None:
        st.warning(
            plain(f"{source.name} has an open question, so it cannot be used yet."),
            icon=":material/help:",
        )
        stop_for("data", "Answer it on the Data page")
    return source.sample


def example_gallery() -> None:
    st.subheader("No file to hand? Start with an example")
    names = list(EXAMPLES)
    for start in range(0, len(names), 4):
        for name, place in zip(names[start : start + 4], st.columns(4), strict=False):
            with place.container(border=True, height="stretch"):
                st.button(EXAMPLES[name].title, on_click=files.use_example, args=(name,), width="stretch")
                st.caption(EXAMPLES[name].description)
