"""A prior on the mean direction μ: uniform, or von Mises about an expected direction."""

import math
from dataclasses import dataclass, field

from circpc_core.angles import Convention, Floats, floats
from circpc_core.errors import InputError
from circpc_core.families import VON_MISES
from circpc_core.priors.scales import Arc, Statement


@dataclass(frozen=True)
class DirectionPrior:
    """μ ~ von Mises(mean, kappa), in radians on the model's circle. κ = 0 is uniform."""

    mean: float = 0.0
    kappa: float = 0.0
    # The probability of the arc by which it is put into words.
    probability: float = field(default=0.9, compare=False)

    def __post_init__(self) -> None:
        if not (math.isfinite(self.mean) and 0 <= self.kappa <= 1e12):
            raise InputError(
                f"An expected direction needs a finite mean and a κ from 0 to 1e12, "
                f"not {self.mean:g} and {self.kappa:g}."
            )

    @classmethod
    def within(
        cls, mean: float, arc: float, probability: float = 0.9, convention: Convention | None = None
    ) -> "DirectionPrior":
        """μ lies with this `probability` in the `arc` of this whole width, centred on `mean`.

        Both are in radians, or in the unit of a sample's `convention`.

        >>> prior = cpc.pc_prior().expecting(cpc.DirectionPrior.within(mean=0.0, arc=1.57))
        """
        if convention:
            mean, arc = (convention.to_degrees(angle) * (1 + convention.axial) for angle in (mean, arc))
            mean, arc = math.radians(mean % 360), math.radians(arc)
        if not 0.01 <= probability <= 0.999:
            raise InputError(
                f"The expected direction's probability must be from 0.01 to 0.999, not {probability:g}. Try 0.9."
            )
        if not 1e-5 < arc < 2 * math.pi * probability:
            raise InputError(
                f"The expected direction's arc must be above 0 and under {probability:.0%} of the circle, "
                f"not {arc / (2 * math.pi):.1%} of it. Narrow it, or state no expected direction."
            )
        z = Statement(Arc(probability), math.degrees(arc), 0.5).threshold(VON_MISES)
        return cls(mean, math.exp(z), probability)

    def seen_from(self, centre: float) -> "DirectionPrior":
        """The prior on μ − centre."""
        return DirectionPrior(self.mean - centre, self.kappa)

    def arc(self) -> float:
        """The width in radians of the central arc that holds μ with the stated probability."""
        return float(VON_MISES.central_arc(self.probability, VON_MISES.coordinate(self.kappa)))

    def log_density(self, mu: Floats) -> Floats:
        return VON_MISES.log_density(floats(mu) - self.mean, VON_MISES.coordinate(self.kappa))
