"""Finding the header, the units and the first row of data among the top rows of a sheet or a text file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from circpc_core.data.options import Question, counted
from circpc_core.data.tables.table import Column, Rows, Table, check_shape, distinct_names
from circpc_core.data.vocabulary import cells, names
from circpc_core.data.vocabulary.cells import VALUE_KINDS, Kind

Row = Sequence[str]
COMMENT = re.compile(r"\s*(?:#(?!#|[A-Z/0]+[!?]|N/A|NV)|##+(?=.*\w)|%(?=.*\w)|//(?=.*\w))\s*")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totaal|mean|average|mittelwert|moyenne|median):?")
_RULE = re.compile(r"\s*(:?[-=]{2,}:?)?\s*")
# Enough columns to tell a header from data, however wide the table is.
_JUDGED = 150


@dataclass(frozen=True)
class Layout:
    """Rows count from 0 here. `names` has an entry, which may be blank, for every column.

    `values` are the positions of the columns that hold values.
    """

    header: int | None
    start: int
    names: Row
    units: Row = ()
    aliases: Sequence[Row] = ()
    values: Sequence[int] = ()


def is_comment(row: Row) -> bool:
    return bool(row and COMMENT.match(row[0]))


def is_value(cell: str) -> bool:
    return cells.kind(cell) in VALUE_KINDS


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _fit(row: Row, width: int) -> list[str]:
    return [cell.strip() for cell in row[:width]] + [""] * (width - len(row))


class _Top:
    """The top rows, judged against the last of them, which are data if any are."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        body = [row for row in rows if _filled(row) and not is_comment(row)]
        self.tail = body[len(body) // 2 :][-25:]
        widths = Counter(map(len, self.tail))
        self.width = max(widths, key=lambda width: (widths[width], width), default=1)
        self.usual_filled = int(np.median([_filled(row) for row in self.tail] or [1]))
        check_shape(0, self.width)

    @cached_property
    def kinds(self) -> dict[int, Kind]:
        """The kind of each column that holds values."""
        found = {}
        for index in range(min(self.width, _JUDGED)):
            seen = Counter(cells.kind(row[index]) for row in self.tail if index < len(row))
            best = max(VALUE_KINDS, key=lambda kind: seen[kind])
            if seen[best] and seen[best] >= seen["text"]:
                found[index] = best
        return found

    def votes(self, row: Row) -> Counter[str]:
        """How many of the columns of values hold a value, a code for none, or a name in this row."""
        tally: Counter[str] = Counter()
        for index, usual in self.kinds.items():
            kind = cells.kind(row[index]) if index < len(row) else "empty"
            fits = kind == usual or (kind == "number" and usual != "time")
            tally["value" if fits else kind if kind in ("empty", "missing") else "name"] += 1
        return tally

    def is_data(self, row: Row) -> bool:
        if is_comment(row) or len(row) > 2 * self.width + 1 or 2 * _filled(row) < self.usual_filled:
            return False
        # pandas names the columns of an array 0, 1, 2 after a blank for its index.
        if len(row) > 1 and list(row) == ["", *map(str, range(len(row) - 1))]:
            return False
        tally = self.votes(row)
        return tally["value"] > tally["name"]

    def is_ragged(self, row: Row) -> bool:
        """A line of a preamble may be full of numbers, but it has a width of its own."""
        return len(row) != self.width and not is_comment(row) and self.votes(row)["name"] > 0

    def is_header(self, row: Row) -> bool:
        """Whether the row is wide enough to name the columns, and has names over the values."""
        tally, is_long = self.votes(row), _filled(row[self.width + 1 :])
        wide = self.width - 1 <= len(row) and is_long <= (0 if tally["value"] else self.width)
        full = _filled(row) >= min(2, self.usual_filled) or _filled(row[1:]) > 0
        full = full or (len(row) == 1 and _filled(row) == 1 and self.has_unnamed_row_numbers(row))
        is_named = tally["name"] >= max(tally["value"], 1) or (tally["value"] and not tally["name"])
        return wide and full and bool(is_named or not self.kinds)

    def is_units(self, row: Row) -> bool:
        written = [_uncomment(cell) for cell in row if cell.strip()]
        units = [cell for cell in written if names.is_unit(cell) and cells.kind(cell) in ("text", "missing")]
        telling = any(cells.kind(cell) == "text" for cell in units)
        return telling and 2 * len(units) >= len(written) and not self.votes(row)["value"]

    def is_stray_data(self, row: Row) -> bool:
        """A row with odd text in place of an angle, which must not pass for part of the header."""
        tally = self.votes(row)
        recurs = any(
            cell.strip() and any(cell in other[index : index + 1] for other in self.tail if other is not row)
            for index, cell in enumerate(row[:_JUDGED])
        )
        return not is_comment(row) and bool(tally["value"] or recurs or not tally["name"])

    def first_data(self) -> int:
        if not self.kinds:
            wide = (i for i, row in enumerate(self.rows) if self.is_header(row) and not is_comment(row))
            first = next(wide, 0)
            titled = first + 2 < len(self.rows) and not _filled(self.rows[first + 1])
            return first + (3 if titled else 1)
        rows = self.rows

        def data_from(start: int) -> int:
            for index, row in enumerate(rows[start:], start):
                near = rows[index : index + 6]
                if self.is_data(row) and not (self.votes(row)["name"] and any(map(self.is_ragged, near))):
                    return index
            return len(rows)

        first = data_from(0)
        if (header := self.header(first)) is not None and self._names_angles(rows[header]):
            return first
        # Details such as "Latitude,52.1" look like data, but the real header follows them.
        for index, row in enumerate(rows[first + 1 : first + 40], first + 1):
            tally, is_apart = self.votes(row), not _filled(rows[index - 1]) and _filled(row) >= self.width > 1
            is_new = tally["name"] and not tally["value"] and not is_comment(row) and row not in rows[:first]
            if is_new and (is_apart or self._names_angles(row)) and data_from(index) < len(rows):
                return data_from(index)
        return first

    def _names_angles(self, row: Row) -> bool:
        named = (row[index] for index in self.kinds if index < len(row))
        return self.is_header(row) and any(
            names.is_direction(cell) and cells.kind(cell) == "text" and len(cell) < 40 for cell in named
        )

    def header(self, first_data: int) -> int | None:
        """Each row that could name the columns costs its distance from the data, and more for each flaw."""
        costs, distance, ragged = {}, 0, 0
        for index in range(first_data - 1, max(first_data - 300, -1), -1):
            row = self.rows[index]
            if not self.is_header(row):
                ragged += len(row) != self.width and _filled(row) > 1 and not is_comment(row)
                distance += 1 if _filled(row) else 2
                continue
            is_stray = bool(self.kinds) and self.is_stray_data(row)
            if self.is_units(row):
                costs[index] = distance + 3.5
            elif self._names_angles(row) or (self.width == 1 and names.is_angular(row[0])):
                # A title with one comma in it is as wide as two columns.
                costs[index] = distance - (0.5 if self.width == 2 and " " in row[0].strip() else 2.5)
            elif ragged < 2:
                # Names differ from each other, but the units and methods under them repeat.
                repeats = 1 - len({cell.strip() for cell in row} - {""}) / max(self.width, len(row))
                costs[index] = distance + 1.5 * is_stray + 6 * is_comment(row) + 5 * repeats
            distance += not is_stray
        return min(costs, key=costs.__getitem__, default=None)

    def below(self, header: int, first_data: int) -> tuple[int, list[Row]]:
        """The first row of data, and the rows between that say more about the columns, with any units first."""
        more: list[Row] = []
        for index in range(header + 1, max(first_data, min(header + 2, len(self.rows)))):
            row = self.rows[index]
            if self.is_units(row):
                more.insert(0, [_uncomment(cell) for cell in row])
            elif _filled(row) and not is_comment(row):
                is_rule = all(_RULE.fullmatch(cell) for cell in row) and len("".join(row).strip()) > 3
                has_units = any(map(self.is_units, self.rows[header + 1 : header + 4]))
                is_wordy = self.width > 1 and (has_units or self.votes(row)["name"] > 1)
                if not is_rule and (not is_wordy or self.is_stray_data(row)):
                    return index, more
                more.append(row)
        return max(first_data, header + 1 + len(more)), more

    def has_unnamed_row_numbers(self, header: Row) -> bool:
        """R writes no name, not even a blank one, over its row names."""
        if len(header) != self.width - 1 or names.is_id(header[0]) or names.is_count(header[0]):
            return False
        firsts = [row[0] for row in self.tail]
        if not all(cell.isdecimal() and len(cell) < 10 for cell in firsts):
            return False
        return all(int(a) < int(b) for a, b in pairwise(firsts)) and all(row[-1].strip() for row in self.tail)


def _uncomment(cell: str) -> str:
    return cell[match.end() :] if (match := COMMENT.match(cell)) else cell


def _join(upper: list[str], lower: list[str]) -> tuple[Row, bool]:
    """Names joined from two rows, and whether the lower one cannot stand alone."""
    in_lower, in_upper = Counter(lower), Counter(filter(None, upper))
    joined, group, is_split = [], "", max(in_upper.values(), default=0) > 1
    for top, bottom in zip(upper, lower, strict=True):
        group, is_repeated = top or group, in_lower[bottom] > 1
        joined.append(f"{group if bottom and is_repeated else top} {bottom}".strip())
        is_split |= bool(top) and (is_repeated or not bottom)
    return joined, is_split


def find_layout(rows: Sequence[Row], header_row: int | None = None) -> Layout:
    """`header_row` is the user's choice, counting from 1, with 0 for none."""
    top = _Top(rows)
    if header_row and not (0 < header_row <= len(rows) and _filled(rows[header_row - 1])):
        raise Question(
            "That row is empty or outside the table, so it cannot be the header.",
            "Give another --header-row, or 0 if there is none.",
            "header_row",
        )
    first_data = top.first_data()
    header = top.header(first_data) if header_row is None else header_row - 1 if header_row else None
    if header is None:
        # Rows that begin with a code for a missing value are data too.
        usable = (
            index
            for index, row in enumerate(rows[:first_data])
            if _filled(row) and not is_comment(row) and len(row) == top.width
            if header_row == 0 or (top.votes(row)["missing"] and not top.votes(row)["name"])
        )
        return Layout(None, next(usable, first_data), [""] * top.width, values=list(top.kinds))
    if header_row:
        first_data = next((i for i in range(header + 1, len(rows)) if top.is_data(rows[i])), header + 1)
    start, more = top.below(header, first_data)
    written = [_uncomment(rows[header][0]) or rows[header][0], *rows[header][1:]]
    if top.has_unnamed_row_numbers(written):
        written, more = ["", *written], [["", *row] for row in more]
    width = max(top.width, len(written))
    lower, above = _fit(written, width), rows[header - 1] if header and not header_row else ()
    is_as_wide = width > 1 and top.width - 1 <= len(above) <= width + 1
    has_upper = is_as_wide and _filled(above[1:]) and not top.is_data(above)
    upper = _fit([_uncomment(above[0]), *above[1:]] if has_upper else (), width)
    (joined, is_split), more = _join(upper, lower), [_fit(row, width) for row in more]
    aliases = list(zip(joined, lower, upper, *more, strict=True))
    # Where no row is all units, the odd unit among other words still counts.
    units = [next(filter(names.is_unit, own[3:]), "") for own in aliases]
    units = list(more[0]) if more and top.is_units(more[0]) else units
    return Layout(header, start, joined if is_split else lower, units, aliases, list(top.kinds))


def _is_blank(column: Column) -> bool:
    return not pc.any(pc.not_equal(pc.utf8_trim_whitespace(column), "")).as_py()


def _footer(columns: Sequence[Column]) -> tuple[int, Rows]:
    """The number of rows without the blank ones at the end, and where the last few are totals."""
    length = len(columns[0])
    tail = list(zip(*(column[-200:].to_pylist() for column in columns[:_JUDGED]), strict=True))
    while tail and not _filled(tail[-1]):
        tail.pop()
        length -= 1
    labels = [cells.fold(next((cell for cell in row if cell.strip()), "")) for row in tail[-4:]]
    totals = [
        length - len(labels) + index
        for index, label in enumerate(labels)
        if _SUMMARY.fullmatch(label) and sum(label in map(cells.fold, row[:3]) for row in tail) == 1
    ]
    return length, np.array(totals, dtype=np.intp)


def assemble(
    layout: Layout, columns: Sequence[Column], top: Sequence[Row], unusable: dict[str, Rows], above: int
) -> Table:
    """The table of these columns of text, which start at the layout's first row of data."""
    length, totals = _footer(columns)
    every_name, first_row = distinct_names(layout.names), above + layout.start + 1
    kept = {
        name: column[:length]
        for name, written, column in zip(every_name, layout.names, columns, strict=True)
        if written or not (_is_blank(column[:100]) and _is_blank(column))
    }
    notes = ["The file has no header, so every row is data."] if layout.header is None else []
    if lines := sum(bool(_filled(row)) for row in top[: layout.start]) - (layout.header is not None):
        notes.append(f"The data start at row {first_row}, below {counted(lines, 'line')} of other text.")
    return Table(
        kept,
        units=dict(zip(every_name, layout.units, strict=False)),
        aliases={
            name: known for name, known in zip(every_name, layout.aliases, strict=False) if name in kept
        },
        first_row=first_row,
        header_row=0 if layout.header is None else above + layout.header + 1,
        unusable={"totals row": totals} | {why: rows[rows < length] for why, rows in unusable.items()},
        notes=tuple(notes),
        top=top[: max(15, layout.start + 5)],
        top_row=above + 1,
        unused=("sheet",),
    )
