"""The posterior of any model, from either sampler's draws."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from circpc_core.angles import Floats, wrap
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.marginals import SampledMarginal
from circpc_core.engines.posterior import Posterior
from circpc_core.engines.sampled.run import Run
from circpc_core.engines.sampled.scores import sampled_log_predictive, sampled_scores
from circpc_core.engines.scores import Scores
from circpc_core.model.draws import Draws
from circpc_core.model.model import Model
from circpc_core.model.shapes import ANGLE, Parameter
from circpc_core.special.pareto import PARETO_LIMIT


class SampledPosterior(Posterior):
    """`draws` are given a direction, chain by chain. Each kind of model adds its own `evidence`."""

    # What a user can do about draws that may be unreliable, and what became of scores that are.
    remedy = "Try more draws, or a simpler model."
    unstable_scores = "are unreliable"

    def __init__(self, model: Model, likelihood: Likelihood, draws: Draws, run: Run) -> None:
        super().__init__(model, likelihood)
        self._draws, self.run, self.engine, self.chains = draws, run, run.engine, run.chains
        self._marginals: dict[Parameter, SampledMarginal] = {}

    def values_of(self, parameter: Parameter) -> Floats:
        values = self._draws.of(parameter)
        return wrap(values) if parameter.kind == ANGLE else values

    def marginal(self, parameter: Parameter) -> SampledMarginal:
        if parameter not in self._marginals:
            self._marginals[parameter] = SampledMarginal(self.values_of(parameter))
        return self._marginals[parameter]

    @cached_property
    def scores(self) -> Scores:
        return self._sampled_scores()

    def _sampled_scores(self) -> Scores:
        log_odds = self.evidence.boundary_log_odds if self.model.boundary_mass else -math.inf
        return sampled_scores(self._draws, self.likelihood, self.run.mcse, log_odds)

    @property
    def sampler_stats(self) -> dict[str, np.ndarray]:
        return self.run.steps

    @cached_property
    def diagnostics(self) -> dict[str, Any]:
        p_loo, high = self.scores.totals["p_loo"], self.scores.count_pareto_k(PARETO_LIMIT)
        found = self.run.diagnostics(self._draws.seamless(self.parameters))
        return found | {"p_loo": p_loo, "pareto_k_high": high}

    @property
    def sampling_warnings(self) -> list[str]:
        found = self.run.warnings(self.diagnostics, self.remedy)
        if unstable := self.diagnostics["pareto_k_high"]:
            found.append(
                f"Pareto k is above {PARETO_LIMIT} for {unstable:,} of the {self.sample.size:,} angles: each sways the "
                f"fit a great deal. Their scores {self.unstable_scores}."
            )
        return found

    def draws_given_direction(self, size: int | None, rng: np.random.Generator) -> Draws:
        return self._draws.resampled(size, rng)

    def log_predictive_given_direction(self, offsets: Floats) -> Floats:
        return sampled_log_predictive(self._draws, self.likelihood, offsets)
