"""Angles in radians, and the conventions that turn them into a user's own unit."""

import datetime
import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from circpc_core.errors import choose

Floats = NDArray[np.float64]
Dial = Literal["compass", "clock", "year", "maths"]

TAU = 2 * math.pi
LOG_TAU = math.log(TAU)

# Each unit's whole turn, the suffix of its values, and its dial.
_UNITS: dict[str, tuple[float, str, Dial]] = {
    "degrees": (360.0, "°", "compass"),
    "radians": (TAU, " rad", "maths"),
    "gradians": (400.0, " gon", "compass"),
    "hours": (24.0, " h", "clock"),
    "months": (12.0, " months", "year"),
    "day-of-year": (365.25, " days", "year"),
}
PERIODS = {unit: period for unit, (period, _, _) in _UNITS.items()}
_NEW_YEAR = datetime.date(2001, 1, 1)
# Where each month begins, as it is written and in twelfths of a year. Both are repeated a year earlier.
_MONTH_STARTS = np.arange(-12, 13) + 0.5
_TRUE_STARTS = np.cumsum([0, *(31, 28.25, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31) * 2]) * 12 / 365.25 - 11.5


def floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)


def wrap(angles: ArrayLike) -> Floats:
    """The same angles in [−π, π]. Those already there keep every digit."""
    x = floats(angles)
    return x - TAU * np.round(x / TAU)


def versine(angles: ArrayLike) -> Floats:
    """1 − cos, without the cancellation near 0."""
    return 2 * np.sin(floats(angles) / 2) ** 2


def circular_mean(angles: ArrayLike, weights: ArrayLike = 1.0) -> float:
    x = floats(angles)
    return math.atan2(np.sum(floats(weights) * np.sin(x)), np.sum(floats(weights) * np.cos(x)))


@dataclass(frozen=True)
class Convention:
    """How a user writes and draws angles. Models see radians, doubled for axial data.

    `start` is the low end of the range in which directions are reported, such as −180 for
    signed degrees. Months and days count from 1: a whole number is the middle of its month or day.
    """

    unit: str = "radians"
    period: float = TAU
    dial: Dial = "maths"
    axial: bool = False
    start: float = 0.0

    @property
    def span(self) -> float:
        """One turn of the model's circle, in the data's unit."""
        return self.period / 2 if self.axial else self.period

    @property
    def is_calendar(self) -> bool:
        return self.unit in ("months", "day-of-year")

    @property
    def has_true_months(self) -> bool:
        """Whether a longer month takes more of the circle. Arcs are still measured in twelfths of a year."""
        return self.unit == "months" and not self.axial

    @property
    def suffix(self) -> str:
        return _UNITS[self.unit][1] if self.unit in _UNITS else ""

    @property
    def name(self) -> str:
        """The unit, as a download names it."""
        return (self.unit if self.suffix else f"period {self.period:g}") + ", axial" * self.axial

    def to_degrees(self, value: float) -> float:
        """A typed angle as degrees of the real circle, without the dust that would show when it is saved."""
        return value if self.period == 360 else float(f"{value * 360 / self.period:.14g}")

    def from_degrees(self, degrees: float) -> float:
        return degrees * self.period / 360

    def to_radians(self, values: ArrayLike) -> Floats:
        x = floats(values)
        if self.has_true_months:
            x = np.interp(np.mod(x, 12), _MONTH_STARTS, _TRUE_STARTS)
        # The remainder is slow, and a large file seldom needs it.
        inside = x.size > 1000 and x.min() >= 0 and x.max() <= self.span
        return (np.where(x == self.span, 0.0, x) if inside else np.mod(x, self.span)) * (TAU / self.span)

    def from_radians(self, angles: ArrayLike) -> Floats:
        values = self.width(angles)
        if self.has_true_months:
            values = np.interp(np.mod(values, 12), _TRUE_STARTS, _MONTH_STARTS)
        turned = np.mod(values - self.start, self.span)
        # A hair below the start rounds to a whole turn, which is outside the range.
        return np.where(turned > self.span * (1 - 1e-14), 0.0, turned) + self.start

    def width(self, radians: ArrayLike) -> Floats:
        """The length of an arc, or a signed difference, in the data's unit."""
        return floats(radians) * (self.span / TAU)

    def decimals(self, precision: float = 0.0) -> int:
        """Decimals that show an uncertainty of `precision` radians, and at least whole degrees."""
        degree = TAU / (180 if self.axial else 360)
        step = min(precision / 4, degree) if precision > 0 else degree
        return min(12, max(0, math.ceil(-math.log10(self.width(step)) - 1e-9)))

    def format(self, angle: float, precision: float = 0.0) -> str:
        """A direction as its owner would write it: 230°, 17:15, 25 May."""
        value = float(self.from_radians(angle))
        if self.unit == "hours":
            fine = 0 < self.width(precision) < 1 / 30
            seconds = round(value * 3600) if fine else round(value * 60) * 60
            text = f"{seconds // 3600 % 24:02d}:{seconds // 60 % 60:02d}"
            return f"{text}:{seconds % 60:02d}" if fine else text
        if self.is_calendar:
            year_share = (
                ((float(self.width(angle)) if self.has_true_months else value) - 0.5) / self.period % 1
            )
            day = _NEW_YEAR + datetime.timedelta(days=min(364, int(year_share * 365.25)))
            return f"{day.day} {day:%b}"
        decimals = self.decimals(precision)
        rounded = round(value, decimals)
        if rounded >= self.start + self.span:
            rounded = self.start
        return f"{rounded + 0.0:.{decimals}f}{self.suffix}".replace("-", "−")

    def format_width(self, radians: float) -> str:
        """The length of an arc, or a signed difference, to three figures."""
        value, suffix = float(f"{float(self.width(radians)):.12g}"), self.suffix
        if self.unit == "hours" and 0 < abs(value) < 1:
            value, suffix = (value * 60, " min") if abs(value) > 0.0166 else (value * 3600, " s")
        figures = f"{value:.0f}" if 999 < abs(value) < 1e9 else f"{value:.3g}"
        if figures == "1" and suffix != " s":
            suffix = suffix.removesuffix("s")
        return f"{figures}{suffix}".replace("-", "−")


def unit_convention(unit: str, axial: bool = False, period: float | None = None) -> Convention:
    """How angles in a unit are usually written. One that is not in `PERIODS` needs its `period`."""
    dial = _UNITS[unit][2] if unit in _UNITS else "clock"
    # December is 12, not 0.
    start = 0.5 if dial == "year" else 0.0
    return Convention(unit, period or choose(PERIODS, unit, "unit"), dial, axial, start)


RADIANS, DEGREES, MONTHS = map(unit_convention, ("radians", "degrees", "months"))
