"""The posterior that every engine gives for every shape. Summaries, checks and figures are written on it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import expit

from circpc_core.angles import LOG_TAU, TAU, Floats, wrap
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.marginals import (
    DirectionSummary,
    Interval,
    Marginal,
    concentration_summary,
    direction_summary,
)
from circpc_core.engines.scores import Scores
from circpc_core.errors import InputError
from circpc_core.model.draws import Draws
from circpc_core.model.model import Model
from circpc_core.model.shapes import ANGLE, POSITIVE, Parameter
from circpc_core.priors.prior import Prior

DRAWS = 4000


@dataclass(frozen=True)
class Evidence:
    """How a direction weighs against none."""

    log_evidence: float
    # The prior given a positive concentration, against the circular uniform.
    log_bayes_factor: float
    # The posterior log odds of zero concentration.
    boundary_log_odds: float
    # Of the log Bayes factor, if that comes from draws.
    se: float = 0.0

    def __post_init__(self) -> None:
        # NumPy's floats would make NumPy's booleans of the verdicts that rest on these.
        for name, value in vars(self).items():
            object.__setattr__(self, name, float(value))

    @classmethod
    def weigh(
        cls, log_given: float, without: Likelihood | float, prior: Prior | None, se: float = 0.0
    ) -> "Evidence":
        """From the log evidence given a direction and `without` one, and the prior if its boundary mass counts."""
        log_none = without if isinstance(without, float) else without.log_uniform
        some, none = log_given, -math.inf
        if prior and prior.boundary_mass:
            some += math.log(prior.continuous_mass)
            none = math.log(prior.boundary_mass) + log_none
        return cls(float(np.logaddexp(some, none)), log_given - log_none, none - some, se)


class Posterior(ABC):
    """A weight on the circular uniform, and a posterior for the parameters given that there is a direction."""

    engine = "exact"
    # Independent draws are dealt into as many chains as Stan runs by default.
    chains = 4

    def __init__(self, model: Model, likelihood: Likelihood) -> None:
        self.model, self.likelihood, self.sample = model, likelihood, likelihood.sample
        self._summaries: dict[tuple[Parameter, float, float], Any] = {}

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """The model's, with any that the sample's columns add."""
        return self.model.parameters

    @abstractmethod
    def marginal(self, parameter: Parameter) -> Marginal:
        """Given a direction: of an offset in [−π, π] from the sample's centre, a z or a share."""

    @property
    @abstractmethod
    def evidence(self) -> Evidence: ...

    @property
    @abstractmethod
    def scores(self) -> Scores: ...

    @abstractmethod
    def draws_given_direction(self, size: int | None, rng: np.random.Generator) -> Draws:
        """That many draws, or with None the engine's own full set, chain by chain."""

    @abstractmethod
    def log_predictive_given_direction(self, offsets: Floats) -> Floats: ...

    @property
    def diagnostics(self) -> dict[str, Any]:
        return {}

    @property
    def sampler_stats(self) -> dict[str, np.ndarray]:
        """What a sampler recorded at each step, shaped (chain, draw), under ArviZ's names."""
        return {}

    @property
    def sampling_warnings(self) -> list[str]:
        return []

    @property
    def cautions(self) -> list[str]:
        """About any bound that the posterior needed."""
        return self.likelihood.cautions

    @property
    def without_noise(self) -> "Posterior":
        """The same posterior by quadrature, where that can give it."""
        return self

    def labelled_like(self, other: "Posterior") -> Self:
        """With its modes in the order that matches the other's."""
        return self

    def log_likelihood_at(self, draws: Draws) -> Floats:
        """Up to a constant, at draws given a direction."""
        return self.likelihood.at_draws(draws)

    def extra_log_prior(self, draws: Draws) -> Floats:
        """Of what the model adds to its peaks: a curve's bend, or the effects."""
        return np.zeros(len(draws))

    def under_powers(self, powers: Floats, seed: int) -> tuple[Draws, float]:
        """Draws and the log evidence with each row's likelihood raised to its own power, under these same priors."""
        raise InputError(f"The {self.model.title} takes one learning rate for all its rows.")

    def log_p_held_out(self, draws: Draws, rows: np.ndarray) -> Floats:
        """Of these rows with their counts, shaped (draw, row), or by subject if the model has subjects."""
        offsets = wrap(self.sample.angles[rows] - self.sample.centre)
        return self.likelihood.tabulated(draws, offsets, 1e-4) * self.sample.weights[rows]

    def log_p_by_unit(self, draws: Draws) -> Floats:
        """Shaped (draw, unit), for what LOO leaves out: each observation in row order, or each subject."""
        sample = self.sample
        offsets = np.repeat(wrap(sample.angles - sample.centre), sample.repeats)
        return self.likelihood.tabulated(draws, offsets, 1e-8) * (sample.weights if sample.weighted_by else 1)

    @property
    def subject_labels(self) -> list[str]:
        return []

    def own_directions(self, level: float) -> dict[str, DirectionSummary]:
        """Each subject's, by label, if the model has subjects."""
        return {}

    @property
    def tail_decay(self) -> float:
        return self.likelihood.tail_decay

    def finite_moments(self, parameter: Parameter) -> int:
        return self.likelihood.finite_moments(self.model.prior)

    def main(self, kind: str) -> Parameter:
        """The parameter of this kind that belongs to the first mode."""
        if not self.model.parameters:
            raise InputError("The circular uniform has no parameters. Fit a model with a direction.")
        return next(parameter for parameter in self.model.parameters if parameter.kind == kind)

    @property
    def mu(self) -> Marginal:
        return self.marginal(self.main(ANGLE))

    @property
    def z(self) -> Marginal:
        return self.marginal(self.main(POSITIVE))

    @property
    def boundary_probability(self) -> float:
        return float(expit(self.evidence.boundary_log_odds)) if self.model.boundary_mass else 0.0

    def summary(self, parameter: Parameter, level: float, given_direction: bool = False) -> Any:
        """A `DirectionSummary` of an angle, or else an `Interval`. Only the `vanishing` one has a mass at zero."""
        at_zero = 0.0 if given_direction or self.boundary_probability < 1e-16 else self.boundary_probability
        if (key := (parameter, level, at_zero * (parameter == self.model.vanishing))) not in self._summaries:
            self._summaries[key] = self._summarise(*key)
        return self._summaries[key]

    def _summarise(self, parameter: Parameter, level: float, at_zero: float) -> DirectionSummary | Interval:
        own = self.marginal(parameter)
        if parameter.kind == ANGLE:
            return direction_summary(own, self.sample.centre, level)
        if parameter.kind == POSITIVE:
            moments = self.finite_moments(parameter)
            return concentration_summary(own, self.model.prior_on(parameter).family, at_zero, moments, level)
        return Interval.of_draws(own.nodes, level)

    def with_boundary(self, draws: Draws, rng: np.random.Generator) -> Draws:
        """Draws of the whole posterior. At zero concentration the data say nothing of μ."""
        none, expected = rng.random(draws.z.shape) < self.boundary_probability, self.model.expected
        unknown = rng.vonmises(expected.mean - self.sample.centre, expected.kappa, none.shape)
        return replace(draws, mu=np.where(none, unknown, draws.mu), z=np.where(none, -np.inf, draws.z))

    def draws(self, size: int | None, rng: np.random.Generator) -> Draws:
        return self.with_boundary(self.draws_given_direction(size, rng), rng)

    def predictive(self, angles: Floats) -> Floats:
        """The density of a new angle, per radian; for rounded data, the mean over its bin."""
        given = np.exp(self.log_predictive_given_direction(wrap(angles - self.sample.centre)))
        return self.boundary_probability / TAU + (1 - self.boundary_probability) * given


class UniformPosterior(Posterior):
    """The circular uniform leaves no engine anything to do."""

    def marginal(self, parameter: Parameter) -> Marginal:
        raise KeyError(parameter)

    @property
    def evidence(self) -> Evidence:
        return Evidence.weigh(self.likelihood.log_uniform, self.likelihood, None)

    @cached_property
    def scores(self) -> Scores:
        level = np.full(len(self.sample.distinct[0]), -LOG_TAU)
        return Scores(self.sample, level, level, 0 * level)

    def draws_given_direction(self, size: int | None, rng: np.random.Generator) -> Draws:
        return Draws.single(self.model.family, np.zeros(size or DRAWS), np.full(size or DRAWS, -np.inf))

    def log_predictive_given_direction(self, offsets: Floats) -> Floats:
        return np.full(np.shape(offsets), -LOG_TAU)
