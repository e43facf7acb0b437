"""Small pieces that pages share."""

from collections.abc import Callable
from typing import Literal, NoReturn

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from circpc_core.data.examples import EXAMPLES
from circpc_core.data.sample import Sample
from circpc_core.figures.style import PLOT_CONFIG
from circpc_core.sections.files import inert
from circpc_core.ui import state
from circpc_core.ui.data import source as files
from circpc_core.ui.text import plain

# A longer table scrolls, since every cell of a plain one is drawn at once.
_LONGEST_PLAIN_TABLE = 30


def chart(figure: go.Figure, key: str | None = None) -> None:
    saving = {
        "format": st.session_state.get("figure_format", "PNG").lower(),
        "scale": 3,
        "filename": "circpc",
    }
    st.plotly_chart(figure, config=PLOT_CONFIG | {"toImageButtonOptions": saving}, key=key)


def figure_format_choice() -> None:
    st.segmented_control(
        "Save figures as",
        ["PNG", "SVG"],
        default="PNG",
        required=True,
        key="figure_format",
        persist_state="session",
        help="Point at any figure, on any page, and click its camera.",
    )


def text_table(table: pd.DataFrame) -> None:
    if len(table) > _LONGEST_PLAIN_TABLE:
        st.dataframe(inert(table), hide_index=True)
    else:
        st.table(table.map(plain).rename(columns=plain), hide_index=True, border="horizontal")


def download(label: str, file_name: str, content: Callable[[], bytes | str], primary: bool = False) -> None:
    """The content is made only when the button is clicked."""
    kind: Literal["primary", "secondary"] = "primary" if primary else "secondary"
    st.download_button(label, content, file_name, on_click="ignore", icon=":material/download:", type=kind)


def next_step(page: str, label: str) -> None:
    st.page_link(f"pages/{page}.py", label=f"**Next:** {label}", icon=":material/arrow_forward:")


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
