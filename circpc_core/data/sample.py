"""A frozen sample of angles: what the reader makes and the engines take."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from circpc_core.angles import RADIANS, TAU, Convention, Floats, floats, versine, wrap
from circpc_core.data import dependence, order
from circpc_core.data.covariates import Columns
from circpc_core.data.daylight import Daylight
from circpc_core.data.dependence import Codes, Timeline
from circpc_core.data.options import NONE, ROWS, listed
from circpc_core.data.recording import Recording
from circpc_core.data.rows import ALIKE, STATED, Design
from circpc_core.errors import InputError, choose
from circpc_core.special.condense import two_point_rule

if TYPE_CHECKING:
    import pandas as pd

# Below this mean resultant length, the mean direction is only rounding error.
_NO_MEAN = 1e-12
MOST_GROUPS = 200
_CELLS = 32
# Rows that are worth this share of their number, or more, are left as they are.
_NEARLY_INDEPENDENT = 0.95
_OF_THE_ANGLES = ("n", "_resultant", "distinct", "weights", "places", "deficit", "densest_half", "stand_ins")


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
    # The methods, each with its argument, that changed the design after reading.
    redesigns: tuple[tuple[str, str | None], ...] = ()
    # The content itself, where the user has no file of it.
    typed: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Sample:
    """Angles in radians, in row order, doubled if the convention is axial.

    `counts` says how often each row occurred. `resolution` is the width in radians of the bin
    centred on each angle, or 0 for exact angles. `series` is what the user said puts the rows in time
    order: a column, "rows" or "none". `times` rank the rows in time, and `strands` part them into separate
    series. `subjects` call for the two-level model. Samples compare and hash by identity.
    """

    angles: Floats
    counts: Floats | None = None
    resolution: float = 0.0
    convention: Convention = RADIANS
    groups: "pd.Categorical | None" = None
    provenance: Provenance = Provenance()
    series: str | None = None
    subjects: "pd.Categorical | None" = None
    times: Codes | None = None
    strands: Codes | None = None
    design: Design = field(default_factory=Design)
    recording: Recording = field(default_factory=Recording)
    columns: Columns = field(default_factory=Columns)
    daylight: Daylight | None = None

    def __post_init__(self) -> None:
        if self.n == 0:
            raise InputError("There are no angles to analyse. Give at least one.")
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
    def subject_codes(self) -> Codes | None:
        return None if self.subjects is None else dependence.coded(self.subjects.codes.astype(np.intp))

    @cached_property
    def cells(self) -> Codes | None:
        """Rows that share a code share a mean direction: they are of one group and one subject."""
        groups = None if self.groups is None else self.groups.codes.astype(np.intp)
        return dependence.crossed(self.subject_codes, groups)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline.of(len(self.angles), self.times, dependence.crossed(self.strands, self.cells))

    @cached_property
    def time_order(self) -> Codes:
        """The rows' positions, strand after strand. Rows at one time go by angle, whatever the file's order."""
        return np.lexsort([self.angles, self.timeline.ticks])

    @cached_property
    def is_series(self) -> bool:
        """As the user or the reader said, or else as the order of the rows shows. A tally's shows nothing."""
        if self.series == NONE or (self.counts is not None and self.times is None):
            return False
        if self.series or self.design.is_series is not None:
            return bool(self.series or self.design.is_series)
        return order.shows_a_series(self.angles, self.cells)

    @cached_property
    def known_design(self) -> Design:
        """The design, with what the reader left open filled in."""
        why = self.design.why_series or (STATED if self.series else ALIKE * self.is_series)
        count = 0 if self.subjects is None else dependence.count_of(self.subject_codes)
        return replace(self.design, is_series=self.is_series, why_series=why, subjects=count)

    @property
    def has_dependent_rows(self) -> bool:
        return self.subjects is not None or self.is_series

    def rate_of(self, scores: Floats, within_subjects: bool = False) -> float:
        """The effective sample size over n for the worst served of these scores, shaped (parameter, row)."""
        rate = 1.0
        if self.is_series and len(self.distinct[0]) > 1:
            centres = dependence.count_of(self.cells)
            about_means = dependence.centred(scores, self.cells, self.counts)
            rate = max(1 / self.timeline.inflation(about_means, centres, self.counts), 2 * centres / self.n)
        if self.subject_codes is not None and not within_subjects:
            rate = min(rate, dependence.cluster_rate(scores, self.subject_codes, self.weights))
        return float(rate) if rate < _NEARLY_INDEPENDENT else 1.0

    @cached_property
    def rates(self) -> dict[object, float]:
        """Where other models keep what `rate_of` gave for their scores."""
        return {}

    @cached_property
    def curves(self) -> dict[object, Any]:
        """Where the smooth curves of these rows are kept, so that each is fitted once."""
        return {}

    @cached_property
    def serial_rate(self) -> float:
        """What the rows of a series are worth to a von Mises, given each group's and subject's own direction."""
        if not self.is_series:
            return 1.0
        turns = dependence.turns_within(self.angles, self.cells, self.weights)
        return self.rate_of(dependence.von_mises_scores(turns), within_subjects=True)

    @cached_property
    def effective_rate(self) -> float:
        """The effective sample size over n for a von Mises with no level for subjects."""
        if self.subject_codes is None:
            return self.serial_rate
        scores = dependence.von_mises_scores(self.angles - self.centre)
        return min(self.serial_rate, self.rate_of(scores))

    @cached_property
    def units(self) -> Codes | None:
        """Each row's independent unit: its subject or its block of time. None if each row is its own."""
        if self.subject_codes is not None and self.subject_codes.max():
            return self.subject_codes
        return self.timeline.blocks(1 / self.serial_rate) if self.is_series else None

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
            times=None if self.times is None else self.times[rows],
            strands=None if self.strands is None else self.strands[rows],
            recording=self.recording.take(rows),
            columns=self.columns.take(rows),
        )

    @cached_property
    def _parts(self) -> dict[str | tuple[str, ...], "Sample"]:
        """By a group's label, or the columns that they are complete in. Results are looked up by identity."""
        return {}

    def complete_in(self, names: Iterable[str]) -> "Sample":
        """The rows that have a value in each of these columns. The others are counted as dropped."""
        lacking = tuple(sorted({own.name for name in names if (own := self.columns[name]).missing.any()}))
        if lacking and lacking not in self._parts:
            is_kept, dropped = np.ones(len(self.angles), bool), dict(self.provenance.dropped)
            for name in lacking:
                is_lost = is_kept & self.columns[name].missing
                dropped |= {f"no value in {name}": int(is_lost.sum())} if is_lost.any() else {}
                is_kept &= ~is_lost
            if not is_kept.any():
                raise InputError(
                    f"No row has a value in {'all of ' * (len(lacking) > 1)}{listed(lacking)}. Leave it out."
                )
            own = self.take(is_kept)
            self._parts[lacking] = replace(own, provenance=replace(self.provenance, dropped=dropped))
        return self._parts[lacking] if lacking else self

    def tallied(self, angles: Floats, counts: Floats | None) -> "Sample":
        """Other angles, recorded as these were, with nothing known of their rows."""
        unknown: dict[str, Any] = dict.fromkeys(("groups", "subjects", "times", "strands"))
        recording = self.recording.pooled(self.angles, self.weights)
        return replace(self, angles=angles, counts=counts, recording=recording, columns=Columns(), **unknown)

    @cached_property
    def levelled(self) -> "Sample":
        """The rows reweighted as if the exposure had been even: for describing them, not for fitting."""
        if (exposure := self.recording.pooled(self.angles, self.weights).exposure) is None:
            return self
        rates = self.weights / exposure.of_rows(self.angles)
        counts = rates * ((self.n + 1e-3) / rates.sum())
        return replace(self, counts=counts, recording=replace(self.recording, exposure=None))

    def group(self, label: str) -> "Sample":
        """The rows of one group. What the reader warned of is about the whole, and stays with it."""
        if label not in self._parts:
            own = self.take(choose(self.group_rows, label, "group"))
            provenance = replace(self.provenance, warnings=(), group=label)
            self._parts[label] = replace(own, groups=None, provenance=provenance)
        return self._parts[label]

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

    def _redesigned(self, call: tuple[str, str | None], **changes: Any) -> "Sample":
        provenance = replace(self.provenance, redesigns=(*self.provenance.redesigns, call))
        other = replace(self, provenance=provenance, **changes)
        vars(other).update({name: vars(self)[name] for name in _OF_THE_ANGLES if name in vars(self)})
        return other

    def as_series(self, series: str | None) -> "Sample":
        """The same rows, with `series` "rows" if they are in time order as they stand, or "none" for no series."""
        if series in (self.series, self.design.time or self.series):
            return self
        if series not in (None, ROWS, NONE):
            raise InputError(
                f'Here, series is "{ROWS}" or "{NONE}", not {series!r}. To order the rows by a column, name it '
                "when you read them: read(…, series=COLUMN)."
            )
        design = replace(self.design, time=None, is_series=None, why_series="")
        return self._redesigned(("as_series", series), series=series, times=None, design=design)

    def with_subject(self, subject: str | None) -> "Sample":
        """The same rows, with no subjects if `subject` is "none"."""
        if subject not in (None, NONE, self.design.subject):
            raise InputError(
                f'Here, subject can only be "{NONE}", not {subject!r}. To take subjects from a column, name it '
                "when you read the rows: read(…, subject=COLUMN)."
            )
        if subject != NONE or self.subjects is None:
            return self
        design = replace(self.design, subject=None, station=self.design.subject, why_subject=STATED)
        strands = dependence.crossed(self.strands, self.subject_codes)
        return self._redesigned(("with_subject", NONE), subjects=None, strands=strands, design=design)

    def as_independent(self) -> "Sample":
        return self.with_subject(NONE).as_series(NONE)

    def joined(self, *others: "Sample") -> "Sample":
        """These rows and then the others', at the resolution of the largest part and in no groups.

        Each part is a series of its own, if any is one. Subjects are kept if every part has them.
        """
        from pandas.api.types import union_categoricals

        parts = (self, *others)
        largest = max(parts, key=lambda part: part.n)
        is_tally = any(part.counts is not None for part in parts)
        subjects = [part.subjects for part in parts if part.subjects is not None]
        lines, is_series = [part.timeline for part in parts], any(part.is_series for part in parts)
        starts = np.cumsum([0, *(len(part.angles) for part in parts)])[:-1]
        pairs = list(zip(lines, starts, strict=True))
        return replace(
            self,
            angles=np.concatenate([part.angles for part in parts]),
            counts=np.concatenate([part.weights for part in parts]) if is_tally else None,
            resolution=largest.resolution,
            recording=largest.recording.joined([(part.recording, len(part.angles)) for part in parts]),
            groups=None,
            columns=Columns.joined([(part.columns, len(part.angles)) for part in parts]),
            subjects=union_categoricals(subjects) if len(subjects) == len(parts) else None,
            times=np.concatenate([line.times + start for line, start in pairs]) if is_series else None,
            strands=np.concatenate([line.strands[line.ticks] + start for line, start in pairs]),
            design=replace(self.design, is_series=is_series),
        )

    def to_dict(self) -> dict[str, Any]:
        """The fields of `circpc read --json`, in the data's own unit."""
        convention, shown = self.convention, self.levelled
        return {
            "source": self.provenance.source,
            "column": self.provenance.column,
            "unit": convention.unit,
            "period": convention.period,
            "axial": convention.axial,
            "n": self.n,
            "dropped": dict(self.provenance.dropped),
            "resolution": float(convention.width(self.resolution)),
            "mean": None if shown.mean is None else float(convention.from_radians(shown.mean)),
            "mean_resultant_length": shown.mean_resultant_length,
            "circular_sd": float(convention.width(shown.circular_sd)),
            "design": self.known_design.to_dict(),
            "warnings": list(self.provenance.warnings),
            "notes": list(self.provenance.notes),
        }
