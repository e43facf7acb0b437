"""A prior on the mean direction μ: uniform, or von Mises about an expected direction."""

import math
from dataclasses import dataclass

import numpy as np

from circpc_core.angles import Floats, floats
from circpc_core.errors import InputError
from circpc_core.families import VON_MISES
from circpc_core.priors.scales import Arc


@dataclass(frozen=True)
class DirectionPrior:
    """μ ~ von Mises(mean, kappa), in radians on the model's circle. κ = 0 is uniform."""

    mean: float = 0.0
    kappa: float = 0.0

    def __post_init__(self) -> None:
        if not (math.isfinite(self.mean) and 0 <= self.kappa <= 1e12):
            raise InputError(
                f"An expected direction needs a finite mean and a κ from 0 to 1e12, "
                f"not {self.mean:g} and {self.kappa:g}."
            )

    @classmethod
    def within(cls, mean: float, arc: float, probability: float = 0.9) -> "DirectionPrior":
        """μ lies with this probability in the arc of this whole width, in radians, centred on `mean`."""
        scale = Arc(probability)
        if not 1e-5 < arc < 2 * math.pi * probability:
            raise InputError(
                f"The expected direction's arc must be above 0 and under {probability:.0%} of the circle, "
                f"not {arc / (2 * math.pi):.1%} of it. Narrow it, or state no expected direction."
            )
        return cls(mean, float(np.exp(scale.coordinate(VON_MISES, math.degrees(arc)))))

    def log_density(self, mu: Floats) -> Floats:
        return VON_MISES.log_density(floats(mu) - self.mean, VON_MISES.coordinate(self.kappa))
