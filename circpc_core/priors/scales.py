"""Scales on which a belief about concentration can be stated, and statements on them."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import lru_cache
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize.elementwise import find_root

from circpc_core.angles import DEGREES, TAU, Convention, Floats, floats
from circpc_core.errors import InputError, choose
from circpc_core.families import Family
from circpc_core.special.roots import invert


@dataclass(frozen=True)
class Scale(ABC):
    """A monotone function of the concentration."""

    name: ClassVar[str]
    title: ClassVar[str]
    symbol: ClassVar[str]
    suffix: ClassVar[str] = ""
    # Whether larger values mean more concentrated.
    increasing: ClassVar[bool] = False

    @abstractmethod
    def value(self, family: Family, z: ArrayLike) -> Floats: ...

    @abstractmethod
    def coordinate(self, family: Family, value: ArrayLike) -> Floats: ...

    def suits(self, family: Family) -> bool:
        return True

    def limits(self, family: Family) -> tuple[float, float]:
        """The open range of values that the family can take."""
        return _limits(self, family)

    @property
    def is_angle(self) -> bool:
        """Whether values are degrees on the model's circle, which people read in their data's unit."""
        return self.suffix == "°"

    def unit_size(self, convention: Convention) -> float:
        """The value that is 1 in the data's unit."""
        return 360 / convention.span if self.is_angle else 1.0

    def unit_suffix(self, convention: Convention) -> str:
        return convention.suffix if self.is_angle else self.suffix

    def format(self, value: float, convention: Convention = DEGREES, digits: int = 4) -> str:
        return f"{value / self.unit_size(convention):.{digits}g}{self.unit_suffix(convention)}"


@lru_cache(64)
def _limits(scale: Scale, family: Family) -> tuple[float, float]:
    low, high = sorted(scale.value(family, [-np.inf, np.inf]).tolist())
    return low, high


@lru_cache(256)
def _threshold(scale: Scale, family: Family, u: float) -> float:
    low, high = scale.limits(family)
    return float(scale.coordinate(family, u)) if low < u < high else math.nan


def _coordinate_of_log_resultant(family: Family, log_resultant: Floats) -> Floats:
    log_share = log_resultant - math.log(family.largest_resultant)
    return invert(family.resultant_log_odds, log_share - np.log(-np.expm1(log_share)))


class Resultant(Scale):
    name = "resultant"
    title = "mean resultant length"
    symbol = "ψ"
    increasing = True

    def value(self, family: Family, z: ArrayLike) -> Floats:
        return family.resultant(z)

    def coordinate(self, family: Family, value: ArrayLike) -> Floats:
        return _coordinate_of_log_resultant(family, np.log(floats(value)))


class Spread(Scale):
    """2π/(1 + κ) in radians: an index of spread, not an arc that holds a fixed share."""

    name = "spread"
    title = "angular spread"
    symbol = "spread"
    suffix = " rad"

    def suits(self, family: Family) -> bool:
        return family.is_unbounded

    def value(self, family: Family, z: ArrayLike) -> Floats:
        return TAU / (1 + family.concentration(z))

    def coordinate(self, family: Family, value: ArrayLike) -> Floats:
        return np.log(TAU - floats(value)) - np.log(floats(value))

    def format(self, value: float, convention: Convention = DEGREES, digits: int = 4) -> str:
        parts = math.pi / value if value > 1e-3 else 0.0
        if 1 <= round(parts) <= 16 and math.isclose(parts, round(parts), rel_tol=1e-9):
            return "π" if round(parts) == 1 else f"π/{round(parts)}"
        return super().format(value, convention, digits)


class CircularSD(Scale):
    """√(−2 log ψ), in degrees."""

    name = "circular-sd"
    title = "circular standard deviation"
    symbol = "SD"
    suffix = "°"

    def value(self, family: Family, z: ArrayLike) -> Floats:
        log_resultant = family.log_resultant(floats(z))[0] + math.log(family.largest_resultant)
        return np.degrees(np.sqrt(np.abs(2 * log_resultant)))

    def coordinate(self, family: Family, value: ArrayLike) -> Floats:
        return _coordinate_of_log_resultant(family, -(np.radians(floats(value)) ** 2) / 2)


@dataclass(frozen=True)
class Arc(Scale):
    """The width in degrees of the central arc that holds a share of the observations."""

    name = "arc"
    title = "central arc"
    symbol = "arc"
    suffix = "°"

    share: float = 0.9

    def __post_init__(self) -> None:
        if not 0.01 <= self.share <= 0.999:
            raise InputError(f"The arc's share must be from 0.01 to 0.999, not {self.share:g}. Try 0.9.")

    def value(self, family: Family, z: ArrayLike) -> Floats:
        return np.degrees(family.central_arc(self.share, z))

    def coordinate(self, family: Family, value: ArrayLike) -> Floats:
        # The arc's width is itself a root, so solve for z on the share that a given width holds.
        widths = np.radians(floats(value))
        root = find_root(
            lambda z, width: family.log_central_share(width, z) - math.log(self.share),
            (-40.0, family.z_limit),
            args=(widths,),
            tolerances={"xatol": 1e-12},
        )
        return np.where(root.status == -1, np.where(root.f_bracket[0] > 0, -np.inf, np.inf), root.x)


SCALES: dict[str, Scale] = {scale.name: scale for scale in (Resultant(), Spread(), CircularSD(), Arc())}


def scale_named(name: str, share: float = 0.9) -> Scale:
    scale = choose(SCALES, name, "scale")
    return Arc(share) if isinstance(scale, Arc) else scale


def check_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise InputError(
            f"alpha is a probability strictly between 0 and 1, not {alpha:g}. "
            "For near certainty, use 0.01 or 0.99."
        )


@dataclass(frozen=True)
class Statement:
    """P(quantity > u) = alpha. The convention changes only how an angle u is written."""

    scale: Scale
    u: float
    alpha: float
    convention: Convention = field(default=DEGREES, compare=False)

    def __str__(self) -> str:
        scale = self.scale
        share = f"{100 * scale.share:.4g}% " if isinstance(scale, Arc) and scale != Arc() else ""
        return f"P({share}{scale.symbol} > {scale.format(self.u, self.convention)}) = {self.alpha:.4g}"

    @property
    def shown(self) -> float:
        """U in the data's unit."""
        return self.u / self.scale.unit_size(self.convention)

    def threshold(self, family: Family) -> float:
        """The z at which the quantity equals u."""
        scale = self.scale
        if not scale.suits(family):
            raise InputError(
                f"The {scale.title} scale belongs to the von Mises family. "
                f"For the {family.title}, use resultant, circular-sd or arc."
            )
        z = _threshold(scale, family, float(self.u))
        if not math.isfinite(z):
            low, high = scale.limits(family)
            upper = f" and below {scale.format(high, self.convention)}" if math.isfinite(high) else ""
            raise InputError(
                f"U = {self.shown:g} is out of range: the {family.title} "
                f"{scale.title} is above {scale.format(low, self.convention)}{upper}. "
                "Choose a U well inside that range."
            )
        return z

    def translated(self, family: Family, scale: Scale) -> "Statement":
        """The same belief on another scale."""
        alpha = self.alpha if scale.increasing == self.scale.increasing else 1 - self.alpha
        return Statement(scale, float(scale.value(family, self.threshold(family))), alpha, self.convention)
