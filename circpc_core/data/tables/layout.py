"""Finding the header, the units and the first row of data among the top rows of a sheet or a text file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

import numpy as np
import pyarrow.compute as pc

from circpc_core.data.options import Question, counted
from circpc_core.data.tables.table import Column, Rows, Table, check_shape, distinct_names
from circpc_core.data.vocabulary import cells, names
from circpc_core.data.vocabulary.cells import VALUE_KINDS, Kind

Row = Sequence[str]
TOP_ROWS = 600
COMMENT = re.compile(r"\s*(?:#(?!#|[A-Z/0]+[!?]|N/A|NV)|##+(?=.*\w)|%(?=.*\w)|//(?=.*\w))\s*")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totaal|mean|average|mittelwert|moyenne|median):?")
_RULE = re.compile(r"\s*(:?[-=]{2,}:?)?\s*")
# Enough columns to tell a header from data, however wide the table is.
_JUDGED = 150


@dataclass(frozen=True)
class Layout:
    """Rows count from 0 here. `names` has an entry, which may be blank, for every column."""

    header: int | None
    start: int
    names: Row
    units: Row = ()
    aliases: Sequence[Row] = ()


def is_comment(row: Row) -> bool:
    return bool(row and COMMENT.match(row[0]))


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

    def is_header(self, row: Row) -> bool:
        """Whether the row is wide enough to name the columns, and has names over the values."""
        tally = self.votes(row)
        wide = self.width - 1 <= len(row) and _filled(row[self.width + 1 :]) <= self.width
        full = _filled(row) >= min(2, self.usual_filled) or (len(row) > 1 and _filled(row[1:]) > 0)
        full = full or (len(row) == 1 and _filled(row) == 1 and self.has_unnamed_row_numbers(row))
        return wide and full and (tally["name"] + tally["value"] > 0 or not self.kinds)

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
        first = next((i for i, row in enumerate(self.rows) if self.is_data(row)), len(self.rows))
        if any(self._names_angles(row) for row in self.rows[max(0, first - 3) : first] if _filled(row) > 1):
            return first
        # Details such as "Latitude,52.1" look like data, but the real header follows them.
        for index in range(first + 1, min(first + 40, len(self.rows) - 1)):
            row, after_gap = self.rows[index], not _filled(self.rows[index - 1])
            if is_comment(row) or row in self.rows[:first] or self.votes(row)["value"]:
                continue
            if self._names_angles(row) or (after_gap and self.width > 1 and _filled(row) >= self.width):
                later = (i for i in range(index + 1, len(self.rows)) if self.is_data(self.rows[i]))
                if (start := next(later, None)) is not None and self.votes(row)["name"]:
                    return start
        return first

    def _names_angles(self, row: Row) -> bool:
        named = (row[index] for index in self.kinds if index < len(row))
        return self.is_header(row) and any(
            names.is_direction(cell) and cells.kind(cell) == "text" and len(cell) < 40 for cell in named
        )

    def header(self, first_data: int) -> int | None:
        """The nearest row above the data that can name its columns."""
        above = [i for i in range(first_data - 1, -1, -1) if self.is_header(self.rows[i])]
        plain = [i for i in above if not is_comment(self.rows[i])]
        # A remark between the header and the data is not the header.
        is_commented = any(self._names_angles(self.rows[i]) for i in above[:2] if i not in plain)
        if plain and not is_commented and first_data - plain[0] < 6:
            above = plain
        for place, index in enumerate(above):
            row = self.rows[index]
            higher = [self.rows[i] for i in above[place + 1 : place + 3] if index - i <= 2]
            if higher and (self.is_units(row) or (self.kinds and self.is_stray_data(row))):
                continue
            # Loggers put a row of units, and then one of methods, under the names.
            if len(higher) == 2 and self.is_units(higher[0]) and self.width > 1:
                continue
            unbroken = takewhile(plain.__contains__, range(index - 1, -1, -1))
            is_odd_value = self.width == 1 and not names.is_angular(row[0])
            if is_odd_value and any(names.is_angular(self.rows[i][0]) for i in unbroken):
                continue
            return index
        return None

    def start(self, header: int, first_data: int) -> tuple[int, Row]:
        """The first row after the header and its units, and those units."""
        units: Row = ()
        for index in range(header + 1, max(first_data, min(header + 2, len(self.rows)))):
            row = self.rows[index]
            if not units and self.is_units(row):
                units = [_uncomment(cell) for cell in row]
            elif _filled(row) and not is_comment(row):
                is_rule = all(_RULE.fullmatch(cell) for cell in row) and len("".join(row).strip()) > 3
                is_method = units and self.width > 1 and not self.is_stray_data(row)
                if not is_rule and not is_method:
                    return index, units
        return max(first_data, header + 1 + bool(units)), units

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


def _join(upper: list[str], lower: list[str]) -> tuple[Row, list[Row]]:
    """Names split over two rows. The upper one counts only if the lower cannot stand alone."""
    in_lower, in_upper = Counter(lower), Counter(filter(None, upper))
    joined, group, is_split = [], "", max(in_upper.values(), default=0) > 1
    for top, bottom in zip(upper, lower, strict=True):
        group, is_repeated = top or group, in_lower[bottom] > 1
        joined.append(f"{group if bottom and is_repeated else top} {bottom}".strip())
        if top and (is_repeated or not bottom):
            is_split = True
    return joined if is_split else lower, [list(pair) for pair in zip(joined, lower, strict=True)]


def find_layout(rows: Sequence[Row], header_row: int | None = None) -> Layout:
    """`header_row` is the user's choice, counting from 1, with 0 for none."""
    top = _Top(rows)
    if header_row and (header_row > len(rows) or not _filled(rows[header_row - 1])):
        raise Question(
            f"Row {header_row} is empty or past the end, so it cannot be the header.",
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
        return Layout(None, next(usable, first_data), [""] * top.width)
    if header_row:
        first_data = next((i for i in range(header + 1, len(rows)) if top.is_data(rows[i])), header + 1)
    start, units = top.start(header, first_data)
    written = [_uncomment(rows[header][0]) or rows[header][0], *rows[header][1:]]
    if top.has_unnamed_row_numbers(written):
        written, units = ["", *written], ["", *units]
    width = max(top.width, len(written))
    lower, above = _fit(written, width), rows[header - 1] if header and not header_row else ()
    is_as_wide = width > 1 and top.width - 1 <= len(above) <= width + 1
    if is_as_wide and _filled(above[1:]) and not top.is_data(above):
        joined, aliases = _join(_fit([_uncomment(above[0]), *above[1:]], width), lower)
        return Layout(header, start, joined, _fit(units, width), aliases)
    return Layout(header, start, lower, _fit(units, width))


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
    layout: Layout, columns: Sequence[Column], top: Sequence[Row], unusable: dict[str, Rows] | None = None
) -> Table:
    """The table of these columns of text, which start at the layout's first row of data."""
    length, totals = _footer(columns)
    every_name, first_row = distinct_names(layout.names), layout.start + 1
    kept = {
        name: column[:length]
        for name, written, column in zip(every_name, layout.names, columns, strict=True)
        if written or not (_is_blank(column[:100]) and _is_blank(column))
    }
    notes = ["The file has no header, so every row is data."] if layout.header is None else []
    skipped = layout.start if layout.header is None else layout.header
    if lines := sum(bool(_filled(row)) for row in top[:skipped]):
        notes.append(f"The data start at row {first_row}, below {counted(lines, 'line')} of other text.")
    return Table(
        kept,
        units=dict(zip(every_name, layout.units, strict=False)),
        aliases={
            name: known for name, known in zip(every_name, layout.aliases, strict=False) if name in kept
        },
        first_row=first_row,
        header_row=0 if layout.header is None else layout.header + 1,
        unusable={"totals row": totals}
        | {why: rows[rows < length] for why, rows in (unusable or {}).items()},
        notes=tuple(notes),
        top=top[: max(15, layout.start + 5)],
    )
