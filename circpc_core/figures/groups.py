"""Groups side by side: small roses, and forest plots."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis import words
from circpc_core.analysis.fit import Fit
from circpc_core.angles import wrap
from circpc_core.figures import style
from circpc_core.figures.posterior import direction_axis
from circpc_core.figures.rose import rose
from circpc_core.model.shapes import ANGLE, POSITIVE
from circpc_core.priors.numbers import percent, power_of_ten


def short_label(label: str) -> str:
    return style.literal(label if len(label) <= 28 else label[:27] + "…")


def group_rose(grouped: Fit, label: str) -> go.Figure:
    fit = grouped.groups[label]
    title = {
        "text": f"{short_label(label)} (n = {fit.sample.n:,})",
        "x": 0.5,
        "xanchor": "center",
        "font": {"size": 14},
    }
    figure = rose(fit.sample, {"Fitted": fit.predictive}, 250)
    return figure.update_layout(title=title, showlegend=False, margin={"t": 60, "b": 25, "l": 40, "r": 40})


def _forest(grouped: Fit, rows: Sequence[Sequence[float]], x_axis: dict[str, object]) -> go.Figure:
    """Rows of (low, middle, high). A group with no clear direction is drawn hollow and grey."""
    middle, (below, above) = np.array(rows)[:, 1], np.diff(rows).T
    places, directed = (
        np.arange(len(rows)),
        np.array([side.is_directed for side in grouped.side_by_side.sides.values()]),
    )
    traces = [
        style.markers(middle[which], places[which], name, colour, symbol, 9)
        | {"error_x": {"array": above[which], "arrayminus": below[which], "color": colour, "width": 0}}
        | {"hoverinfo": "skip", "cliponaxis": True}
        for which, name, colour, symbol in (
            (directed, f"With {percent(grouped.settings.level)} interval", style.POSTERIOR, "circle"),
            (~directed, "No clear direction", style.GREY, "circle-open"),
        )
        if which.any()
    ]
    labels = [short_label(label) for label in grouped.groups]
    y_axis = style.axis("", tickvals=places, ticktext=labels, range=[len(rows) - 0.5, -0.5])
    return style.figure(
        traces, 130 + max(20, 120 // len(rows)) * len(rows), xaxis=x_axis, yaxis=y_axis, showlegend=True
    )


def _title(grouped: Fit, kind: str) -> str:
    parameter = next(own for own in grouped.model.parameters if own.kind == kind)
    return words.parameter_title(parameter, grouped.model, grouped.sample.convention)


def _summaries(grouped: Fit, kind: str) -> list[Any]:
    return [own.fitted_summary(kind, grouped.settings.level) for own in grouped.side_by_side.sides.values()]


def direction_forest(grouped: Fit) -> go.Figure:
    convention, centre = grouped.sample.convention, grouped.sample.centre
    summaries = _summaries(grouped, ANGLE)
    turns = np.array(
        [wrap(s.mean - centre) + np.array([s.lower, s.mean, s.upper]) - s.mean for s in summaries]
    )
    reach = 1.1 * float(np.nan_to_num(np.abs(turns)).max()) or math.pi
    x_axis = direction_axis(convention, centre, reach, _title(grouped, ANGLE))
    return _forest(grouped, (convention.from_radians(centre) + convention.width(turns)).tolist(), x_axis)


def _rising_ticks(top: float) -> list[float]:
    """Round numbers that lie about evenly in log(1 + x)."""
    decades = math.ceil(math.log10(top))
    leads = (1, 2, 5) if decades <= 2 else (1, 3) if decades <= 4 else (1,)
    powers = range(0, decades + 1, math.ceil(decades / 7) or 1)
    return [0.0, *(lead * 10.0**power for power in powers for lead in leads)]


def concentration_forest(grouped: Fit) -> go.Figure:
    rows = np.minimum([[s.lower, s.q50, s.upper] for s in _summaries(grouped, POSITIVE)], 1e100)
    # Every median is in view. Only a tiny group's open-ended interval may run off the axis.
    top = min(rows.max(), 20 * max(rows[:, 1].max(), 1))
    title, ticks = f"{_title(grouped, POSITIVE)} (median", {}
    if top > 10 * max(rows[:, 2].min(), 1):
        # On an even scale, the tightest group would flatten the others.
        values = _rising_ticks(top)
        labels = [
            f"{value:,.0f}" if value < 1e6 else power_of_ten(round(math.log10(value))) for value in values
        ]
        ticks = {"tickvals": np.log1p(values), "ticktext": labels}
        rows, top, title = np.log1p(rows), math.log1p(top), f"{title}, log scale"
    return _forest(grouped, rows.tolist(), style.axis(f"{title})", range=[-0.03 * top, 1.05 * top], **ticks))
