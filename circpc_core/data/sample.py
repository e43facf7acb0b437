"""A frozen sample of angles: what the reader makes and the engines take."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from circpc_core.angles import RADIANS, TAU, Convention, Floats, floats, versine, wrap
from circpc_core.data import dependence
from circpc_core.data.options import CHOICES
from circpc_core.errors import InputError, choose
from circpc_core.special.condense import two_point_rule

if TYPE_CHECKING:
    import pandas as pd

# Below this mean resultant length, the mean direction is only rounding error.
_NO_MEAN = 1e-12
MOST_GROUPS = 200
_CELLS = 32


@dataclass(frozen=True)
class Provenance:
    """Where a sample came from, and what reading it left out. `notes` say how it was understood, and why."""

    source: str = "array"
    column: str | None = None
    dropped: Mapping[str, int] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    credit: str = ""
    notes: tuple[str, ...] = ()
    # What `read` needs to make this sample again; None if it was not read from a table.
    file_name: str | None = None
    choices: Mapping[str, Any] = field(default_factory=dict)
    # The one group that was taken from what `read` gave.
    group: str | None = None
    # The content itself, where the user has no file of it.
    typed: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Sample:
    """Angles in radians, in row order, doubled if the convention is axial.

    `counts` says how often each row occurred. `resolution` is the width in radians of the bin
    centred on each angle, or 0 for exact angles. `series` is "rows" if the rows are in time order, "none"
    if they are independent, and None to judge by their order. Samples compare and hash by identity.
    """

    angles: Floats
    counts: Floats | None = None
    resolution: float = 0.0
    convention: Convention = RADIANS
    groups: "pd.Categorical | None" = None
    provenance: Provenance = Provenance()
    series: str | None = None
    subjects: "pd.Categorical | None" = None

    def __post_init__(self) -> None:
        if self.n == 0:
            raise InputError("There are no angles to analyse. Give at least one.")
        choose(dict.fromkeys(CHOICES["series"]), self.series or "none", "series")
        self.angles.flags.writeable = False

    @classmethod
    def from_radians(cls, angles: ArrayLike, resolution: float = 0.0) -> "Sample":
        """A sample from an array of radians, each rounded to a bin `resolution` radians wide, or exact at 0.

        >>> cpc.Sample.from_radians([0.1, 0.2, 6.2], resolution=0.1).n
        3
        """
        try:
            x = floats(angles)
        except (TypeError, ValueError) as error:
            raise InputError(f"Angles must be numbers, in radians ({error}). Use read() for text.") from None
        if x.ndim != 1:
            raise InputError(f"Angles must be one flat list, not an array of shape {x.shape}.")
        if bad := int(np.count_nonzero(~np.isfinite(x))):
            raise InputError(f"{bad} of the angles are not finite numbers. Remove them first.")
        if not 0 <= resolution <= math.pi:
            raise InputError(f"The resolution must be from 0 to π radians, not {resolution:g}.")
        return cls(np.mod(x, TAU), resolution=resolution)

    @cached_property
    def n(self) -> int:
        return len(self.angles) if self.counts is None else int(self.counts.sum())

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
    def effective_rate(self) -> float:
        """The effective sample size over n, or 1 unless the rows are serially dependent.

        The order of a tally says nothing, nor does that of a file sorted by angle.
        """
        if self.series == "none" or self.counts is not None:
            return 1.0
        turns = self.angles - self.centre
        if self.groups is not None:
            turns = dependence.turns_within_groups(self.angles, self.groups.codes)
        if self.series == "rows":
            return dependence.effective_share(turns) if len(self.distinct[0]) > 1 else 1.0
        if not dependence.are_neighbours_alike(turns) or dependence.is_sorted_by_angle(self.angles):
            return 1.0
        return share if (share := dependence.effective_share(turns)) < 0.8 else 1.0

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

    def take(self, rows: NDArray[Any]) -> "Sample":
        """The sample of some rows, given as positions or a mask."""
        return replace(
            self,
            angles=self.angles[rows],
            counts=None if self.counts is None else self.counts[rows],
            groups=None if self.groups is None else self.groups[rows],
            subjects=None if self.subjects is None else self.subjects[rows],
        )

    def group(self, label: str) -> "Sample":
        """The rows of one group. What the reader warned of is about the whole, and stays with it."""
        own = self.take(choose(self.group_rows, label, "group"))
        return replace(own, groups=None, provenance=replace(self.provenance, warnings=(), group=label))

    def of_groups(self, labels: Sequence[str]) -> "Sample":
        rows = [self.group_rows[label] for label in labels]
        return self if len(rows) == len(self.group_rows) else self.take(np.sort(np.concatenate(rows)))

    @cached_property
    def group_rows(self) -> dict[str, NDArray[np.intp]]:
        if self.groups is None:
            raise InputError("These data have no groups. Name the column that holds them, with `by`.")
        codes, labels = np.asarray(self.groups.codes), self.groups.categories
        order = np.argsort(codes, kind="stable")
        present, starts = np.unique(codes[order], return_index=True)
        if len(present) > MOST_GROUPS:
            raise InputError(
                f"The group column has {len(present):,} different labels, and the limit is {MOST_GROUPS}. "
                "Choose a column with fewer, or filter the rows."
            )
        rows = zip(present, np.split(order, starts[1:]), strict=True)
        return {str(labels[code]): own for code, own in rows if self.weights[own].any()}

    def as_series(self, series: str | None) -> "Sample":
        """The same rows under another word on their order. What was worked out from the angles is kept."""
        if series == self.series:
            return self
        other = replace(self, series=series)
        vars(other).update({k: v for k, v in vars(self).items() if k not in ("series", "effective_rate")})
        return other

    def joined(self, *others: "Sample") -> "Sample":
        """These rows and then the others', at the resolution of the largest part and in no groups."""
        parts = (self, *others)
        is_tally = any(part.counts is not None for part in parts)
        return replace(
            self,
            angles=np.concatenate([part.angles for part in parts]),
            counts=np.concatenate([part.weights for part in parts]) if is_tally else None,
            resolution=max(parts, key=lambda part: part.n).resolution,
            groups=None,
        )

    def to_dict(self) -> dict[str, Any]:
        """The fields of `circpc read --json`, in the data's own unit."""
        convention = self.convention
        return {
            "source": self.provenance.source,
            "column": self.provenance.column,
            "unit": convention.unit,
            "period": convention.period,
            "axial": convention.axial,
            "n": self.n,
            "dropped": dict(self.provenance.dropped),
            "resolution": float(convention.width(self.resolution)),
            "mean": None if self.mean is None else float(convention.from_radians(self.mean)),
            "mean_resultant_length": self.mean_resultant_length,
            "circular_sd": float(convention.width(self.circular_sd)),
            "warnings": list(self.provenance.warnings),
            "notes": list(self.provenance.notes),
        }
