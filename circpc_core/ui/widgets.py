"""Small pieces that pages share."""

from collections.abc import Callable, Hashable
from typing import Literal, TypeVar

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from circpc_core.analysis.fit import ENGINES
from circpc_core.data.examples import EXAMPLES
from circpc_core.data.sample import Sample
from circpc_core.engines.progress import Progress, silent
from circpc_core.figures.style import PLOT_CONFIG
from circpc_core.report.files import csv_bytes, inert
from circpc_core.ui import state
from circpc_core.ui.data.source import use_example
from circpc_core.ui.server import jobs
from circpc_core.ui.text import plain

T = TypeVar("T")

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


def download_csv(label: str, name: str, table: pd.DataFrame | Callable[[], pd.DataFrame]) -> None:
    download(f"{label} (CSV)", f"{name}.csv", lambda: csv_bytes(table() if callable(table) else table))


def show_warnings(warnings: list[str]) -> None:
    for warning in warnings:
        st.warning(plain(warning), icon=":material/warning:")


def engine_choice(key: str) -> str:
    return st.segmented_control(
        "Engine",
        list(ENGINES),
        default="exact",
        required=True,
        format_func=ENGINES.__getitem__,
        key=key,
        persist_state="session",
        help="Exact is instant, and has no simulation noise. Stan samples the same posteriors with NUTS.",
    )


def on_engine(name: str, inputs: Hashable, engine: str, work: Callable[[Progress], T]) -> T | None:
    """Exact work is done here and now; Stan's goes to the background."""
    if engine == "stan":
        return jobs.background(name, inputs, engine, work)
    return state.remembered(name, inputs, lambda: work(silent))


def next_step(page: str, label: str) -> None:
    st.page_link(f"pages/{page}.py", label=f"**Next:** {label}", icon=":material/arrow_forward:")


def offer_example(name: str, reason: str) -> None:
    """Stop the page, offering an example that suits it."""
    st.info(reason, icon=":material/info:")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            f"Try an example: {EXAMPLES[name].title}", type="primary", on_click=use_example, args=(name,)
        )
        st.page_link("pages/data.py", label="Load your own data", icon=":material/upload_file:")
    st.stop()


def require_sample(example: str = "wind") -> Sample:
    sample = state.sample()
    if sample is None:
        offer_example(example, "There are no data yet.")
    assert sample is not None
    return sample
