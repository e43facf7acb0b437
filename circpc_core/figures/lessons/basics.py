"""Arrows on a compass, von Mises densities, and the integrand of a KL divergence."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from circpc_core.angles import DEGREES
from circpc_core.data.sample import Sample
from circpc_core.figures import style
from circpc_core.figures.lessons.common import HEIGHT, area, axis, degrees_axis, line, plot
from circpc_core.figures.rose import dial
from circpc_core.figures.style import Trace
from circpc_core.studies.tutorial_basics import CIRCLE, Divergence, arithmetic_mean, log_density

_DEGREES = np.degrees(CIRCLE)


def _polar(theta: Any, r: Any, name: str, **more: Any) -> Trace:
    return {
        "type": "scatterpolar",
        "theta": np.degrees(theta),
        "r": r,
        "name": name,
        "hoverinfo": "skip",
    } | more


def _arrow(angle: float, length: float, name: str, colour: str, dash: str = "solid") -> Trace:
    head = {"symbol": "arrow", "angleref": "previous", "size": [0, 18 if length > 0.05 else 0], "opacity": 1}
    head["line"] = {"width": 0}
    shaft = {"color": colour, "width": 4, "dash": dash}
    return _polar([angle] * 2, [0, length], name, mode="lines+markers", line=shaft, marker=head)


def compass(sample: Sample) -> go.Figure:
    """Each angle as a unit vector, with their mean and the mean of the numbers."""
    spokes = np.repeat(sample.angles, 2), np.tile([0, 1], len(sample.angles))
    faint = {"color": style.tint(style.DATA, 0.4), "width": 1}
    traces = [
        _polar(*spokes, "", mode="lines", line=faint, showlegend=False),
        _polar(sample.angles, np.ones(sample.n), "", mode="markers", marker={"color": style.DATA, "size": 11})
        | {"showlegend": False},
        _arrow(arithmetic_mean(sample), 1, "Mean of the numbers", style.OBSERVED, "dot"),
        _arrow(sample.centre, sample.mean_resultant_length, "Mean of the arrows", style.BLUE),
    ]
    polar = dial(DEGREES, 1.1)
    polar["angularaxis"] |= {"tickvals": [0, 90, 180, 270], "ticktext": ["0°", "90°", "180°", "270°"]}
    polar["angularaxis"]["tickfont"] = {"size": 15}
    legend = {
        "orientation": "h",
        "x": 0.5,
        "xanchor": "center",
        "y": -0.1,
        "yanchor": "top",
        "font": {"size": 15},
    }
    return style.figure(
        traces, HEIGHT, polar=polar, legend=legend, margin={"l": 45, "r": 45, "t": 28, "b": 10}
    )


def densities(*curves: tuple[str, float, str, str], top: float | None = None) -> go.Figure:
    """Von Mises densities about 0, each given as (name, κ, colour, dash)."""
    traces = [
        line(_DEGREES, np.exp(log_density(kappa)), name, colour, dash) for name, kappa, colour, dash in curves
    ]
    reach = {"range": [0, top]} if top else {"rangemode": "tozero"}
    return plot(traces, degrees_axis("Angle from the mean direction"), axis("Density", **reach))


def density_pair(divergence: Divergence) -> go.Figure:
    traces = [
        line(_DEGREES, np.exp(divergence.first), "p", style.BLUE, fill=True),
        line(_DEGREES, np.exp(divergence.second), "q", style.ORANGE, "dash", fill=True),
    ]
    return plot(traces, degrees_axis("Angle"), axis("Density", rangemode="tozero"))


def integrand(divergence: Divergence, title: str, colour: str) -> go.Figure:
    """On a scale that also holds the reverse order, so that the two areas can be compared."""
    values, both = divergence.integrand, np.append(divergence.integrand, divergence.reverse.integrand)
    traces = [
        area(_DEGREES, np.maximum(values, 0), "Adds", colour),
        area(_DEGREES, np.minimum(values, 0), "Takes away", style.GREY),
        line(_DEGREES, values, "", colour),
    ]
    reach = [1.1 * min(both.min(), -0.05), 1.1 * max(both.max(), 0.05)]
    return plot(traces, degrees_axis("Angle"), axis(title, range=reach))
