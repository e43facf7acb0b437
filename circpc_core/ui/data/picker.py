"""The three ways in: a file, an example, or pasted values."""

import streamlit as st

from circpc_core.data.examples import EXAMPLES
from circpc_core.data.tables.table import MAX_BYTES, MAX_ROWS
from circpc_core.ui.data import source as data_source
from circpc_core.ui.uploads import upload_box


def _picked() -> None:
    if name := st.session_state["data.example"]:
        data_source.use_example(name)


def _pasted() -> None:
    data_source.offer("Pasted values", st.session_state["data.pasted"].encode())


def pick_source() -> None:
    source = data_source.draft()
    upload, other = st.columns([3, 2], gap="large")
    with upload:
        upload_box(
            "Upload a file: CSV or other text, Excel, ODS, JSON or Parquet",
            "data.upload",
            data_source.offer,
            help=f"Up to {MAX_BYTES // 2**20} MB and {MAX_ROWS:,} rows, plain or gzipped. Title lines, other "
            "separators and codes for missing values are fine. The file stays in your session.",
        )
    st.session_state["data.example"] = source.example if source else None
    other.selectbox(
        "Or pick an example",
        list(EXAMPLES),
        index=None,
        format_func=lambda name: EXAMPLES[name].title,
        placeholder="Published data sets",
        key="data.example",
        on_change=_picked,
    )
    with other.expander("Or paste values"), st.form("data.paste", border=False):
        st.text_area(
            "Values, or cells copied from a spreadsheet",
            placeholder="350, 10, 25, 340, 5",
            key="data.pasted",
            persist_state="session",
        )
        st.form_submit_button("Use these values", on_click=_pasted)


def example_gallery() -> None:
    st.subheader("No file to hand? Start with an example")
    names = list(EXAMPLES)
    for start in range(0, len(names), 4):
        for name, place in zip(names[start : start + 4], st.columns(4), strict=False):
            with place.container(border=True, height="stretch"):
                st.button(
                    EXAMPLES[name].title, on_click=data_source.use_example, args=(name,), width="stretch"
                )
                st.caption(EXAMPLES[name].description)
