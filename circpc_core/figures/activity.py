"""One or two smooth curves laid flat, with their bands, their records and the area under both."""

import math
from typing import Any

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis import words
from circpc_core.analysis.activity import Activity
from circpc_core.analysis.overlap import joint_grid
from circpc_core.angles import TAU, Floats, wrap
from circpc_core.data.sample import Sample
from circpc_core.engines.marginals import ends
from circpc_core.figures import style
from circpc_core.figures.groups import short_label
from circpc_core.figures.posterior import direction_axis

_COLOURS = (style.BLUE, style.VERMILION)
_MOST_TICKS = 600
# The height of each rug's row, as a share of the highest band.
_RUG = 0.05


def _ticks(sample: Sample) -> Floats:
    """The distinct angles, or evenly spaced quantiles of many."""
    offsets, counts = sample.distinct
    if len(offsets) > _MOST_TICKS:
        offsets = offsets[np.searchsorted(np.cumsum(counts), np.arange(_MOST_TICKS) / _MOST_TICKS * sample.n)]
    return offsets + sample.centre


def _nights(activity: Activity, middle: float) -> list[dict[str, Any]]:
    sunset, sunrise = activity.daylight.sunset, activity.daylight.sunrise
    start = float(wrap(sunset - activity.centre))
    spans = np.clip(start + np.array([[-TAU], [0]]) + [0, (sunrise - sunset) % TAU], -math.pi, math.pi)
    shade = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "line": {"width": 0}}
    shade |= {"fillcolor": "rgba(60,70,130,0.12)", "name": "Night", "legendgroup": "night"}
    hours = [own for own in (middle + spans * 24 / TAU).tolist() if own[1] - own[0] > 1e-9]
    return [
        shade | {"x0": low, "x1": high, "showlegend": not index} for index, (low, high) in enumerate(hours)
    ]


def _frame(activity: Activity, samples: list[Sample]) -> tuple[float, float, dict[str, Any]]:
    """The angle in the middle, its place on the axis, and the axis. Narrow data in other units fill the picture."""
    convention = activity.fit.sample.convention
    if activity.is_daily:
        middle = float(convention.width(activity.centre))
        hours = np.arange(-12, 13, 3) + int(middle)
        labels = [f"{hour % 24:02}:00" for hour in hours]
        title = "Sun time" if activity.daylight.is_sun_time else "Time of day"
        return (
            activity.centre,
            middle,
            style.axis(title, tickvals=hours, ticktext=labels, range=hours[[0, -1]]),
        )
    centre = float(np.angle(sum(np.exp(1j * own.centre) * own.mean_resultant_length for own in samples)))
    reach = max(np.abs(wrap(_ticks(own) - centre)).max() + own.resolution for own in samples)
    title = words.capitalised(words.noun(convention))
    axis = direction_axis(convention, centre, min(1.3 * reach, math.pi) or math.pi, title)
    return centre, float(convention.from_radians(centre)), axis


def activity_figure(activity: Activity) -> go.Figure:
    parts = {label: activity.parts[label] for label in activity.pair}
    convention, level = activity.fit.sample.convention, activity.fit.settings.level
    centre, middle, x_axis = _frame(activity, [own.sample for own in parts.values()])
    grid = wrap(joint_grid(*(own.outline for own in parts.values()), thinning=len(parts)) - centre)
    turns = np.unique(np.append(grid, [-math.pi, math.pi]))
    x = middle + convention.width(turns)
    draws = [own.outline.heights(centre + turns) / convention.width(1) for own in parts.values()]
    means, bands = [own.mean(0) for own in draws], [np.quantile(own, ends(level), 0) for own in draws]
    top, traces, quiet = float(np.max(bands)), [], {"hoverinfo": "skip", "showlegend": False}
    if len(parts) == 2:
        shaded = {
            "fillcolor": style.tint(style.GREY, 0.5),
            "mode": "none",
            "hoverinfo": "skip",
            "legendrank": 1001,
        }
        traces.append(style.curve(x, np.minimum(*means), "Overlap", style.GREY, True, **shaded))
    for index, (label, own) in enumerate(parts.items()):
        name, colour, (low, high) = (
            f"{short_label(label) or 'Records'} (n = {own.sample.size:,})",
            _COLOURS[index],
            bands[index],
        )
        band = {"fill": "toself", "fillcolor": style.tint(colour, 0.15), "mode": "none"}
        line = {"line": style.series_line(index) | {"color": colour}, "hovertemplate": "%{y:.3g}"}
        ticks = middle + convention.width(wrap(_ticks(own.sample) - centre))
        rug = style.markers(
            ticks, np.full(len(ticks), -top * _RUG * (index + 0.7)), name, colour, "line-ns-open", 8
        )
        traces += [
            style.curve(np.append(x, x[::-1]), np.append(high, low[::-1]), name, colour) | band | quiet,
            style.curve(x, means[index], name, colour) | line,
            rug | quiet,
        ]
    unit = (
        "hour"
        if activity.is_daily
        else convention.suffix.strip().replace("°", "degree").removesuffix("s") or "unit"
    )
    y_axis = style.axis(f"Density, per {unit}", range=[-top * _RUG * (len(parts) + 0.4), 1.04 * top])
    nights = _nights(activity, middle) if activity.is_daily else []
    return style.figure(
        traces, 380, xaxis=x_axis, yaxis=y_axis, shapes=nights, showlegend=True
    ).update_layout(margin_r=25)
