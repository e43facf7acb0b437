"""Lesson 3: a PC prior in four steps."""

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from circpc_core.analysis.words import fixed
from circpc_core.angles import Floats
from circpc_core.families import VON_MISES
from circpc_core.figures import style
from circpc_core.lessons.drawing import (
    area,
    axis,
    degrees_axis,
    dots,
    kappa_axis,
    line,
    plot,
    uniform_line,
    von_mises_line,
)
from circpc_core.lessons.view import View
from circpc_core.priors.pc import log_distance_density, pc_prior
from circpc_core.priors.scales import Resultant

ALPHA = 0.2
STEPS = {"base": "Base", "distance": "Distance", "exponential": "Exponential", "jacobian": "Jacobian"}
_LARGEST_KAPPA, _LARGEST_DISTANCE = 6.0, 2.0
_KAPPAS = np.linspace(1e-3, _LARGEST_KAPPA**0.5, 200) ** 2


def kappa_at(resultant: float) -> float:
    return float(VON_MISES.concentration(Resultant().coordinate(VON_MISES, resultant)))


class Construction:
    """The uniform-base prior with P(ψ > u) = `ALPHA`, with the κ and the distance at which ψ = u."""

    def __init__(self, u: float) -> None:
        self.prior, self.kappa = pc_prior(u=u, alpha=ALPHA), kappa_at(u)
        self.reach = float(self.distance(self.kappa))

    def distance(self, kappa: ArrayLike) -> Floats:
        return self.prior.base.measure(VON_MISES.coordinate(kappa))[0]

    def exponential(self, distance: Floats) -> Floats:
        return np.exp(log_distance_density(self.prior.base, self.prior.rate, distance))

    def base_figure(self) -> go.Figure:
        traces = [
            uniform_line("Base model: κ = 0"),
            von_mises_line(self.kappa, f"ψ = U: κ = {fixed(self.kappa)}"),
        ]
        return plot(traces, degrees_axis("Angle from the mean direction"), axis("Density", range=[0, 1]))

    def distance_figure(self) -> go.Figure:
        traces = [
            line(_KAPPAS, self.distance(_KAPPAS), "d(κ)", style.GREEN),
            line([self.kappa, self.kappa, 0], [0, self.reach, self.reach], "", style.BLUE, "dot"),
            dots([self.kappa], [self.reach], "The model with ψ = U", style.BLUE),
        ]
        return plot(traces, kappa_axis(_LARGEST_KAPPA), axis("Distance from the base, d", rangemode="tozero"))

    def exponential_figure(self) -> go.Figure:
        whole, beyond = (np.linspace(start, _LARGEST_DISTANCE, 200) for start in (0, self.reach))
        traces = [
            line(whole, self.exponential(whole), "λ exp(−λd)", style.PRIOR),
            area(beyond, self.exponential(beyond), "ψ > U", style.BLUE),
        ]
        return plot(
            traces, axis("Distance from the base, d", range=[0, _LARGEST_DISTANCE]), axis("Density of d")
        )

    def jacobian_figure(self) -> go.Figure:
        beyond = np.geomspace(self.kappa, _LARGEST_KAPPA, 200)
        traces = [
            line(_KAPPAS, self.prior.pdf(_KAPPAS), "PC prior", style.PRIOR),
            line(_KAPPAS, self.exponential(self.distance(_KAPPAS)), "No Jacobian", style.GREY, "dash"),
            area(beyond, self.prior.pdf(beyond), "ψ > U", style.BLUE),
        ]
        return plot(traces, kappa_axis(_LARGEST_KAPPA), axis("Density of κ"))


def view(step: str, u: float) -> View:
    """The step's picture, after that of the step before."""
    built, place = Construction(u), list(STEPS).index(step)
    kappa, distance, rate = map(fixed, (built.kappa, built.reach, built.prior.rate))
    beyond, unseen = (f"{built.prior.sf(x):.2g}" for x in (built.kappa, _LARGEST_KAPPA))
    drawings = [
        ("1. Choose the simplest model", built.base_figure),
        ("2. Measure d = √KL(model ‖ base)", built.distance_figure),
        ("3. Put an exponential on d", built.exponential_figure),
        ("4. Return to κ: multiply by the slope d′(κ)", built.jacobian_figure),
    ]
    conclusions = [
        f"The base model has no direction at all; reaching ψ = {u:g} takes a concentration of κ = {kappa}.",
        f"κ = {kappa} lies at distance {distance} from the base, and each further unit of κ adds less.",
        f"To leave probability {ALPHA:g} beyond d = {distance}, the rate must be λ = {rate}.",
        "The slope keeps areas the same on both scales: "
        f"P(κ > {kappa}) = {beyond}, counting the {unseen} that lies beyond the picture.",
    ]
    prompts = [
        "Move U to see the models that the prior must rank. Then go on to the distance.",
        "Raise U a step at a time. Which grows faster, κ or the distance?",
        "Lower U. The shaded area cannot change, so what must λ do?",
        "Raise U. Why can the dashed curve, which leaves the slope out, not be the prior?",
    ]
    pictures = {caption: draw() for caption, draw in drawings[max(place - 1, 0) : place + 1]}
    return View(pictures, conclusions[place], prompts[place])
