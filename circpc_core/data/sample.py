"""A frozen sample of angles: what the reader makes and the engines take."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from circpc_core.angles import TAU, Floats, floats
from circpc_core.data import dependence, weighting
from circpc_core.data.covariates import Columns
from circpc_core.data.daylight import Daylight
from circpc_core.data.linked import LinkedAngles
from circpc_core.data.options import NONE, ROWS, listed
from circpc_core.data.recording import Recording
from circpc_core.data.rows import STATED
from circpc_core.errors import InputError, choose

MOST_GROUPS = 200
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
class Sample(LinkedAngles):
    """Angles with their design, their groups, the columns beside them, and how they were recorded.

    Samples compare and hash by identity.
    """

    provenance: Provenance = Provenance()
    recording: Recording = field(default_factory=Recording)
    columns: Columns = field(default_factory=Columns)
    daylight: Daylight | None = None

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

    def take(self, rows: NDArray[Any]) -> "Sample":
        """The sample of some rows, given as positions or a mask."""
        counts = None if self.counts is None else self.counts[rows]
        if self.weighted_by and counts is not None and len(counts):
            counts = weighting.with_total(counts, min(counts.sum(), len(counts)))
        return replace(
            self,
            angles=self.angles[rows],
            counts=counts,
            groups=None if self.groups is None else self.groups[rows],
            subjects=None if self.subjects is None else self.subjects[rows],
            times=None if self.times is None else self.times[rows],
            strands=None if self.strands is None else self.strands[rows],
            recording=self.recording.take(rows),
            columns=self.columns.take(rows),
        )

    def with_weights(self, weights: ArrayLike, name: str = "weights") -> "Sample":
        """The rows with positive `weights` that are not counts, such as lengths, which results call by `name`.

        They are scaled to the effective size, in each group on its own, so their unit does not matter.

        >>> cpc.Sample.from_radians([0.1, 0.2, 0.3, 0.4]).with_weights([5, 5, 5, 5]).n
        4
        """
        if self.is_tally:
            raise InputError("These rows have counts already. Give either counts or weights.")
        given = np.asarray(weights)
        if (
            given.shape != self.angles.shape
            or given.dtype.kind not in "fiu"
            or not (given > 0).all()
            or np.isinf(given).any()
        ):
            raise InputError(f"Give a finite weight above 0 for each of the {len(self.angles):,} rows.")
        counts = np.empty(len(given))
        for rows in [slice(None)] if self.groups is None else self.group_rows.values():
            counts[rows] = weighting.as_counts(self.angles[rows], floats(given[rows]))
        # No file gives these weights back.
        return replace(
            self, counts=counts, weighted_by=name, provenance=replace(self.provenance, file_name=None)
        )

    @cached_property
    def _parts(self) -> dict[object, "Sample"]:
        """Each is made once, since results are looked up by a sample's identity."""
        return {}

    def complete_in(self, names: Iterable[str]) -> "Sample":
        """The rows that have a value in each of these columns. The others are counted as dropped.

        Weights are scaled down to what the rows are worth to the columns' effects, if that is less.
        """
        names = sorted({self.columns.find(name) for name in names})
        whole = self._less(tuple(name for name in names if self.columns[name].missing.any()))
        if not (self.weighted_by and names):
            return whole
        total = min(weighting.size_for(whole.weights, whole.columns[name]) for name in names)
        if total < 0.95 * whole.n - 1 and round(total) not in whole._parts:
            whole._parts[round(total)] = replace(whole, counts=weighting.with_total(whole.weights, total))
        return whole._parts.get(round(total), whole)

    def _less(self, lacking: tuple[str, ...]) -> "Sample":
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
        unknown: dict[str, Any] = dict.fromkeys(("groups", "subjects", "times", "strands", "weighted_by"))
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
            "n": self.size,
            "weights": self.weighted_by and {"column": self.weighted_by, "effective_n": self.n},
            "daylight": self.daylight and self.daylight.to_dict(),
            "dropped": dict(self.provenance.dropped),
            "resolution": float(convention.width(self.resolution)),
            "mean": None if shown.mean is None else float(convention.from_radians(shown.mean)),
            "mean_resultant_length": shown.mean_resultant_length,
            "circular_sd": float(convention.width(shown.circular_sd)),
            "design": self.known_design.to_dict(),
            "warnings": list(self.provenance.warnings),
            "notes": list(self.provenance.notes),
        }
