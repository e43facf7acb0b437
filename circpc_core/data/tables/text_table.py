"""Delimited and whitespace tables: finding the separator, and splitting every row by it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from circpc_core.data.options import SEPARATORS, Question, ReadOptions
from circpc_core.data.tables.layout import COMMENT, TOP_ROWS, Layout, Row, assemble, find_layout, is_comment
from circpc_core.data.tables.table import MAX_CELLS, MAX_ROWS, Column, Rows, Table, check_shape
from circpc_core.data.vocabulary import cells, names
from circpc_core.errors import InputError

_NONE = SEPARATORS["none"]
_DECIMAL_COMMA = re.compile(r"\s*[+-]?\d+,(\d+)(e[+-]?\d+)?[^\d,]*", re.IGNORECASE)
# What is left in a cell when its row was split at the wrong character.
_UNSPLIT = re.compile(r"[;|\t]|\S,\S|^\d+\"?\s|\s\"?\d+$")
_LONGEST_LINE = 100_000
_BLOCK = 2**20


def split(line: str, separator: str) -> list[str]:
    line = line[:_LONGEST_LINE].replace("\r", " ")
    if separator == " ":
        line = COMMENT.sub("#", line, count=1) if COMMENT.match(line) else line
        line = line.replace("\t", " ").strip()
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _split_top(lines: Sequence[str], separator: str) -> list[Row]:
    rows: list[Row] = [split(line, separator) for line in lines]
    if separator != " ":
        return rows
    # Names such as "wind dir (deg)" have spaces of their own.
    width = Counter(map(len, rows[len(rows) // 2 :])).most_common(1)[0][0]
    for index, line in enumerate(lines):
        if len(rows[index]) > width:
            regrouped = (re.split(gap, line.strip()) for gap in (r"\s{2,}|\t", r"\s+(?![\s(\[])"))
            rows[index] = next((row for row in regrouped if len(row) == width), rows[index])
    return rows


def _one_column(lines: Sequence[str], tail: Sequence[str], decimal: str | None) -> bool:
    """Whether each line is a single value, though it may hold a space or a comma: 5:15 pm, or 10,5."""
    kinds = Counter(cells.kind(line) for line in tail if "\t" not in line.strip())
    if kinds.total() - kinds["text"] - kinds["empty"] < 0.8 * len(tail):
        return False
    if any(re.fullmatch(r"\s*\d{1,3}( \d{3})+([.,]\d+)?\s*|.*,\s*", line) for line in tail):
        return False
    commas = [match for line in lines if (match := _DECIMAL_COMMA.fullmatch(line))]
    if not commas or decimal:
        return not commas or decimal == "comma"
    above = [line for line in lines[: lines.index(commas[0].string)] if line.strip()]
    if above and (not COMMENT.match(above[-1]) or names.is_angular(above[-1])):
        return len(split(above[-1], ",")) == 1
    if any("," not in line for line in tail) or any(re.fullmatch(r"0\d+|\d{5,}", m[1]) for m in commas):
        return True
    raise Question(
        f"“{commas[0].string.strip()}” could be one number with a decimal comma, or two columns.",
        "Give --decimal comma for one number, or --decimal point for two columns.",
        "decimal",
        ["comma", "point"],
    )


def find_separator(lines: Sequence[str], decimal: str | None) -> str:
    body = [line for line in lines if line.strip(" \t,;") and not COMMENT.match(line)]
    tail = body[len(body) // 2 :][-40:]
    if not tail or _one_column(lines, tail, decimal):
        return _NONE
    candidates = []
    for separator in "\t;|, ":
        rows = [split(line, separator) for line in tail]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if separator == " ":
            has_values = sum(any(cells.kind(cell) in cells.VALUE_KINDS for cell in row[:20]) for row in rows)
            # "Wind from the north" is one label, unless a header has as many words.
            is_table = any(map(str.isdigit, "".join(tail))) or len(split(body[0], " ")) in widths
            if is_table and min(has_values, widths.total()) > 0.5 * len(rows):
                candidates.append(separator)
        elif widths.total() >= 0.5 * len(rows):
            candidates.append(separator)
    if len(candidates) < 2:
        return candidates[0] if candidates else _NONE

    def merit(separator: str) -> tuple[bool, ...]:
        rows = _split_top(lines, separator)
        layout = find_layout(rows)
        data = [row[:50] for row in rows[layout.start :][-10:] if row]
        has_values = any(cells.kind(cell) in cells.VALUE_KINDS for row in data for cell in row)
        unsplit = sum(
            any(_UNSPLIT.search(cell) and cells.kind(cell) == "text" for cell in row) for row in data
        )
        header = () if layout.header is None else rows[layout.header]
        fits = len(header) > 1 and abs(len(header) - max(map(len, data), default=0)) <= 1
        return has_values, fits and any(map(names.is_angular, header)), 2 * unsplit < len(data), fits

    # Ties go to the first: a comma is more often a decimal mark than a semicolon is part of a value.
    return max(candidates, key=merit)


def _single_spaced(body: bytes) -> bytes:
    body = body.replace(b"\t", b" ").replace(b"\r\n", b"\n")
    while b"  " in body:
        body = body.replace(b"  ", b" ")
    return body.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")


def _parse(body: bytes | memoryview, separator: str, width: int, odd: dict[int, str] | None) -> pa.Table:
    """Every cell as text. Rows of another width go to `odd` by position, or raise if it is None."""

    def keep_aside(row: pyarrow.csv.InvalidRow) -> str:
        assert odd is not None
        odd[row.number - 1] = row.text
        return "skip"

    # Each block makes an array for every column, so a wide table needs long blocks.
    numbered, block = [str(index) for index in range(width)], max(_BLOCK, 2048 * width)
    return pyarrow.csv.read_csv(
        pa.py_buffer(body),
        # Arrow knows a row's number only when it reads on one thread.
        pyarrow.csv.ReadOptions(column_names=numbered, use_threads=odd is None, block_size=block),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            ignore_empty_lines=False,
            newlines_in_values=True,
            invalid_row_handler=None if odd is None else keep_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(numbered, pa.string()), check_utf8=False),
    )


def _columns(body: bytes | memoryview, separator: str, width: int) -> tuple[list[Column], dict[str, Rows]]:
    try:
        return _parse(body, separator, width, None).columns, {}
    except pa.ArrowInvalid:
        odd: dict[int, str] = {}
        regular = _parse(body, separator, width, odd)
    unusable: dict[str, list[int]] = {}
    mended = []
    for position, text in odd.items():
        row = split(re.sub(r"[\r\n]+", " ", text), separator)
        if is_comment(row):
            unusable.setdefault("comment", []).append(position)
        elif any(cell.strip() for cell in row[width:]):
            unusable.setdefault("more cells than the header has", []).append(position)
        elif separator == " " and row:
            # With only spaces between them, nothing shows which cell is absent.
            unusable.setdefault("fewer cells than the header has", []).append(position)
        mended.append(row[:width] + [""] * (width - len(row)))
    is_odd = np.zeros(len(regular) + len(odd), dtype=bool)
    is_odd[list(odd)] = True
    order = np.where(is_odd, len(regular) + np.cumsum(is_odd), np.cumsum(~is_odd)) - 1
    extra = pa.table(list(zip(*mended, strict=True)), schema=regular.schema)
    joined = pa.concat_tables([regular, extra]).take(order)
    return joined.columns, {why: np.array(rows, dtype=np.intp) for why, rows in unusable.items()}


def _one_a_line(line: str) -> bytes | None:
    """A single line of values, such as "10, 20, 30", as a column."""
    if cells.kind(line) in cells.VALUE_KINDS and not re.fullmatch(r"[\d ]+", line):
        return None
    for gap in (r"[;\t]", r",\s+", r"\s+", ","):
        values = re.split(gap, line.rstrip(",;"))
        kinds = {cells.kind(value) for value in values[:200]} - {"missing", "empty"}
        if len(values) > 1 and len(kinds) == 1 and kinds != {"text"}:
            return "\n".join(["value", *values]).encode()
    return None


def parse_text(content: bytes, options: ReadOptions) -> Table:
    """`content` is UTF-8."""
    # Arrow takes any line end, but the top rows are split here, at line feeds.
    if b"\r" in content and re.search(rb"\r[^\n]", content[:_BLOCK]):
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    content = content.rstrip(b"\x1a\0")
    if b"\n" not in content[:_BLOCK].strip() and not options.separator:
        check_shape(max(map(content.count, b",;\t ")))
        content = _one_a_line(content.decode().strip()) or content
    raw = list(islice(io.BytesIO(content), TOP_ROWS + (options.header_row or 0) % MAX_ROWS))
    lines = [line[:_LONGEST_LINE].decode(errors="ignore").rstrip("\r\n") for line in raw]
    if not any(line.strip() for line in lines):
        raise InputError("The file is empty. Put one angle in each row.")
    hint = re.fullmatch(r'"?sep=([\t;|, ])"?', lines[0], re.IGNORECASE)
    if hint:
        lines[0] = ""
    stated = SEPARATORS[options.separator] if options.separator else hint and hint[1]
    separator = stated or find_separator(lines, options.decimal)
    top = _split_top(lines, separator)
    layout = find_layout(top, options.header_row)
    columns, unusable = _body(content, sum(map(len, raw[: layout.start])), separator, layout, top)
    return replace(assemble(layout, columns, top, unusable), decimal=options.decimal)


def _body(
    content: bytes, offset: int, separator: str, layout: Layout, top: Sequence[Row]
) -> tuple[list[Column], dict[str, Rows]]:
    width = len(layout.names)
    # A file that is too short to pass either limit is spared the count.
    if len(content) > min(MAX_ROWS, MAX_CELLS // width):
        check_shape(content.count(b"\n", offset) - TOP_ROWS, width)
    if offset >= len(content):
        return [pa.chunked_array([], pa.string())] * width, {}
    body: bytes | memoryview = memoryview(content)[offset:]
    if separator == " ":
        body = _single_spaced(bytes(body))
    elif (padded := f'{separator} "'.encode()) in content[:_BLOCK]:
        # Arrow honours a quote only directly after the separator.
        body = bytes(body).replace(padded, f'{separator}"'.encode())
    # A header may end in a separator that the rows lack.
    usual = Counter(len(row) for row in top[layout.start :] if row).most_common(1)
    written = min(width, usual[0][0]) if usual and not any(layout.names[usual[0][0] :]) else width
    try:
        columns, unusable = _columns(body, separator, written)
    except (pa.ArrowInvalid, csv.Error):
        raise InputError(
            "The rows cannot be split into columns: a line is over 1 MB long, or a quotation mark is "
            "never closed. Mend the file, or save it again as CSV."
        ) from None
    if b'"' in content:
        _check_quotes(columns, content.count(b"\n", offset), separator, layout.start + 1)
    blank = pa.chunked_array([pa.repeat("", len(columns[0]))]) if written < width else None
    return [*columns, *[blank] * (width - written)], unusable


def _check_quotes(columns: Sequence[Column], lines: int, separator: str, first_row: int) -> None:
    """A stray quotation mark makes one cell of all the rows up to the next, and they would go uncounted."""
    if len(columns[0]) >= lines:
        return
    whole_row = rf"\n(?:[^\n{separator}]*[{separator}]){{{min(len(columns) - 1, 50)}}}[^\n]*\n"
    for column in columns:
        position = pc.index(pc.match_substring_regex(column, whole_row), True).as_py()
        if position >= 0:
            raise InputError(
                f"A quotation mark in row {first_row + position} is not closed, and hides the rows after it. "
                "Close it or remove it."
            )
