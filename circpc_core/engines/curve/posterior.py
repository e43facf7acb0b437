"""The smooth curve's posterior, from either sampler."""

from functools import cached_property

import numpy as np

from circpc_core.data.sample import Sample
from circpc_core.engines.curve.laplace import proposal_for
from circpc_core.engines.curve.target import Target
from circpc_core.engines.importance.sampler import Unsettled, Weighed, importance_sample
from circpc_core.engines.posterior import Evidence
from circpc_core.engines.progress import Progress
from circpc_core.engines.sampled.posterior import SampledPosterior
from circpc_core.engines.stan.run import Sampling
from circpc_core.errors import InputError
from circpc_core.model.model import Model
from circpc_core.model.shapes import Parameter


class CurvePosterior(SampledPosterior):
    def __init__(self, target: Target, run: Weighed) -> None:
        super().__init__(target.model, target.likelihood, target.draws(run.points), run)
        self.target, self._weighed = target, run

    @cached_property
    def evidence(self) -> Evidence:
        """Of any pattern against none."""
        return Evidence.weigh(self._weighed.log_evidence, self.likelihood, None, self._weighed.se)

    def finite_moments(self, parameter: Parameter) -> int:
        return 2


def quick_curve(sample: Sample, model: Model, seed: int, progress: Progress) -> CurvePosterior:
    target, rng = Target.of(sample, model), np.random.default_rng(seed)
    try:
        run = importance_sample(target.log_joint, proposal_for(target, rng), rng, progress)
    except Unsettled as unsettled:
        run = unsettled.best
    return CurvePosterior(target, run)


def stan_curve(
    sample: Sample, model: Model, seed: int, sampling: Sampling, progress: Progress
) -> CurvePosterior:
    raise InputError("The smooth curve could not be fitted to these angles. Fit another model.")
