"""The density that Stan samples, in Python, at a shape's points."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from circpc_core.angles import Floats
from circpc_core.engines.likelihood import Likelihood
from circpc_core.model.draws import Draws
from circpc_core.model.model import Model
from circpc_core.model.shapes import Shape


@dataclass(frozen=True, eq=False)
class Target:
    model: Model
    likelihood: Likelihood
    # The least SD allowed a mode. Without one, a mixture's could sit on tied angles with no posterior.
    narrowest: float = 0.0

    @property
    def shape(self) -> Shape:
        return self.model.shape

    @property
    def z_limit(self) -> float:
        return min(-2 * math.log(self.narrowest or 1e-300), self.model.family.z_limit)

    def draws(self, points: Floats) -> Draws:
        return self.model.draws(points, self.z_limit)

    def log_joint(self, points: Floats) -> Floats:
        logit, draws = self.shape.split(points)[0], self.draws(points)
        log_prior = self.model.log_prior(draws, self.likelihood.sample.centre)
        return (log_expit(logit) + log_expit(-logit)).sum(1) + log_prior + self.likelihood.at_draws(draws)

    def quantile_angles(self, size: int) -> Floats:
        """A small stand-in for the sample."""
        offsets, counts = self.likelihood.sample.distinct
        size = min(size, self.likelihood.sample.n)
        return offsets[np.searchsorted(np.cumsum(counts), (np.arange(size) + 0.5) / size * counts.sum())]

    def shares_of_first(self, draws: Draws, angles: Floats) -> Floats:
        """How much each angle belongs to the first component, shaped (draw, angle)."""
        z = np.minimum(draws.z, self.z_limit)[..., None]
        each = draws.family.log_density(angles - draws.mu[..., None], z) + np.log(draws.weight)[..., None]
        return expit(each[:, 0] - each[:, 1])

    def lean(self, draws: Draws) -> Floats:
        """How each draw divides the sample between two modes. Exchanging their labels changes its sign."""
        return self.shares_of_first(draws, self.quantile_angles(100)) - 0.5

    def relabelled(self, points: Floats, pivot: int) -> Floats:
        """Labels exchanged wherever that makes a draw divide the angles more as the others do; heaviest first."""
        if self.shape.peaks < 2:
            return points
        lean = self.lean(self.draws(points))
        reference = lean[pivot]
        for _ in range(10):
            signs = np.where(lean @ reference < 0, -1, 1)
            reference = signs @ lean
        aligned = np.where(signs[:, None] < 0, self.shape.labellings(points)[1], points)
        return self.shape.labellings(aligned)[int(expit(aligned[:, 0]).mean() < 0.5)]
