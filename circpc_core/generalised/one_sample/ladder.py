"""Scores of a mixture, at any η, from a few runs at rates that fall to the prior.

The runs' draws are pooled, and weighted by the ratio of each posterior to the mixture of those that were sampled.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from circpc_core.analysis.inputs import Inputs
from circpc_core.angles import Floats
from circpc_core.engines.importance.sampler import Unsettled
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.mixture.posterior import quick_mixture, stan_mixture
from circpc_core.engines.progress import Progress, part_of
from circpc_core.generalised.calibration.scores import contributions, pooled_score, product_score
from circpc_core.generalised.one_sample.gain import by_unit
from circpc_core.generalised.one_sample.surfaces import Angles
from circpc_core.model.draws import Draws
from circpc_core.model.loss import Loss
from circpc_core.special.sums import log_sum_exp

# The posteriors of a few parameters overlap well at this ratio of rates.
_STEP = 4
_WARMUP, _DRAWS = 300, 400


@dataclass(frozen=True, eq=False)
class _Runs:
    """One sample's draws at each rate in turn. `mu` is in plain radians."""

    likelihood: Likelihood
    rates: Floats
    draws: Draws

    def log_likelihood(self, draws: Draws) -> Floats:
        return self.likelihood.at_draws(replace(draws, mu=draws.mu - self.likelihood.sample.centre))

    @cached_property
    def log_evidences(self) -> Floats:
        """At each rate, by stepping stones up from the prior. The last run stands in for that."""
        own = self.log_likelihood(self.draws).reshape(len(self.rates), -1)
        steps = log_sum_exp(-np.diff(self.rates)[:, None] * own[1:]) - math.log(own.shape[1])
        last = math.log(own.shape[1]) - log_sum_exp(-self.rates[-1] * own[-1])
        return np.cumsum(np.append(steps, last)[::-1])[::-1]

    def log_proposal(self, draws: Draws) -> Floats:
        """The sum of the runs' densities, over the prior's."""
        return log_sum_exp(self.rates[:, None] * self.log_likelihood(draws) - self.log_evidences[:, None], 0)


def _together(parts: list[Draws]) -> Draws:
    mu, z, weight = map(np.concatenate, zip(*((one.mu, one.z, one.weight) for one in parts), strict=True))
    return replace(parts[0], mu=mu, z=z, weight=weight)


class Ladder:
    """Scores like those of `Posteriors`, shaped (η, 1)."""

    def __init__(self, inputs: Inputs, highest: float, held_out: Angles, progress: Progress) -> None:
        self._inputs, self._held_out, self._progress, self._narrowest = inputs, held_out, progress, 0.0
        self._training = self._runs(Likelihood.of(inputs.sample, inputs.model), highest)

    def _runs(self, likelihood: Likelihood, highest: float) -> _Runs:
        """Down to where the whole sample counts for under half an angle. All keep the first run's bound."""
        (_, model, how), sample, parts = self._inputs, likelihood.sample, []
        rates = highest / _STEP ** np.arange(1.0 + max(1, math.ceil(math.log(2 * highest * sample.n, _STEP))))
        usual = how.sampling
        brief = replace(usual, warmup=min(usual.warmup, _WARMUP), draws=min(usual.draws, _DRAWS))
        for index, rate in enumerate(rates.tolist()):
            report = part_of(self._progress, index, len(rates), "Rate")
            tempered = replace(model, loss=Loss(rate))
            seed, run = how.seed + index, None
            if how.engine != "stan":
                with suppress(Unsettled):
                    run = quick_mixture(sample, tempered, seed, report, self._narrowest)
            run = run or stan_mixture(sample, tempered, seed, brief, report, self._narrowest)
            self._narrowest = run.target.narrowest
            own = run.draws_given_direction(None, np.random.default_rng())[: brief.chains * brief.draws]
            parts.append(replace(own, mu=own.mu + sample.centre))
        return _Runs(likelihood, rates, _together(parts))

    def _with_held_out(self, *runs: _Runs) -> tuple[Floats, Floats, Floats]:
        """The training log likelihood at each draw, the log of what it was drawn from, and each held-out term."""
        draws, held_out = _together([own.draws for own in runs]), self._held_out
        proposal = np.logaddexp.reduce([own.log_proposal(draws) for own in runs])
        turned = replace(draws, mu=draws.mu - held_out.likelihood.sample.centre)
        log_p = held_out.likelihood.log_p_at(turned, held_out.points[0])
        return self._training.log_likelihood(draws), proposal, log_p

    @cached_property
    def _for_product(self) -> tuple[Floats, Floats, Floats]:
        return self._with_held_out(self._training)

    @cached_property
    def _for_pooled(self) -> tuple[Floats, Floats, Floats]:
        # The held-out angles together pull the posterior to where only their own runs have been.
        return self._with_held_out(self._training, self._runs(self._held_out.likelihood, 1.0))

    def product(self, held_out: Angles, etas: Floats, betas: Floats) -> Floats:
        gain, proposal, log_p = self._for_product
        return product_score(etas[:, None, None] * gain - proposal, log_p, held_out.points[1])

    def pooled(self, held_out: Angles, etas: Floats, betas: Floats) -> Floats:
        gain, proposal, log_p = self._for_pooled
        return pooled_score(etas[:, None, None] * gain - proposal, log_p, held_out.points[1])

    def parts(self, held_out: Angles, target: str, loss: Loss) -> tuple[Floats, Floats]:
        gain, proposal, log_p = self._for_product if target == "product" else self._for_pooled
        found = contributions(loss.eta * gain - proposal, log_p, held_out.points[1], target)
        return by_unit(held_out.likelihood, found)
