"""A mixture's posterior, from the quick engine's draws or from Stan's."""

import math
from functools import cached_property
from typing import Self

import numpy as np

from circpc_core.angles import Floats
from circpc_core.data.sample import Sample
from circpc_core.engines.importance.sampler import importance_sample
from circpc_core.engines.mixture.optima import bounded
from circpc_core.engines.mixture.proposal import Labelled
from circpc_core.engines.mixture.start import mixture_start
from circpc_core.engines.mixture.target import Mixture
from circpc_core.engines.posterior import DRAWS, Evidence, Posterior
from circpc_core.engines.progress import Progress
from circpc_core.engines.sampled.posterior import SampledPosterior
from circpc_core.engines.sampled.run import Run
from circpc_core.engines.stan.evidence import bridged_log_evidence
from circpc_core.engines.stan.programs import run_from
from circpc_core.engines.stan.run import Sampling
from circpc_core.model.draws import about_their_mean
from circpc_core.model.model import Model
from circpc_core.model.shapes import POSITIVE, Parameter


class MixturePosterior(SampledPosterior):
    remedy = "The data may not support this many modes, or may allow several ways to place them."

    def __init__(
        self, target: Mixture, points: Floats, run: Run, weighed: tuple[float, float] | None = None
    ) -> None:
        """`weighed` is the log evidence and its error, if the sampler gave them."""
        super().__init__(target.model, target.likelihood, target.draws(points), run)
        self.target, self._points, self._weighed = target, points, weighed

    def values_of(self, parameter: Parameter) -> Floats:
        limit = self.target.z_limit if parameter.kind == POSITIVE else math.inf
        return np.minimum(super().values_of(parameter), limit)

    @property
    def _at_bound(self) -> Floats:
        return (self._draws.z >= self.target.z_limit).mean(0)

    def finite_moments(self, parameter: Parameter) -> int:
        # Once any draw reaches a mode's bound, the moments are the bound's and not the data's.
        return 0 if self._at_bound[parameter.component] else 2

    @cached_property
    def evidence(self) -> Evidence:
        estimate, se = self._weighed or bridged_log_evidence(
            self.target, self._points, np.random.default_rng(0)
        )
        return Evidence.weigh(estimate, self.likelihood, None, se)

    @property
    def _rival_places(self) -> list[str]:
        """A peak that surely holds angles, but often lies several of its own SDs from its mean direction."""
        draws, found = self._draws, []
        for index in range(self.model.shape.directions):
            away = np.abs(about_their_mean(draws.mu[:, index])) * np.exp(
                np.minimum(draws.z[:, index], 50) / 2
            )
            if (away > 3).mean() > 0.1 and np.quantile(draws.weight[:, index], 0.05) > 0.05:
                found.append(
                    f"The data allow more than one way to place mode {index + 1}, so its mean direction may lie "
                    "between them. Try more modes, or the smooth curve."
                )
        return found

    @property
    def cautions(self) -> list[str]:
        sample, share, least = self.sample, float(self._at_bound.max()), self.target.narrowest
        if share < 0.001 and (sample.resolution or len(sample.distinct[0]) == sample.size):
            return self._rival_places
        return [
            *self._rival_places,
            f"So that no mode can collapse onto a few angles, κ is bounded at {least**-2:.3g} (an SD of "
            f"{sample.convention.format_width(least)}). "
            + (f"{share:.1%} of the draws reach the bound." if share else "No draw reaches the bound."),
        ]

    def labelled_like(self, other: Posterior) -> Self:
        target, rng = self.target, np.random.default_rng(0)
        if target.shape.peaks < 2 or other.model.shape != target.shape:
            return self

        def division(one: Posterior) -> Floats:
            own, turn = one.draws_given_direction(400, rng), one.sample.centre - self.sample.centre
            return target.division(target.shape.packed(own.mu + turn, own.z, own.weight)).mean(0)

        points = target.shape.reordered(
            self._points, target.orders_like(division(self)[None], division(other))
        )
        return type(self)(target, points, self.run, self._weighed)


def quick_mixture(
    sample: Sample, model: Model, seed: int, progress: Progress, narrowest: float = 0.0
) -> MixturePosterior:
    """By importance sampling, or else `Unsettled` is raised. It finds its own `narrowest` SD unless given one."""
    target, optima = bounded(sample, model, narrowest, rng := np.random.default_rng(seed))
    run = importance_sample(
        target.log_joint, Labelled.at(target, optima, rng).explored(target, rng), rng, progress, DRAWS
    )
    points = target.relabelled(np.vstack([optima[:1], run.points]), 0)[1:]
    return MixturePosterior(target, points, run, (run.log_evidence, run.se))


def stan_mixture(
    sample: Sample, model: Model, seed: int, sampling: Sampling, progress: Progress, narrowest: float = 0.0
) -> MixturePosterior:
    """The same by NUTS."""
    target, optima = bounded(sample, model, narrowest, rng := np.random.default_rng(seed))
    points, run = run_from(mixture_start(target, optima, sampling.chains, rng), seed, sampling, progress)
    return MixturePosterior(target, target.relabelled(np.vstack([optima[:1], points]), 0)[1:], run)
