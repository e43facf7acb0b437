"""The shapes that a density can take, and their parameters.

Samplers move among points: rows of each weight's log ratio to the last, each peak's z, and each free direction.
"""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from circpc_core.angles import Floats
from circpc_core.families import VON_MISES, Family
from circpc_core.special.sums import log_sum_exp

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

    @property
    def has_background(self) -> bool:
        return self.components > self.peaks > 0

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        if not self.is_mixture:
            return (DIRECTION, CONCENTRATION) * self.peaks
        of_peaks = tuple(
            Parameter(f"{role}_{index + 1}", kind, index, index < free)
            for index in range(self.peaks)
            for role, kind, free in (
                ("weight", SHARE, self.components - 1),
                ("direction", ANGLE, self.directions),
                ("concentration", POSITIVE, self.peaks),
            )
        )
        return of_peaks + (Parameter("background_weight", SHARE, self.peaks, False),) * self.has_background

    def split(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        first, last = self.components - 1, self.components - 1 + self.peaks
        return points[:, :first], points[:, first:last], points[:, last:]

    def unpacked(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Every component's direction, z and weight, as `Draws` holds them."""
        ratios, z, mu = self.split(points)
        ratios = np.hstack([ratios, zero := np.zeros((len(points), 1))])
        if self.peaks > self.directions:
            mu = np.hstack([mu, mu + math.pi])
        if self.has_background:
            mu, z = np.hstack([mu, zero]), np.hstack([z, zero - np.inf])
        return mu, z, np.maximum(np.exp(ratios - log_sum_exp(ratios)[:, None]), 1e-300)

    def packed(self, mu: Floats, z: Floats, weight: Floats) -> Floats:
        ratios = np.log(weight[:, :-1] / weight[:, -1:])
        return np.hstack([ratios, z[:, : self.peaks], mu[:, : self.directions]])

    @cached_property
    def orders(self) -> np.ndarray:
        """A row for each way to number the peaks, beginning with the present one. A background stays last."""
        rest = range(self.peaks, self.components)
        return np.array([[*order, *rest] for order in itertools.permutations(range(self.peaks))])

    def reordered(self, points: Floats, order: np.ndarray) -> Floats:
        """The same densities with their components in this order, or in one for each point."""
        order = np.broadcast_to(order, (len(points), self.components))
        return self.packed(*(np.take_along_axis(own, order, 1) for own in self.unpacked(points)))

    def labellings(self, points: Floats) -> list[Floats]:
        """The points in each of the `orders`."""
        parts = self.unpacked(points)
        return [points, *(self.packed(*(own[:, order] for own in parts)) for order in self.orders[1:])]


ONE_MODE, UNIFORM = Shape("1", "{}", 1, 1, 1), Shape("uniform", "circular uniform", 1, 0, 0)
CURVE = Shape("any", "smooth curve", 1, 1, 1, VON_MISES)
_MODES = {
    "opposed": ("two opposed", 2, 1),
    "2": ("two free", 2, 2),
    "3": ("three", 3, 3),
    "4": ("four", 4, 4),
}
MIXTURES = {"background": Shape("background", "{} with a uniform background", 2, 1, 1, VON_MISES)} | {
    name + suffix: Shape(
        name + suffix, f"mixture of {count} modes{tail}", peaks + bool(tail), peaks, free, VON_MISES
    )
    for suffix, tail in (("", ""), ("+background", " and a background"))
    for name, (count, peaks, free) in _MODES.items()
}
SHAPES = {ONE_MODE.name: ONE_MODE, **MIXTURES, CURVE.name: CURVE, UNIFORM.name: UNIFORM}
