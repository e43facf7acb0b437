"""A likelihood integrated over μ, at the concentration nodes of a mesh."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.integrand import Integrand, LogWeights, mu_axis, z_axis
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.pointwise import Pointwise
from circpc_core.engines.quadrature.grid import integrate
from circpc_core.priors.direction import DirectionPrior
from circpc_core.special.chebyshev import Curve, Mesh
from circpc_core.special.sums import log_sum_exp

_EVEN_LEVELS = (np.arange(4000) + 0.5) / 4000
# Pointwise scores can be rougher in μ than the posterior is, as near a cardioid's zero.
_WIDEST_RADIUS = 0.8


class Surface(ABC):
    mesh: Mesh
    # At the mesh's nodes: the log of the likelihood averaged over the prior on μ, alone and times each row.
    log_marginal: Floats
    log_posteriors: Floats

    @abstractmethod
    def directions(self, weights: Floats) -> tuple[Mesh, Floats]:
        """A mesh in μ, and its posterior density there for each row of weights on the nodes."""

    @abstractmethod
    def draw_directions(self, z: Floats, rng: np.random.Generator) -> Floats:
        """A μ from its posterior given each z."""

    @abstractmethod
    def pointwise(self, offsets: Floats) -> Pointwise:
        """Averages over μ, shaped (node, angle)."""

    def log_predictive(self, offsets: Floats, log_shares: Floats) -> Floats:
        """The density of a new angle, given posterior weights on the nodes. It is good enough to draw."""
        return self.pointwise(offsets).mix(log_shares).log_predictive


class GridSurface(Surface):
    """For any family and for rounded data: quadrature over μ as well."""

    def __init__(
        self, likelihood: Likelihood, expected: DirectionPrior, weights: LogWeights, landmarks: list[float]
    ) -> None:
        integrand = Integrand(
            likelihood, replace(mu_axis(likelihood, expected), widest_radius=_WIDEST_RADIUS)
        )
        (self._grid,) = integrate(z_axis(likelihood, weights, landmarks), [integrand], likelihood.tolerance)
        self.likelihood, self.mesh, self._mu_mesh = likelihood, self._grid.outer, self._grid.inner
        self.log_marginal, self._log_given = self._grid.log_marginals[0], self._grid.log_given[0]
        self.log_posteriors = weights(self.mesh.nodes) + self.log_marginal

    def pointwise(self, offsets: Floats) -> Pointwise:
        return self._grid.pointwise(offsets)

    def log_predictive(self, offsets: Floats, log_shares: Floats) -> Floats:
        # Nodes taken evenly by weight stand for a grid that may hold a hundred times as many.
        running = np.cumsum(np.exp(self._grid.log_shares + log_shares[:, None]))
        nodes, repeats = np.unique(np.searchsorted(running, _EVEN_LEVELS * running[-1]), return_counts=True)
        rows, columns = np.divmod(nodes[:, None], len(self._mu_mesh.nodes))
        log_p = self.likelihood.log_density(offsets - self._mu_mesh.nodes[columns], self.mesh.nodes[rows])
        return log_sum_exp(log_p + np.log(repeats / len(_EVEN_LEVELS))[:, None], 0)

    def directions(self, weights: Floats) -> tuple[Mesh, Floats]:
        return self._mu_mesh, weights @ np.exp(self._log_given)

    def draw_directions(self, z: Floats, rng: np.random.Generator) -> Floats:
        # Between two nodes, the posterior of μ is taken as a linear blend of theirs.
        place = np.interp(z, self.mesh.nodes, np.arange(len(self.mesh.nodes)))
        rows, levels = (place + rng.random(len(z))).astype(int), rng.random(len(z))
        mu = np.empty(len(z))
        for row in np.unique(rows):
            mu[rows == row] = Curve(self._mu_mesh, np.exp(self._log_given[row])).rough_ppf(
                levels[rows == row]
            )
        return mu
