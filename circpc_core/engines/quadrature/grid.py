"""The surface for any family and for rounded data: quadrature over μ as well."""

import math
from functools import cached_property

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.pointwise import Pointwise
from circpc_core.engines.quadrature.surface import Surface
from circpc_core.engines.search import mesh_over, relative
from circpc_core.engines.survey import Z_LOWEST, LogWeights, survey
from circpc_core.priors.direction import DirectionPrior
from circpc_core.special.chebyshev import PANEL_SIZE, Curve, Mesh
from circpc_core.special.sums import log_sum_exp

_MOST_BLOCKS = 1500
_EVEN_LEVELS = (np.arange(4000) + 0.5) / 4000
_WIDEST_RADIUS = 0.8
# Arrays of about this many numbers stay in the processor's cache.
_BLOCK = 60_000


class GridSurface(Surface):
    def __init__(
        self, likelihood: Likelihood, expected: DirectionPrior, weights: LogWeights, landmarks: list[float]
    ) -> None:
        super().__init__(likelihood, expected)
        along_z, along_mu = survey(likelihood, self.expected, weights, landmarks)
        self.mesh, self.mu_mesh = mesh_over(*along_z), mesh_over(*along_mu)
        # Pointwise scores can be rougher in μ than the posterior is, as near a cardioid's zero.
        while (wide := self.mu_mesh.radius > _WIDEST_RADIUS).any():
            self.mu_mesh = self.mu_mesh.halve(wide)
        # The runs of angles that were fine enough for every block so far.
        self.runs = likelihood.runs
        self._blocks: dict[tuple[float, ...], Floats] = {}
        z_limits = (Z_LOWEST, likelihood.family.z_limit)
        while True:
            joint = self._joint()
            self.log_marginal = log_sum_exp(joint + np.log(self.mu_mesh.weights))
            self.log_posteriors = weights(self.mesh.nodes) + self.log_marginal
            self._log_given = joint - self.log_marginal[:, None]
            posteriors = relative(self.log_posteriors)
            posteriors /= (posteriors @ self.mesh.weights)[:, None]
            given = np.exp(self._log_given)
            directions = (posteriors * self.mesh.weights) @ given
            slices = posteriors.max(0)[:, None] * given
            # Until μ is resolved, the marginal in z is too rough to judge.
            if better := self._improved(
                self.mu_mesh, directions, slices * self.mesh.weights[:, None], (-math.pi, math.pi)
            ):
                self.mu_mesh = better
            elif better := self._improved(self.mesh, posteriors, (slices * self.mu_mesh.weights).T, z_limits):
                self.mesh = better
            else:
                break
        self._blocks.clear()

    def _improved(
        self, mesh: Mesh, marginals: Floats, slices: Floats, limits: tuple[float, float]
    ) -> Mesh | None:
        """Finer, or else longer where the search lost a thin ridge such as the edge between two bins."""
        if len(self.mesh.lower) * len(self.mu_mesh.lower) > _MOST_BLOCKS:
            return None
        coarse = mesh.unresolved(marginals, 2 * self.likelihood.tolerance)
        # A ridge that runs across both axes has smooth marginals and sharp slices. Slices need only
        # be integrated, which is about twice as many digits as they can be interpolated to.
        coarse |= mesh.misplaced(slices).sum(0) > 3e-4
        coarse &= mesh.divisible
        return mesh.halve(coarse) if coarse.any() else mesh.extended(marginals, limits)

    def _joint(self) -> Floats:
        def block(z: Floats, mu: Floats) -> Floats:
            key = (z[0], z[-1], mu[0], mu[-1])
            if key not in self._blocks:
                self._blocks[key], self.runs = self.likelihood.log_kernel(
                    z[:, None], mu, self.expected.log_density(mu), 10 * self.likelihood.tolerance, self.runs
                )
            return self._blocks[key]

        mu_panels = self.mu_mesh.by_panel(self.mu_mesh.nodes)
        return np.block([[block(z, mu) for mu in mu_panels] for z in self.mesh.by_panel(self.mesh.nodes)])

    @cached_property
    def _log_shares(self) -> Floats:
        """Each μ node's share of the posterior given z."""
        return self._log_given + np.log(self.mu_mesh.weights)

    @cached_property
    def _penalty(self) -> Floats:
        z, mu = self.mesh.nodes[:, None], self.mu_mesh.nodes
        rows = [self.likelihood.penalty(panel, mu) for panel in np.split(z, len(self.mesh.lower))]
        return np.concatenate([np.broadcast_to(row, (PANEL_SIZE, len(mu))) for row in rows])[..., None]

    def pointwise(self, offsets: Floats) -> Pointwise:
        t, z = offsets - self.mu_mesh.nodes[:, None], self.mesh.nodes[:, None, None]
        step = min(PANEL_SIZE, max(3, _BLOCK // t.size))
        parts = []
        for rows in (slice(first, first + step) for first in range(0, len(z), step)):
            log_p = self.likelihood.log_density(t, z[rows])
            log_f = self.likelihood.log_factor(log_p, self._penalty[rows])
            parts.append(Pointwise.average(log_p, self._log_shares[rows], log_f))
        return Pointwise(*map(np.concatenate, zip(*parts, strict=True)))

    def log_predictive(self, offsets: Floats, log_shares: Floats) -> Floats:
        # Nodes taken evenly by weight stand for a grid that may hold a hundred times as many.
        running = np.cumsum(np.exp(self._log_shares + log_shares[:, None]))
        nodes, repeats = np.unique(np.searchsorted(running, _EVEN_LEVELS * running[-1]), return_counts=True)
        rows, columns = np.divmod(nodes[:, None], len(self.mu_mesh.nodes))
        log_p = self.likelihood.log_density(offsets - self.mu_mesh.nodes[columns], self.mesh.nodes[rows])
        return log_sum_exp(log_p + np.log(repeats / len(_EVEN_LEVELS))[:, None], 0)

    def directions(self, weights: Floats) -> tuple[Mesh, Floats]:
        return self.mu_mesh, weights @ np.exp(self._log_given)

    def draw_directions(self, z: Floats, rng: np.random.Generator) -> Floats:
        # Between two nodes, the posterior of μ is taken as a linear blend of theirs.
        place = np.interp(z, self.mesh.nodes, np.arange(len(self.mesh.nodes)))
        rows, levels = (place + rng.random(len(z))).astype(int), rng.random(len(z))
        mu = np.empty(len(z))
        for row in np.unique(rows):
            mu[rows == row] = Curve(self.mu_mesh, np.exp(self._log_given[row])).rough_ppf(levels[rows == row])
        return mu
