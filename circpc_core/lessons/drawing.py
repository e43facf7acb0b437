"""The working pages' style in type that reads from the back of a room, and marks that several lessons use."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis.fit import Fit
from circpc_core.angles import Floats
from circpc_core.families import VON_MISES
from circpc_core.figures import style
from circpc_core.figures.style import Trace

HEIGHT, TYPE = 320, {"size": 15}
CIRCLE, CIRCLE_DEGREES = np.linspace(-np.pi, np.pi, 361), np.linspace(-180, 180, 361)
_LEGEND = {"orientation": "h", "x": 0, "y": 1.03, "yanchor": "bottom", "font": TYPE, "traceorder": "normal"}
_MARGIN = {"l": 72, "r": 28, "t": 42, "b": 58}


def line(
    x: Any, y: Any, name: str, colour: str, dash: str = "solid", fill: bool = False, **more: Any
) -> Trace:
    """A line with no name stays out of the legend."""
    shown = {"line": {"color": colour, "width": 3, "dash": dash}, "showlegend": bool(name)}
    return style.curve(x, y, name, colour, fill, hoverinfo="x+y") | shown | more


def area(x: Any, y: Any, name: str, colour: str, opacity: float = 0.4) -> Trace:
    return line(x, y, name, colour, fill=True, line={"width": 0}, fillcolor=style.tint(colour, opacity))


def dots(x: Any, y: Any, name: str, colour: str, size: int = 13, **marker: Any) -> Trace:
    return line(x, y, name, colour, mode="markers", marker={"color": colour, "size": size} | marker)


def with_truth(x: float, *curves: Trace) -> list[Trace]:
    """Adds an upright line just taller than the curves, labelled in place to keep the legend short."""
    top = 1.04 * max(float(np.max(trace["y"])) for trace in curves)
    mark = line([x, x], [0, top], "", style.OBSERVED, "dash", mode="lines+text", cliponaxis=False)
    label = {"text": ["", " Truth"], "textposition": "middle right", "textfont": {"color": style.OBSERVED}}
    return [*curves, mark | label]


def enlarged(figure: go.Figure) -> go.Figure:
    """Any figure at the lessons' size. Streamlit's theme sizes each kind of text, so each is set here."""
    figure.update_layout(height=HEIGHT, font=TYPE, legend_font=TYPE, legend_itemwidth=30)
    for update in (figure.update_xaxes, figure.update_yaxes):
        update(tickfont=TYPE, title_font=TYPE, title_standoff=14)
    return figure


def axis(title: str, **more: Any) -> dict[str, Any]:
    # A fixed range lets a finger scroll the page from on top of a picture.
    sized = {"title": {"text": title, "font": TYPE, "standoff": 14}, "tickfont": TYPE, "fixedrange": True}
    # Fitting the margins to the labels would make Plotly draw each picture twice.
    return style.axis(title, hoverformat=".3~g", automargin=False) | sized | more


def log_axis(title: str, ticks: Sequence[float], **more: Any) -> dict[str, Any]:
    return axis(title, type="log", tickvals=ticks, ticktext=[f"{tick:,g}" for tick in ticks], **more)


def kappa_axis(reach: float) -> dict[str, Any]:
    return axis("Concentration κ", range=[0, reach])


def degrees_axis(title: str) -> dict[str, Any]:
    labels = ["−180°", "−90°", "0°", "90°", "180°"]
    return axis(title, range=[-180, 180], tickvals=list(range(-180, 181, 90)), ticktext=labels)


def plot(traces: Sequence[Trace], x: dict[str, Any], y: dict[str, Any] | None = None) -> go.Figure:
    """Of densities, unless `y` is another axis."""
    axes = {"xaxis": x, "yaxis": y or axis("Density", rangemode="tozero")}
    return style.figure(traces, HEIGHT, font=TYPE, legend=_LEGEND, showlegend=True, margin=_MARGIN, **axes)


def log_density(kappa: float, mean: float = 0.0) -> Floats:
    """The von Mises log density on `CIRCLE`."""
    return VON_MISES.log_density(CIRCLE - mean, VON_MISES.coordinate(kappa))


def von_mises_line(kappa: float, name: str) -> Trace:
    return line(CIRCLE_DEGREES, np.exp(log_density(kappa)), name, style.BLUE)


def uniform_line(name: str) -> Trace:
    return line(CIRCLE_DEGREES, np.exp(log_density(0)), name, style.GREY, "dash")


def kappa_density(fit: Fit, kappas: Floats) -> Floats:
    """The posterior's, given that there is a direction."""
    return fit.posterior.z.pdf(np.log(kappas)) / kappas
