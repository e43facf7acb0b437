"""The PC prior on the size of a departure from a base model: a curve's bend, or one effect."""

import math
from dataclasses import dataclass
from typing import Literal

from circpc_core.angles import TAU, Convention
from circpc_core.errors import InputError

Kind = Literal["bend", "turn", "ratio"]


@dataclass(frozen=True)
class SizePrior:
    """P(size > u) = alpha, with the size exponential. An effect, which has a sign, is double-exponential.

    A bend is the root-mean-square departure of the log density from a von Mises. A turn is in radians of the
    model's circle, and a change in concentration is the log of a ratio.
    """

    u: float
    alpha: float = 0.5

    def __post_init__(self) -> None:
        if not 0 < self.u < math.inf:
            raise InputError(f"The threshold must be a positive number, not {self.u:g}.")
        if not 0 < self.alpha < 1:
            raise InputError(f"The probability must be between 0 and 1, not {self.alpha:g}.")

    @property
    def rate(self) -> float:
        return -math.log(self.alpha) / self.u

    def written_in(self, convention: Convention) -> "SizePrior":
        """Itself: only a `TurnPrior` waits for the data's unit."""
        return self


USUAL_BEND, USUAL_TURN, USUAL_RATIO = SizePrior(1.0), SizePrior(math.pi / 4), SizePrior(math.log(2))


@dataclass(frozen=True)
class TurnPrior:
    """P(turn > u) = alpha, with `u` in the unit of whichever data it is used on."""

    u: float
    alpha: float = 0.5

    def __post_init__(self) -> None:
        SizePrior(self.u, self.alpha)

    def written_in(self, convention: Convention) -> SizePrior:
        if self.u >= convention.span / 2:
            raise InputError(
                f"No turn of {'an axis' if convention.axial else 'a direction'} is over "
                f"{convention.format_width(math.pi)}, so the threshold must be below that, not "
                f"{self.u:g}{convention.suffix}."
            )
        return SizePrior(self.u / convention.span * TAU, self.alpha)


def turn_prior(u: float, alpha: float = 0.5) -> TurnPrior:
    """For `fit(turn=...)`: a chance `alpha` that an effect turns the mean direction by more than `u`, either way.

    `u` is in the data's unit, such as degrees or hours, and is never doubled for axial data. The turn is between
    two levels of a factor, or across two standard deviations of a numeric column.

    >>> data = cpc.load_example("icu")
    >>> round(cpc.turn_prior(3, 0.2).written_in(data.convention).u, 3)  # 3 hours, in radians
    0.785
    """
    return TurnPrior(u, alpha)


def ratio_prior(u: float, alpha: float = 0.5) -> SizePrior:
    """For `fit(ratio=...)`: a chance `alpha` that an effect multiplies or divides the concentration by over `u`.

    >>> round(cpc.ratio_prior(2, 0.5).rate, 3)
    1.0
    """
    if not 1 < u < math.inf:
        raise InputError(f"The ratio must be above 1, not {u:g}. A ratio of 2 means double or half.")
    return SizePrior(math.log(u), alpha)


def bend_prior(u: float, alpha: float = 0.5) -> SizePrior:
    """For `fit(modes="any", bend=...)`: a chance `alpha` that the smooth curve's bend is above `u`.

    The bend σ is the root-mean-square departure of the log density from a von Mises. At 0.2 the density is
    typically within a quarter of a von Mises, and at 1 it can have a second peak.

    >>> round(cpc.bend_prior(1, 0.05).rate, 2)
    3.0
    """
    return SizePrior(u, alpha)
