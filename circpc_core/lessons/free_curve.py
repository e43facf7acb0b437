"""Lesson 12: from a von Mises to a free curve on the winds, as the penalty on the bend is lifted."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis.fitting import fit
from circpc_core.angles import DEGREES, Floats, floats
from circpc_core.engines.progress import Progress
from circpc_core.figures import style
from circpc_core.figures.rose import rose
from circpc_core.lessons.drawing import (
    CIRCLE,
    CIRCLE_DEGREES,
    area,
    axis,
    degrees_axis,
    dots,
    enlarged,
    line,
    log_axis,
    plot,
)
from circpc_core.lessons.view import View, kept
from circpc_core.lessons.wind_study import WIND
from circpc_core.model.curve import BEND
from circpc_core.priors.sizes import SizePrior

RATES = (0.1, 0.7, 5, 20, 60, 100, 150, 200, 250, 300, 1000)
_BIN = 10
_IN_DEGREES = replace(WIND, convention=DEGREES)


def prior_at(rate: float) -> SizePrior:
    return SizePrior(float(f"{math.log(2) / rate:.3g}"))


class Curve(NamedTuple):
    """`heights` are the posterior's 5% point, mean and 95% point on `CIRCLE`. `gain` is in ELPD, on the von Mises."""

    heights: Floats
    bend: float
    gain: float


@kept
def fitted(rates: tuple[float, ...], progress: Progress) -> tuple[Floats, dict[float, Curve]]:
    """The von Mises on `CIRCLE`, and the curve at each rate."""
    plain, curves = fit(WIND, engine="exact"), dict[float, Curve]()
    for rate in rates:
        progress(f"Fitting curve {len(curves) + 1} of {len(rates)}", len(curves) / len(rates))
        own = fit(WIND, modes="any", bend=prior_at(rate), engine="quick")
        draws = own.posterior.draws_given_direction(1000, np.random.default_rng(1))
        density = np.exp(draws.log_density(CIRCLE - WIND.centre, 0.0))
        low, high = np.quantile(density, [0.05, 0.95], 0)
        gain = own.scores.totals["elpd_loo"] - plain.scores.totals["elpd_loo"]
        curves[rate] = Curve(np.array([low, density.mean(0), high]), np.exp(draws.of(BEND)).mean(), gain)
    return plain.predictive(CIRCLE), curves


def _density(heights: Floats) -> Callable[[Floats], Floats]:
    return lambda angles: floats(np.interp(angles, CIRCLE, heights, period=2 * math.pi))


def _unrolled(plain: Floats, curve: Curve) -> go.Figure:
    degrees = (np.degrees(WIND.angles) + 180) % 360 - 180
    counts, edges = np.histogram(degrees, np.arange(-180, 181, _BIN))
    shares = np.repeat(counts / WIND.n / math.radians(_BIN), 2)
    low, mean, high = curve.heights
    band = area(np.r_[CIRCLE_DEGREES, CIRCLE_DEGREES[::-1]], np.r_[high, low[::-1]], "", style.BLUE, 0.25)
    traces = [
        area(np.repeat(edges, 2)[1:-1], shares, "Winds", style.DATA),
        band | {"fill": "toself"},
        line(CIRCLE_DEGREES, plain, "von Mises", style.ORANGE, "dash"),
        line(CIRCLE_DEGREES, mean, "Curve", style.BLUE),
    ]
    return plot(traces, degrees_axis("Direction from north"), axis("Density", range=[0, 1.1 * shares.max()]))


def view(rate: float) -> View:
    plain, curves = fitted(RATES)
    own, gains = curves[rate], [curve.gain for curve in curves.values()]
    outlines = {"Curve": _density(own.heights[1]), "von Mises": _density(plain)}
    scores = plot(
        [line(RATES, gains, "", style.BLUE), dots([rate], [own.gain], "This penalty", style.OBSERVED, 16)],
        log_axis("Penalty λ", (0.1, 1, 10, 100, 1000)),
        axis("ELPD gained on the von Mises"),
    )
    if own.gain < 4:
        verdict = "so the curve is still a von Mises, and predicts no better"
    elif own.gain < max(gains) - 4:
        verdict = f"which gains {own.gain:.0f} of the {max(gains):.0f} in ELPD that a freer curve would"
    else:
        verdict = f"which gains {own.gain:.0f} in ELPD. A weaker penalty hardly changes it: the data have had their say"
    return View(
        {
            "The winds, and both fits": enlarged(rose(_IN_DEGREES, outlines)),
            "Unrolled, with the curve's 90% band": _unrolled(plain, own),
            "How well each predicts new winds": scores,
        },
        f"The prior expects a bend of {1 / rate:.2g}. The winds take it to {own.bend:.2g}, {verdict}.",
        "Lower the penalty step by step. When does the peak sharpen, and does the curve ever start to chase noise?",
    )
