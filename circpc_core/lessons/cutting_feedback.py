"""Lesson 10: semi-modular inference from the cut to Bayes, on two studies."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from circpc_core.analysis.words import fixed
from circpc_core.engines.progress import Progress
from circpc_core.figures import style
from circpc_core.generalised.calibration import Marginal, calibrate
from circpc_core.lessons.drawing import area, axis, dots, line, plot, with_truth
from circpc_core.lessons.view import View, kept
from circpc_core.studies import hpv, state_space

RATES = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0)
# The state-space study's true noise SD at the anchors, which is what φ estimates, and between them.
ANCHOR_NOISE, HIDDEN_NOISE = 1.0, 0.5
_TICKS = {"tickvals": [0, 0.5, 1], "ticktext": ["0: cut", "0.5", "1: Bayes"]}
_RATE_AXIS = axis("Influence η", range=[-0.06, 1.06], **_TICKS)


class FeedbackPath(NamedTuple):
    """A parameter's mean and SD, indexed by `RATES`, and η's own posterior."""

    mean: pd.Series
    sd: pd.Series
    learned: Marginal


@kept
def feedback_path(study: str, progress: Progress) -> FeedbackPath:
    """Of the noise SD φ in "state-space", or the slope in "hpv"."""
    if study == "hpv":
        table = hpv.hpv_path(RATES, draws=1024, progress=progress).set_index("eta")
        progress("Learning η from held-out women", 1.0)
        learned = calibrate(hpv.hpv_model(), "pooled", lattice=hpv.LATTICE).posterior["eta"]
        return FeedbackPath(table.slope_mean, table.slope_sd, learned)
    table = state_space.state_space_path(RATES, HIDDEN_NOISE).set_index("eta")
    learned = calibrate(state_space.state_space_model(noise=HIDDEN_NOISE), "product").posterior["eta"]
    return FeedbackPath(table.phi_mean, table.phi_sd, learned)


@cache
def noise_density(rate: float) -> pd.DataFrame:
    return state_space.state_space_fit(HIDDEN_NOISE).noise_density(rate)


@cache
def _hpv_fit() -> hpv.HpvFit:
    return hpv.hpv_fit(draws=120)


@cache
def coefficient_draws(rate: float) -> pd.DataFrame:
    return _hpv_fit().coefficient_draws(rate)


def _looks(rate: float) -> list[tuple[float, str, str]]:
    return [(0.0, "Cut", style.GREEN), (1.0, "Bayes", style.ORANGE), (rate, f"η = {rate:g}", style.BLUE)]


def _noise_figure(rate: float) -> go.Figure:
    traces = []
    for at, name, colour in _looks(rate):
        table, chosen = noise_density(at), colour == style.BLUE
        traces.append(line(table.phi, table.density, name, colour, "solid" if chosen else "dot", fill=chosen))
    x = axis("Noise SD φ", range=[0.5 * ANCHOR_NOISE, 1.6 * ANCHOR_NOISE])
    return plot(with_truth(ANCHOR_NOISE, *traces), x)


def _coefficients_figure(rate: float) -> go.Figure:
    traces = []
    for at, name, colour in _looks(rate):
        table, opacity = coefficient_draws(at), 0.8 if colour == style.BLUE else 0.45
        traces.append(dots(table.intercept, table.slope, name, colour, 6, opacity=opacity))
    return plot(traces, axis("Intercept"), axis("Slope")).update_layout(legend_itemsizing="constant")


def _path_figure(mean: pd.Series, sd: pd.Series, rate: float, title: str) -> go.Figure:
    outline = np.append(RATES, RATES[::-1]), np.append(mean - sd, (mean + sd).iloc[::-1])
    band = area(*outline, "± 1 SD", style.BLUE, 0.2) | {"fill": "toself"}
    traces = [line(RATES, mean, "Mean", style.BLUE), band, dots([rate], [mean[rate]], "", style.BLUE)]
    return plot(traces, _RATE_AXIS, axis(title))


def _learned_figure(learned: Marginal, rate: float) -> go.Figure:
    curve = line(learned.grid, learned.density, "Posterior of η", style.PURPLE, fill=True)
    chosen = dots([rate], [np.interp(rate, learned.grid, learned.density)], f"η = {rate:g}", style.BLUE)
    return plot([curve, chosen | {"cliponaxis": False}], _RATE_AXIS)


def view(study: str, rate: float) -> View:
    mean, sd, learned = feedback_path(study)
    if study == "hpv":
        quantity, title, decimals = "slope", "Slope", 1
        pictures = {"Posterior draws of the regression": _coefficients_figure(rate)}
        try_this = "How small an η takes the slope halfway from the cut to Bayes?"
    else:
        quantity, title, decimals = "noise SD", "Noise SD φ", 2
        pictures = {"Posterior of the noise SD": _noise_figure(rate)}
        try_this = (
            "Slide from the cut to Bayes. The posterior narrows all the way: "
            "where does it start to leave the truth?"
        )
    pictures["From the cut to Bayes"] = _path_figure(mean, sd, rate, title)
    pictures[f"What held-out data say: mean η = {fixed(learned.mean)}"] = _learned_figure(learned, rate)
    cut, here, bayes = (f"{fixed(mean[at], decimals)} ± {fixed(sd[at], decimals)}" for at in (0, rate, 1))
    between = f", through {here} here," if 0 < rate < 1 else ""
    conclusion = f"Feedback takes the {quantity} from {cut} under the cut{between} to {bayes} under Bayes."
    return View(pictures, conclusion, try_this)
