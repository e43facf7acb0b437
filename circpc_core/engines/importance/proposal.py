"""What importance sampling draws from: a mixture of multivariate Student t densities."""

import math
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np
from scipy.linalg import solve_triangular

from circpc_core.angles import Floats
from circpc_core.special.sums import log_sum_exp


class Proposal(Protocol):
    def draw(self, size: int, rng: np.random.Generator) -> Floats: ...
    def log_density(self, points: Floats) -> Floats: ...

    def refitted(self, points: Floats, weights: Floats) -> Self:
        """Moved towards these points, whose weights add up to 1."""


@dataclass(frozen=True, eq=False)
class StudentMixture:
    """Each part has a share, a centre, and the lower Cholesky factor of its scale matrix."""

    shares: Floats
    centres: Floats
    factors: Floats
    freedom: float

    @classmethod
    def of_modes(cls, modes: Floats, curvatures: Floats, heights: Floats) -> Self:
        """Laplace's fit at each mode, from minus the Hessian of the log density there, and its value."""
        factors = np.linalg.cholesky(np.linalg.inv(curvatures))
        masses = heights + np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(1)
        shares = 0.95 * np.exp(masses - log_sum_exp(masses)) + 0.05 / len(masses)
        # Heavy tails waste more of the draws as the dimension grows.
        return cls(shares, modes, factors, 4.0 + modes.shape[1])

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        parts = rng.choice(len(self.shares), size, p=self.shares)
        points = rng.standard_normal((size, self.centres.shape[1]))
        points /= np.sqrt(rng.chisquare(self.freedom, (size, 1)) / self.freedom)
        for part, (centre, factor) in enumerate(zip(self.centres, self.factors, strict=True)):
            points[parts == part] = centre + points[parts == part] @ factor.T
        return points

    def _log_parts(self, points: Floats) -> Floats:
        """Each part's density times its share, shaped (point, part)."""
        size, freedom = self.centres.shape[1], self.freedom
        level = math.lgamma((freedom + size) / 2) - math.lgamma(freedom / 2)
        level -= size / 2 * math.log(freedom * math.pi)
        distances = [
            (solve_triangular(factor, (points - centre).T, lower=True, check_finite=False) ** 2).sum(0)
            for centre, factor in zip(self.centres, self.factors, strict=True)
        ]
        heights = level + np.log(self.shares) - np.log(np.diagonal(self.factors, axis1=1, axis2=2)).sum(1)
        return heights - (freedom + size) / 2 * np.log1p(np.transpose(distances) / freedom)

    def log_density(self, points: Floats) -> Floats:
        return log_sum_exp(self._log_parts(points))

    def refitted(self, points: Floats, weights: Floats) -> Self:
        """One step of expectation–maximisation. A part with few effective points stays nearly as it is."""
        each = self._log_parts(points)
        owned = weights[:, None] * np.exp(each - log_sum_exp(each)[:, None])
        totals, centres, factors = owned.sum(0) + 1e-300, [], []
        for own, centre, factor in zip((owned / totals).T, self.centres, self.factors, strict=True):
            effective = own.sum() ** 2 / (own @ own + 1e-300)
            trust = effective / (effective + 2 * len(centre))
            centres.append(centre + trust * (own @ points - centre))
            apart = points - centres[-1]
            factors.append(
                np.linalg.cholesky(trust * (apart.T * own) @ apart + (1 - trust) * factor @ factor.T)
            )
        shares = 0.95 * totals / totals.sum() + 0.05 / len(totals)
        return replace(self, shares=shares, centres=np.array(centres), factors=np.array(factors))
