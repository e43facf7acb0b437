"""The three two-component models, and their posterior density in Python."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit

from circpc_core.angles import Floats
from circpc_core.engines.draws import Draws
from circpc_core.engines.likelihood import Likelihood
from circpc_core.families import VON_MISES
from circpc_core.priors.direction import DirectionPrior
from circpc_core.priors.prior import Prior
from circpc_core.special.condense import condensed_sum


@dataclass(frozen=True)
class Modes:
    name: str
    title: str
    peaks: int
    directions: int


MODES = {
    modes.name: modes
    for modes in (
        Modes("background", "von Mises with a uniform background", 1, 1),
        Modes("opposed", "mixture of two opposed modes", 2, 1),
        Modes("2", "mixture of two free modes", 2, 2),
    )
}


@dataclass(frozen=True, eq=False)
class Mixture:
    """A point is a row of the weight's logit, each peak's z, and each free direction."""

    modes: Modes
    likelihood: Likelihood
    prior: Prior
    # A further floor under a component's SD, for a sample that Stan sees through a few nodes.
    least_sd: float = 0.0

    @cached_property
    def narrowest(self) -> float:
        """The least SD allowed a component. Without one, it could sit on tied angles with no posterior."""
        sample = self.likelihood.sample
        if self.likelihood.resolution:
            return max(sample.resolution / 8, self.least_sd)
        return max(sample.resolution or float(np.median(np.diff(sample.distinct[0]))) / 4, self.least_sd)

    @property
    def z_limit(self) -> float:
        return min(-2 * math.log(self.narrowest), VON_MISES.z_limit)

    @property
    def expected(self) -> DirectionPrior:
        """With two peaks it is unclear which one an expected direction means, so it is not used."""
        stated = self.prior.direction
        return DirectionPrior(
            stated.mean - self.likelihood.sample.centre, stated.kappa * (self.modes.peaks == 1)
        )

    def split(self, points: Floats) -> list[Floats]:
        return np.split(points, [1, 1 + self.modes.peaks], axis=1)

    def draws(self, points: Floats) -> Draws:
        logit, z, mu = self.split(points)
        z = np.minimum(z, self.z_limit)
        return Draws(
            VON_MISES,
            mu if self.modes.directions == 2 else np.hstack([mu, mu + math.pi]),
            z if self.modes.peaks == 2 else np.hstack([z, np.full_like(z, -np.inf)]),
            np.maximum(expit(np.hstack([logit, -logit])), 1e-300),
        )

    def swapped(self, points: Floats) -> Floats:
        """The same densities with the two peaks' labels exchanged."""
        logit, z, mu = self.split(points)
        return np.hstack([-logit, z[:, ::-1], mu[:, ::-1] if self.modes.directions == 2 else mu + math.pi])

    def log_likelihood(self, points: Floats, error: float = 0.01) -> Floats:
        def some(rows: Floats) -> Floats:
            draws = self.draws(rows)
            return condensed_sum(
                lambda x: draws.log_density(x, self.likelihood.resolution),
                self.likelihood.runs,
                lambda totals: error + 0.01 * np.maximum(totals.max() - totals - 20, 0),
            )[0]

        return np.concatenate([some(rows) for rows in np.array_split(points, math.ceil(len(points) / 250))])

    def log_joint(self, points: Floats) -> Floats:
        logit, z, mu = self.split(points)
        log_prior = np.hstack(
            [log_expit(logit) + log_expit(-logit), self.prior.log_density(z), self.expected.log_density(mu)]
        )
        return log_prior.sum(1) + self.likelihood.eta * self.log_likelihood(points)

    def quantile_angles(self, size: int) -> Floats:
        """A small stand-in for the sample."""
        offsets, counts = self.likelihood.sample.distinct
        size = min(size, self.likelihood.sample.n)
        return offsets[np.searchsorted(np.cumsum(counts), (np.arange(size) + 0.5) / size * counts.sum())]

    def shares_of_first(self, points: Floats, angles: Floats) -> Floats:
        """How much each angle belongs to the first component, shaped (point, angle)."""
        draws = self.draws(points)
        each = VON_MISES.log_density(angles - draws.mu[..., None], draws.z[..., None])
        return expit(each[:, 0] - each[:, 1] + points[:, :1])

    def relabelled(self, points: Floats, pivot: int) -> Floats:
        """Labels exchanged wherever that makes a draw divide the angles more as the others do."""
        if self.modes.peaks == 1:
            return points
        lean = self.shares_of_first(points, self.quantile_angles(100)) - 0.5
        reference = lean[pivot]
        for _ in range(10):
            signs = np.where(lean @ reference < 0, -1, 1)
            reference = signs @ lean
        aligned = np.where(signs[:, None] < 0, self.swapped(points), points)
        return aligned if expit(aligned[:, 0]).mean() >= 0.5 else self.swapped(aligned)
