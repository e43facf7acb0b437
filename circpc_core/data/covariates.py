"""The columns beside the angles, as a model takes them. None is parsed until it is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from circpc_core.angles import Convention
from circpc_core.data.options import listed
from circpc_core.data.vocabulary import cells, compass
from circpc_core.errors import InputError

Kind = Literal["numeric", "factor", "cyclic"]


@dataclass(frozen=True, eq=False)
class Covariate:
    """One column, with a value for each row of a sample.

    `values` are numbers, or radians under `convention`, with NaN for none; or places among `levels`, with −1.
    `unit` is what a number counts, such as "year", if that is known. `note` says how a doubt was settled.
    """

    name: str
    kind: Kind
    values: NDArray[Any]
    levels: tuple[str, ...] = ()
    convention: Convention | None = None
    unit: str = ""
    note: str = ""
    # Whether the numbers are days since 1970, or years with their fractions.
    is_date: bool = False

    @cached_property
    def missing(self) -> NDArray[np.bool_]:
        return self.values < 0 if self.kind == "factor" else np.isnan(self.values)

    def take(self, rows: NDArray[Any]) -> "Covariate":
        """Some rows, with only the levels that they hold."""
        values = self.values[rows]
        if self.kind != "factor":
            return replace(self, values=values)
        is_held = np.bincount(values + 1, minlength=len(self.levels) + 1)[1:] > 0
        levels = tuple(level for level, held in zip(self.levels, is_held, strict=True) if held)
        return replace(self, values=np.append(np.cumsum(is_held) - 1, -1)[values], levels=levels)

    def format(self, value: float) -> str:
        """One of the `values`, as its owner would write it."""
        if self.kind == "factor":
            return self.levels[int(value)]
        if self.convention:
            return self.convention.format(value)
        if self.is_date and self.unit == "day":
            return str(np.datetime64(int(np.floor(value)), "D"))
        digits = 1 if self.is_date else max(0, 5 - int(np.log10(abs(value) or 1)))
        return np.format_float_positional(round(float(value), digits) + 0.0, trim="-").replace("-", "−")

    def parse(self, given: object) -> float:
        """The value that a user means by a level, a number, 17:30, 25 May, NE or 2021-05-25."""
        folded = cells.fold(text := " ".join(str(given).split()))
        if self.kind == "factor":
            alike = [level for level in self.levels if cells.fold(level) == folded]
            if text not in self.levels and len(alike) != 1:
                problem = f"{listed([self.name])} has no level {listed([text])}."
                raise InputError(f"{problem} Choose one of: {listed(self.levels, 30)}.")
            return self.levels.index(text if text in self.levels else alike[0])
        if (value := self._number(folded)) is None or not np.isfinite(value):
            example = self.format(self.values[~self.missing][0])
            raise InputError(
                f"{listed([text])} is no value of {listed([self.name])}. Write one like {example}."
            )
        return float(self.convention.to_radians(value)) if self.convention else value

    def _number(self, folded: str) -> float | None:
        convention = self.convention
        if parsed := cells.number(folded):
            return parsed[0]
        if convention and convention.unit == "hours":
            return cells.clock(folded)
        if convention and not convention.is_calendar:
            return None if (point := compass.degrees(folded)) is None else convention.from_degrees(point)
        month = cells.MONTHS.get(folded)
        year, month, day, _ = cells.date_parts(folded) or (0, month or 0, 15, False)
        days = cells.day_number(2001 if convention else year, month, day)
        if convention:
            return (days - cells.day_number(2001, 1, 1) + 0.5) / 365.25 * convention.period + 0.5
        return None if not (self.is_date and year) else days if self.unit == "day" else 1970 + days / 365.2425


class Source(Protocol):
    """What `Columns` draws on."""

    @property
    def usable(self) -> Mapping[str, Kind]: ...

    def find(self, wanted: str) -> str: ...

    def read(self, name: str) -> Covariate: ...


@dataclass(frozen=True, eq=False)
class Columns:
    """`columns[name]` is a `Covariate`. `rows` are the sample's among the source's, or None for all of them."""

    source: Source | None = None
    rows: NDArray[np.intp] | None = None
    _taken: dict[str, Covariate] = field(default_factory=dict, repr=False)

    @property
    def usable(self) -> Mapping[str, Kind]:
        """The names worth offering, each with its kind, judged from a few rows."""
        return self.source.usable if self.source else {}

    def _source(self, wanted: str) -> Source:
        if self.source is None:
            raise InputError(
                f"There is no column {listed([wanted])}, since these data hold only angles. "
                "Read a table that has it, or in Python attach it with with_columns()."
            )
        return self.source

    def find(self, wanted: str) -> str:
        """The name that results give to this column, whatever its case and spacing."""
        return self._source(wanted).find(wanted)

    def __contains__(self, wanted: str) -> bool:
        try:
            return bool(self.find(wanted))
        except InputError:
            return False

    def __getitem__(self, wanted: str) -> Covariate:
        if (name := self.find(wanted)) not in self._taken:
            whole = self._source(wanted).read(name)
            self._taken[name] = whole if self.rows is None else whole.take(self.rows)
        return self._taken[name]

    def take(self, rows: NDArray[Any]) -> "Columns":
        if self.source is None:
            return self
        places = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Columns(self.source, places if self.rows is None else self.rows[places])

    @staticmethod
    def joined(parts: Sequence[tuple["Columns", int]]) -> "Columns":
        """Of several samples, each beside its number of rows. Only the parts of one table keep their columns."""
        if (source := parts[0][0].source) is None or any(own.source is not source for own, _ in parts):
            return Columns()
        return Columns(
            source, np.concatenate([np.arange(n) if own.rows is None else own.rows for own, n in parts])
        )
