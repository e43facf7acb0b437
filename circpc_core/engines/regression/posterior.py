"""A regression's posterior, from either sampler's draws."""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from circpc_core.angles import LOG_TAU, Floats, floats, wrap
from circpc_core.engines.importance.sampler import Weighed
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.marginals import DirectionSummary, SampledMarginal, direction_summary
from circpc_core.engines.pointwise import Pointwise
from circpc_core.engines.posterior import Evidence
from circpc_core.engines.regression.likelihood import MU
from circpc_core.engines.regression.scores import left_out
from circpc_core.engines.regression.target import points_of
from circpc_core.engines.regression.weighing import Approximation
from circpc_core.engines.sampled.posterior import SampledPosterior
from circpc_core.engines.sampled.run import Run
from circpc_core.engines.sampled.scores import sampled_log_predictive
from circpc_core.engines.scores import Scores
from circpc_core.model.draws import Draws
from circpc_core.model.regression_draws import RegressionDraws
from circpc_core.model.shapes import BETWEEN, CONCENTRATION, Parameter
from circpc_core.model.terms import Term
from circpc_core.special.bessel import kappa_of

# Nanoseconds for a pass over every row. With many rows the parameters are well known, and few draws are needed.
_A_PASS = 2e8
_FEWEST_DRAWS = 200
# Lower log odds of no common direction change no score.
_REMOTE = -15.0


class TermEvidence(NamedTuple):
    """The model against the same one without a term, given a direction."""

    log_bayes_factor: float
    se: float


def _points(draws: Draws) -> Floats:
    return points_of(cast(RegressionDraws, draws))


class RegressionPosterior(SampledPosterior):
    """`points` are the sampler's. `weighed` gives the evidence, and is the `run` itself on the quick engine."""

    remedy = "Try more draws, fewer terms, or firmer priors on the effects."
    _draws: RegressionDraws

    def __init__(
        self, fitted: Approximation, weighed: Weighed, points: Floats, run: Run, note: str = ""
    ) -> None:
        target = fitted.target
        likelihood = replace(Likelihood.of(target.sample, target.model), resolution=target.sample.resolution)
        super().__init__(target.model, likelihood, target.draws(points), run)
        self.target, self.design, self._fitted, self._weighed, self._note = (
            target,
            target.design,
            fitted,
            weighed,
            note,
        )
        self._of_terms: dict[Term, TermEvidence] = {}

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.model.parameters + tuple(own.parameter for own in self.design.coefficients)

    @property
    def cautions(self) -> list[str]:
        return [self._note] * bool(self._note)

    def finite_moments(self, parameter: Parameter) -> int:
        if parameter != BETWEEN:
            return 2 if self._draws.z.max() < self._draws.z_limit else 0
        # However unlikely the data make it, perfect agreement keeps some of the prior's long tail.
        decay = self.model.prior_on(BETWEEN).tail_decay
        return (decay > 1) + (decay > 2)

    def draws_given_direction(self, size: int | None, rng: np.random.Generator) -> RegressionDraws:
        return self._draws.resampled(size, rng)

    @cached_property
    def _apart(self) -> tuple[Approximation, Weighed]:
        fitted = self._fitted.moved_to(self.target.apart, rng := np.random.default_rng(0))
        return fitted, fitted.at_best(rng)

    @cached_property
    def evidence(self) -> Evidence:
        model, given, se = self.model, self._weighed.log_evidence, self._weighed.se
        if model.between:
            apart = self._apart[1]
            return Evidence.weigh(given, apart.log_evidence, model.between, math.hypot(se, apart.se))
        return Evidence.weigh(given, -LOG_TAU * float(self.target.likelihood.weights.sum()), model.prior, se)

    def term_evidence(self, term: Term) -> TermEvidence:
        """A ratio of two evidences, each from its own importance sample, so it holds however large it is."""
        if term not in self._of_terms:
            whole, rng = self._weighed, np.random.default_rng(0)
            without, se = self._fitted.evidence_of(self.target.without(term), whole.log_evidence, rng)
            self._of_terms[term] = TermEvidence(whole.log_evidence - without, math.hypot(se, whole.se))
        return self._of_terms[term]

    def with_boundary(self, draws: Draws, rng: np.random.Generator) -> Draws:
        whole = super().with_boundary(draws, rng)
        if draws.between is None or not (none := np.isneginf(whole.z)).any():
            return whole
        fitted, weighed = self._apart
        apart = fitted.target.draws(weighed.points).resampled(len(draws), rng)
        return replace(
            cast(RegressionDraws, whole),
            z=np.where(none, apart.z, draws.z),
            between=np.where(none, -np.inf, draws.between),
            coefficients=np.where(none, apart.coefficients, cast(RegressionDraws, draws).coefficients),
        )

    def values_of(self, parameter: Parameter) -> Floats:
        """The concentration within subjects is the whole posterior's, with a common direction or none."""
        if parameter == CONCENTRATION and self.model.between:
            return self.draws(None, np.random.default_rng(0)).of(parameter)
        return super().values_of(parameter)

    def _thinned(self, draws: RegressionDraws, patience: float = _A_PASS) -> Floats:
        """As many points as a pass over every row can afford, still chain by chain."""
        wanted = max(patience / self.target.likelihood.work, _FEWEST_DRAWS)
        chains = np.arange(len(draws) - len(draws) % self.chains).reshape(self.chains, -1)
        return points_of(draws[chains[:, :: max(int(len(draws) / wanted), 1)].ravel()])

    @cached_property
    def scores(self) -> Scores:
        """A subject is left out whole. Its score is spread evenly over its angles."""
        sample, subjects, odds = self.sample, self.target.likelihood.subjects, self.evidence.boundary_log_odds
        found = left_out(self._fitted, self._thinned(self._draws), lambda: self._weighed.log_evidence)
        averages, k = found.averages, found.pareto_k
        error = max(
            self.run.mcse(found.influence), float(found.influence.std()) / math.sqrt(len(found.influence))
        )
        if subjects is None:
            loo, waic, penalty = averages.with_uniform(
                floats(odds), self.likelihood.log_uniform_factor
            ).scores()
            return Scores(sample, loo, waic, penalty, k, error, True)
        if odds > _REMOTE:
            fitted, weighed = self._apart
            points = self._thinned(fitted.target.draws(weighed.points))
            both = np.stack([averages, left_out(fitted, points, lambda: weighed.log_evidence).averages], 1)
            averages = Pointwise(*both).mix(-np.logaddexp(0, floats([odds, -odds])))
        shared = averages.scores() / np.maximum(np.bincount(subjects, sample.weights), 1e-300)
        loo, waic, penalty = shared[:, subjects]
        return Scores(sample, loo, waic, penalty, k[subjects], error, True)

    def log_predictive_given_direction(self, offsets: Floats) -> Floats:
        """Of an angle from any row, and a new subject. Evenly spaced ranks of many means stand for them all."""
        rng, (rows, shares), draws = np.random.default_rng(1), self.design.typical, self._draws[::4]
        rows = rows[np.searchsorted(np.cumsum(shares), (np.arange(192) + 0.5) / 192)]
        means, z = draws.directions(rows), draws.zs(rows)
        if draws.between is not None:
            means += rng.vonmises(0.0, kappa_of(draws.between), means.shape)
        chosen = np.argsort(wrap(means), axis=None)[48::96]
        many = Draws.single(self.model.family, means.ravel()[chosen], z.ravel()[chosen])
        return sampled_log_predictive(many, self.likelihood, offsets)

    def log_likelihood_at(self, draws: Draws) -> Floats:
        return self.target.likelihood(_points(draws))

    def extra_log_prior(self, draws: Draws) -> Floats:
        return self.design.log_prior(cast(RegressionDraws, draws).coefficients)

    def under_powers(self, powers: Floats, seed: int) -> tuple[Draws, float]:
        target, rng = self.target.weighted(powers * self.sample.weights), np.random.default_rng(seed)
        found = self._fitted.moved_to(target, rng).at_best(rng)
        return target.draws(found.points), found.log_evidence

    def log_p_held_out(self, draws: Draws, rows: np.ndarray) -> Floats:
        likelihood, counts = self.target.likelihood, self.sample.weights
        if likelihood.subjects is None:
            return likelihood.by_row(_points(draws), rows) * counts[rows]
        only = np.zeros(len(counts))
        only[rows] = counts[rows]
        return replace(likelihood, weights=only).by_unit(_points(draws))[
            :, np.unique(likelihood.subjects[rows])
        ]

    def log_p_by_unit(self, draws: Draws) -> Floats:
        likelihood, counts = self.target.likelihood, self.sample.weights
        if likelihood.subjects is not None:
            return replace(likelihood, weights=counts).by_unit(_points(draws))
        log_p = likelihood.by_row(_points(draws), np.repeat(np.arange(len(counts)), self.sample.repeats))
        return log_p * (counts if self.sample.weighted_by else 1)

    @property
    def subject_labels(self) -> list[str]:
        subjects = self.sample.subjects
        if subjects is None or not self.model.between:
            return []
        return [str(own) for own in subjects.categories[np.flatnonzero(np.bincount(subjects.codes))]]

    def own_directions(self, level: float) -> dict[str, DirectionSummary]:
        """Each subject's, by label, at the reference row."""
        if not self.model.between:
            return {}
        rng = np.random.default_rng(1)
        points = self._thinned(cast(RegressionDraws, self.draws(None, rng)))
        own = wrap(points[:, [MU]] + self.target.likelihood.own_turns(points, rng))
        return {
            label: direction_summary(SampledMarginal(offsets), self.sample.centre, level)
            for label, offsets in zip(self.subject_labels, own.T, strict=True)
        }

    @cached_property
    def mean_residuals(self) -> Floats:
        """Each angle less the posterior mean direction of its row, with its subject's own turn."""
        points, rng = self._thinned(self._draws, _A_PASS / 8), np.random.default_rng(1)
        blocks = np.array_split(points, math.ceil(len(points) * len(self.sample.angles) / 1e6))
        each = (self.target.likelihood.within_subjects(own, rng)[0] for own in blocks)
        return floats(np.angle(sum(np.exp(1j * t).sum(1) for t in each)))

    @property
    def fitted(self) -> Floats:
        return self.sample.angles - self.mean_residuals
