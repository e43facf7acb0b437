"""The Stan engine's posterior, for any shape. It stands on its own draws, and takes what quadrature can add."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from circpc_core.angles import Floats
from circpc_core.data.sample import Sample
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.marginals import DirectionSummary, Interval
from circpc_core.engines.posterior import Evidence, Posterior
from circpc_core.engines.progress import Progress
from circpc_core.engines.quadrature.posterior import exact_posteriors, supports
from circpc_core.engines.sampled.posterior import SampledPosterior
from circpc_core.engines.sampled.run import Run
from circpc_core.engines.sampled.scores import MOST_VARIANCE
from circpc_core.engines.scores import Scores
from circpc_core.engines.stan.diagnostics import Chains
from circpc_core.engines.stan.evidence import bridged_log_evidence
from circpc_core.engines.stan.programs import one_mode, two_modes
from circpc_core.engines.stan.run import Sampling, run_nuts
from circpc_core.engines.stan.target import Target
from circpc_core.errors import InputError
from circpc_core.model.model import Model
from circpc_core.model.shapes import ANGLE, POSITIVE, Parameter
from circpc_core.special.pareto import PARETO_LIMIT

_TOO_FEW_FOR_PSIS = 5
# Four standard errors of a median from the fewest effective draws that pass without a warning.
_ASTRAY = 0.1
_MOST_RUNS = 4


class StanPosterior(SampledPosterior):
    def __init__(self, target: Target, points: Floats, run: Run) -> None:
        super().__init__(target.model, target.likelihood, target.draws(points), run)
        self.target, self._points = target, points
        self.remedy = "The data may not support this many modes, or may allow several ways to place them."
        if supports(self.model):
            self.remedy = "The exact engine has no such trouble."
            self.unstable_scores = "come from the exact engine"

    @cached_property
    def _exact(self) -> Posterior | None:
        with suppress(InputError):
            return exact_posteriors(self.sample, [self.model])[0] if supports(self.model) else None
        return None

    @property
    def without_noise(self) -> Posterior:
        return self._exact or self

    def values_of(self, parameter: Parameter) -> Floats:
        limit = self.target.z_limit if parameter.kind == POSITIVE and self.target.narrowest else math.inf
        return np.minimum(super().values_of(parameter), limit)

    def _summarise(self, parameter: Parameter, level: float, at_zero: float) -> DirectionSummary | Interval:
        # Draws always have a mean direction, if only by chance.
        if parameter.kind == ANGLE and self._exact and math.isnan(self._exact.summary(parameter, level).mean):
            return self._exact.summary(parameter, level)
        return super()._summarise(parameter, level, at_zero)

    def finite_moments(self, parameter: Parameter) -> int:
        # Once any draw reaches a mode's bound, the moments are the bound's and not the data's.
        if self.target.narrowest:
            return 0 if self._at_bound[parameter.component] else 2
        return super().finite_moments(parameter)

    @property
    def _at_bound(self) -> Floats:
        return (self._draws.z >= self.target.z_limit).mean(0)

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

    @property
    def cautions(self) -> list[str]:
        sample, share, least = self.sample, float(self._at_bound.max()), self.target.narrowest
        if not least or (share < 0.001 and (sample.resolution or sample.distinct[1].max() == 1)):
            return super().cautions
        return [
            f"So that no mode can collapse onto a few angles, κ is bounded at {least**-2:.3g} (an SD of "
            f"{sample.convention.format_width(least)}). "
            + (f"{share:.1%} of the draws reach the bound." if share else "No draw reaches the bound.")
        ]

    def labelled_like(self, other: Posterior) -> Self:
        if self.model.shape.peaks < 2 or other.model.shape != self.model.shape:
            return self
        rng = np.random.default_rng(0)
        ours, theirs = (self.target.lean(one.draws_given_direction(400, rng)) for one in (self, other))
        if ours.mean(0) @ theirs.mean(0) >= 0:
            return self
        exchanged = self.model.shape.labellings(self._points)[1]
        return type(self)(self.target, exchanged, self.run)


def _node_error(target: Target, data: dict[str, Any], points: Floats) -> float:
    draws, likelihood = target.draws(points), target.likelihood
    seen = likelihood.log_p_at(draws, data["angles"])
    totals = likelihood.log_factor(seen, likelihood.penalty_at(draws)) @ data["weights"]
    return float(np.abs(totals - likelihood.at_draws(draws)).mean())


def stan_posterior(
    sample: Sample, model: Model, seed: int, sampling: Sampling, progress: Progress, narrowest: float = 0.0
) -> StanPosterior:
    """Sample given a direction. A mixture finds its own `narrowest` SD unless it is given one."""
    shape, likelihood = model.shape, Likelihood.of(sample, model)
    begin = two_modes if shape.is_mixture else one_mode
    start = begin(Target(model, likelihood, narrowest), sampling.chains, np.random.default_rng(seed))
    for _ in range(_MOST_RUNS):
        data, size = start.data, sampling.chains * sampling.draws
        output = run_nuts(
            start.program, data, seed, sampling, progress, start.inits, start.adapt_delta, start.max_depth
        )
        parts = (("weight_logit", shape.components - 1), ("z", shape.peaks), ("mu", shape.directions))
        points = np.hstack([output[name].reshape(size, -1)[:, :count] for name, count in parts if count])
        # Nodes chosen at the probes must hold where Stan really went.
        visited = points[:: size // 200]
        if data["K"] in (0, len(sample.distinct[0])) or _node_error(start.target, data, visited) < 0.02:
            break
        start = replace(start, probes=np.vstack([start.probes, visited]))
    else:
        raise InputError(
            "Stan's chains would not settle on these angles. Fit a simpler model, or try another seed."
        )
    may_pass_limit = shape.is_mixture or likelihood.levels_off
    if not may_pass_limit and (points[:, 0] > model.family.z_limit).mean() > 0.01:
        raise likelihood.too_sharp()
    points = start.target.relabelled(points, int(output["lp__"].argmax()))
    return StanPosterior(start.target, points, Chains.of(output, start.max_depth))
