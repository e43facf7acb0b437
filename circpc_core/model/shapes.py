"""The shapes that a density can take, and their parameters.

Samplers move among points: rows of the first weight's logit, each peak's z, and each free direction.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from circpc_core.angles import Floats
from circpc_core.families import VON_MISES, Family

ANGLE, POSITIVE, SHARE = "angle", "positive", "share"


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str
    component: int = 0
    # Whether the others leave it open. One that is not free is reported, but is no column of the draws.
    is_free: bool = True

    @property
    def role(self) -> str:
        """Its name without its mode's number."""
        return self.name.partition("_")[0]


DIRECTION, CONCENTRATION = Parameter("direction", ANGLE), Parameter("concentration", POSITIVE)
# τ: how closely subjects' own directions gather about the common one.
BETWEEN = Parameter("between_concentration", POSITIVE)


@dataclass(frozen=True)
class Shape:
    """`components` less `peaks` are uniform. With fewer `directions` than peaks, the peaks are opposed."""

    name: str
    # {} stands for the family.
    title: str
    components: int
    peaks: int
    directions: int
    # The one family that it is written for, if it does not take them all.
    family: Family | None = None

    @property
    def is_mixture(self) -> bool:
        return self.components > 1

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        if not self.is_mixture:
            return (DIRECTION, CONCENTRATION) * self.peaks
        return tuple(
            Parameter(f"{role}_{index + 1}", kind, index, index < free)
            for index in range(self.peaks)
            for role, kind, free in (
                ("weight", SHARE, self.components - 1),
                ("direction", ANGLE, self.directions),
                ("concentration", POSITIVE, self.peaks),
            )
        )

    def split(self, points: Floats) -> list[Floats]:
        return np.split(points, [self.components - 1, self.components - 1 + self.peaks], axis=1)

    def labellings(self, points: Floats) -> list[Floats]:
        """The points, and the same densities under any other labels of the peaks."""
        if self.peaks < 2:
            return [points]
        logit, z, mu = self.split(points)
        turned = mu[:, ::-1] if self.directions == 2 else mu + math.pi
        return [points, np.hstack([-logit, z[:, ::-1], turned])]


ONE_MODE, UNIFORM = Shape("1", "{}", 1, 1, 1), Shape("uniform", "circular uniform", 1, 0, 0)
CURVE = Shape("any", "smooth curve", 1, 1, 1, VON_MISES)
MIXTURES = {
    shape.name: shape
    for shape in (
        Shape("background", "{} with a uniform background", 2, 1, 1, VON_MISES),
        Shape("opposed", "mixture of two opposed modes", 2, 2, 1, VON_MISES),
        Shape("2", "mixture of two free modes", 2, 2, 2, VON_MISES),
    )
}
SHAPES = {ONE_MODE.name: ONE_MODE, **MIXTURES, CURVE.name: CURVE, UNIFORM.name: UNIFORM}
