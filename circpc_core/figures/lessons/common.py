"""Heavier lines and larger type, and the marks that several lessons use."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from circpc_core.figures import style
from circpc_core.figures.style import Trace

HEIGHT = 320
_TYPE = {"size": 15}


def line(
    x: Any, y: Any, name: str, colour: str, dash: str = "solid", fill: bool = False, **more: Any
) -> Trace:
    """A line with no name stays out of the legend."""
    shown = {
        "line": {"color": colour, "width": 3, "dash": dash},
        "showlegend": bool(name),
        "hoverinfo": "x+y",
    }
    return style.curve(x, y, name, colour, fill) | shown | more


def area(x: Any, y: Any, name: str, colour: str, opacity: float = 0.4) -> Trace:
    return line(x, y, name, colour, fill=True) | {
        "line": {"width": 0},
        "fillcolor": style.tint(colour, opacity),
    }


def dots(x: Any, y: Any, name: str, colour: str, size: int = 13, **marker: Any) -> Trace:
    return line(x, y, name, colour, mode="markers", marker={"color": colour, "size": size} | marker)


def truth_mark(x: float, curves: Sequence[Trace]) -> Trace:
    """An upright line just taller than the curves, labelled in place to keep the legend short."""
    top = 1.04 * max(float(np.max(trace["y"])) for trace in curves)
    label = {"text": ["", " Truth"], "textposition": "middle right", "textfont": {"color": style.OBSERVED}}
    return line([x, x], [0, top], "", style.OBSERVED, "dash", mode="lines+text", cliponaxis=False) | label


def enlarged(figure: go.Figure) -> go.Figure:
    """Any figure at the lessons' size. Streamlit's theme sizes each kind of text, so each is set here."""
    figure.update_layout(height=HEIGHT, font=_TYPE, legend_font=_TYPE, legend_itemwidth=30)
    for update in (figure.update_xaxes, figure.update_yaxes):
        update(tickfont=_TYPE, title_font=_TYPE, title_standoff=14)
    return figure


def axis(title: str, **more: Any) -> dict[str, Any]:
    # A fixed range lets a finger scroll the page from on top of a picture.
    sized = {"title": {"text": title, "font": _TYPE, "standoff": 14}, "tickfont": _TYPE, "fixedrange": True}
    # Fitting the margins to the labels would make Plotly draw each picture twice.
    return style.axis(title, hoverformat=".3~g", automargin=False) | sized | more


def log_axis(title: str, ticks: Sequence[float], **more: Any) -> dict[str, Any]:
    return axis(title, type="log", tickvals=ticks, ticktext=[f"{tick:,g}" for tick in ticks], **more)


def plot(traces: Sequence[Trace], x: dict[str, Any], y: dict[str, Any], **layout: Any) -> go.Figure:
    legend = {
        "orientation": "h",
        "x": 0,
        "y": 1.03,
        "yanchor": "bottom",
        "font": _TYPE,
        "traceorder": "normal",
    }
    shared = {
        "font": _TYPE,
        "legend": legend,
        "showlegend": True,
        "margin": {"l": 72, "r": 28, "t": 42, "b": 58},
    }
    return style.figure(traces, HEIGHT, xaxis=x, yaxis=y, **shared | layout)


def degrees_axis(title: str) -> dict[str, Any]:
    ticks = range(-180, 181, 90)
    return axis(
        title, range=[-180, 180], tickvals=list(ticks), ticktext=[f"{t}°".replace("-", "−") for t in ticks]
    )
