"""Generalised Bayes: remedies for outliers, posteriors for a rate, and the path from the cut to Bayes."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from circpc_core.analysis.fit import Fit
from circpc_core.figures import style
from circpc_core.figures.lessons.common import area, axis, dots, line, log_axis, plot, truth_mark
from circpc_core.figures.lessons.simulations import kappa_density
from circpc_core.figures.style import Trace
from circpc_core.generalised.calibration import Marginal
from circpc_core.studies import outliers, paths

_TARGETS = {"product": (style.BLUE, "solid"), "pooled": (style.ORANGE, "dash")}


def _remedy_figure(curves: list[Trace], truth: float, x: dict[str, object], y: str) -> go.Figure:
    return plot([*curves, truth_mark(truth, curves)], x, axis(y, rangemode="tozero"))


def _remedy_line(place: int, x: object, y: object, name: str) -> Trace:
    """In the colours and dashes that the rose gives to its curves."""
    own = style.series_line(place)
    return line(x, y, name, own["color"], own["dash"])


def remedy_directions(fits: Mapping[str, Fit]) -> go.Figure:
    truth = np.degrees(outliers.TRUE_DIRECTION)
    degrees = truth + np.linspace(-25, 50, 250)
    curves = [
        _remedy_line(place, degrees, np.radians(one.posterior.direction_density(np.radians(degrees))), name)
        for place, (name, one) in enumerate(fits.items())
    ]
    return _remedy_figure(curves, truth, axis("Mean direction μ", ticksuffix="°"), "Density")


def remedy_concentrations(fits: Mapping[str, Fit]) -> go.Figure:
    kappas = np.geomspace(0.4, 30, 250)
    curves = [
        _remedy_line(place, kappas, kappas * kappa_density(one.posterior, kappas), name)
        for place, (name, one) in enumerate(fits.items())
    ]
    return _remedy_figure(
        curves, outliers.TRUE_KAPPA, log_axis("Concentration κ", (0.5, 1, 2, 5, 10, 20)), "Density of log κ"
    )


def rate_figure(posteriors: Mapping[tuple[str, int], Marginal], size: int, title: str) -> go.Figure:
    traces = [
        line(
            posteriors[target, size].grid,
            posteriors[target, size].density,
            target.capitalize(),
            *look,
            fill=True,
        )
        for target, look in _TARGETS.items()
    ]
    own = posteriors["product", size].hyperparameter
    return plot(traces, axis(title, range=[own.lower, own.upper]), axis("Density", rangemode="tozero"))


def narrowing_figure(posteriors: Mapping[tuple[str, int], Marginal], size: int) -> go.Figure:
    traces = []
    for target, (colour, dash) in _TARGETS.items():
        sds = [posteriors[target, each].sd for each in paths.HELD_OUT_SIZES]
        traces.append(line(paths.HELD_OUT_SIZES, sds, target.capitalize(), colour, dash))
        traces.append(dots([size], [posteriors[target, size].sd], "", colour))
    x = log_axis("Held-out points J", paths.HELD_OUT_SIZES[::2])
    return plot(traces, x, log_axis("Posterior SD", (0.003, 0.01, 0.03, 0.1, 0.3)))


def _three_rates(
    rate: float, draw: Callable[[pd.DataFrame, str, str], Trace], table: Callable[[float], pd.DataFrame]
) -> list[Trace]:
    looks = ((0.0, "Cut", style.GREEN), (1.0, "Bayes", style.ORANGE), (rate, f"η = {rate:g}", style.BLUE))
    return [draw(table(at), name, colour) for at, name, colour in looks]


def noise_figure(rate: float, truth: float) -> go.Figure:
    def draw(table: pd.DataFrame, name: str, colour: str) -> Trace:
        chosen = colour == style.BLUE
        return line(table.phi, table.density, name, colour, "solid" if chosen else "dot", fill=chosen)

    traces = _three_rates(rate, draw, paths.noise_density)
    traces.append(truth_mark(truth, traces))
    return plot(
        traces, axis("Noise SD φ", range=[0.5 * truth, 1.6 * truth]), axis("Density", rangemode="tozero")
    )


def coefficients_figure(rate: float) -> go.Figure:
    def draw(table: pd.DataFrame, name: str, colour: str) -> Trace:
        opacity = 0.8 if colour == style.BLUE else 0.45
        return dots(table.intercept, table.slope, name, colour, 6, opacity=opacity)

    figure = plot(_three_rates(rate, draw, paths.coefficient_draws), axis("Intercept"), axis("Slope"))
    return figure.update_layout(legend_itemsizing="constant")


_RATE_AXIS = axis(
    "Influence η", range=[-0.06, 1.06], tickvals=[0, 0.5, 1], ticktext=["0: cut", "0.5", "1: Bayes"]
)


def path_figure(path: paths.FeedbackPath, rate: float, title: str) -> go.Figure:
    rates, mean, sd = path.table.index.to_numpy(), path.table["mean"], path.table["sd"]
    band = area(
        np.append(rates, rates[::-1]), np.append(mean - sd, (mean + sd).iloc[::-1]), "± 1 SD", style.BLUE, 0.2
    )
    traces = [
        line(rates, mean, "Mean", style.BLUE),
        band | {"fill": "toself"},
        dots([rate], [mean[rate]], "", style.BLUE),
    ]
    return plot(traces, _RATE_AXIS, axis(title))


def learned_figure(learned: Marginal, rate: float) -> go.Figure:
    height = np.interp(rate, learned.grid, learned.density)
    traces = [
        line(learned.grid, learned.density, "Posterior of η", style.PURPLE, fill=True),
        dots([rate], [height], f"η = {rate:g}", style.BLUE) | {"cliponaxis": False},
    ]
    return plot(traces, _RATE_AXIS, axis("Density", rangemode="tozero"))
