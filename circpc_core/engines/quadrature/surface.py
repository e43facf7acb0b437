"""A likelihood integrated over μ, at the concentration nodes of a mesh."""

from abc import ABC, abstractmethod

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.pointwise import Pointwise
from circpc_core.priors.direction import DirectionPrior
from circpc_core.special.chebyshev import Mesh


class Surface(ABC):
    mesh: Mesh
    # At the mesh's nodes: the log of the likelihood averaged over the prior on μ, alone and times each row.
    log_marginal: Floats
    log_posteriors: Floats

    def __init__(self, likelihood: Likelihood, expected: DirectionPrior) -> None:
        self.likelihood = likelihood
        self.expected = expected.seen_from(likelihood.sample.centre)

    @abstractmethod
    def directions(self, weights: Floats) -> tuple[Mesh, Floats]:
        """A mesh in μ, and its posterior density there for each row of weights on the nodes."""

    @abstractmethod
    def draw_directions(self, z: Floats, rng: np.random.Generator) -> Floats:
        """A μ from its posterior given each z."""

    @abstractmethod
    def pointwise(self, offsets: Floats) -> Pointwise:
        """Averages over μ, shaped (node, angle)."""

    def log_predictive(self, offsets: Floats, log_shares: Floats) -> Floats:
        """The density of a new angle, given posterior weights on the nodes. It is good enough to draw."""
        return self.pointwise(offsets).mix(log_shares).log_predictive
