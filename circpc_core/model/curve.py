"""Draws of the smooth curve: a von Mises whose log density is bent by harmonics of root-mean-square size σ."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from circpc_core.angles import LOG_TAU, Floats, floats, versine
from circpc_core.families import VON_MISES
from circpc_core.model.curve_basis import Basis
from circpc_core.model.draws import Draws
from circpc_core.model.shapes import POSITIVE, Parameter
from circpc_core.priors.prior import Prior
from circpc_core.priors.sizes import SizePrior
from circpc_core.special.bessel import log_shortfall_and_slope

BEND = Parameter("bend", POSITIVE)
# Angles are simulated evenly within cells, of which each of the mesh's panels has this many.
_CELLS = 24
_BLOCK = 2**21


def _z_with_shortfall(shortfall: Floats) -> Floats:
    """log κ for the von Mises whose mean resultant length falls this far short of 1."""
    shortfall = np.clip(shortfall, 1e-30, 1 - 1e-12)
    length = 1 - shortfall
    z = np.log(length * (2 - length**2) / (shortfall * (1 + length)))
    for _ in range(3):
        found, slope = log_shortfall_and_slope(z)
        z = z + (found - np.log(shortfall)) * np.exp(found - slope - z)
    return z


@dataclass(frozen=True, eq=False)
class Curves:
    """A row for each curve: the `coefficients` of the basis, its σ, and the log of its normaliser."""

    basis: Basis
    coefficients: Floats
    bends: Floats
    levels: Floats


@dataclass(frozen=True, eq=False)
class CurveDraws(Draws):
    """`mu` is each curve's mean direction, and `z` that of the von Mises with its mean resultant length.

    A draw is one of the `rows` of the `curves`, so that repeating it copies little.
    """

    rows: np.ndarray = field(kw_only=True)
    curves: Curves = field(kw_only=True)

    @classmethod
    def of_coefficients(cls, basis: Basis, coefficients: Floats, bends: Floats) -> Self:
        nodes, weights, _ = basis.whole
        heights = coefficients @ basis.functions(nodes).T
        top = heights.max(1)
        heights -= top[:, None]
        moments = np.array([np.ones(len(nodes)), versine(nodes), np.sin(nodes)]) * weights
        total, short, across = moments @ np.exp(np.maximum(heights, -600, out=heights), out=heights).T
        short, across = short / total, across / total
        shortfall = (short * (2 - short) - across**2) / (1 + np.hypot(1 - short, across))
        mu, z = np.arctan2(across, 1 - short)[:, None], _z_with_shortfall(shortfall)[:, None]
        curves = Curves(basis, coefficients, bends, top + np.log(total) + LOG_TAU)
        return cls(VON_MISES, mu, z, np.ones(mu.shape), math.inf, rows=np.arange(len(mu)), curves=curves)

    @cached_property
    def coefficients(self) -> Floats:
        return self.curves.coefficients[self.rows]

    @property
    def bends(self) -> Floats:
        return self.curves.bends[self.rows]

    @property
    def base(self) -> Draws:
        """The von Mises part, which is what the priors on the concentration and the direction are about."""
        along, across = self.curves.coefficients[self.rows, :2].T
        return Draws.single(
            VON_MISES, np.arctan2(across, along), VON_MISES.coordinate(np.hypot(along, across))
        )

    def of(self, parameter: Parameter) -> Floats:
        return np.log(self.bends) if parameter == BEND else super().of(parameter)

    @property
    def spikes(self) -> Floats:
        return floats([place for place, _ in self.curves.basis.lumps])

    def log_density(self, offsets: Floats, width: Floats | float) -> Floats:
        basis, offsets = self.curves.basis, np.atleast_1d(offsets)
        rule = basis.rule(offsets, width) if np.any(width) else None
        heights = basis.functions(rule.nodes if rule else offsets) @ self.coefficients.T
        if rule and len(rule.nodes) > len(offsets):
            top = np.maximum.reduceat(heights, np.searchsorted(rule.bins, np.arange(len(offsets))))
            heights -= top[rule.bins]
            means = csr_array((rule.weights, (rule.bins, np.arange(len(rule.bins)))))
            heights = top + np.log(means @ np.exp(heights, out=heights))
        heights -= self.curves.levels[self.rows]
        return heights.T

    def simulate(self, n: int, rng: np.random.Generator) -> Floats:
        basis, (rows, owners) = self.curves.basis, np.unique(self.rows, return_inverse=True)
        panels = np.arange(len(basis.edges))
        edges = np.interp(np.arange(panels[-1] * _CELLS + 1) / _CELLS, panels, basis.edges)
        functions, found = basis.functions((edges[1:] + edges[:-1]) / 2), rng.random((len(self), n))
        size = _BLOCK // len(edges)
        for first in range(0, len(rows), size):
            heights = self.curves.coefficients[rows[first : first + size]] @ functions.T
            masses = np.exp(np.maximum(heights - heights.max(1, keepdims=True), -600)) * np.diff(edges)
            # Each curve's chances add up to 1, so one running total serves them all.
            running = np.pad(masses / masses.sum(1, keepdims=True), ((0, 0), (1, 0))).cumsum()
            own = (owners >= first) & (owners < first + size)
            found[own] = np.interp(
                found[own] + (owners[own, None] - first), running, np.tile(edges, len(masses))
            )
        return found


def prior_curves(
    prior: Prior, bend: SizePrior, size: int, rng: np.random.Generator, basis: Basis | None = None
) -> CurveDraws:
    """Curves from the prior, whose offsets are angles from 0. κ is held below what the basis resolves."""
    basis = basis or Basis()
    shares = prior.boundary_mass + prior.continuous_mass * rng.random(size)
    kappa = np.exp(np.minimum(prior.rough_ppf(shares), -2 * math.log(basis.narrowest)))
    mu, bends = (
        rng.vonmises(prior.direction.mean, prior.direction.kappa, size),
        rng.exponential(1 / bend.rate, size),
    )
    harmonics = bends[:, None] * rng.standard_normal((size, basis.size - 2))
    coefficients = np.column_stack([kappa * np.cos(mu), kappa * np.sin(mu), harmonics])
    return CurveDraws.of_coefficients(basis, coefficients, bends)
