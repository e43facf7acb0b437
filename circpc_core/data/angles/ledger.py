"""The account of one reading: which rows are still in use, why each other one is not, and what to tell."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from circpc_core.angles import Floats, floats
from circpc_core.data.tables.table import Column, Mask, Rows

Sliceable = TypeVar("Sliceable", Floats, Rows)


class Ledger:
    def __init__(self, length: int) -> None:
        self.used: Mask = np.ones(length, dtype=bool)
        self.dropped: dict[str, Rows] = {}
        self.notes: list[str] = []
        self.warnings: list[str] = []
        # Why each of the options that were given can do nothing here.
        self.idle: dict[str, str] = {}

    def drop(self, reason: str, rows: Rows | Mask) -> None:
        """A row counts under the first reason that it meets."""
        positions = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp)
        if len(positions := positions[self.used[positions]]):
            self.used[positions] = False
            earlier = self.dropped.get(reason)
            self.dropped[reason] = positions if earlier is None else np.sort(np.append(earlier, positions))

    @classmethod
    def of(cls, used: Mask) -> "Ledger":
        """A fresh one for these rows, in which to read another column without dropping any."""
        own = cls(len(used))
        own.drop("unused", ~used)
        return own

    def kept(self, values: Sliceable) -> Sliceable:
        return values[self.used] if self.dropped else values


@lru_cache(maxsize=16)
def _uneven_steps(count: int) -> Floats:
    turns = np.arange(count) * 0.6180339887498949
    return np.sort(turns - np.floor(turns))


def glimpse(length: int, most: int) -> Rows:
    """Rows spread over a table, at uneven steps so that they follow no cycle in the data."""
    return np.arange(length) if length <= most else (_uneven_steps(most) * length).astype(np.intp)


def is_text(column: Column) -> bool:
    return bool(pa.types.is_string(column.type))


def as_text(column: Column) -> Column:
    return column if is_text(column) else pc.fill_null(pc.cast(column, pa.string()), "")


def some_cells(column: Column, most: int = 200) -> list[str]:
    """Cells from all over a column. Taking them from each chunk spares joining the chunks."""
    chunks = [chunk for chunk in column.chunks if len(chunk)]
    each = max(1, most // max(1, len(chunks)))
    picked = pa.chunked_array([chunk.take(glimpse(len(chunk), each)) for chunk in chunks], column.type)
    return list(as_text(picked).to_pylist())


def by_chunks(convert: Callable[[pa.Array], pa.Array], column: Column) -> Column:
    """Arrow works through a column's chunks on one thread, unless they are handed out."""
    if column.num_chunks < 2:
        return pa.chunked_array([convert(column.combine_chunks())])
    with ThreadPoolExecutor(min(4, pa.cpu_count())) as pool:
        return pa.chunked_array(list(pool.map(convert, column.chunks)))


def iso_seconds(text: Column) -> Floats:
    """Since 1970. Raises `ArrowInvalid` unless every cell is an ISO date or time with no zone."""
    return floats(by_chunks(lambda chunk: chunk.cast(pa.timestamp("s")).cast(pa.int64()), text).to_numpy())


def distinct(column: Column) -> tuple[list[str], Rows]:
    """The different cells, and the position of each row's among them."""
    encoded = by_chunks(pc.dictionary_encode, as_text(column)).combine_chunks()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy().astype(np.intp)


def each_distinct(column: Column, value_of: Callable[[str], float | None]) -> Floats:
    """A number for each row, or NaN, worked out once for each different cell."""
    labels, codes = distinct(column)
    return np.array([value_of(label) for label in labels], dtype=float)[codes]
