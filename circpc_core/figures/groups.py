"""Groups side by side: small roses, and forest plots."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis import words
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.sides import Side
from circpc_core.angles import Floats, wrap
from circpc_core.figures import style
from circpc_core.figures.posterior import direction_axis
from circpc_core.figures.rose import rose
from circpc_core.model.shapes import ANGLE, POSITIVE
from circpc_core.priors.numbers import percent, power_of_ten

_KINDS = {
    "clear": ("With {} interval", style.POSTERIOR, "circle"),
    "unclear": ("No clear direction", style.GREY, "circle-open"),
    "peaks": ("Peak of the smooth curve", style.GREEN, "diamond"),
    "several": ("Several peaks", style.GREY, "diamond-open"),
}


def short_label(label: str) -> str:
    return style.literal(label if len(label) <= 28 else label[:27] + "…")


def group_rose(grouped: Fit, label: str) -> go.Figure:
    fit = grouped.groups[label]
    title = {
        "text": f"{short_label(label)} (n = {fit.sample.size:,})",
        "x": 0.5,
        "xanchor": "center",
        "font": {"size": 14},
    }
    curve = {"Smooth curve": fit.outline.posterior.predictive} if fit.adequacy.misleads else {}
    figure = rose(fit.sample, {"Fitted": fit.predictive, **curve}, 250)
    return figure.update_layout(title=title, showlegend=False, margin={"t": 60, "b": 25, "l": 40, "r": 40})


def _forest(
    grouped: Fit, rows: Floats, x_axis: dict[str, object], places: Sequence[int], kinds: Sequence[str]
) -> go.Figure:
    """Rows of (low, middle, high), each at its group's place and of one of the `_KINDS`."""
    middle, (below, above), count = rows[:, 1], np.diff(rows).T, len(grouped.groups)
    traces = [
        style.markers(
            middle[which],
            np.array(places)[which],
            name.format(percent(grouped.settings.level)),
            colour,
            symbol,
            9,
        )
        | {"error_x": {"array": above[which], "arrayminus": below[which], "color": colour, "width": 0}}
        | {"hoverinfo": "skip", "cliponaxis": True}
        for kind, (name, colour, symbol) in _KINDS.items()
        if (which := np.array(kinds) == kind).any()
    ]
    labels = [short_label(label) for label in grouped.groups]
    y_axis = style.axis("", tickvals=np.arange(count), ticktext=labels, range=[count - 0.5, -0.5])
    return style.figure(
        traces, 130 + max(20, 120 // count) * count, xaxis=x_axis, yaxis=y_axis, showlegend=True
    )


def _title(grouped: Fit, kind: str) -> str:
    parameter = next(own for own in grouped.model.parameters if own.kind == kind)
    return words.parameter_title(parameter, grouped.model, grouped.sample.convention)


def _kind(side: Side) -> str:
    return "several" if side.by_curve else "clear" if side.is_directed else "unclear"


def direction_forest(grouped: Fit) -> go.Figure:
    convention, centre = grouped.sample.convention, grouped.sample.centre
    rows: list[tuple[int, str, Any]] = []
    for place, side in enumerate(grouped.side_by_side.sides.values()):
        peaks = [(place, "peaks", peak.direction) for peak in side.outline.peaks if side.by_curve]
        rows += peaks or [(place, _kind(side), side.fitted_summary(ANGLE, grouped.settings.level))]
    places, kinds, summaries = zip(*rows, strict=True)
    turns = np.array(
        [wrap(s.mean - centre) + np.array([s.lower, s.mean, s.upper]) - s.mean for s in summaries]
    )
    reach = 1.1 * float(np.nan_to_num(np.abs(turns)).max()) or math.pi
    title = _title(grouped, ANGLE) if set(kinds) != {"peaks"} else words.capitalised(words.noun(convention))
    x_axis = direction_axis(convention, centre, reach, title)
    return _forest(grouped, convention.from_radians(centre) + convention.width(turns), x_axis, places, kinds)


def _rising_ticks(top: float) -> list[float]:
    """Round numbers that lie about evenly in log(1 + x)."""
    decades = math.ceil(math.log10(top))
    leads = (1, 2, 5) if decades <= 2 else (1, 3) if decades <= 4 else (1,)
    powers = range(0, decades + 1, math.ceil(decades / 7) or 1)
    return [0.0, *(lead * 10.0**power for power in powers for lead in leads)]


def concentration_forest(grouped: Fit) -> go.Figure:
    sides = grouped.side_by_side.sides.values()
    summaries = (own.fitted_summary(POSITIVE, grouped.settings.level) for own in sides)
    rows = np.minimum([[s.lower, s.q50, s.upper] for s in summaries], 1e100)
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
    x_axis = style.axis(f"{title})", range=[-0.03 * top, 1.05 * top], **ticks)
    return _forest(grouped, rows, x_axis, range(len(rows)), [_kind(own) for own in sides])
