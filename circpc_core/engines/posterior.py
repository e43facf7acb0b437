"""The posterior that both engines give, on which scores, checks and figures are written once."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from circpc_core.angles import TAU, Floats, wrap
from circpc_core.engines.draws import Draws
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.marginals import (
    DirectionSummary,
    Interval,
    Marginal,
    concentration_summary,
    direction_summary,
)
from circpc_core.engines.pointwise import Scores
from circpc_core.priors.prior import Prior


@dataclass(frozen=True)
class Evidence:
    """How a direction weighs against none. It always comes from quadrature."""

    log_evidence: float
    # The prior given a positive concentration, against the circular uniform.
    log_bayes_factor: float
    # The posterior log odds of zero concentration.
    boundary_log_odds: float

    @classmethod
    def weigh(cls, log_given_positive: float, likelihood: Likelihood, prior: Prior) -> "Evidence":
        some = math.log(prior.continuous_mass) + log_given_positive
        none = math.log(prior.boundary_mass) + likelihood.log_uniform if prior.boundary_mass else -math.inf
        return cls(float(np.logaddexp(some, none)), log_given_positive - likelihood.log_uniform, none - some)


class Posterior(ABC):
    """A weight on the circular uniform, and a posterior for (μ, z) given that there is a direction."""

    engine: str

    def __init__(self, likelihood: Likelihood, prior: Prior, evidence: Evidence) -> None:
        self.likelihood, self.prior, self.evidence = likelihood, prior, evidence

    @property
    @abstractmethod
    def z(self) -> Marginal:
        """The concentration's coordinate, given a direction."""

    @property
    @abstractmethod
    def mu(self) -> Marginal:
        """The direction, as an offset in [−π, π] from the sample's centre."""

    @property
    @abstractmethod
    def scores(self) -> Scores: ...

    @property
    @abstractmethod
    def diagnostics(self) -> dict[str, Any]: ...

    @abstractmethod
    def draws_given_direction(self, size: int | None, rng: np.random.Generator) -> Draws:
        """That many draws, or with None the engine's own full set, chain by chain."""

    @abstractmethod
    def log_predictive_given_direction(self, offsets: Floats) -> Floats: ...

    @property
    def boundary_probability(self) -> float:
        return float(expit(self.evidence.boundary_log_odds))

    def _concentration(self, at_zero: float) -> Interval:
        moments = self.likelihood.finite_moments(self.prior)
        return concentration_summary(self.z, self.prior.family, at_zero, moments)

    @cached_property
    def concentration_given_direction(self) -> Interval:
        return self._concentration(0.0)

    @cached_property
    def concentration(self) -> Interval:
        at_zero = self.boundary_probability
        return self._concentration(at_zero) if at_zero > 1e-16 else self.concentration_given_direction

    @cached_property
    def direction(self) -> DirectionSummary:
        return direction_summary(self.mu, self.likelihood.sample.centre)

    def direction_density(self, angles: Floats) -> Floats:
        """Per radian, given that there is a direction."""
        offsets = wrap(angles - self.likelihood.sample.centre)
        # A kernel estimate spills over the cut at ±π, and belongs back on the circle.
        turns = (0,) if self.engine == "exact" else (-TAU, 0, TAU)
        return np.sum([self.mu.pdf(offsets + turn) for turn in turns], axis=0)

    def with_boundary(self, draws: Draws, rng: np.random.Generator) -> Draws:
        """Draws of the whole posterior. At zero concentration the data say nothing of μ."""
        none = rng.random(draws.z.shape) < self.boundary_probability
        expected = self.prior.direction
        unknown = rng.vonmises(expected.mean - self.likelihood.sample.centre, expected.kappa, none.shape)
        return replace(draws, mu=np.where(none, unknown, draws.mu), z=np.where(none, -np.inf, draws.z))

    def draws(self, size: int | None, rng: np.random.Generator) -> Draws:
        return self.with_boundary(self.draws_given_direction(size, rng), rng)

    def predictive(self, angles: Floats) -> Floats:
        """The density of a new angle, per radian; for rounded data, the mean over its bin."""
        given = np.exp(self.log_predictive_given_direction(wrap(angles - self.likelihood.sample.centre)))
        return self.boundary_probability / TAU + (1 - self.boundary_probability) * given
