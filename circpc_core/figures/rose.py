"""Rose diagrams. A petal's area, not its length, is in proportion to its count."""

import calendar
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis.compare import Comparison
from circpc_core.analysis.sectors import Sectors
from circpc_core.angles import Convention, Floats
from circpc_core.data.sample import Sample
from circpc_core.figures import style
from circpc_core.figures.style import Trace

Density = Callable[[Floats], Floats]


def _on_dial(angles: Floats, convention: Convention) -> Floats:
    """Degrees round the dial. An axis is drawn at both of its ends."""
    degrees = np.degrees(angles)
    return np.concatenate([degrees / 2, degrees / 2 + 180]) if convention.axial else degrees


def _both_ends(values: Any, convention: Convention) -> Any:
    return np.concatenate([values, values]) if convention.axial else values


def _ticks(convention: Convention) -> tuple[Floats, list[str]]:
    if convention.unit in ("months", "day-of-year"):
        middles = (np.arange(12) + 0.5) * 30 + 180 / convention.period
        return middles % 360, list(calendar.month_abbr[1:])
    # A week has seven ticks, not eight at fractions of a day.
    count = next((n for n in (8, 12, 10, 7, 6, 9, 11, 5, 4, 3) if convention.period % n == 0), 8)
    places = np.arange(count) * 360 / count
    if convention.unit == "radians":
        return places, ["0", "π/4", "π/2", "3π/4", "π", "5π/4", "3π/2", "7π/4"]
    if convention.unit == "hours":
        return places, [f"{hour:02d}:00" for hour in range(0, 24, 3)]
    values = (places / 360 * convention.period - convention.start) % convention.period + convention.start
    labels = [f"{value:.4g}{'°' * (convention.unit == 'degrees')}".replace("-", "−") for value in values]
    if convention.dial == "compass" and count % 4 == 0:
        labels[:: count // 4] = "NESW"
    return places, labels


def dial(convention: Convention, radius: float) -> dict[str, Any]:
    """The layout of a polar plot in the data's own convention."""
    places, labels = _ticks(convention)
    maths = convention.dial == "maths"
    new_year = 180 / convention.period if convention.unit in ("months", "day-of-year") else 0
    return {
        "bgcolor": style.CLEAR,
        "angularaxis": {
            "direction": "counterclockwise" if maths else "clockwise",
            "rotation": 0 if maths else 90 + new_year,
            "tickvals": places,
            "ticktext": labels,
            "gridcolor": style.GRID,
            "linecolor": style.GRID,
        },
        "radialaxis": {"range": [0, radius], "visible": False},
    }


def _radius(counts: Floats, sample: Sample, sectors: Sectors) -> Floats:
    """The square root of the density, so that petals and curves share one scale."""
    return np.sqrt(counts / (sample.n * sectors.width))


def petals(sample: Sample, sectors: Sectors, colour: str = style.DATA, name: str = "Data") -> Trace:
    convention, counts, half = sample.convention, sectors.counts(sample), sectors.width / 2
    hover = [
        f"{convention.format(centre - half + 1e-6)} to {convention.format(centre + half + 1e-6)}: {count:,.0f}"
        for centre, count in zip(sectors.centres, counts, strict=True)
    ]
    return {
        "type": "barpolar",
        "name": name,
        "theta": _on_dial(sectors.centres, convention),
        "r": _both_ends(_radius(counts, sample, sectors), convention),
        "width": np.degrees(sectors.width) / (2 if convention.axial else 1),
        "marker": {"color": style.tint(colour, 0.45), "line": {"color": colour, "width": 1}},
        "hovertext": _both_ends(hover, convention),
        "hoverinfo": "text",
    }


def outline(density: Density, sample: Sample, name: str, line: dict[str, Any]) -> Trace:
    # Points crowd round the sample's mean, where a concentrated density has all its shape.
    angles = sample.centre + np.pi * np.sinh(np.linspace(-3, 3, 241)) / np.sinh(3)
    return {
        "type": "scatterpolar",
        "mode": "lines",
        "name": name,
        "theta": _on_dial(angles, sample.convention),
        "r": _both_ends(np.sqrt(density(angles)), sample.convention),
        "line": line,
        "hoverinfo": "skip",
    }


def rose_figure(traces: Sequence[Trace], convention: Convention, height: int = 360) -> go.Figure:
    """The first trace holds the petals. A curve far taller than they are is cut off at the rim."""
    tallest = [float(np.max(trace["r"] + trace.get("base", 0))) for trace in traces]
    radius = 1.04 * min(max(tallest), 1.6 * tallest[0])
    return style.figure(
        traces,
        height,
        polar=dial(convention, radius) | {"barmode": "overlay"},
        showlegend=len(traces) > 1,
        legend={"orientation": "h", "x": 0.5, "xanchor": "center", "y": -0.1, "yanchor": "top"},
        margin={"l": 45, "r": 45, "t": 30, "b": 30},
    )


def rose(sample: Sample, fitted: dict[str, Density] | None = None, height: int = 360) -> go.Figure:
    """The sample's rose, under any named densities (per radian, on the model's circle)."""
    curves = [
        outline(density, sample, name, style.series_line(index))
        for index, (name, density) in enumerate((fitted or {}).items())
    ]
    colour = style.DATA if curves else style.BLUE
    return rose_figure([petals(sample, Sectors.suiting(sample), colour), *curves], sample.convention, height)


def rose_with_band(sample: Sample, sectors: Sectors, lower: Floats, upper: Floats, name: str) -> go.Figure:
    """The rose, with a range of counts marked along each petal."""
    convention = sample.convention
    inner, outer = (_both_ends(_radius(counts, sample, sectors), convention) for counts in (lower, upper))
    data = petals(sample, sectors)
    band = {
        "type": "barpolar",
        "name": name,
        "theta": data["theta"],
        "base": inner,
        "r": outer - inner,
        "width": data["width"],
        "marker": {"color": style.tint(style.POSTERIOR, 0.35), "line": {"width": 0}},
        "hoverinfo": "skip",
    }
    return rose_figure([data, band], convention)


def rose_of_models(comparison: Comparison) -> go.Figure:
    """The three models that predict best."""
    ranked = comparison.table.elpd_loo.sort_values(ascending=False).index[:3]
    curves: dict[str, Density] = {comparison.names[i]: comparison.fits[i].predictive for i in ranked}
    return rose(comparison.best.sample, curves, 420)
