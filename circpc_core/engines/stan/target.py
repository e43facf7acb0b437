"""The density that samplers draw from, in Python, at a shape's points."""

import math
from dataclasses import dataclass

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.likelihood import Likelihood
from circpc_core.model.draws import Draws
from circpc_core.model.model import Model
from circpc_core.model.shapes import Shape


@dataclass(frozen=True, eq=False)
class Target:
    model: Model
    likelihood: Likelihood

    @property
    def shape(self) -> Shape:
        return self.model.shape

    @property
    def z_limit(self) -> float:
        return self.model.family.z_limit

    def draws(self, points: Floats) -> Draws:
        return self.model.draws(points, self.z_limit)

    def log_likelihood(self, draws: Draws) -> Floats:
        return self.likelihood.at_draws(draws)

    def log_joint(self, points: Floats) -> Floats:
        draws = self.draws(points)
        # The flat Dirichlet, as a density of the weights' log ratios.
        on_weights = math.lgamma(self.shape.components) + np.log(draws.weight).sum(1)
        log_prior = on_weights + self.model.log_prior(draws, self.likelihood.sample.centre)
        return log_prior + self.log_likelihood(draws)
