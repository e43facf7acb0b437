"""One visual style. Colours are Okabe and Ito's colour-blind-safe set, legible on light and dark."""

import html
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
VERMILION = "#D55E00"
SKY = "#56B4E9"
PURPLE = "#CC79A7"
GREY = "#8A8F98"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE, GREY)
DASHES = ("solid", "dash", "dot", "dashdot")

PRIOR, POSTERIOR, DATA, OBSERVED = ORANGE, BLUE, GREY, VERMILION
GRID = "rgba(138,143,152,0.25)"
CLEAR = "rgba(0,0,0,0)"

PLOT_CONFIG: dict[str, Any] = {"displaylogo": False, "modeBarButtons": [["toImage"]]}

Trace = dict[str, Any]


def tint(colour: str, opacity: float = 0.25) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def literal(text: object) -> str:
    """A user's text for a Plotly label, which would otherwise read tags, TeX and templates in it."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def series_line(index: int) -> dict[str, Any]:
    """A line that differs from its neighbours in dash as well as colour."""
    return {"color": PALETTE[index % len(PALETTE)], "dash": DASHES[index % len(DASHES)], "width": 2}


def curve(x: Any, y: Any, name: str, colour: str, fill: bool = False, **more: Any) -> Trace:
    trace = {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": name}
    trace |= {"line": {"color": colour, "width": 2}}
    return trace | ({"fill": "tozeroy", "fillcolor": tint(colour)} if fill else {}) | more


def markers(x: Any, y: Any, name: str, colour: str, symbol: str = "circle", size: Any = 11) -> Trace:
    trace = {"type": "scatter", "mode": "markers", "x": x, "y": y, "name": name, "cliponaxis": False}
    return trace | {"marker": {"color": colour, "symbol": symbol, "size": size}}


def axis(title: str, **more: Any) -> dict[str, Any]:
    return {"title": {"text": title}, "gridcolor": GRID, "zeroline": False, "automargin": True} | more


def figure(traces: Sequence[Trace], height: int = 300, **layout: Any) -> go.Figure:
    shared = {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "dragmode": False,
    }
    return go.Figure(data=traces, layout=shared | layout)
