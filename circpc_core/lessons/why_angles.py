"""Lesson 1: the circular mean, the resultant vector, and what κ does."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis.words import fixed
from circpc_core.angles import DEGREES, TAU, floats
from circpc_core.data.sample import Sample
from circpc_core.families import VON_MISES
from circpc_core.figures import style
from circpc_core.figures.rose import dial
from circpc_core.figures.style import Trace
from circpc_core.lessons.drawing import (
    CIRCLE,
    HEIGHT,
    TYPE,
    degrees_axis,
    log_density,
    plot,
    uniform_line,
    von_mises_line,
)
from circpc_core.lessons.view import View

FIRST, N = 1, 30


def sample_about_north(kappa: float, n: int = N) -> Sample:
    """The same random quantiles at every κ, so that the points slide together as κ grows."""
    density = np.exp(log_density(kappa))
    levels = np.append(0, np.cumsum(density[1:] + density[:-1]))
    angles = np.interp(np.random.default_rng(3).random(n), levels / levels[-1], CIRCLE)
    return Sample(floats(angles % TAU), convention=DEGREES)


def _polar(theta: Any, r: Any, name: str, **more: Any) -> Trace:
    shown = {"name": name, "showlegend": bool(name), "hoverinfo": "skip"}
    return {"type": "scatterpolar", "theta": np.degrees(theta), "r": r} | shown | more


def _arrow(angle: float, length: float, name: str, colour: str, dash: str = "solid") -> Trace:
    head = {"symbol": "arrow", "angleref": "previous", "size": [0, 18 if length > 0.05 else 0], "opacity": 1}
    head["line"] = {"width": 0}
    shaft = {"color": colour, "width": 4, "dash": dash}
    return _polar([angle] * 2, [0, length], name, mode="lines+markers", line=shaft, marker=head)


def _compass(sample: Sample) -> go.Figure:
    """Each angle as a unit vector, with their mean and the mean of the numbers."""
    angles, faint = sample.angles, {"color": style.tint(style.DATA, 0.4), "width": 1}
    traces = [
        _polar(np.repeat(angles, 2), np.tile([0, 1], sample.n), "", mode="lines", line=faint),
        _polar(angles, np.ones(sample.n), "", mode="markers", marker={"color": style.DATA, "size": 11}),
        _arrow(angles.mean(), 1, "Mean of the numbers", style.OBSERVED, "dot"),
        _arrow(sample.centre, sample.mean_resultant_length, "Mean of the arrows", style.BLUE),
    ]
    polar, ticks = dial(DEGREES, 1.1), [0, 90, 180, 270]
    polar["angularaxis"] |= {"tickvals": ticks, "ticktext": [f"{tick}°" for tick in ticks], "tickfont": TYPE}
    legend = {"orientation": "h", "x": 0.5, "xanchor": "center", "y": -0.1, "yanchor": "top", "font": TYPE}
    margin = {"l": 45, "r": 45, "t": 28, "b": 10}
    return style.figure(traces, HEIGHT, polar=polar, legend=legend, margin=margin)


def view(second: int, kappa: float) -> View:
    pair, sample = Sample(DEGREES.to_radians([FIRST, second]), convention=DEGREES), sample_about_north(kappa)
    resultant = float(VON_MISES.resultant(VON_MISES.coordinate(kappa))) if kappa else 0.0
    curves = [von_mises_line(kappa, f"κ = {kappa:g}"), uniform_line("Uniform")]
    numbers = DEGREES.format(pair.angles.mean())
    if pair.mean is None:
        arrows = "but as arrows they cancel, and have no mean"
    elif DEGREES.format(pair.mean) == numbers:
        arrows = "and the arrows agree, but only because north does not lie between them"
    else:
        arrows = f"which points the wrong way: as arrows they average {DEGREES.format(pair.mean)}"
    return View(
        {
            f"Two angles: {FIRST}° and {second}°": _compass(pair),
            f"{N} angles: the blue arrow is {fixed(sample.mean_resultant_length)} long": _compass(sample),
            f"Their distribution: ψ = {fixed(resultant)}": plot(
                curves, degrees_axis("Angle from the mean direction")
            ),
        },
        f"As numbers, {FIRST}° and {second}° average {numbers}, {arrows}.",
        "Find the angle that leaves no mean direction at all. Then take κ to 0: why does the blue arrow not vanish?",
    )
