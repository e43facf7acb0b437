"""Proposing the column, with the reason, or asking where the file leaves it open."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from circpc_core.data.angles.ledger import as_text, some_cells
from circpc_core.data.angles.structure import with_other_roles
from circpc_core.data.angles.values import TIME_UNITS
from circpc_core.data.options import WRITTEN_UNITS, Question, ReadOptions, listed
from circpc_core.data.tables.table import Column, Table
from circpc_core.data.vocabulary import cells, names

_CERTAIN, _POSSIBLE, _UNLIKELY = 3, 2, 1


class Candidate(NamedTuple):
    column: str
    rank: int
    why: str


def _is_row_numbers(column: Column, name: str, is_first: bool) -> bool:
    top = [cell.strip().removesuffix(".0") for cell in as_text(column[:200]).to_pylist() if cell.strip()]
    if len(top) < 2 or names.is_angular(name) or not all(cell.isdecimal() and len(cell) < 15 for cell in top):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(top)}
    # An index keeps its gaps when rows are filtered out.
    is_index = is_first and name == "column 1" and min(steps) == 1 and int(top[0]) < 3 and len(top) > 5
    return is_index or (steps == {1} and (int(top[0]) <= 1 or len(top) > 9))


def _is_constant(column: Column) -> bool:
    def has_one_value(found: list[str]) -> bool:
        return len({cell for cell in map(cells.fold, found) if not cells.absence(cell)}) <= 1

    is_level = len(column) > 2 and has_one_value(some_cells(column, 40))
    return is_level and has_one_value(as_text(pc.unique(column)[:100]).to_pylist())


def _judge(table: Table, name: str, unit: str | None) -> tuple[int, str] | None:
    """How likely the column is to hold the angles, and why."""
    column, label = table.columns[name], table.label(name)
    seen = [cell for cell in some_cells(column, 40) if not cells.absence(cells.fold(cell))]
    if len(seen) < 5 and names.is_angular(label):
        seen = some_cells(pa.chunked_array([pc.unique(column)]), 40)
    kinds = Counter(kind for kind in map(cells.kind, seen) if kind not in ("empty", "missing"))
    is_first = name == next(iter(table.columns)) and len(table.columns) > 1
    if not kinds or _is_row_numbers(column, label, is_first):
        return None
    kind = max(kinds, key=lambda kind: (kinds[kind], kind != "text"))
    points, words = ({cell for cell in seen if cells.kind(cell) == own} for own in ("compass", "text"))
    # An unknown label, however common, is asked about once the column is chosen.
    kind = "compass" if kind == "text" and len(points) > len(words) else kind
    named_unit, is_direction = names.unit_in(label), names.is_direction(label)
    wants_time, wants_angle = unit in TIME_UNITS, unit is not None and unit not in TIME_UNITS
    if kind == "text":
        return (_POSSIBLE, "its name says that it holds directions") if is_direction else None
    if is_direction and not wants_time:
        return _CERTAIN, "its name says that it holds directions"
    if kind in ("time", "month"):
        rank = _CERTAIN if wants_time else _UNLIKELY if wants_angle else _POSSIBLE
        has_clock = any(":" in cell or cells.clock(cells.fold(cell)) is not None for cell in seen)
        if wants_time and (unit == "hours") != has_clock and (unit == "hours" or ":" in seen[0][:3]):
            rank = _UNLIKELY
        return rank, "it holds times or dates"
    if kind == "compass":
        # A column of N and S may as well be "no" and "south", or "normal" and "sinistral".
        is_telling = len(points) > len(words) and not names.is_other(label) and not wants_time
        rank = (
            _CERTAIN
            if len(points) > 2
            else _POSSIBLE
            if len(points) == 2 and max(map(len, points)) > 1
            else _UNLIKELY
        )
        return rank if is_telling else _UNLIKELY, "it holds compass points"
    first = cells.fold(seen[0])
    marked = cells.quadrant(cells.strike(first) or first) or (cells.number(first) or (0, None))[1]
    if names.is_other(label):
        return _UNLIKELY, "it is the only column of numbers"
    if named_unit in TIME_UNITS:
        return _CERTAIN if named_unit == unit else _POSSIBLE, "its name says that it holds times"
    if (named_unit or marked) and not wants_time:
        return _CERTAIN, "it is marked with a unit of angle"
    is_other = names.is_id(label) or names.role_of(label) in ("subject", "sequence") or names.is_count(label)
    return _UNLIKELY if is_other else _POSSIBLE, "it is the only column of numbers that could be angles"


def candidates(table: Table, options: ReadOptions) -> list[Candidate]:
    """The columns that could hold the angles, likeliest first."""
    taken = with_other_roles(table, options)
    unit = None if options.unit in WRITTEN_UNITS else options.unit
    dates = names.date_columns(table.columns) if options.unit in (None, "day-of-year") else []
    free = [name for name in table.columns if name not in {*taken, *dates}]
    found = [Candidate(name, *verdict) for name in free if (verdict := _judge(table, name, unit))]
    if dates:
        rank = _CERTAIN if options.unit else _POSSIBLE
        found.append(Candidate(",".join(dates), rank, "together they are a date"))
    return sorted(found, key=lambda candidate: -candidate.rank)


def _ask_column(problem: str, offered: list[str]) -> Question:
    return Question(f"{problem}: {listed(offered, 30)}.", "Choose one with --column.", "column", offered)


def choose_column(table: Table, options: ReadOptions) -> tuple[list[str], str]:
    """The column, or the columns that make up a date, and why."""
    wanted, why = options.column, ""
    if wanted is None:
        found = candidates(table, options)
        best = [candidate for candidate in found if candidate.rank == found[0].rank]
        only = next(iter(table.columns))
        if len(table.columns) == 1 and not _is_row_numbers(table.columns[only], only, is_first=False):
            return [only], "it is the only one"
        varied = [
            own
            for own in best
            if own.column not in table.columns or not _is_constant(table.columns[own.column])
        ]
        if best and not varied:
            problem = f"Column {listed([best[0].column])} has the same value in every row. The columns are"
            raise _ask_column(problem, list(table.columns))
        if len(best := varied) > 1:
            raise _ask_column("Several columns could hold the angles", [own.column for own in best])
        if not best or (best[0].rank == _UNLIKELY and names.is_other(table.label(best[0].column))):
            raise _ask_column("No column looks like angles among", list(table.columns))
        wanted, why = best[0].column, best[0].why
    parts = wanted.split(",") if "," in wanted and wanted.strip() not in table.columns else [wanted]
    if not all(map(table.lookup, parts)) and table.lookup(wanted):
        parts = [wanted]
    return [table.find(part, "column") for part in parts], why
