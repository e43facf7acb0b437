"""The surface for any family and for rounded data: quadrature over μ as well."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from circpc_core.angles import Floats, wrap
from circpc_core.engines.exact.search import further_trials, matters, mesh_over
from circpc_core.engines.exact.surface import Z_LOWEST, LogWeights, Surface, relative
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.pointwise import Pointwise
from circpc_core.priors.direction import DirectionPrior
from circpc_core.special.chebyshev import PANEL_SIZE, Curve, Mesh
from circpc_core.special.condense import Run, condensed_sum
from circpc_core.special.sums import log_sum_exp

_MOST_PANELS = 160
# Arrays of about this many numbers stay in the processor's cache.
_BLOCK = 60_000


class GridSurface(Surface):
    def __init__(
        self,
        likelihood: Likelihood,
        expected: DirectionPrior,
        weights: LogWeights,
        landmarks: Sequence[float],
    ) -> None:
        super().__init__(likelihood, expected)
        self.mesh, self.mu_mesh = self._search(weights, landmarks)
        # The runs of angles that were fine enough for every block so far.
        self.runs = likelihood.runs
        self._blocks: dict[tuple[float, ...], Floats] = {}
        while True:
            joint = self._joint()
            self.log_marginal = log_sum_exp(joint + np.log(self.mu_mesh.weights))
            self.log_weights = weights(self.mesh.nodes)
            self._log_given = joint - self.log_marginal[:, None]
            posteriors = relative(self.log_weights + self.log_marginal)
            directions = (posteriors * self.mesh.weights) @ np.exp(self._log_given)
            coarse_mu = self.mu_mesh.unresolved(directions, self.tolerance)
            # Until μ is resolved, the marginal in z is too rough to judge.
            if coarse_mu.any() and len(coarse_mu) < _MOST_PANELS:
                self.mu_mesh = self.mu_mesh.halve(coarse_mu)
                continue
            coarse = self.mesh.unresolved(posteriors, 3 * self.tolerance)
            if not coarse.any() or len(coarse) > 24:
                break
            self.mesh = self.mesh.halve(coarse)
        self._blocks.clear()

    def _log_kernel(self, z: Floats, mu: Floats, runs: list[Run], error: float) -> tuple[Floats, list[Run]]:
        """The log of likelihood × prior on μ, shaped (z, μ), and less exact where it matters less."""
        eta, log_prior = self.likelihood.eta, self.expected.log_density(mu)

        def allowed(totals: Floats) -> Floats:
            kernel = eta * totals + log_prior
            below = kernel.max(1, keepdims=True) - kernel
            return np.clip(0.02 * below, error, error * np.exp(np.minimum(below, 40))) / eta

        totals, runs = condensed_sum(
            lambda x: self.likelihood.log_density(x - mu[:, None], z[:, None, None]), runs, allowed
        )
        return eta * totals + log_prior, runs

    def _first_trials(self, landmarks: Sequence[float]) -> tuple[Floats, Floats]:
        sample, family = self.likelihood.sample, self.likelihood.family
        offsets, counts = sample.distinct
        shortfall = sample.deficit / sample.n + self.likelihood.resolution**2 / 24
        guess = min(
            math.log(max(sample.mean_resultant_length, 0.05) / max(shortfall, 1e-20)), family.z_limit - 2
        )
        z = np.concatenate([[Z_LOWEST, -10], np.arange(-5, guess - 1.5, 2), guess + np.arange(-1, 2.1, 0.5)])
        # Any sharp mode in μ sits on a cluster of the data, so one of these quantiles is near it.
        clusters = offsets[np.searchsorted(np.cumsum(counts), (np.arange(9) + 0.5) / 9 * sample.n)]
        mu = np.concatenate([np.linspace(-math.pi, math.pi, 13), clusters, wrap([self.expected.mean])])
        return np.unique(np.clip(np.append(z, landmarks), Z_LOWEST, family.z_limit)), _apart(mu)

    def _search(self, weights: LogWeights, landmarks: Sequence[float]) -> tuple[Mesh, Mesh]:
        family = self.likelihood.family
        z, mu = self._first_trials(landmarks)

        def rough(z: Floats, mu: Floats) -> Floats:
            return self._log_kernel(z, mu, self.likelihood.runs, 0.3)[0]

        kernel = rough(z, mu)
        while True:
            # A peak's mass is its height times its width, and exact angles let the width shrink freely.
            narrowing = 0 if self.likelihood.resolution else family.sharpening * np.logaddexp(0, z)
            log_weights = weights(z) - narrowing
            along_z = log_weights + kernel.max(1)
            along_mu = (log_weights[:, :, None] + kernel).max(1)
            more_z, more_mu = further_trials(z, along_z, 3), further_trials(mu, along_mu, 3)
            if matters(along_z)[-1] and z[-1] < family.z_limit:
                more_z = np.union1d(more_z, np.minimum(z[-1] + np.array([1, 3, 7]), family.z_limit))
            if not len(more_z) + len(more_mu) or len(z) + len(mu) > 2000:
                return mesh_over(z, along_z), mesh_over(mu, along_mu)
            if len(more_mu):
                mu, kernel = _merged(mu, more_mu, kernel, rough(z, more_mu), axis=1)
            if len(more_z):
                z, kernel = _merged(z, more_z, kernel, rough(more_z, mu), axis=0)

    def _joint(self) -> Floats:
        def block(z: Floats, mu: Floats) -> Floats:
            key = (z[0], z[-1], mu[0], mu[-1])
            if key not in self._blocks:
                self._blocks[key], self.runs = self._log_kernel(z, mu, self.runs, 10 * self.tolerance)
            return self._blocks[key]

        mu_panels = self.mu_mesh.by_panel(self.mu_mesh.nodes)
        return np.block([[block(z, mu) for mu in mu_panels] for z in self.mesh.by_panel(self.mesh.nodes)])

    @cached_property
    def _log_shares(self) -> Floats:
        """Each μ node's share of the posterior given z."""
        return self._log_given + np.log(self.mu_mesh.weights)

    def pointwise(self, offsets: Floats) -> Pointwise:
        t, z = offsets - self.mu_mesh.nodes[:, None], self.mesh.nodes[:, None, None]
        step = min(PANEL_SIZE, max(3, _BLOCK // t.size))
        parts = [
            Pointwise.average(
                self.likelihood.log_density(t, z[rows]), self._log_shares[rows], self.likelihood.eta
            )
            for rows in (slice(first, first + step) for first in range(0, len(z), step))
        ]
        return Pointwise(*map(np.concatenate, zip(*parts, strict=True)))

    def direction(self, weights: Floats) -> Curve:
        return Curve(self.mu_mesh, weights @ np.exp(self._log_given))

    def draw_directions(self, z: Floats, rng: np.random.Generator) -> Floats:
        # Between two nodes, the posterior of μ is taken as a linear blend of theirs.
        place = np.interp(z, self.mesh.nodes, np.arange(len(self.mesh.nodes)))
        rows, levels = (place + rng.random(len(z))).astype(int), rng.random(len(z))
        mu = np.empty(len(z))
        for row in np.unique(rows):
            mu[rows == row] = Curve(self.mu_mesh, np.exp(self._log_given[row])).rough_ppf(levels[rows == row])
        return mu


def _apart(points: Floats) -> Floats:
    """Sorted, without the near repeats that would look like a flat top."""
    ordered = np.unique(points)
    gaps = np.diff(ordered, prepend=-np.inf, append=np.inf)
    keep = gaps[:-1] > 1e-9 * np.minimum(gaps[1:], 1)
    return ordered[keep]


def _merged(
    points: Floats, more: Floats, values: Floats, at_more: Floats, axis: int
) -> tuple[Floats, Floats]:
    together = np.concatenate([points, more])
    order = np.argsort(together)
    return together[order], np.concatenate([values, at_more], axis).take(order, axis)
