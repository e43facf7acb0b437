"""The Stan engine's posterior, for one mode. It stands on its own draws, and takes what quadrature can add."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from circpc_core.angles import Floats
from circpc_core.data.sample import Sample
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.marginals import DirectionSummary, Interval
from circpc_core.engines.posterior import Evidence, Posterior
from circpc_core.engines.progress import Progress
from circpc_core.engines.quadrature.posterior import exact_posteriors
from circpc_core.engines.sampled.posterior import SampledPosterior
from circpc_core.engines.sampled.run import Run
from circpc_core.engines.sampled.scores import MOST_VARIANCE
from circpc_core.engines.scores import Scores
from circpc_core.engines.stan.evidence import bridged_log_evidence
from circpc_core.engines.stan.programs import one_mode, run_from
from circpc_core.engines.stan.run import Sampling
from circpc_core.engines.stan.target import Target
from circpc_core.errors import InputError
from circpc_core.model.model import Model
from circpc_core.model.shapes import ANGLE, Parameter
from circpc_core.special.pareto import PARETO_LIMIT

_TOO_FEW_FOR_PSIS = 5
# Four standard errors of a median from the fewest effective draws that pass without a warning.
_ASTRAY = 0.1


class StanPosterior(SampledPosterior):
    remedy = "The exact engine has no such trouble."
    unstable_scores = "come from the exact engine"

    def __init__(self, target: Target, points: Floats, run: Run) -> None:
        super().__init__(target.model, target.likelihood, target.draws(points), run)
        self.target, self._points = target, points

    @cached_property
    def _exact(self) -> Posterior | None:
        with suppress(InputError):
            return exact_posteriors(self.sample, [self.model])[0]
        return None

    @property
    def without_noise(self) -> Posterior:
        return self._exact or self

    def _summarise(self, parameter: Parameter, level: float, at_zero: float) -> DirectionSummary | Interval:
        # Draws always have a mean direction, if only by chance.
        if parameter.kind == ANGLE and self._exact and math.isnan(self._exact.summary(parameter, level).mean):
            return self._exact.summary(parameter, level)
        return super()._summarise(parameter, level, at_zero)

    @cached_property
    def evidence(self) -> Evidence:
        if self._exact:
            return self._exact.evidence
        estimate, se = bridged_log_evidence(self.target, self._points, np.random.default_rng(0))
        prior = self.model.prior if self.model.boundary_mass else None
        return Evidence.weigh(estimate, self.likelihood, prior, se)

    @cached_property
    def scores(self) -> Scores:
        own = self._sampled_scores()
        assert own.pareto_k is not None
        # Where importance sampling fails, or could without showing it, the quadrature has the answer.
        is_tiny = self.sample.n < _TOO_FEW_FOR_PSIS
        failed = (own.pareto_k > PARETO_LIMIT) | (own.penalty > MOST_VARIANCE) | is_tiny
        if not (failed.any() and self._exact):
            return own
        exact = self._exact.scores
        loo, waic, penalty = np.where(failed, *([one.loo, one.waic, one.penalty] for one in (exact, own)))
        return replace(own, loo=loo, waic=waic, penalty=penalty)

    @property
    def sampling_warnings(self) -> list[str]:
        exact, levels, found = self._exact, np.array([0.05, 0.5, 0.95]), super().sampling_warnings
        # Chains that all miss a distant mode agree with each other, so R-hat cannot see it. Quadrature can.
        if exact and not found and np.abs(exact.z.cdf(self.z.ppf(levels)) - levels).max() > _ASTRAY:
            found.append("Stan's draws miss part of the exact posterior. Use the exact engine's result.")
        return found


def stan_posterior(
    sample: Sample, model: Model, seed: int, sampling: Sampling, progress: Progress
) -> StanPosterior:
    """Sample given a direction."""
    target = Target(model, likelihood := Likelihood.of(sample, model))
    points, run = run_from(one_mode(target), seed, sampling, progress)
    if not likelihood.levels_off and (points[:, 0] > model.family.z_limit).mean() > 0.01:
        raise likelihood.too_sharp()
    return StanPosterior(target, points, run)
