"""Delimited and whitespace tables: finding the separator, and splitting every row by it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from circpc_core.data.options import SEPARATORS, Question, ReadOptions
from circpc_core.data.tables.layout import COMMENT, Layout, Row, assemble, find_layout, is_comment, is_value
from circpc_core.data.tables.table import MAX_ROWS, Column, Rows, Table, check_shape
from circpc_core.data.tables.tally import bins_across, unfolded
from circpc_core.data.vocabulary import cells, names
from circpc_core.errors import InputError

_NONE = SEPARATORS["none"]
# What is left in a cell when its row was split at the wrong character.
_UNSPLIT = re.compile(r"[;|\t]|\S,\S|^\d+\"?\s|\s\"?\d+$")
_TOP_ROWS, _LONGEST_PREAMBLE, _MEGABYTE = 600, 50_000, 2**20
BLOCK = 2**18


def blocks(content: bytes) -> list[NDArray[np.uint8]]:
    """Pieces that fit the processor's cache, in which NumPy searches faster than the methods of bytes do."""
    return np.split(np.frombuffer(content, np.uint8), range(BLOCK, len(content), BLOCK))


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = COMMENT.sub("#", line, count=1) if COMMENT.match(line) else line
        line = line.replace("\t", " ").strip()
    try:
        return next(csv.reader([line.replace("\r", " ")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # a cell of over 128 KB
        return line.split(separator)


def top_lines(content: bytes, most: int = _TOP_ROWS) -> list[bytes]:
    """The first lines, and as many more as it takes to reach some that look like the last ones."""

    def look(line: bytes) -> tuple[object, ...]:
        return *map(line.count, b",;\t|"), line.startswith(b"#"), line.lstrip(b" -")[:1].isdigit()

    file = io.BytesIO(content)
    lines = list(islice(file, 60))
    lines += islice(file, most - 60 if file.tell() < _MEGABYTE else 0)
    usual = Counter(map(look, content[-_MEGABYTE // 16 :].rstrip().splitlines()[-5:])).most_common(1)
    is_prose = len(re.findall(rb"[A-Za-z]", seen := b"".join(lines[-40:])[-4000:])) > len(seen) / 3
    if usual and is_prose and usual[0][0] not in map(look, lines[-40:-25]):
        more = list(islice(file, _LONGEST_PREAMBLE))
        lines += more[: next((i + 60 for i, line in enumerate(more) if look(line) == usual[0][0]), 0)]
    return lines


def _split_top(lines: Sequence[str], separator: str) -> list[Row]:
    rows: list[Row] = [split(line, separator) for line in lines]
    width = Counter(map(len, rows[len(rows) // 2 :][-50:])).most_common(1)[0][0]
    # A header may be split another way than its rows, and names such as "wind dir (deg)" have spaces.
    gaps = [r"\s*[,;|]\s*", r"\s{2,}|\t", *[r"\s+(?![\s(\[])"] * (separator == " ")]
    for index, line in enumerate(lines):
        is_odd = len(rows[index]) != width or (separator == " " and ", " in line)
        if is_odd and width > 1 and (separator == " " or COMMENT.match(line)):
            regrouped = (re.split(gap, line.strip()) for gap in gaps)
            rows[index] = next((row for row in regrouped if len(row) == width), rows[index])
    return rows


def _one_column(lines: Sequence[str], tail: Sequence[str], decimal: str | None) -> bool:
    """Whether each line is a single value, though it may hold a space or a comma: 5:15 pm, or 10,5."""
    kinds = Counter(cells.kind(line) for line in tail if "\t" not in line.strip())
    if kinds.total() - kinds["text"] - kinds["empty"] < 0.8 * len(tail):
        return False
    if all(line.startswith(",") for line in tail):
        return False
    if any(re.fullmatch(r"\s*\d{1,3}( \d{3})+([.,]\d+)?\s*|.*,\s*", line) for line in tail):
        return False
    commas = [line for line in lines if re.search(r"\d,\d", line) and cells.kind(line) == "number"]
    if not commas or decimal:
        return not commas or decimal == "comma"
    above = (line for line in reversed(lines[: lines.index(commas[0])]) if cells.kind(line) == "text")
    header = next((line for line in above if not COMMENT.match(line) or names.is_angular(line)), "")
    # The header shows the separator, unless it is like "Direction, degrees".
    if header and not (", " in header and names.is_unit(header.partition(", ")[2])):
        return len(split(header, ",")) == 1
    has_long_fraction = any(re.match(r"[^.]*,(0\d|\d{5})\d*$", line.strip()) for line in commas)
    if has_long_fraction or any("," not in line for line in tail):
        return True
    raise Question(
        f"“{commas[0].strip()}” could be one number with a comma in it, or two columns.",
        "Give --decimal comma for one number, or --decimal point for two columns.",
        "decimal",
        ["comma", "point"],
    )


def _find_separator(lines: Sequence[str], decimal: str | None) -> str:
    body = [line for line in lines if line.strip(" \t,;") and not COMMENT.match(line)]
    tail = body[len(body) // 2 :][-40:]

    def splits(separator: str) -> bool:
        rows = [row for line in tail if len(row := split(line, separator)) > 1]
        if separator != " ":
            return 2 * len(rows) >= len(tail)
        # "Wind from the north" is one label, unless a header has as many words.
        is_table = any(map(str.isdigit, "".join(tail))) or len(split(body[0], " ")) in map(len, rows)
        return is_table and 2 * sum(any(map(is_value, row[:20])) for row in rows) > len(tail)

    def merit(separator: str) -> tuple[bool, ...]:
        rows = _split_top(lines, separator)
        layout = find_layout(rows)
        data = [row for row in rows[layout.start :][-10:] if row]
        unsplit = sum(any(_UNSPLIT.search(c) and cells.kind(c) == "text" for c in row[:50]) for row in data)
        header = () if layout.header is None else rows[layout.header]
        fits = len(header) > 1 and abs(len(header) - max(map(len, data), default=0)) <= 1
        has_values = any(is_value(cell) for row in data for cell in row[:50])
        return has_values, fits and any(map(names.is_angular, header)), 2 * unsplit < len(data), fits

    found = [] if not tail or _one_column(lines, tail, decimal) else list(filter(splits, "\t;|, "))
    # Ties go to the first: a comma is more often a decimal mark than a semicolon is part of a value.
    return max(found, key=merit) if len(found) > 1 else found[0] if found else _NONE


def _is_fixed_width(lines: Sequence[str], separator: str, layout: Layout) -> bool:
    """Fields that run together, or that are sometimes left blank, in lines that nothing but spaces divides."""
    tail = [line for line in lines[layout.start :][-40:] if line.strip()]
    if len(tail) < 3 or separator not in (" ", _NONE):
        return False
    run_together = r"(?<![\d.,])\d{15}|\d\.\d+[-+]?\d\.\d+[-+]?\d\.\d|\d{6}[-+A-Z]\d{3,}[-+A-Z]\d"
    if (layout.header is None or not layout.values) and all(re.search(run_together, line) for line in tail):
        return True
    uneven = sum(len(split(line, " ")) != len(layout.names) for line in tail)
    is_aligned = len(set(map(len, tail))) == 1 and all("  " in line for line in tail)
    return separator == " " and is_aligned and uneven > max(1, len(tail) / 5)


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
    numbered, block = [str(index) for index in range(width)], max(_MEGABYTE, 2048 * width)
    # Arrow's threads may let go of the bytes late. If those were Python's and it were exiting, it would abort.
    own, has_quotes = pa.allocate_buffer(len(body)), b'"' in cast(bytes, memoryview(body).obj)
    memoryview(own).cast("B")[:] = body
    return pyarrow.csv.read_csv(
        own,
        # Arrow knows a row's number only when it reads on one thread.
        pyarrow.csv.ReadOptions(column_names=numbered, use_threads=odd is None, block_size=block),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            ignore_empty_lines=False,
            newlines_in_values=has_quotes,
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
    if is_value(line) and not re.fullmatch(r"[\d ]+", line):
        return None
    for gap in (r"[;\t]", r",\s+", r"\s+", ","):
        values = re.split(gap, line.rstrip(",;"))
        kinds = {cells.kind(value) for value in values[:200]} - {"missing", "empty"}
        if len(values) > 1 and len(kinds) == 1 and kinds != {"text"}:
            return "\n".join(["value", *values]).encode()
    return None


def outline(
    raw: Sequence[bytes], options: ReadOptions, header_row: int | None = None
) -> tuple[str, list[Row], Layout]:
    """The separator of these lines, their cells and their layout."""
    lines = [line[: 2 * _MEGABYTE].decode(errors="ignore").rstrip("\r\n") for line in raw]
    if not any(line.strip() for line in lines):
        raise InputError("The file is empty. Put one angle in each row.")
    if hint := re.fullmatch(r'"?sep=([\t;|, ])"?', lines[0], re.IGNORECASE):
        lines[0] = ""
    stated = SEPARATORS[options.separator] if options.separator else hint and hint[1]
    separator = stated or _find_separator(lines, options.decimal)
    layout = find_layout(top := _split_top(lines, separator), header_row)
    if not stated and _is_fixed_width(lines, separator, layout):
        raise Question(
            "These look like fixed-width records, whose fields only their positions tell apart.",
            "Split them into columns in a spreadsheet and save them as CSV, or give the --separator.",
            "separator",
        )
    return separator, top, layout


def parse_text(content: bytes, options: ReadOptions, above: int = 0) -> Table:
    """One table in UTF-8, which has `above` lines before it in its file."""
    if b"\n" not in content[: 2 * _MEGABYTE].strip() and not options.separator:
        check_shape(max(map(content.count, b",;\t ")))
        content = _one_a_line(content.decode().strip()) or content
    header_row = options.header_row and options.header_row - above
    raw = top_lines(content, _TOP_ROWS + (header_row or 0) % MAX_ROWS)
    separator, top, layout = outline(raw, options, header_row)

    def read(layout: Layout) -> Table:
        columns, unusable = _body(content, sum(map(len, raw[: layout.start])), separator, layout, top)
        return replace(assemble(layout, columns, top, unusable, above), decimal=options.decimal)

    # Headings that are numbers pass for the first row of data.
    is_open = header_row is None and not all(layout.names[index] for index in layout.values)
    for row in [layout.start] * is_open + [layout.header]:
        if row is not None and row + 1 < len(top) and bins_across(top[row]):
            return unfolded(read(find_layout(top, row + 1)), options.sheet)
    return read(layout)


def _body(
    content: bytes, offset: int, separator: str, layout: Layout, top: Sequence[Row]
) -> tuple[list[Column], dict[str, Rows]]:
    width = len(layout.names)
    lines = sum(int(np.count_nonzero(block == 10)) for block in blocks(content)) - layout.start
    check_shape(lines - _TOP_ROWS, width)
    if offset >= len(content):
        return [pa.chunked_array([], pa.string())] * width, {}
    body: bytes | memoryview = memoryview(content)[offset:]
    if separator == " ":
        body = _single_spaced(bytes(body))
    elif (padded := f'{separator} "'.encode()) in content[:_MEGABYTE]:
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
        _check_quotes(columns, lines, separator, layout.start + 1)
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
