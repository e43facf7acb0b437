"""Lesson 4: the uniform and point-mass bases, the boundary mass, and conditioning."""

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis.words import probability
from circpc_core.angles import Floats
from circpc_core.figures import style
from circpc_core.lessons.drawing import axis, plot
from circpc_core.lessons.view import View
from circpc_core.priors.pc import pc_prior
from circpc_core.priors.prior import Prior
from circpc_core.priors.scales import Resultant

U = 0.5
_EDGES = np.linspace(0, 1, 21)


def resultant_shares(prior: Prior) -> Floats:
    """The continuous part's probability in each twentieth of ψ."""
    above = prior.exceedance(Resultant(), _EDGES[1:-1])
    return -np.diff(np.concatenate([[prior.continuous_mass], above, [0]]))


def chance(prior: Prior) -> float:
    """P(ψ > U)."""
    return float(prior.exceedance(Resultant(), U))


def _shares_figure(prior: Prior, top: float) -> go.Figure:
    """Probabilities, not densities, so that the mass at zero stands on the same scale as the rest."""
    width = _EDGES[1]
    middles, shares = _EDGES[1:] - width / 2, resultant_shares(prior)
    bars = [
        (f"ψ > {U:g}", middles[middles > U], shares[middles > U], style.BLUE),
        (f"ψ < {U:g}", middles[middles < U], shares[middles < U], style.PRIOR),
        ("Exactly 0", np.array([-0.7 * width]), np.array([prior.boundary_mass]), style.VERMILION),
    ]
    bar = {"type": "bar", "width": 0.9 * width, "hovertemplate": "%{y:.1%}<extra></extra>"}
    traces = [
        bar | {"name": name, "x": x, "y": y, "marker": {"color": c}} for name, x, y, c in bars if y.any()
    ]
    ticks = {"tickvals": [0, 0.25, 0.5, 0.75, 1], "range": [-1.4 * width, 1.02]}
    y = axis("Prior probability", range=[0, top], tickformat=".0%")
    return plot(traces, axis("ψ, from uniform (0) to a point (1)", **ticks), y).update_layout(
        barmode="overlay"
    )


def view(rate: float, boundary: str) -> View:
    uniform = pc_prior(u=U, rate=rate)
    kept, dropped = (
        pc_prior(base="point-mass", u=U, rate=rate, boundary=way) for way in ("keep", "condition")
    )
    top = 1.05 * max(kept.boundary_mass, *(resultant_shares(one).max() for one in (uniform, kept, dropped)))
    shown = {"Uniform base": uniform, "Point-mass base": kept if boundary == "keep" else dropped}
    mass, stated, real = map(probability, (kept.boundary_mass, chance(kept), chance(dropped)))
    relation = "" if mass.startswith("<") else "= "
    return View(
        {
            f"{title}: P(ψ > {U:g}) = {probability(chance(prior))}": _shares_figure(prior, top)
            for title, prior in shown.items()
        },
        f"The same λ pulls the priors opposite ways, and the point-mass base has P(κ = 0) {relation}{mass}."
        if boundary == "keep"
        else f"Dropping the mass at κ = 0 takes the stated P(ψ > {U:g}) from {stated} to {real}.",
        "Raise λ and watch which way each prior leans. Then lower it, and drop the mass: does the statement survive?",
    )
