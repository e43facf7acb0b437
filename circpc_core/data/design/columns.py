"""The columns beside the angles that may show a design: labels, times and sequences."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from circpc_core.angles import Floats, floats
from circpc_core.data.angles import times
from circpc_core.data.angles.labels import label_codes, labelled
from circpc_core.data.angles.ledger import as_text, distinct, each_distinct, is_text, iso_seconds, some_cells
from circpc_core.data.angles.numbers import plain_numbers
from circpc_core.data.dependence import Codes, coded, crossed
from circpc_core.data.options import CHOICES, Question, ReadOptions
from circpc_core.data.tables.table import Column, Rows, Table
from circpc_core.data.vocabulary import cells, names

# Beyond these, a column is looked at only if its name gives it a role.
_MOST_UNNAMED = 40
_MOST_OF_A_ROLE = 4
_MANY_ROWS = 20_000
_DATE_AND_CLOCK = re.compile(r"\d\d?[/.-]\d\d?[/.-]\d+ \d\d?:.*")
FEWEST_LABELS = 5
# A column that is emptier than this shows no design.
LEAST_FILLED = 0.8


class Order(NamedTuple):
    """Each row's rank by these `columns`, or −1 if it has none. No columns is the order of the file."""

    columns: tuple[str, ...] = ()
    ranks: Codes | None = None


def _untidiness(days: Floats) -> tuple[int, float]:
    known = days[np.isfinite(days)]
    return -len(known), float(np.ptp(known)) if len(known) else 0.0


@dataclass(frozen=True, eq=False)
class Columns:
    """Of the `rows` in use. Those `taken` hold the angles, the groups or the counts."""

    table: Table
    rows: Rows
    taken: Collection[str | None]
    options: ReadOptions

    def cells(self, name: str, some: Rows | None = None) -> Column:
        """Of the rows in use, or of `some` of them, given by their positions among those."""
        rows, column = self.rows if some is None else self.rows[some], self.table.columns[name]
        if some is None and len(rows) == len(column):
            return column
        if some is not None and np.any(rows[1:] <= rows[:-1]):
            return column.take(rows)
        # A filter does not join the column's chunks first, as a take does.
        is_wanted = np.zeros(len(column), bool)
        is_wanted[rows] = True
        return column.filter(is_wanted)

    @cached_property
    def roles(self) -> dict[str, str | None]:
        found = {name: names.role_of(name) for name in self.table.columns if name not in self.taken}
        return {name: role for i, (name, role) in enumerate(found.items()) if role or i < _MOST_UNNAMED}

    def named(self, role: str) -> list[str]:
        return [name for name, own in self.roles.items() if own == role][:_MOST_OF_A_ROLE]

    @cached_property
    def _seen(self) -> dict[str, list[str]]:
        looked_at = [*self.roles][:_MOST_UNNAMED] + [n for part in names.TIME_PARTS for n in self.named(part)]
        return {
            name: [cell.strip() for cell in some_cells(self.table.columns[name], 60) if cell.strip()]
            for name in looked_at
        }

    @cached_property
    def _kinds(self) -> dict[str, str]:
        kinds = {
            name: [cells.kind(cell) for cell in seen[:: 1 + len(seen) // 9]]
            for name, seen in self._seen.items()
        }
        return {name: max(sorted(set(own)), key=own.count) for name, own in kinds.items() if own}

    def labels(self, name: str, some: Rows | None = None) -> Codes:
        """A code for each row's label, or −1 if it has none."""
        return label_codes(self.cells(name, some), self.options)[1]

    @cached_property
    def repeated_subjects(self) -> list[str]:
        return [name for name in self.named("subject") if not self._hardly_repeats(name)]

    def _hardly_repeats(self, name: str) -> bool:
        """In a long table, labels with a second row for one in five would give a dozen repeats in this draw."""
        if len(self.rows) <= _MANY_ROWS:
            return False
        some = np.random.default_rng(0).choice(len(self.rows), int(9 * len(self.rows) ** 0.5), replace=False)
        return len(pc.unique(self.cells(name, np.sort(some)))) == len(some)

    @cached_property
    def unnamed_labels(self) -> list[str]:
        """Columns of words or small whole numbers whose names say nothing, or name a treatment."""

        def could_label(name: str) -> bool:
            label, kind = self.table.label(name), self._kinds.get(name)
            if self.roles[name] or names.is_other(label) or names.is_angular(label) or names.is_count(label):
                return False
            is_code = kind == "number" and all(
                cell.isdecimal() and len(cell) < 3 for cell in self._seen[name]
            )
            return kind in ("text", "compass") or is_code

        return [name for name in self._kinds if could_label(name)][:12]

    def numbers(self, name: str, some: Rows | None = None) -> Floats:
        return plain_numbers(self.cells(name, some), self.options.decimal)

    def _moments(self, text: Column) -> Floats:
        """In days. Dates that could have day or month first are read the way that keeps them closest together."""
        # ISO dates and times need no judgement. Arrow is slow to fail on a whole column, so a few cells go first.
        with suppress(pa.ArrowInvalid):
            pa.array(some_cells(text), pa.string()).cast(pa.timestamp("s"))
            return iso_seconds(text) / 86_400
        text, readings = pc.utf8_trim_whitespace(text), []
        # A long record has few dates and few times of day, though no two of its timestamps are alike.
        if len(text) > _MANY_ROWS and all(map(_DATE_AND_CLOCK.fullmatch, some_cells(text))):
            halves = pc.split_pattern(pc.binary_join_element_wise(text, "", " "), " ", max_splits=1)
            return self._moments(pc.list_element(halves, 0)) + self._moments(pc.list_element(halves, 1))
        seen = some_cells(text, 2000)
        # Parsing is the cost, so cells that recur are read once.
        labels, codes = distinct(text) if len(set(seen)) < 0.9 * len(seen) else (None, slice(None))
        text = text if labels is None else pa.chunked_array([labels], pa.string())
        for order in (self.options.date_order, *CHOICES["date_order"]):
            with suppress(Question):
                own = times.read_moments(text, replace(self.options, date_order=order), "day-of-year")
                days = np.nan_to_num(own.days) + (np.nan_to_num(own.hours) - np.nan_to_num(own.offsets)) / 24
                readings.append(np.where(own.readable, days, np.nan))
                if order == self.options.date_order:
                    break
        return min(readings, key=_untidiness)[codes]

    def _sort_key(self, name: str) -> Floats:
        column = self.table.columns[name]
        kinds: list[str] = (
            [cells.kind(cell) for cell in some_cells(column, 20)] if is_text(column) else ["number"]
        )
        commonest = max(("number", "time", "month", "text"), key=kinds.count)
        if commonest == "number":
            return self.numbers(name)
        if commonest == "month":
            return each_distinct(
                self.cells(name), lambda cell: cells.MONTHS.get(cells.fold(cell).rstrip("."))
            )
        if commonest == "time":
            return self._moments(self.cells(name))
        codes = labelled(self.cells(name), self.options).codes
        return np.where(codes < 0, np.nan, floats(codes))

    def order_by(self, columns: Sequence[str], then: Order | None = None) -> Order:
        keys = [self._sort_key(name) for name in columns]
        if then and then.ranks is not None:
            keys.append(np.where(then.ranks < 0, np.nan, then.ranks))
        is_known = np.all([np.isfinite(key) for key in keys], 0)
        ranks, known = np.full(len(self.rows), -1), slice(None) if is_known.all() else is_known
        if is_known.any():
            each = [coded(key[known]) for key in keys]
            ranks[known] = crossed(*each) if each[1:] else each[0]
        return Order((*columns, *(then.columns if then else ())), ranks)

    def parts_of_time(self, name: str) -> set[str]:
        """Which of `TIME_PARTS` a column holds, by its cells or else by its name."""
        seen = [cells.fold(cell) for cell in some_cells(self.table.columns[name], 9) if cell.strip()]
        if 2 * sum(cells.kind(cell) == "time" for cell in seen) > len(seen):
            is_clock = any(cells.clock(cell) is not None for cell in seen)
            return {"clock"} if is_clock else {"year", "month", "date", *["clock"] * (":" in "".join(seen))}
        return {names.role_of(name) or ""} & set(names.TIME_PARTS)

    @cached_property
    def calendar(self) -> dict[str, str]:
        """The column that gives each of `TIME_PARTS`, slowest first. A timestamp gives several."""
        timely = [
            name
            for name, kind in self._kinds.items()
            if kind == "time" or self.roles[name] in names.TIME_PARTS
        ]
        parts = {name: self.parts_of_time(name) for name in timely if not names.is_bookkeeping(name)}
        found: dict[str, str] = {}
        for name in sorted(parts, key=lambda name: -len(parts[name])):
            # "mm" is the month before the hour, and the minute after it.
            own = {"minute"} if names.words(name) == "mm" and "month" in found else parts[name]
            if not own & set(found):
                found |= dict.fromkeys(own, name)
        return {part: found[part] for part in names.TIME_PARTS if part in found}

    def _usable(self, order: Order, is_cyclic: bool = False) -> bool:
        """An hour or a month that comes round again and again puts nothing in order."""
        assert order.ranks is not None
        count = order.ranks.max() + 1
        is_round = is_cyclic and count <= 24 and 2 * count < len(self.rows)
        return bool(count >= FEWEST_LABELS and np.mean(order.ranks >= 0) >= LEAST_FILLED and not is_round)

    def in_time(self) -> Order | None:
        if not (columns := list(dict.fromkeys(self.calendar.values()))):
            return None
        order = self.order_by(columns)
        is_cyclic = len(columns) == 1 and names.words(columns[0]) in {"hour", "hr", "hh", *names.MONTH}
        return order if self._usable(order, is_cyclic) else None

    def in_sequence(self) -> Order | None:
        """Sessions before the trials within them: the column with fewer values varies slowest."""
        columns = [
            name for name in self.named("sequence") if self._kinds.get(name, "number") in ("number", "text")
        ]
        slow_first = sorted(
            columns, key=lambda name: not {"session", "visit"} & set(names.words(name).split())
        )
        order = self.order_by(slow_first[:2]) if columns else None
        return order if order and self._usable(order) else None

    def by_counter(self) -> Iterator[Order]:
        """Row numbers, which keep a file's first order after it is shuffled or sorted."""
        for name in self.named("counter")[:1]:
            numbers = self.numbers(name)
            is_reordered = np.isfinite(numbers).all() and np.any(np.diff(numbers) < 0)
            if is_reordered and (ranks := coded(numbers)).max() + 1 == len(numbers):
                yield Order((name,), ranks)

    def steps(self, name: str, some: Rows) -> Iterator[Floats]:
        """From each of some rows to the next: by number, and in the order of the alphabet."""
        yield np.diff((numbers := self.numbers(name, some))[np.isfinite(numbers)])
        text = pc.utf8_lower(as_text(self.cells(name, some)))
        yield np.diff(floats(pc.rank(text, tiebreaker="dense").to_numpy()))

    @property
    def measured(self) -> list[str]:
        """Those by which a file may be sorted with no regard to time."""
        return [
            name
            for name, kind in self._kinds.items()
            if self.roles[name] in (None, "subject") and kind != "time"
        ]
