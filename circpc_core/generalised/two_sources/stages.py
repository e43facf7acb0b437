"""The two stages of semi-modular inference: the shared direction φ, then the offset θ given φ.

The suspect source is centred on φ + θ. What it says about φ, its *feedback*, is what it says about its own
centre, blurred by the offset's prior.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from circpc_core.angles import LOG_TAU, TAU, Floats, wrap
from circpc_core.engines.marginals import Interval
from circpc_core.errors import InputError
from circpc_core.families import VON_MISES
from circpc_core.generalised.two_sources.curves import (
    LogCurves,
    edges_round,
    log_integral,
    nodes_between,
    resolve,
)
from circpc_core.generalised.two_sources.source import Source
from circpc_core.priors.direction import DirectionPrior
from circpc_core.special.chebyshev import Mesh
from circpc_core.special.sums import log_sum_exp

MOST_OFFSET_KAPPA = 1e8
METHODS = {"eta": "η-SMI", "gamma": "γ-SMI", "eta-beta": "(η, β)-SMI"}

# Directions → the log feedback, shaped (rate, β, direction).
Feedback = Callable[[Floats], Floats]


def offset_prior(kappa: float) -> DirectionPrior:
    if not 0 <= kappa <= MOST_OFFSET_KAPPA:
        raise InputError(
            f"The offset's concentration K must be from 0 to {MOST_OFFSET_KAPPA:.0e}, not {kappa:g}. "
            "K = 50 expects an offset within about 13°, and K = 0 allows any."
        )
    return DirectionPrior(0.0, kappa)


@dataclass(frozen=True, eq=False)
class Stages:
    trusted: Source
    suspect: Source
    offset: DirectionPrior

    def _blurred(self, curves: LogCurves, directions: Floats) -> Floats:
        """log ∫ exp(curve(x)) × π(x − direction) dx, with directions along the last axis."""
        mesh = curves.mesh
        kernel = mesh.by_panel(self.offset.log_density(mesh.nodes - directions[:, None]))
        return log_integral(curves.values[..., None, :, :] + kernel, mesh.radius)

    @cached_property
    def _evidence(self) -> LogCurves:
        """log p(suspect data | φ)."""
        own = self.suspect.log_marginal
        return resolve(
            lambda *panel: self._blurred(own, nodes_between(*panel)),
            self.suspect.edges,
            1e-5,
            tails=True,
            scale=self.suspect.spread / 40,
        )

    def feedback(self, method: str, rates: Floats, betas: Floats, rough: bool = False) -> Feedback:
        if method == "gamma":
            return lambda directions: rates[:, None, None] * self._evidence(directions)
        # At the cut nothing flows back, and the integral over the prior alone need not be done.
        flowing = rates > 0
        curves = self.suspect.log_marginals(rates[flowing], betas, rough=rough) if flowing.any() else None

        def at(directions: Floats) -> Floats:
            self.suspect.progress("Weighing the two sources", None)
            found = np.zeros((len(rates), len(betas), len(directions)))
            if curves:
                found[flowing] = self._blurred(curves, directions)
            return found

        return at

    def first(self, feedback: Feedback, *trusted: LogCurves) -> LogCurves:
        """φ's log posteriors, not normalised, shaped (trusted curve, rate, β, …)."""

        def on_panel(lower: float, upper: float) -> Floats:
            directions = nodes_between(lower, upper)
            shared = feedback(directions) + self.trusted.prior.direction.log_density(directions)
            return np.array([shared + own(directions) for own in trusted])

        return resolve(on_panel, self.trusted.edges, 3e-4, scale=self.trusted.spread / 4)

    def directions(self, method: str, rates: Floats, beta: float = 1.0) -> LogCurves:
        """φ's log posterior at each rate, given that the trusted source has a direction."""
        feedback = self.feedback(method, rates, np.array([beta]))
        curves = self.first(feedback, self.trusted.log_marginal_given_direction)
        return LogCurves(curves.mesh, curves.values[0, :, 0] - curves.log_total()[0, :, :, None])

    @cached_property
    def chance_of_any_offset(self) -> float:
        """The probability that the offset may be anything, against its stated prior, from even odds beforehand."""
        trusted = self.trusted.log_marginal
        feedback = self.feedback("gamma", np.array([0.0, 1.0]), np.ones(1))
        alone, together = self.first(feedback, trusted).log_total().ravel()
        return float(expit(alone + self.suspect.log_marginal.log_total() - LOG_TAU - together))

    def averaged(
        self, method: str, rates: Floats, betas: Floats, weights: Floats, astray: float
    ) -> LogCurves:
        """φ's log posterior over a lattice of rates and β, and over the cut with probability `astray`."""
        trusted = self.trusted.log_marginal_given_direction
        each = self.first(self.feedback(method, np.append(0, rates), betas, len(betas) > 1), trusted)
        shares = np.vstack([np.full(len(betas), astray / len(betas)), (1 - astray) * weights])
        scales = np.log(np.maximum(shares, 1e-300)) - each.log_total()[0]

        def on_panel(lower: float, upper: float) -> Floats:
            terms = each[0](nodes_between(lower, upper)) + scales[..., None]
            return log_sum_exp(terms.reshape(scales.size, -1), 0)[None]

        return resolve(on_panel, each.edges, 1e-3, scale=self.trusted.spread / 4)

    def _over_evidence(self, directions: LogCurves) -> LogCurves:
        """The first stage divided by p(suspect data | φ), which the second stage would otherwise feed back."""
        start = directions.edges[0]
        edges = np.union1d(directions.edges, start + (self._evidence.edges - start) % TAU)
        lower, upper = edges[:-1], edges[1:]
        values = directions.on(lower, upper) - self._evidence.on(lower, upper)
        return LogCurves(Mesh(lower, upper), values)

    def offsets(self, directions: LogCurves) -> LogCurves:
        """θ's log posterior for each first stage: the suspect data count in full, given φ."""
        weights, own = self._over_evidence(directions), self.suspect.log_marginal
        start = weights.edges[0]

        def on_panel(lower: float, upper: float) -> Floats:
            self.suspect.progress("Finding the offset", None)
            theta = nodes_between(lower, upper)[:, None]
            shifted = start + (own.edges[:-1] - theta - start) % TAU
            edges = np.sort(np.hstack([np.tile(weights.edges, (len(theta), 1)), shifted]))
            left, right = edges[:, :-1], edges[:, 1:]
            values = weights.on(left, right) + own.on(left + theta, right + theta)
            return log_integral(values, (right - left) / 2) + self.offset.log_density(theta[:, 0])

        spread = math.hypot(self.trusted.spread, self.suspect.spread)
        apart = float(wrap(self.suspect.centre - self.trusted.centre))
        edges = np.append(wrap(edges_round(apart, spread)[2:-2]), [-math.pi, math.pi])
        return resolve(on_panel, edges, 1e-3, scale=spread / 4)

    def chance_of_gap(self) -> float:
        """The chance of an offset as large as the one between the two samples, if the offset's prior is right."""
        trusted, suspect = (source.log_marginal.density() for source in (self.trusted, self.suspect))
        levels = (np.arange(40) + 0.5) / 40
        gaps = np.abs(wrap(suspect.ppf(levels)[:, None] - trusted.ppf(levels))).ravel()
        z = VON_MISES.coordinate(self.offset.kappa)
        return float(np.mean(-np.expm1(VON_MISES.log_central_share(2 * gaps + 1e-12, z))))

    def suspect_concentration(self, direction: LogCurves, level: float) -> Interval | None:
        """The rest of the second stage, through the posterior of the suspect source's own centre."""
        suspect, weights = self.suspect, self._over_evidence(direction)
        directed = suspect.log_marginal_given_direction

        def on_panel(lower: float, upper: float) -> Floats:
            centres = nodes_between(lower, upper)
            return self._blurred(weights, centres) + directed(centres)

        centre = resolve(on_panel, suspect.edges, 1e-3, scale=suspect.spread / 4)
        at_zero = max(0.0, -math.expm1(centre.log_total())) if suspect.prior.boundary_mass else 0.0
        return suspect.concentration(centre.density(), at_zero, level)
