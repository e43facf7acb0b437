"""Figures of priors, before any data."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from circpc_core.angles import TAU, Convention
from circpc_core.families import Family
from circpc_core.figures import prior_rulers as rulers
from circpc_core.figures import style
from circpc_core.figures.rose import dial
from circpc_core.priors.direction import DirectionPrior
from circpc_core.priors.implications import scales_for
from circpc_core.priors.numbers import percent
from circpc_core.priors.prior import Prior


def ruler_names(family: Family) -> list[str]:
    names = ["log κ", "κ"] if family.is_unbounded else []
    return [*names, *(scale.symbol for scale in scales_for(family)), "distance"]


def named_ruler(name: str, family: Family, base: str, convention: Convention, share: float) -> rulers.Ruler:
    if name == "log κ":
        return rulers.log_kappa_ruler(-2.0, 5.0)
    if name == "κ":
        return rulers.kappa_ruler(20.0)
    if name == "distance":
        return rulers.distance_ruler(family.bases[base])
    scale = next(scale for scale in scales_for(family, share) if scale.symbol == name)
    return rulers.scale_ruler(scale, family, convention)


def overlay(priors: Sequence[tuple[str, Prior]], ruler: rulers.Ruler, height: int = 340) -> go.Figure:
    """Named priors on one axis; the first is filled. A mass at zero concentration is given in the legend."""
    traces, top = [], 0.0
    for index, (name, prior) in enumerate(priors):
        density = ruler.density(prior.whole_tails(ruler.z)[1])
        top = max(top, float(rulers.density_top(density)))
        mass = prior.boundary_mass
        note = f" (+ {percent(mass)} at {prior.family.symbol} = 0)" if mass > 5e-4 else ""
        trace = style.curve(ruler.centres, density, style.literal(name) + note, style.PRIOR, fill=index == 0)
        # The palette's second colour is the first prior's.
        line = {"line": style.series_line(index - (index == 1))} if index else {}
        traces.append(trace | line | {"hovertemplate": "%{x:.3g}: %{y:.3g}"})
    x, y = style.axis(ruler.title), style.axis("Prior density", range=[0, top])
    return style.figure(traces, height, xaxis=x, yaxis=y, showlegend=True)


def direction_figure(expected: DirectionPrior, convention: Convention) -> go.Figure:
    """The prior on the mean direction round the dial, with its stated arc shaded."""
    turns = 2 if convention.axial else 1
    half = expected.arc() / 2 if expected.kappa else TAU / 2
    whole = np.pi * np.sinh(np.linspace(-4, 4, 241)) / np.sinh(4)
    traces, log_peak = [], expected.log_density(np.array(expected.mean))
    for end in range(turns):
        for offsets, shaded in ((whole, False), (np.linspace(-half, half, 121), True)):
            radius = np.exp((expected.log_density(expected.mean + offsets) - log_peak) / 2)
            theta = np.degrees(expected.mean + offsets) / turns + 180 * end
            traces.append(
                {
                    "type": "scatterpolar",
                    "mode": "lines",
                    "theta": np.append(theta, 0) if shaded else theta,
                    "r": np.append(radius, 0) if shaded else radius,
                    "line": {"color": style.PRIOR, "width": 0 if shaded else 2},
                    "fill": "toself" if shaded else "none",
                    "fillcolor": style.tint(style.PRIOR),
                    "hoverinfo": "skip",
                }
            )
    margin = {"l": 45, "r": 45, "t": 30, "b": 30}
    return style.figure(traces, 300, polar=dial(convention, 1.08), showlegend=False, margin=margin)
