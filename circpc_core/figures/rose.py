"""Rose diagrams. A petal's area, not its length, is in proportion to its count, or under an exposure to its rate."""

import calendar
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis.compare import Comparison
from circpc_core.analysis.sectors import Sectors
from circpc_core.angles import MONTHS, TAU, Convention, Floats
from circpc_core.data.recording import Exposure
from circpc_core.data.sample import Sample
from circpc_core.figures import style
from circpc_core.figures.style import Trace

Density = Callable[[Floats], Floats]


def on_dial(angles: Floats, convention: Convention) -> Floats:
    """Degrees round the dial. An axis is drawn at both of its ends."""
    degrees = np.degrees(angles)
    return np.concatenate([degrees / 2, degrees / 2 + 180]) if convention.axial else degrees


def both_ends(values: Any, convention: Convention) -> Any:
    return np.concatenate([values, values]) if convention.axial else values


def _ticks(convention: Convention) -> tuple[Floats, list[str]]:
    if convention.is_calendar:
        middles = np.degrees(MONTHS.to_radians(np.arange(1, 13)) - TAU / 24) + 180 / convention.period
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
    new_year = 180 / convention.period if convention.is_calendar else 0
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


def _exposure(sample: Sample) -> Exposure | None:
    return sample.recording.pooled(sample.angles, sample.weights).exposure


def _radius(counts: Floats, sample: Sample, sectors: Sectors) -> Floats:
    """The square root of the density, so that petals and curves share one scale."""
    exposure, edges = _exposure(sample), sectors.edges
    watched = exposure.within(edges[:-1], edges[1:])[0] if exposure else sectors.widths
    return np.sqrt(counts / (sample.n * np.where(watched > 0, watched, np.inf)))


def petals(sample: Sample, sectors: Sectors, colour: str = style.DATA, name: str = "Data") -> Trace:
    convention, counts = sample.convention, sectors.counts(sample)
    # A range of dates ends on its last day.
    ends = sectors.edges[1:] + (-TAU / 730 if convention.is_calendar else 1e-6)
    starts = sectors.edges[:-1] + (TAU / 730 if convention.is_calendar else 1e-6)
    amounts = [
        f"{own / sample.n:.1%} of the weight" if sample.weighted_by else f"{own:,.0f}" for own in counts
    ]
    hover = [
        f"{convention.format(start)} to {convention.format(end)}: {amount}"
        for start, end, amount in zip(starts, ends, amounts, strict=True)
    ]
    return {
        "type": "barpolar",
        "name": name + ", per unit of exposure" * bool(sample.recording.exposure),
        "theta": on_dial(sectors.centres, convention),
        "r": both_ends(_radius(counts, sample, sectors), convention),
        "width": both_ends(np.degrees(sectors.widths) / (1 + convention.axial), convention),
        "marker": {"color": style.tint(colour, 0.45), "line": {"color": colour, "width": 1}},
        "hovertext": both_ends(hover, convention),
        "hoverinfo": "text",
    }


def _unwatched(sample: Sample, radius: float) -> list[Trace]:
    """Hatching over the arcs that have no petals because nobody looked."""
    if (exposure := sample.recording.exposure) is None or not (blind := ~exposure.levels.any(0)).any():
        return []
    arcs, convention = Sectors(exposure.edges), sample.convention
    hatching = {"shape": "/", "fgcolor": style.GREY, "bgcolor": style.CLEAR, "solidity": 0.06}
    blank = {
        "type": "barpolar",
        "name": "Not observed",
        "theta": on_dial(arcs.centres[blind], convention),
        "r": both_ends(np.full(blind.sum(), radius), convention),
        "width": both_ends(np.degrees(arcs.widths[blind]) / (1 + convention.axial), convention),
        "marker": {"color": style.CLEAR, "pattern": hatching, "line": {"width": 0}},
        "hoverinfo": "name",
    }
    return [blank]


def outline(density: Density, sample: Sample, name: str, line: dict[str, Any]) -> Trace:
    # Points crowd round the sample's mean and where its angles do, since that is where a density has its shape.
    offsets = sample.distinct[0]
    seen = np.interp(np.linspace(0, len(offsets) - 1, 100), np.arange(len(offsets)), offsets)
    angles = sample.centre + np.union1d(np.pi * np.sinh(np.linspace(-3, 3, 201)) / np.sinh(3), seen)
    heights = density(angles)
    if exposure := _exposure(sample):
        # Like the petals, the curve is scaled so that the rate times the exposure gives the whole sample.
        heights = heights / (exposure.within(angles[:-1], angles[1:])[0] @ (heights[:-1] + heights[1:]) / 2)
    return {
        "type": "scatterpolar",
        "mode": "lines",
        "name": name,
        "theta": on_dial(angles, sample.convention),
        "r": both_ends(np.sqrt(heights), sample.convention),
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


def _sample_figure(traces: Sequence[Trace], sample: Sample, height: int = 360) -> go.Figure:
    figure = rose_figure(traces, sample.convention, height)
    if sample.recording.exposure:
        figure.add_traces(_unwatched(sample, figure.layout.polar.radialaxis.range[1]))
        figure.update_layout(showlegend=True)
    return figure


def rose(sample: Sample, fitted: dict[str, Density] | None = None, height: int = 360) -> go.Figure:
    """The sample's rose, under any named densities (per radian, on the model's circle)."""
    curves = [
        outline(density, sample, name, style.series_line(index))
        for index, (name, density) in enumerate((fitted or {}).items())
    ]
    colour = style.DATA if curves else style.BLUE
    return _sample_figure([petals(sample, Sectors.suiting(sample), colour), *curves], sample, height)


def rose_with_band(sample: Sample, sectors: Sectors, lower: Floats, upper: Floats, name: str) -> go.Figure:
    """The rose, with a range of counts marked along each petal."""
    convention = sample.convention
    inner, outer = (both_ends(_radius(counts, sample, sectors), convention) for counts in (lower, upper))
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
    return _sample_figure([data, band], sample)


def rose_of_models(comparison: Comparison) -> go.Figure:
    """The three models that predict best."""
    ranked = comparison.table.elpd_loo.sort_values(ascending=False).index[:3]
    curves: dict[str, Density] = {comparison.names[i]: comparison.fits[i].predictive for i in ranked}
    return rose(comparison.best.sample, curves, 420)
