"""The PC prior on the size of a departure from a base model: a curve's bend, or one effect."""

import math
from dataclasses import dataclass

from circpc_core.errors import InputError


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


USUAL_BEND, USUAL_TURN, USUAL_RATIO = SizePrior(1.0), SizePrior(math.pi / 4), SizePrior(math.log(2))
