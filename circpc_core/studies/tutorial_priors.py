"""The parts of a von Mises PC prior, laid out one by one, and the two base models side by side."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from circpc_core.angles import Floats
from circpc_core.families import VON_MISES
from circpc_core.priors.pc import PCPrior, log_distance_density, pc_prior
from circpc_core.priors.prior import Prior
from circpc_core.priors.scales import Resultant

RESULTANT_EDGES = np.linspace(0, 1, 21)


@dataclass(frozen=True)
class Construction:
    """The uniform-base prior with P(ψ > u) = alpha."""

    prior: PCPrior
    # The κ at which ψ = u.
    kappa: float

    @classmethod
    def of(cls, u: float, alpha: float) -> "Construction":
        return cls(pc_prior(u=u, alpha=alpha), kappa_at(u))

    def distance(self, kappa: ArrayLike) -> Floats:
        return self.prior.base.measure(VON_MISES.coordinate(kappa))[0]

    def exponential(self, distance: Floats) -> Floats:
        return np.exp(log_distance_density(self.prior.base, self.prior.rate, distance))

    def without_jacobian(self, kappa: Floats) -> Floats:
        """The exponential's height carried straight over to κ, which is not a density."""
        return self.exponential(self.distance(kappa))


def kappa_at(resultant: float) -> float:
    return float(VON_MISES.concentration(Resultant().coordinate(VON_MISES, resultant)))


def resultant_shares(prior: Prior) -> Floats:
    """The continuous part's probability between each pair of `RESULTANT_EDGES`."""
    above = prior.exceedance(Resultant(), RESULTANT_EDGES[1:-1])
    return -np.diff(np.concatenate([[prior.continuous_mass], above, [0]]))
