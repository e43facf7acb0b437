"""Groups side by side: small roses, and forest plots."""

import math
from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis import words
from circpc_core.analysis.groups import GroupedFit
from circpc_core.angles import wrap
from circpc_core.figures import style
from circpc_core.figures.posterior import direction_axis
from circpc_core.figures.rose import rose


def short_label(label: str) -> str:
    return style.literal(label if len(label) <= 28 else label[:27] + "…")


def group_rose(grouped: GroupedFit, label: str) -> go.Figure:
    fit = grouped.leading[label]
    title = {
        "text": f"{short_label(label)} (n = {fit.sample.n:,})",
        "x": 0.5,
        "xanchor": "center",
        "font": {"size": 14},
    }
    figure = rose(fit.sample, {"Fitted": fit.predictive}, 250)
    return figure.update_layout(title=title, showlegend=False, margin={"t": 60, "b": 25, "l": 40, "r": 40})


def _forest(grouped: GroupedFit, rows: Sequence[Sequence[float]], x_axis: dict[str, object]) -> go.Figure:
    """Rows of (low, middle, high). A group with no clear direction is drawn hollow and grey."""
    low, middle, high = np.array(rows).T
    places, directed = np.arange(len(rows)), np.array([grouped.is_directed(label) for label in grouped.fits])
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": middle[which],
            "y": places[which],
            "error_x": {
                "array": (high - middle)[which],
                "arrayminus": (middle - low)[which],
                "color": colour,
                "width": 0,
            },
            "marker": {"color": colour, "size": 9, "symbol": symbol},
            "hoverinfo": "skip",
        }
        for which, name, colour, symbol in (
            (directed, "With 90% interval", style.POSTERIOR, "circle"),
            (~directed, "No clear direction", style.GREY, "circle-open"),
        )
        if which.any()
    ]
    labels = [short_label(label) for label in grouped.fits]
    y_axis = style.axis("", tickvals=places, ticktext=labels, range=[len(rows) - 0.5, -0.5])
    return style.figure(
        traces, 130 + max(20, 120 // len(rows)) * len(rows), xaxis=x_axis, yaxis=y_axis, showlegend=True
    )


def direction_forest(grouped: GroupedFit) -> go.Figure:
    convention, centre = grouped.sample.convention, grouped.sample.centre
    summaries = [fit.posterior.direction for fit in grouped.leading.values()]
    turns = np.array(
        [wrap(s.mean - centre) + np.array([s.lower, s.mean, s.upper]) - s.mean for s in summaries]
    )
    reach = 1.1 * float(np.nan_to_num(np.abs(turns)).max()) or math.pi
    x_axis = direction_axis(convention, centre, reach, f"Mean {words.noun(convention)} μ")
    return _forest(grouped, (convention.from_radians(centre) + convention.width(turns)).tolist(), x_axis)


def concentration_forest(grouped: GroupedFit) -> go.Figure:
    summaries = [fit.posterior.concentration for fit in grouped.leading.values()]
    rows = np.minimum([[s.q05, s.q50, s.q95] for s in summaries], 1e100)
    # One tiny group's open-ended interval would flatten all the others.
    top = min(rows.max(), 4 * np.quantile(rows[:, 2], 0.75, method="lower"))
    x_axis = style.axis(
        f"Concentration {grouped.prior.family.symbol} (median)", range=[-0.03 * top, 1.05 * top]
    )
    return _forest(grouped, rows.tolist(), x_axis)
