"""Lesson 2: the Kullback–Leibler divergence, in both orders."""

import math

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis.words import fixed
from circpc_core.angles import Floats
from circpc_core.figures import style
from circpc_core.lessons.drawing import (
    CIRCLE,
    CIRCLE_DEGREES,
    area,
    axis,
    degrees_axis,
    line,
    log_density,
    plot,
)
from circpc_core.lessons.view import View

REFERENCE = 4


def integrand(log_p: Floats, log_q: Floats) -> Floats:
    """Of KL(p ‖ q), on `CIRCLE`."""
    return np.exp(log_p) * (log_p - log_q)


def total(values: Floats) -> float:
    # The trapezium rule is exact to rounding for a smooth periodic function.
    return float(np.trapezoid(values, CIRCLE))


def _area_figure(values: Floats, reverse: Floats, title: str, colour: str) -> go.Figure:
    """On a scale that also holds the reverse order, so that the two areas can be compared."""
    traces = [
        area(CIRCLE_DEGREES, np.maximum(values, 0), "Adds", colour),
        area(CIRCLE_DEGREES, np.minimum(values, 0), "Takes away", style.GREY),
        line(CIRCLE_DEGREES, values, "", colour),
    ]
    reach = [1.1 * min(values.min(), reverse.min(), -0.05), 1.1 * max(values.max(), reverse.max(), 0.05)]
    return plot(traces, degrees_axis("Angle"), axis(title, range=reach))


def view(kappa: float, shift: int) -> View:
    log_p, log_q = log_density(kappa, math.radians(shift)), log_density(REFERENCE)
    forward, reverse = integrand(log_p, log_q), integrand(log_q, log_p)
    one, other = fixed(total(forward)), fixed(total(reverse))
    if kappa != REFERENCE:
        wide, narrow = ("p", "q") if kappa < REFERENCE else ("q", "p")
        conclusion = (
            f"KL(p ‖ q) = {one} but KL(q ‖ p) = {other}: "
            f"using the narrow {narrow} for the wide {wide} costs more than the reverse."
        )
    elif shift:
        conclusion = f"Both orders give {one}, but only because p and q are mirror images."
    else:
        conclusion = "The densities are the same, so both divergences are 0. Neither can be less."
    pair = [
        line(CIRCLE_DEGREES, np.exp(log_p), "p", style.BLUE, fill=True),
        line(CIRCLE_DEGREES, np.exp(log_q), "q", style.ORANGE, "dash", fill=True),
    ]
    return View(
        {
            "Two von Mises densities": plot(pair, degrees_axis("Angle")),
            f"KL(p ‖ q) is this area: {one}": _area_figure(forward, reverse, "p log(p/q)", style.BLUE),
            f"KL(q ‖ p) is this area: {other}": _area_figure(reverse, forward, "q log(q/p)", style.ORANGE),
        },
        conclusion,
        "The integrand dips below zero. Can you make a whole area negative? Can you make the two orders agree?",
    )
