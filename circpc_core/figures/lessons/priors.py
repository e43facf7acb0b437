"""The steps that build a PC prior, and where each base model puts its probability."""

import numpy as np
import plotly.graph_objects as go

from circpc_core.figures import style
from circpc_core.figures.lessons.common import area, axis, dots, line, plot
from circpc_core.priors.pc import PCPrior
from circpc_core.studies.tutorial_priors import RESULTANT_EDGES, Construction, resultant_shares

LARGEST_KAPPA, _LARGEST_DISTANCE = 6.0, 2.0
_KAPPAS = np.linspace(1e-3, LARGEST_KAPPA**0.5, 200) ** 2
_KAPPA_AXIS = axis("Concentration κ", range=[0, LARGEST_KAPPA])


def distance_figure(built: Construction) -> go.Figure:
    kappa, distance = built.kappa, float(built.distance(built.kappa))
    traces = [
        line(_KAPPAS, built.distance(_KAPPAS), "d(κ)", style.GREEN),
        line([kappa, kappa, 0], [0, distance, distance], "", style.BLUE, "dot"),
        dots([kappa], [distance], "The model with ψ = U", style.BLUE),
    ]
    return plot(traces, _KAPPA_AXIS, axis("Distance from the base, d", rangemode="tozero"))


def exponential_figure(built: Construction) -> go.Figure:
    whole = np.linspace(0, _LARGEST_DISTANCE, 200)
    beyond = np.linspace(float(built.distance(built.kappa)), _LARGEST_DISTANCE, 200)
    traces = [
        line(whole, built.exponential(whole), "λ exp(−λd)", style.PRIOR),
        area(beyond, built.exponential(beyond), "ψ > U", style.BLUE),
    ]
    return plot(traces, axis("Distance from the base, d", range=[0, _LARGEST_DISTANCE]), axis("Density of d"))


def jacobian_figure(built: Construction) -> go.Figure:
    beyond = np.geomspace(built.kappa, LARGEST_KAPPA, 200)
    traces = [
        line(_KAPPAS, built.prior.pdf(_KAPPAS), "PC prior", style.PRIOR),
        line(_KAPPAS, built.without_jacobian(_KAPPAS), "No Jacobian", style.GREY, "dash"),
        area(beyond, built.prior.pdf(beyond), "ψ > U", style.BLUE),
    ]
    return plot(traces, _KAPPA_AXIS, axis("Density of κ"))


def shares_figure(prior: PCPrior, u: float, top: float) -> go.Figure:
    """Probabilities, not densities, so that the mass at zero stands on the same scale as the rest."""
    width = RESULTANT_EDGES[1]
    middles, shares = RESULTANT_EDGES[1:] - width / 2, resultant_shares(prior)
    bars = [
        (f"ψ > {u:g}", middles[middles > u], shares[middles > u], style.BLUE),
        (f"ψ < {u:g}", middles[middles < u], shares[middles < u], style.PRIOR),
        ("Exactly 0", np.array([-0.7 * width]), np.array([prior.boundary_mass]), style.VERMILION),
    ]
    traces = [
        {"type": "bar", "name": name, "x": x, "y": y, "width": 0.9 * width, "marker": {"color": colour}}
        | {"hovertemplate": "%{y:.1%}<extra></extra>"}
        for name, x, y, colour in bars
        if y.any()
    ]
    ticks = {"tickvals": [0, 0.25, 0.5, 0.75, 1], "range": [-1.4 * width, 1.02]}
    return plot(
        traces,
        axis("ψ, from uniform (0) to a point (1)", **ticks),
        axis("Prior probability", range=[0, top], tickformat=".0%"),
        barmode="overlay",
    )


def tallest_share(*priors: PCPrior) -> float:
    return 1.05 * max(max(resultant_shares(prior).max(), prior.boundary_mass) for prior in priors)
