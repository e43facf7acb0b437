"""Angles with their counts, and the sums that engines take from them."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from circpc_core.angles import RADIANS, Convention, Floats, floats, versine, wrap
from circpc_core.errors import InputError
from circpc_core.special.condense import two_point_rule

# Below this mean resultant length, the mean direction is only rounding error.
_NO_MEAN = 1e-12
_CELLS = 32


@dataclass(frozen=True, eq=False)
class Angles:
    """In radians, in row order, doubled if the convention is axial.

    `counts` says how often each row occurred. If they are `weighted_by` a column, they are fractions that add
    up to the effective size. `resolution` is the width in radians of the bin centred on each angle, or 0.
    """

    angles: Floats
    counts: Floats | None = None
    resolution: float = 0.0
    convention: Convention = RADIANS
    weighted_by: str | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.n == 0:
            raise InputError("There are no angles to analyse. Give at least one.")
        self.angles.flags.writeable = False

    @cached_property
    def n(self) -> int:
        """What the rows weigh in a likelihood: their number, or with weights their effective number."""
        return len(self.angles) if self.counts is None else int(self.counts.sum())

    @property
    def size(self) -> int:
        """How many angles were observed, for telling a user."""
        return len(self.angles) if self.weighted_by else self.n

    @property
    def is_tally(self) -> bool:
        return self.counts is not None and not self.weighted_by

    @property
    def repeats(self) -> NDArray[np.intp]:
        """How many angles were observed in each row."""
        return self.weights.astype(np.intp) if self.is_tally else np.ones(len(self.angles), np.intp)

    @cached_property
    def _resultant(self) -> complex:
        parts = (part(self.angles) for part in (np.cos, np.sin))
        return complex(*(np.sum(part if self.counts is None else self.counts * part) for part in parts))

    @property
    def centre(self) -> float:
        """The mean direction, or an arbitrary one if there is none. Engines work in offsets from it."""
        return math.atan2(self._resultant.imag, self._resultant.real)

    @property
    def mean(self) -> float | None:
        return self.centre if self.mean_resultant_length > _NO_MEAN else None

    @property
    def mean_resultant_length(self) -> float:
        return min(1.0, abs(self._resultant) / self.n)

    @cached_property
    def distinct(self) -> tuple[Floats, Floats]:
        """The distinct offsets from `centre`, sorted within [−π, π], and how often each occurs."""
        offsets = wrap(self.angles - self.centre)
        if self.counts is None:
            values, repeats = np.unique(offsets, return_counts=True)
            return values, floats(repeats)
        values, rows = np.unique(offsets, return_inverse=True)
        totals = floats(np.bincount(rows, self.counts))
        return values[totals > 0], totals[totals > 0]

    @cached_property
    def weights(self) -> Floats:
        """How many observations each row holds."""
        return np.ones(len(self.angles)) if self.counts is None else self.counts

    @cached_property
    def places(self) -> NDArray[np.intp]:
        """Each row's place among the `distinct` offsets."""
        offsets = self.distinct[0]
        return np.minimum(np.searchsorted(offsets, wrap(self.angles - self.centre)), len(offsets) - 1)

    @cached_property
    def deficit(self) -> float:
        """n − R, where R is the resultant length, accurate however concentrated the sample is."""
        offsets, counts = self.distinct
        return float(counts @ versine(offsets)) if len(offsets) > 1 else 0.0

    @cached_property
    def densest_half(self) -> tuple[float, float]:
        """The middle, as an offset, and the width of the shortest arc that holds over half of the angles."""
        offsets, counts = self.distinct
        running = np.cumsum(counts)
        last = np.searchsorted(running, running - counts + self.n / 2, side="right")
        widths = np.append(offsets, np.inf)[last] - offsets
        first = int(widths.argmin())
        return float(offsets[first] + widths[first] / 2), float(widths[first])

    @cached_property
    def stand_ins(self) -> tuple[Floats, Floats]:
        """At most 128 offsets, with positive counts, that sum any smooth function as the sample does."""
        offsets, counts = self.distinct
        if len(offsets) > 4 * _CELLS:
            # Cells of equal count, cut again by cells that widen away from the sample's core.
            by_count = np.searchsorted(np.cumsum(counts), np.arange(_CELLS) / _CELLS * self.n)
            low, median, high = offsets[by_count[_CELLS // 4 :: _CELLS // 4]]
            core = max(high - low, 1e-3 * (offsets[-1] - offsets[0])) / 2
            first, last = np.arcsinh((offsets[[0, -1]] - median) / core)
            stretched = np.linspace(first, last, _CELLS + 1)[1:-1]
            starts = np.union1d(by_count, np.searchsorted(offsets, median + core * np.sinh(stretched)))
            offsets, counts = two_point_rule(offsets, counts, starts)
        return offsets, counts

    @property
    def circular_sd(self) -> float:
        shortfall = self.deficit / self.n
        return math.sqrt(-2 * math.log1p(-shortfall)) if shortfall < 1 - _NO_MEAN else math.inf
