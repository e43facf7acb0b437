"""The curve's posterior density, which stan/curve.stan states too.

A point is the cube root of σ, the vector √κ (cos μ, sin μ), and the harmonics' coefficients. In those terms
the prior has no spike at κ = 0, and a sharp peak's direction makes no funnel.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import block_diag, csr_array

from circpc_core.angles import LOG_TAU, TAU, Floats, floats, wrap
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
_BLOCK = 2**16
_MOST_BEND, _ALL_NEAR = 15.0, 0.5


def coefficients_at(points: Floats) -> Floats:
    coefficients = points[:, 1:].copy()
    coefficients[:, :2] *= np.hypot(points[:, 1], points[:, 2])[:, None]
    return coefficients


def _is_exact(likelihood: Likelihood, basis: Basis) -> np.ndarray:
    """Whether each distinct value names one bin only, and that one is as good as a point."""
    offsets = likelihood.sample.distinct[0]
    if not likelihood.recording.grids and basis.is_point(basis.edges, 2 * likelihood.resolution).all():
        return np.ones(len(offsets), bool)
    centres, widths, weights = likelihood.recorded.bins(offsets)[0]
    return (weights == 1) & (centres == offsets) & basis.is_point(centres, widths)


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
    # Whether each node lies in no bin that holds an angle.
    is_open: np.ndarray

    @classmethod
    def of(cls, sample: Sample, model: Model, basis: Basis | None = None) -> Self:
        if model.loss.beta != 1:
            raise InputError(
                "The smooth curve takes no β-loss: it bends to fit the angles that β would discount. Use η alone, "
                "or fit one mode with β."
            )
        # A bin that is nothing beside the whole sample can be wide beside one of its peaks.
        likelihood = replace(Likelihood.of(sample, model), resolution=sample.resolution)
        return cls.weighing(model, likelihood, basis or basis_for(sample, likelihood.eta), likelihood.eta)

    @classmethod
    def weighing(cls, model: Model, likelihood: Likelihood, basis: Basis, rates: Floats | float) -> Self:
        """With one learning rate for all the rows, or one for each."""
        sample, recorded, exposure = likelihood.sample, likelihood.recorded, likelihood.recording.exposure
        (offsets, counts), shares = sample.distinct, recorded.shares
        if isinstance(rates, np.ndarray):
            rates = np.maximum(rates, 1e-12) * sample.weights
            counts = floats(np.bincount(sample.places, rates, len(offsets)))
            shares = exposure.shares(rates) if exposure else shares
        else:
            counts = rates * counts
        is_exact = _is_exact(likelihood, basis)
        centres, widths, weights = np.hstack(recorded.bins(offsets[~is_exact]))
        values, named = int(np.count_nonzero(~is_exact)), np.flatnonzero(weights)
        arcs, spans, log_masses = recorded.arcs if exposure else ([0.0], [TAU], [[LOG_TAU]])
        rule = basis.rule(np.append(centres[named], arcs), np.append(widths[named], spans))
        # Each value is a weighted sum of its bins' means, and each stratum's normaliser is one of its arcs'.
        observed = csr_array(
            (weights[named], (named % max(values, 1), range(len(named)))), (values, len(named))
        )
        sums = block_diag([observed, csr_array(np.exp(log_masses))], "csr") @ csr_array(
            (rule.weights, (rule.bins, np.arange(len(rule.bins))))
        )
        is_open = rule.bins >= len(named)
        if values:
            near = (np.searchsorted(centres[:values], wrap(rule.nodes)) - np.array([[0], [1]])) % values
            is_open &= (np.abs(wrap(rule.nodes - centres[near])) > widths[near] / 2).all(0)
        moments = _moments(basis, offsets[is_exact], counts[is_exact])
        powers = np.append(counts[~is_exact], -counts.sum() * shares)
        return cls(model, likelihood, basis, moments, basis.functions(rule.nodes), sums, powers, is_open)

    @property
    def worth(self) -> float:
        """The number of angles, times the learning rate."""
        return float(-self.powers[self.powers < 0].sum())

    @property
    def has_bins(self) -> bool:
        """Without any, the log likelihood is concave."""
        return bool((self.powers > 0).any())

    def _masses(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """exp h over its largest value, shaped (node, point), and the log of that value."""
        heights = self.functions @ coefficients.T
        top = heights.max(0)
        heights -= top
        return np.exp(np.maximum(heights, -600, out=heights), out=heights), top

    def log_likelihood(self, coefficients: Floats) -> Floats:
        found, size = coefficients @ self.moments, _BLOCK // len(self.functions) + 1
        for first in range(0, len(found), size):
            masses, top = self._masses(coefficients[first : first + size])
            found[first : first + size] += self.powers @ np.log(self.sums @ masses) + self.powers.sum() * top
        return found

    def gradients(self, coefficients: Floats) -> Floats:
        masses = self._masses(coefficients)[0]
        masses *= self._by_node @ (self.powers[:, None] / (self.sums @ masses))
        return self.moments + masses.T @ self.functions

    def expected(self, coefficients: Floats) -> Floats:
        """How many angles each of the normalisers' nodes expects."""
        masses = self._masses(coefficients)[0]
        return -masses * (self._by_node @ (np.minimum(self.powers, 0) / (self.sums @ masses)))

    def slopes(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """The log likelihood's gradient at one set of coefficients, and minus its Hessian."""
        masses = self._masses(coefficients)[0]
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
    def least_kappa(self) -> float:
        """A warp is placed by the data. If it holds them all, it would spare a flat von Mises part the cost of
        finding them, and leave a floor all round the circle. So that part must then be nearly as narrow as they are.
        """
        offsets = self.likelihood.sample.distinct[0]
        reach = max(-offsets[0], offsets[-1]) + self.likelihood.resolution / 2
        return float(0.5 / reach**2) if self.basis.lumps and reach < _ALL_NEAR else 0.0

    @property
    def most_bend(self) -> float:
        return max(_MOST_BEND, 10 / self.model.bend.rate)

    def log_bend_prior(self, bends: Floats) -> Floats:
        """It fades out about a bound, since many angles that stop at a sharp edge would raise σ without end."""
        rate = self.model.bend.rate
        return math.log(rate) - rate * bends - (bends / self.most_bend) ** 8

    @cached_property
    def log_kept(self) -> float:
        """The prior's share below the bound on κ, for one value. Any more, and the likelihood ends sooner."""
        if len(self.likelihood.sample.distinct[0]) > 1:
            return 0.0
        z = math.log(self.most_kappa) + np.log(-np.log((np.arange(50) + 0.5) / 50)) / 2
        return math.log(max(self.model.prior.tails(z)[0].mean(), 1e-300))

    def log_hyperprior(self, points: Floats) -> Floats:
        """Of a point's first three coordinates. The prior on κ fades out about its bounds."""
        root, kappa = points[:, 0], points[:, 1] ** 2 + points[:, 2] ** 2
        z, mu = np.log(kappa), np.arctan2(points[:, 2], points[:, 1]) + self.likelihood.sample.centre
        on_base = self.model.prior.log_density(z) - z + self.model.expected.log_density(mu)
        on_bend = np.where(root > 0, np.log(6 * root**2) + self.log_bend_prior(root**3), -np.inf)
        faded = (kappa / self.most_kappa) ** 2 + np.log1p((self.least_kappa / kappa) ** 2)
        return on_base + on_bend - faded - self.log_kept

    def log_joint(self, points: Floats) -> Floats:
        harmonics, variance = points[:, 3:], points[:, 0] ** 6
        squares = np.einsum("ij,ij->i", harmonics, harmonics)
        on_harmonics = -(squares / variance + harmonics.shape[1] * np.log(TAU * variance)) / 2
        return self.log_hyperprior(points) + on_harmonics + self.log_likelihood(coefficients_at(points))

    def draws(self, points: Floats) -> CurveDraws:
        _, firsts, rows = np.unique(points[:, 0] + points[:, -1], return_index=True, return_inverse=True)
        return CurveDraws.of_coefficients(
            self.basis, coefficients_at(points[firsts]), points[firsts, 0] ** 3
        )[rows]
