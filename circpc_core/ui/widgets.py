"""Small pieces that pages share."""

from collections.abc import Callable
from typing import Literal

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from circpc_core.figures.style import PLOT_CONFIG
from circpc_core.sections.files import inert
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
