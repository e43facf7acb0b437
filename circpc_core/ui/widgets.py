"""Small pieces that pages share."""

import plotly.graph_objects as go
import streamlit as st

from circpc_core.figures.style import PLOT_CONFIG


def chart(figure: go.Figure, key: str | None = None) -> None:
    st.plotly_chart(figure, config=PLOT_CONFIG, key=key)


def next_step(page: str, label: str) -> None:
    st.page_link(f"pages/{page}.py", label=f"**Next:** {label}", icon=":material/arrow_forward:")
