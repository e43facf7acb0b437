"""Two sources: their roses, the slider from the cut to Bayes, and the learned rate."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis import words
from circpc_core.analysis.sectors import Sectors
from circpc_core.angles import Floats, wrap
from circpc_core.data.sample import Sample
from circpc_core.engines.marginals import DirectionSummary
from circpc_core.figures import style
from circpc_core.figures.posterior import direction_axis
from circpc_core.figures.rose import petals, rose_figure
from circpc_core.generalised.calibration import Marginal
from circpc_core.generalised.two_sources import wording
from circpc_core.generalised.two_sources.analysis import TwoSources
from circpc_core.generalised.two_sources.estimates import Estimate

_TRUSTED, _SUSPECT = style.GREEN, style.VERMILION
# Most points lie within a posterior's own arc, so that a sharp one is drawn as well as a broad one.
_NEAR = np.sinh(np.linspace(-2, 2, 81)) / 2
_ACROSS = np.linspace(-1, 1, 61)


def sources_rose(trusted: Sample, suspect: Sample, height: int = 320) -> go.Figure:
    """Each sample's petals are shares of that sample, so a small one shows beside a large one."""
    sectors = [Sectors.suiting(sample) for sample in (trusted, suspect)]
    traces = [
        petals(trusted, sectors[0], _TRUSTED, f"Trusted, {trusted.size:,}"),
        petals(suspect, sectors[1], _SUSPECT, f"Suspect, {suspect.size:,}"),
    ]
    return rose_figure(sorted(traces, key=lambda trace: -np.max(trace["r"])), trusted.convention, height)


class _Panel:
    """The posteriors of one angle, on an axis that holds them all."""

    def __init__(
        self,
        result: TwoSources,
        shown: Sequence[Estimate],
        summary: Callable[[Estimate], DirectionSummary],
        density: Callable[[Estimate, Floats], Floats],
        default: float,
    ) -> None:
        self.convention, self._summary, self._density = result.convention, summary, density
        arcs = [summary(estimate) for estimate in shown]
        first = default if math.isnan(arcs[0].mean) else arcs[0].mean
        means, widths = wrap([arc.mean - first for arc in arcs]), np.array([arc.width for arc in arcs])
        low, high = (
            np.fmax(np.min(means - 1.1 * widths), -math.pi),
            np.fmin(np.max(means + 1.1 * widths), math.pi),
        )
        self.centre, self.reach = first + float(low + high) / 2, float(high - low) / 2

    def points(self, estimate: Estimate, origin: float) -> tuple[Floats, Floats]:
        """In the data's unit, with `origin` at the middle of the axis."""
        arc = self._summary(estimate)
        near = wrap(arc.mean - self.centre) + arc.width * _NEAR
        turns = np.union1d(self.reach * _ACROSS, near[np.abs(near) < self.reach])
        heights = self._density(estimate, self.centre + turns) / self.convention.width(1)
        return origin + self.convention.width(turns), heights


def _readout(result: TwoSources, estimate: Estimate) -> list[dict[str, Any]]:
    convention = result.convention
    direction, arc = words.direction_text(estimate.direction, convention)
    offset, reach = wording.offset_text(estimate.offset, convention)
    texts = (
        f"<b>Shared {words.noun(convention)} {direction}</b><br>{arc}",
        f"<b>Offset {offset}</b><br>{reach}",
    )
    place = {"y": 1, "xref": "paper", "yref": "paper", "yanchor": "bottom", "showarrow": False}
    return [
        place | {"text": text, "x": x, "xanchor": "center", "font": {"size": 14}}
        for text, x in zip(texts, (0.235, 0.765), strict=True)
    ]


def _step_label(result: TwoSources, estimate: Estimate) -> str:
    ends = {0.0: ", the cut"} | ({1.0: ", Bayes"} if result.beta == 1 else {})
    return wording.label(result, estimate) + ("" if estimate.cut else ends.get(estimate.rate, ""))


def slider_figure(result: TwoSources, height: int = 470) -> go.Figure:
    """Every position of the slider is worked out here, so the browser redraws as it is dragged."""
    convention, path = result.convention, result.path
    shown = [result.cut, result.bayes, *path]
    direction = _Panel(
        result, shown, lambda e: e.direction, Estimate.direction_density, result.trusted.centre
    )
    offset = _Panel(result, shown, lambda e: e.offset, Estimate.offset_density, 0.0)
    origins = float(convention.from_radians(direction.centre)), float(convention.width(offset.centre))

    def curves(estimate: Estimate) -> list[tuple[Floats, Floats]]:
        return [
            panel.points(estimate, origin) for panel, origin in zip((direction, offset), origins, strict=True)
        ]

    def pair(estimate: Estimate, name: str, colour: str, dash: str | None) -> list[style.Trace]:
        look = {"line": {"color": colour, "width": 2, "dash": dash}, "legendgroup": name, "hoverinfo": "skip"}
        return [
            style.curve(
                x, y, name, colour, dash is None, xaxis=f"x{n}", yaxis=f"y{n}", showlegend=not n, **look
            )
            for (x, y), n in zip(curves(estimate), ("", "2"), strict=True)
        ]

    traces = [
        *pair(result.fit, "At the slider", style.POSTERIOR, None),
        *pair(result.cut, "Cut", _TRUSTED, "dash"),
        *pair(result.bayes, "Bayes", _SUSPECT, "dot"),
    ]
    frames = [curves(estimate) for estimate in path]
    steps = [
        {
            "label": _step_label(result, estimate),
            "method": "update",
            "args": [
                {"x": [x.tolist() for x, _ in frame], "y": [y.round(9).tolist() for _, y in frame]},
                {"annotations": _readout(result, estimate)},
                [0, 1],
            ],
        }
        for estimate, frame in zip(path, frames, strict=True)
    ]
    slider = {
        "steps": steps,
        "active": path.index(result.fit),
        "currentvalue": {"prefix": "Drag from the cut to Bayes: ", "font": {"size": 14, "color": style.GREY}},
        # The steps' labels are long, and the current one is written out above the rail.
        "font": {"color": style.CLEAR, "size": 1},
        "ticklen": 0,
        "minorticklen": 0,
        "bgcolor": style.POSTERIOR,
        "activebgcolor": style.SKY,
        "bordercolor": style.CLEAR,
        "pad": {"t": 55},
        "transition": {"duration": 0},
    }
    tops = [1.05 * max(frame[i][1].max() for frame in [*frames, curves(result.bayes)]) for i in (0, 1)]
    half, unit = float(convention.width(offset.reach)), convention.suffix.strip() or "data's unit"
    fixed = {"fixedrange": True}
    return style.figure(
        traces,
        height,
        xaxis=direction_axis(
            convention, direction.centre, direction.reach, f"Shared {words.noun(convention)} φ"
        )
        | fixed
        | {"domain": [0, 0.47]},
        xaxis2=style.axis(
            f"Offset θ ({unit})",
            range=[origins[1] - half, origins[1] + half],
            domain=[0.53, 1],
            anchor="y2",
            **fixed,
        ),
        yaxis=style.axis("Density", range=[0, tops[0]], showticklabels=False, **fixed),
        yaxis2=style.axis("", range=[0, tops[1]], showticklabels=False, anchor="x2", **fixed),
        annotations=_readout(result, result.fit),
        sliders=[slider],
        legend={
            "orientation": "h",
            "x": 0.5,
            "xanchor": "center",
            "y": 1,
            "yanchor": "top",
            "yref": "container",
        },
        margin={"l": 10, "r": 10, "t": 85, "b": 10},
    )


def rate_figure(marginal: Marginal, height: int = 260) -> go.Figure:
    """A learned hyperparameter's posterior against its uniform prior, with the estimate marked."""
    own = marginal.hyperparameter
    ends, level = [own.lower, own.upper], 1 / (own.upper - own.lower)
    top = 1.08 * float(marginal.density.max())
    traces = [
        style.curve(ends, [level, level], "Prior", style.PRIOR),
        style.curve(marginal.grid, marginal.density, "Posterior", style.POSTERIOR, fill=True),
        style.curve(
            [marginal.estimate] * 2,
            [0, top],
            "Estimate",
            style.GREY,
            line={"dash": "dash", "color": style.GREY},
        ),
    ]
    title = (
        "b = 1/β (below 1 discounts outliers)"
        if own.name == "b"
        else f"{own.symbol} (0 is the cut, 1 is Bayes)"
    )
    return style.figure(traces, height, xaxis=style.axis(title), yaxis=style.axis("Density", range=[0, top]))
