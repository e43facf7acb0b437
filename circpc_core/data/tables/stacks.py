"""Text that holds several tables, one under another."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from circpc_core.data.options import ReadOptions
from circpc_core.data.tables.layout import Layout, Row, is_comment, is_value
from circpc_core.data.tables.sheets import read_sheet
from circpc_core.data.tables.table import Table, distinct_names
from circpc_core.data.tables.text_table import BLOCK, blocks, outline, parse_text
from circpc_core.data.vocabulary import cells, names
from circpc_core.errors import InputError

# A line of words under one with a digit, or under a blank one.
_WORDS = r"(?:[^\d\n]|[A-Za-z_]\d+)*"
_BREAK = rf'\d[^\n]*\n{_WORDS}[A-Za-z]{{2}}[,;\t| "]{_WORDS}\n|[^\s,;][ \t,;\r]*\n(?:[ \t,;\r"]*\n)+[^\d\n]'
_CELLS = re.compile(rb"[^\n]*[,;\t|][^\w\n]*\w")
_TITLES = re.compile(rb"(?m)(^([A-Za-z#][^\r\n,;\t|]*)?[,;\t|\r]*\n)*\Z")
_MOST_TABLES, _MOST_UNTITLED = 200, 25


def _has_words(block: NDArray[np.uint8]) -> bool:
    is_letter = block > 64
    return bool(np.any(is_letter[1:] & is_letter[:-1]))


def _opens_with_no_digit(block: NDArray[np.uint8]) -> bool:
    return bool(np.any((block[:-1] == 10) & (block[1:] - 48 > 9)))


def _breaks(content: bytes) -> Iterator[int]:
    """Where a table may start. The search ends where no later line has a word, or all open with a digit."""
    last = len(pieces := blocks(content)) - 1
    for could_break in (_has_words, _opens_with_no_digit):
        last = next((at for at in range(last, 0, -1) if could_break(pieces[at])), 0)
    start, end = 0, min(len(content), BLOCK * (last + 1) + 4096)
    untitled = 0
    while untitled < _MOST_UNTITLED:
        bounds = pa.py_buffer(np.array([start, end], np.int32))
        rest = pa.Array.from_buffers(pa.binary(), 1, [None, bounds, pa.py_buffer(content)])
        if (found := pc.find_substring_regex(rest, _BREAK)[0].as_py()) < 0:
            return
        earliest = start
        start = top = content.index(b"\n", start + found) + 1
        if _CELLS.match(content, start, start + 500):
            top = next(_TITLES.finditer(content, max(earliest, start - 500), start)).start()
        lines = content[top : top + 500].lstrip(b",;\t\r\n").decode(errors="ignore").splitlines() or [""]
        # One word such as South may be a title, but two are rows.
        is_data = re.search(r"[,;\t|]-?\d", lines[0]) or all(map(is_value, [*filter(None, lines)][:2]))
        # Blank rows and rows with a word for a value can be many, and each search takes time.
        untitled += bool(is_data or _CELLS.match(lines[0].encode()))
        if not is_data:
            yield top


def _heads(content: bytes, options: ReadOptions) -> Iterator[tuple[int, str, Layout, int]]:
    """Each stretch with a header over values: its start, its title, its layout, and roughly its rows."""
    start, breaks = 0, sorted(set(islice(_breaks(content), 2 * _MOST_TABLES)))
    for end in [*breaks, len(content)] if breaks else ():
        with suppress(InputError):
            _, top, layout = outline(content[start : min(end, start + 50_000)].splitlines()[:100], options)
            body = [row for row in top[layout.start :] if any(row)]
            rows = Counter(map(len, body)).most_common(1)[0][1] if body else 0
            is_named = layout.values[3:] or all(cells.kind(layout.names[i]) == "text" for i in layout.values)
            if rows > 0.7 * len(body) and layout.values and layout.header is not None and is_named:
                titles = (" ".join(filter(None, row)) for row in top[: layout.header] if not is_comment(row))
                yield start, next(filter(None, titles), "")[:60].rstrip(":"), layout, rows
            # A title stays with the table under it.
            start = end if layout.values and rows > (layout.header is None) else start


def _tables(content: bytes, options: ReadOptions) -> dict[int, tuple[str, Row]]:
    """Titles and names by their starts. No stray row opens a table, and the pages of one stay together."""
    found: dict[int, tuple[str, Row]] = {}
    is_preamble = True
    for start, title, layout, rows in _heads(content, options):
        last_title, last = found[max(found)] if found else ("", ())
        is_angular = any(names.is_angular(layout.names[index]) for index in layout.values)
        is_apart = layout.header or len(layout.names) != len(last)
        is_other = (is_apart and (is_angular or layout.values[1:])) or {*last} & {*layout.names} - {""}
        if is_preamble and layout.names != last:
            # Details such as "Latitude,52.1" are no table.
            is_preamble = not is_angular and rows < (3 if layout.names[2:] else 15)
            found = {0: (title, layout.names)}
        elif title not in ("", last_title) if layout.names == last else is_other:
            found[start], is_preamble = (title, layout.names), False
    return found


def parse_stack(content: bytes, options: ReadOptions) -> Table:
    """`content` is UTF-8."""
    # Arrow takes any line end, but the top rows are split at line feeds.
    if b"\r" in content and re.search(rb"\r[^\n]", content[: 2**20]):
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if options.header_row == 0 or len(found := _tables(content, options)) < 2:
        return parse_text(content, options)
    titles = distinct_names([own[0] or f"Table {number}" for number, own in enumerate(found.values(), 1)])
    spans = dict(zip(titles, pairwise([*found, len(content)]), strict=True))

    def above(title: str) -> int:
        return content.count(b"\n", 0, spans[title][0])

    def merit(title: str) -> int:
        if options.header_row:
            return above(title) if above(title) < options.header_row else -1
        return any(map(names.is_direction, found[spans[title][0]][1]))

    def read(title: str, inner: str | None) -> Table:
        return parse_text(content[slice(*spans[title])], replace(options, sheet=inner), above(title))

    return read_sheet("table", titles, options.sheet, max(titles, key=merit), read)
