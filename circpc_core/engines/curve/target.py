"""The curve's posterior density, which stan/curve.stan states too.

A point is the cube root of σ, the vector √κ (cos μ, sin μ), and the harmonics' coefficients. In those terms
the prior has no spike at κ = 0, and a sharp peak's direction makes no funnel.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from circpc_core.angles import LOG_TAU, TAU, Floats
from circpc_core.data.sample import Sample
from circpc_core.engines.curve.warp import basis_for
from circpc_core.engines.likelihood import Likelihood
from circpc_core.errors import InputError
from circpc_core.model.curve import CurveDraws
from circpc_core.model.curve_basis import Basis
from circpc_core.model.model import Model
from circpc_core.special.condense import two_point_rule

# Exact angles are summed through this many cells to a panel, once there are far more of them than cells.
_CELLS = 64
_BLOCK = 2**17


def coefficients_at(points: Floats) -> Floats:
    coefficients = points[:, 1:].copy()
    coefficients[:, :2] *= np.hypot(points[:, 1], points[:, 2])[:, None]
    return coefficients


def _moments(basis: Basis, offsets: Floats, counts: Floats) -> Floats:
    """The sums of the basis's functions over sorted angles."""
    if len(offsets) > 8 * _CELLS * len(basis.edges):
        panels = np.arange(len(basis.edges))
        cuts = np.interp(np.arange(panels[-1] * _CELLS) / _CELLS, panels, basis.edges)
        starts = np.unique(np.append(0, np.searchsorted(offsets, cuts)))
        offsets, counts = two_point_rule(offsets, counts, starts[starts < len(offsets)])
    return counts @ basis.functions(offsets)


@dataclass(frozen=True, eq=False)
class Target:
    """With h = `functions` × coefficients at the nodes, the tempered log likelihood is

        `moments` · coefficients + `powers` · log(`sums` × exp h).

    Exact angles are in the moments. Each row of `sums` is a rounded value's bins, or a normaliser.
    """

    model: Model
    likelihood: Likelihood
    basis: Basis
    moments: Floats
    functions: Floats
    sums: csr_array
    powers: Floats

    @classmethod
    def of(cls, sample: Sample, model: Model, basis: Basis | None = None) -> Self:
        if model.loss.beta != 1:
            raise InputError(
                "The smooth curve takes no β-loss: it bends to fit the angles that β would discount. Use η alone, "
                "or fit one mode with β."
            )
        # A bin that is nothing beside the whole sample can be wide beside one of its peaks.
        likelihood = replace(Likelihood.of(sample, model), resolution=sample.resolution)
        basis, recorded = basis or basis_for(sample, likelihood.eta), likelihood.recorded
        (offsets, counts), grids = sample.distinct, recorded.bins(sample.distinct[0])
        centres, widths, weights = grids[0]
        is_exact = (weights == 1) & basis.is_point(centres, widths) & (centres == offsets)
        centres, widths, weights = (
            np.concatenate([own[~is_exact] for own in part]) for part in zip(*grids, strict=True)
        )
        values, named = np.count_nonzero(~is_exact), np.flatnonzero(weights)
        observed = csr_array(
            (weights[named], (named % max(values, 1), np.arange(len(named)))), (values, len(named))
        )
        arcs, spans, log_masses = recorded.arcs if sample.recording.exposure else ([0.0], [TAU], [[LOG_TAU]])
        rule = basis.rule(np.append(centres[named], arcs), np.append(widths[named], spans))
        means = csr_array((rule.weights, (rule.bins, np.arange(len(rule.bins)))))
        sums = vstack(
            [observed @ means[: len(named)], csr_array(np.exp(log_masses)) @ means[len(named) :]], "csr"
        )
        powers = np.append(counts[~is_exact], -counts.sum() * recorded.shares)
        moments = _moments(basis, offsets[is_exact], counts[is_exact])
        eta = likelihood.eta
        return cls(model, likelihood, basis, eta * moments, basis.functions(rule.nodes), sums, eta * powers)

    def log_likelihood(self, coefficients: Floats) -> Floats:
        found, size = coefficients @ self.moments, _BLOCK // len(self.functions) + 1
        for first in range(0, len(found), size):
            heights = self.functions @ coefficients[first : first + size].T
            top = heights.max(0)
            heights -= top
            totals = self.sums @ np.exp(np.maximum(heights, -600, out=heights), out=heights)
            found[first : first + size] += self.powers @ np.log(totals) + self.powers.sum() * top
        return found

    def slopes(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """The log likelihood's gradient, and minus its Hessian."""
        heights = self.functions @ coefficients
        masses = np.exp(np.maximum(heights - heights.max(), -600))
        totals, weighted = self.sums @ masses, masses[:, None] * self.functions
        means = self.sums @ weighted / totals[:, None]
        squares = (self.functions.T * (self._by_node @ (self.powers / totals))) @ weighted
        return self.moments + self.powers @ means, (means.T * self.powers) @ means - squares

    @cached_property
    def _by_node(self) -> csr_array:
        return self.sums.T

    @property
    def most_kappa(self) -> float:
        return self.basis.narrowest**-2

    @cached_property
    def log_kept(self) -> float:
        """The prior's share below the bound on κ, for one value. Any more, and the likelihood ends sooner."""
        if len(self.likelihood.sample.distinct[0]) > 1:
            return 0.0
        z = math.log(self.most_kappa) + np.log(-np.log((np.arange(50) + 0.5) / 50)) / 2
        return math.log(max(self.model.prior.tails(z)[0].mean(), 1e-300))

    def log_hyperprior(self, points: Floats) -> Floats:
        """Of a point's first three coordinates. The prior on κ fades out about its bound."""
        root, kappa, rate = points[:, 0], points[:, 1] ** 2 + points[:, 2] ** 2, self.model.bend.rate
        z, mu = np.log(kappa), np.arctan2(points[:, 2], points[:, 1]) + self.likelihood.sample.centre
        on_base = self.model.prior.log_density(z) - z + self.model.expected.log_density(mu)
        on_bend = np.where(root > 0, np.log(6 * rate * root**2) - rate * root**3, -np.inf)
        return on_base + on_bend - (kappa / self.most_kappa) ** 2 - self.log_kept

    def log_joint(self, points: Floats) -> Floats:
        harmonics, variance = points[:, 3:], points[:, 0] ** 6
        squares = np.einsum("ij,ij->i", harmonics, harmonics)
        on_harmonics = -(squares / variance + harmonics.shape[1] * np.log(TAU * variance)) / 2
        return self.log_hyperprior(points) + on_harmonics + self.log_likelihood(coefficients_at(points))

    def draws(self, points: Floats) -> CurveDraws:
        _, firsts, rows = np.unique(points[:, 0], return_index=True, return_inverse=True)
        return CurveDraws.of_coefficients(
            self.basis, coefficients_at(points[firsts]), points[firsts, 0] ** 3
        )[rows]
