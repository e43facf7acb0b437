"""Reading the columns beside the angles as covariates, by the rules for the angles themselves."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from circpc_core.angles import PERIODS, TAU, Convention, Floats, circular_mean, unit_convention
from circpc_core.data.angles import circles, ranges, times
from circpc_core.data.angles.labels import labelled
from circpc_core.data.angles.ledger import Ledger, glimpse, some_cells
from circpc_core.data.angles.values import Values, holds_dates, in_other_unit, read_values
from circpc_core.data.covariates import Covariate, Kind
from circpc_core.data.options import WRITTEN_UNITS, Question, ReadOptions, counted, listed
from circpc_core.data.tables.table import Mask, Table
from circpc_core.data.vocabulary import cells, names
from circpc_core.errors import InputError

YEAR, SEASON, HOUR = VIEWS = ("year", "season", "hour")
_MOST_OFFERED, _GLIMPSE = 200, 400
_DAYS_A_YEAR = 365.2425
# Dates that span less than this are a stretch of days, not a round of the seasons.
_MOST_OF_A_YEAR = 270
_MEANINGS = {
    "hours": "a time of day",
    "months": "a month of the year",
    "day-of-year": "a time of year",
}


def _cyclic(name: str, numbers: Floats, convention: Convention, note: str = "") -> Covariate:
    return Covariate(name, "cyclic", convention.to_radians(numbers), convention=convention, note=note)


def _without_codes(numbers: Floats) -> tuple[Floats, str]:
    """A value such as −999 is a code if it lies far beyond all the others."""
    is_code = ranges.looks_like_code(numbers, 98) & (np.abs(numbers) < 1e9)
    others = numbers[~is_code & np.isfinite(numbers)]
    if len(others) < 5 or not is_code.any():
        return numbers, ""
    low, high = others.min(), others.max()
    is_code &= (
        (numbers < low - 3 * (high - low))
        | (numbers > high + 3 * (high - low))
        | ((numbers < 0) & (low >= 0))
    )
    codes = " and ".join(f"{code:g}" for code in np.unique(numbers[is_code]))
    return np.where(is_code, np.nan, numbers), codes and f"is taken to have no value where it is {codes}"


@dataclass(frozen=True, eq=False)
class Beside:
    """The columns of a `table`, in its `used` rows. Those `taken` hold the angles or their counts.

    `days` are the dates that the angles were read from, in days since 1970, if they had any.
    """

    table: Table
    used: Mask
    options: ReadOptions
    taken: tuple[str, ...] = ()
    convention: Convention | None = None
    days: Floats | None = None
    subject: str | None = None
    _read: dict[str, Covariate] = field(default_factory=dict, repr=False)

    @cached_property
    def _stated(self) -> dict[str, str]:
        return {self.table.lookup(name) or name: kind for name, kind in self.options.kinds}

    @cached_property
    def _in_design(self) -> set[str | None]:
        return {self.table.lookup(name) for name in (self.options.exposure, self.subject) if name}

    @cached_property
    def _own_dates(self) -> dict[str, str]:
        """What the dates of the angles add to the angles, each with its view."""
        if self.days is None or not self.convention or np.isnan(self.days).all():
            return {}
        if not self.convention.is_calendar:
            return {f"{self.taken[0]}.{view}": view for view in (YEAR, SEASON)}
        other = self.table.lookup(YEAR)
        return {(other or YEAR) if other in (None, *self.taken) else f"{self.taken[0]}.{YEAR}": YEAR}

    def find(self, wanted: str) -> str:
        base, _, view = wanted.strip().rpartition(".")
        own = {names.words(name): name for name in self._own_dates}
        name = self.table.lookup(wanted)
        if name and name not in self.taken:
            return name
        if found := own.get(names.words(name or wanted)):
            return found
        if not name and view.lower() in VIEWS and (name := self.table.lookup(base)):
            if name not in self.taken:
                return f"{name}.{view.lower()}"
            if found := next((own for own, its in self._own_dates.items() if its == view.lower()), None):
                return found
        problem = (
            f"Column {listed([name])} holds the angles or their counts."
            if name
            else f"There is no column {listed([wanted])}."
        )
        others = (
            f"Choose one of: {listed(self.usable, 30)}." if self.usable else "The table has no other to use."
        )
        raise InputError(f"{problem} {others}")

    @cached_property
    def usable(self) -> dict[str, Kind]:
        free = [name for name in self.table.columns if name not in self.taken][:_MOST_OFFERED]
        rows = np.flatnonzero(self.used)
        rows = rows[np.unique(glimpse(len(rows), _GLIMPSE))]
        is_seen = np.zeros(len(self.used), bool)
        is_seen[rows] = True
        columns = {name: self.table.columns[name].filter(is_seen) for name in (*self.taken, *free)}
        days = None if self.days is None else self.days[rows]
        few = replace(
            self, table=replace(self.table, columns=columns), used=is_seen[rows], days=days, _read={}
        )
        found: dict[str, Kind] = {}
        for name in (*self._own_dates, *free):
            views = VIEWS if name in free and holds_dates(columns[name]) else ()
            for own in (name, *(f"{name}.{view}" for view in views)):
                with suppress(InputError):
                    column = few.read(own)
                    known = column.values[~column.missing]
                    count = len(np.unique(known))
                    is_text = column.kind == "factor" and count > 0.6 * len(known)
                    is_row_number = names.role_of(own) == "counter" or (
                        names.is_id(own) and count == len(known)
                    )
                    if count > 1 and not is_text and not is_row_number and own not in self._in_design:
                        found[own] = column.kind
        return found

    def read(self, name: str) -> Covariate:
        if name not in self._read:
            found = self._covariate(name)
            self._read[name] = replace(found, note=found.note and f"{listed([name])} {found.note}.")
        return self._read[name]

    def _commonest(self, name: str) -> str:
        kinds: Counter[str] = Counter(map(cells.kind, some_cells(self.table.columns[name], 60)))
        return max(("number", "time", "compass", "month", "text"), key=lambda kind: kinds[kind])

    def _covariate(self, name: str) -> Covariate:
        if view := self._own_dates.get(name):
            assert self.days is not None
            return self._of_dates(name, self.days[self.used], view, is_own=True)
        base, view = (name, None) if name in self.table.columns else name.rsplit(".", 1)
        stated, written = self._stated.get(base), self._commonest(base)
        if not view and (stated == "factor" or (written == "text" and not stated)):
            return self._factor(name)
        try:
            if view or written == "time" or (names.is_date(base) and stated != "numeric"):
                if found := self._of_times(name, base, view, stated):
                    return found
                if view:
                    raise InputError(f"Column {listed([base])} holds no dates or times, so it has no {view}.")
            if written in ("compass", "month") and not stated:
                factor = self._factor(name)
                if len(factor.levels) < 4 or any(cells.kind(own) == "text" for own in factor.levels):
                    return factor
            return self._of_numbers(name, stated)
        except Question as question:
            if question.option == "date_order":
                raise
            problem = question.problem.replace("as an angle", "as a number").replace(
                "not angles", "not numbers"
            )
            remedy = "Say what it holds with --kind COLUMN=factor or a unit, or give --missing for a code."
            raise Question(problem, remedy, "kinds") from None

    def _factor(self, name: str, note: str = "") -> Covariate:
        labels = labelled(self.table.columns[name], self.options)
        codes = set(map(cells.fold, self._codes))
        is_level = [cells.fold(own) not in codes and bool(own.strip("-–—_.?*/")) for own in labels.categories]
        places = np.where(np.append(is_level, False)[labels.codes], labels.codes, -1).astype(np.intp)
        return Covariate(name, "factor", places, tuple(labels.categories), note=note).take(self.used)

    @property
    def _codes(self) -> tuple[str, ...]:
        """Zero may be a code among angles, but it is a value in any other column."""
        return tuple(code for code in self.options.missing if (cells.number(cells.fold(code)) or (1,))[0])

    def _values(self, name: str, unit: str | None, may_be_coded: bool = True) -> Values:
        """For the rows in use, with NaN where one has no value."""
        told, ledger = self.options, Ledger.of(self.used)
        options = ReadOptions(
            unit=unit,
            missing=self._codes,
            decimal=told.decimal,
            date_order=told.date_order,
            timezone=told.timezone,
        )
        values = read_values(self.table, [name], options, ledger, may_be_coded)
        days = None if values.days is None else np.where(ledger.used, values.days, np.nan)[self.used]
        return replace(values, numbers=np.where(ledger.used, values.numbers, np.nan)[self.used], days=days)

    def _of_times(self, name: str, base: str, view: str | None, stated: str | None) -> Covariate | None:
        unit = "hours" if view == HOUR else "day-of-year" if view or stated == "numeric" else stated
        is_clock = cells.clock(cells.fold(max(some_cells(self.table.columns[base], 20), key=len))) is not None
        values = self._values(base, None if is_clock and not view else unit if unit in _MEANINGS else None)
        if not values.is_time:
            return None
        has_dates = values.days is not None and not np.isnan(values.days).all()
        if stated == "numeric" and not has_dates:
            return Covariate(name, "numeric", values.numbers, unit="hour")
        if view == HOUR or not has_dates or (stated in _MEANINGS and not view):
            return _cyclic(name, values.numbers, unit_convention(str(values.unit)))
        assert values.days is not None
        others = f"For another meaning, use {listed([f'{base}.{YEAR}'])} or {listed([f'{base}.{SEASON}'])}"
        if values.unit == "hours" and not (self.convention and self.convention.unit == "hours"):
            note = f"is read as a time of day. {others}"
            return _cyclic(name, values.numbers, unit_convention("hours"), note)
        days = values.days if values.unit != "hours" else self._values(base, "day-of-year").days
        assert days is not None
        if view:
            return self._of_dates(name, days, view)
        if np.nanmax(days) - np.nanmin(days) < _MOST_OF_A_YEAR:
            note = f"spans under nine months, so it is read as a trend in days. {others}"
            return Covariate(name, "numeric", days, unit="day", note=note, is_date=True)
        is_trend = stated == "numeric" or (not stated and self.convention and self.convention.is_calendar)
        meaning = "a trend in years" if is_trend else "a time of year"
        found = self._of_dates(name, days, YEAR if is_trend else SEASON)
        return found if stated else replace(found, note=f"is read as {meaning}. {others}")

    def _of_dates(self, name: str, days: Floats, view: str, is_own: bool = False) -> Covariate:
        is_known = np.isfinite(days)
        if view == SEASON:
            numbers = np.where(is_known, times.time_of_year(days, "day-of-year"), np.nan)
            return _cyclic(name, numbers, unit_convention("day-of-year"))
        years, note = 1970 + (days + 0.5) / _DAYS_A_YEAR, ""
        if is_own and self.convention and self.convention.is_calendar:
            # A late event would otherwise have a later year for that reason alone, and make a trend of its own.
            usual = circular_mean(TAU * years[is_known]) / TAU % 1
            years, calendar = np.round(years - usual), np.floor(years)
            if moved := np.count_nonzero(is_known & (years != calendar)):
                note = (
                    f"is that of the nearest season, which for {counted(moved, 'date')} lies across New Year"
                )
        return Covariate(name, "numeric", years, unit="year", note=note, is_date=True)

    def _of_numbers(self, name: str, stated: str | None) -> Covariate:
        label = self.table.label(name)
        # Under a bare "time", a few numbers such as 30 and 400 pass for HHMM by chance.
        is_telling = not names.is_bare_time(label) or len(set(some_cells(self.table.columns[name]))) > 12
        is_clock = stated in (None, "cyclic") and names.unit_in(label) == "hours" and is_telling
        values = self._values(name, stated if stated in PERIODS else None, stated in PERIODS or is_clock)
        numbers, codes = _without_codes(values.numbers)
        seen = numbers[np.isfinite(numbers)]
        if stated == "numeric" or not len(seen):
            return Covariate(name, "numeric", numbers, note=codes)
        if stated and stated != "cyclic":
            if stated not in PERIODS:
                return _cyclic(name, numbers, unit_convention("custom", period=float(stated)), codes)
            converted = in_other_unit(replace(values, numbers=numbers), stated, PERIODS[stated])
            return _cyclic(name, converted.numbers, unit_convention(stated), codes)
        is_written = bool(len(values.named)) or values.is_time
        if unit := self._circle(seen, label, values.unit, bool(stated) or is_written):
            base, turn = WRITTEN_UNITS.get(unit, (unit, PERIODS.get(unit, 1)))
            meaning = f"is read as {_MEANINGS.get(base, f'a direction in {base}')}, which comes round again"
            is_clear = stated or len(values.named) or (names.is_direction(label) and names.unit_in(label))
            note = "" if is_clear else f"{meaning}. If it is an amount, say so (--kind COLUMN=numeric)"
            return _cyclic(name, numbers * PERIODS[base] / turn, unit_convention(base), _both(codes, note))
        is_whole = not np.any(seen % 1)
        if is_whole and names.is_label(label):
            return self._factor(name, "is read as labels. If it is an amount, say so (--kind COLUMN=numeric)")
        could_label = is_whole and 0 <= seen.min() <= 1 < seen.max() <= 9 and not names.is_other(label)
        note = (
            bool(could_label)
            * "is read as an amount. If its numbers are labels, say so (--kind COLUMN=factor)"
        )
        unit = "year" if names.words(label) in names.YEAR else ""
        return Covariate(name, "numeric", numbers, unit=unit, note=_both(codes, note))

    @staticmethod
    def _circle(seen: Floats, label: str, marked: str | None, is_certain: bool) -> str | None:
        """The unit, if the numbers go round a circle. Those within a short arc are as good as a line."""
        unit = marked or names.unit_in(label)
        is_direction = names.is_direction(label)
        if (unit is None and (is_direction or is_certain)) or unit == "grad":
            try:
                unit = circles.choose_unit(seen, label)[0]
            except Question:
                if is_certain:
                    raise
                return None
        if unit is None or is_certain:
            return unit
        turn = WRITTEN_UNITS[unit][1] if unit in WRITTEN_UNITS else PERIODS[unit]
        is_vague = names.is_bare_time(label) or re.search(r"(hours|hrs|months| h)$", names.words(label))
        is_plain = is_direction or (unit in _MEANINGS and not is_vague)
        fits = np.ptp(seen) <= 1.005 * turn >= seen.max() and seen.min() >= -turn / 2
        return unit if fits and np.ptp(seen) > turn * (0.25 if is_plain else 0.7) else None


def _both(*notes: str) -> str:
    return ", and ".join(filter(None, notes))
