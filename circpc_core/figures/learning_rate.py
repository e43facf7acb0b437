"""The posterior of a learning rate, its spread over splits, and the angles that the β-loss discounts."""

import math

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from circpc_core.analysis import words
from circpc_core.analysis.fit import Fit
from circpc_core.figures import style
from circpc_core.figures.posterior import direction_axis
from circpc_core.generalised.calibration import Marginal
from circpc_core.generalised.calibration.lattice import trapezium
from circpc_core.generalised.one_sample.discounts import DISCOUNTED, main_direction, weighed, weight_curve
from circpc_core.generalised.one_sample.learning import LearnedRate

_TITLES = {"eta": "Learning rate η", "b": "b = 1/β (below 1 discounts outliers)"}
_MOST_MARKERS = 1000


def _span(own: Marginal, others: list[float]) -> tuple[float, float]:
    """From 0 to a little past the posterior. Ordinary Bayes, at 1, is in view unless that would hide it."""
    top = max([float(own.quantile(0.999)), *others])
    return 0.0, min(own.hyperparameter.upper, max(1.15 * top, 1.1 if top > 0.1 else 0))


def rate_figure(result: LearnedRate, repeats: pd.DataFrame | None = None, height: int = 340) -> go.Figure:
    """A density for one rate, or contours for η and b, with the estimates from any other splits."""
    marginals = result.calibration.posterior.marginals
    others: dict[str, list[float]] = {
        name: [] if repeats is None else repeats[name].tolist()[1:] for name in marginals
    }
    if len(marginals) == 2:
        return _contours(result, others, height)
    ((name, own),) = marginals.items()
    worth = min(loss.eta for loss in result.bayes.losses)
    effective = [worth] if name == "eta" and worth < 1 else []
    span = _span(own, others[name] + effective)
    top = float(own.density.max())
    traces = [
        style.curve(own.grid, own.density, "Posterior", style.POSTERIOR, fill=True),
        style.curve(own.grid, np.exp(own.hyperparameter.log_prior(own.grid)), "Prior", style.PRIOR),
        style.markers(
            [own.estimate],
            [np.interp(own.estimate, own.grid, own.density)],
            "Estimate",
            style.OBSERVED,
            "diamond",
        ),
    ]
    if others[name]:
        traces.append(
            style.markers(others[name], [0] * len(others[name]), "Other splits", style.GREY, "circle", 9)
        )
    if effective:
        line = {"color": style.GREEN, "dash": "dash", "width": 2}
        traces.append(style.curve(2 * effective, [0, top], "Effective sample size", style.GREEN, line=line))
    return style.figure(
        traces,
        height,
        xaxis=style.axis(_TITLES[name], range=span),
        yaxis=style.axis("Density", rangemode="tozero"),
    )


def _contours(result: LearnedRate, others: dict[str, list[float]], height: int) -> go.Figure:
    posterior = result.calibration.posterior
    (etas, bs), density = posterior.grids, posterior.density
    # Each point's level is the mass of the smallest region that holds it.
    order = np.argsort(-density, axis=None)
    enclosed = np.empty(density.size)
    enclosed[order] = np.cumsum((density * np.outer(trapezium(etas), trapezium(bs))).ravel()[order])
    shades = [[0, style.tint(style.SKY, 0.7)], [1, style.tint(style.SKY, 0)]]
    traces: list[style.Trace] = [
        {
            "type": "contour",
            "x": etas,
            "y": bs,
            "z": enclosed.reshape(density.shape).T.astype(np.float32),
            "contours": {
                "start": 0.5,
                "end": 0.9,
                "size": 0.4,
                "coloring": "heatmap",
                "showlabels": True,
                "labelformat": ".0%",
            },
            "colorscale": shades,
            "zmin": 0,
            "zmax": 1,
            "line": {"color": style.BLUE, "width": 1.5},
            "showscale": False,
            "hovertemplate": "η %{x:.3g}, b %{y:.3g}<extra></extra>",
        },
        style.markers([1], [1], "Ordinary Bayes", style.ORANGE, "square"),
        style.markers(
            [posterior["eta"].estimate], [posterior["b"].estimate], "Estimate", style.OBSERVED, "diamond"
        ),
    ]
    if others["eta"]:
        traces.append(style.markers(others["eta"], others["b"], "Other splits", style.GREY, "circle", 8))
    x, y = (style.axis(_TITLES[name], range=_span(posterior[name], others[name])) for name in ("eta", "b"))
    return style.figure(traces, height, xaxis=x, yaxis=y)


def discount_figure(fit: Fit, height: int = 300) -> go.Figure:
    """What each angle counts for under the β-loss. Larger markers are repeated angles."""
    convention, table, centre = fit.sample.convention, weighed(fit).sort_values("turn"), main_direction(fit)
    if len(table) > _MOST_MARKERS:
        # Even steps round the circle keep every isolated angle, which are the ones to see.
        steps = np.linspace(table.turn.min(), table.turn.max(), _MOST_MARKERS)
        table = table.iloc[np.unique(np.searchsorted(table.turn, steps))]
    reach = min(math.pi, 1.1 * float(table.turn.abs().max()) + 1e-6)
    along, middle = np.linspace(-reach, reach, 401), float(convention.from_radians(centre))
    axis = direction_axis(convention, centre, reach, f"Observed {words.noun(convention)}")
    if fit.model.between:
        unit = convention.suffix.strip() or "data's unit"
        middle, axis = 0.0, style.axis(f"Distance from the subject's own {words.noun(convention)} ({unit})")
    curve = middle + convention.width(along), weight_curve(fit, along)
    traces = [style.curve(*curve, "Weight", style.GREY, showlegend=False, hoverinfo="skip")]
    for name, own, colour, symbol in (
        ("Counted", table[table.weight >= DISCOUNTED], style.BLUE, "circle"),
        ("Discounted", table[table.weight < DISCOUNTED], style.OBSERVED, "x"),
    ):
        counts = own["count"].to_numpy()
        labels = [
            f"{convention.format(angle)}: {count:,}" for angle, count in zip(own.angle, counts, strict=True)
        ]
        sizes = 6 + 10 * np.sqrt((counts - 1) / max(table["count"].max(), 10))
        traces.append(
            style.markers(
                middle + convention.width(own.turn), own.weight.to_numpy(), name, colour, symbol, sizes
            )
            | {"text": labels, "hovertemplate": "%{text} with weight %{y:.2f}<extra></extra>"}
        )
    return style.figure(traces, height, xaxis=axis, yaxis=style.axis("Weight in the fit", rangemode="tozero"))
