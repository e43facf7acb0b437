"""A parsed file: named columns of text or numbers, before anything is taken to be an angle."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from circpc_core.data.options import Question, listed
from circpc_core.data.vocabulary.names import words
from circpc_core.errors import InputError

MAX_BYTES = 200 * 2**20
MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000
# For workbooks and JSON, whose cells are read one by one.
MAX_LOOSE_CELLS = 20_000_000

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
# Arrow strings, or the numbers of a typed source.
Column: TypeAlias = pa.ChunkedArray


def check_size(size: int, what: str = "The file is") -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{what} over the limit of {MAX_BYTES // 2**20} MB. Keep only the columns and rows that you need."
        )


def check_shape(rows: int, columns: int = 1, most_cells: int = MAX_CELLS) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            f"The file is over the limit of {MAX_ROWS:,} rows. "
            "Split it, or tally the angles and give a count column."
        )
    if columns > MAX_COLUMNS:
        raise InputError(f"The file is over the limit of {MAX_COLUMNS:,} columns. Put one angle in each row.")
    check_cells(rows * columns, most_cells)


def check_cells(cells: int, most: int) -> None:
    if cells > most:
        raise InputError(
            f"The file is over the limit of {most // 10**6} million cells for its format, counting empty ones. "
            "Keep only the columns and rows that you need, and delete any stray cells far from the table."
        )


def distinct_names(names: Sequence[str]) -> tuple[str, ...]:
    """Names without padding, with a stand-in for a blank one and a number on each repeat."""
    found: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for position, raw in enumerate(names, 1):
        name = base = " ".join(raw.split()) or f"column {position}"
        while name in found:
            repeats[base] += 1
            name = f"{base} ({repeats[base] + 1})"
        found[name] = None
    return tuple(found)


@dataclass(frozen=True, eq=False)
class Table:
    """`first_row` is the file's number for the first row of data, counting from 1.

    `unusable` holds the positions of rows that are not data, by reason. `aliases` are a column's other
    names in its header. `top` is the start of the table, from row `top_row`, for someone choosing a header.
    `count` is the column of counts, if the layout shows one. The `unused` options mean nothing to this file.
    """

    columns: Mapping[str, Column]
    source: str = "data"
    units: Mapping[str, str] = field(default_factory=dict)
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    first_row: int = 1
    header_row: int = 0
    unusable: Mapping[str, Rows] = field(default_factory=dict)
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    decimal: str | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    top: Sequence[Sequence[str]] = ()
    top_row: int = 1
    count: str | None = None
    unused: tuple[str, ...] = ("sheet", "header_row", "separator", "encoding")

    def __post_init__(self) -> None:
        if not self.columns or not len(self):
            raise InputError("The file has no rows of data. Put one angle in each row, below any header.")
        check_shape(len(self), len(self.columns))

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def label(self, name: str) -> str:
        """The column's name, with its entry in the units row."""
        return f"{name} {self.units.get(name, '')}".strip()

    def lookup(self, wanted: str) -> str | None:
        """The one column that goes by this name, whatever its case and spacing, or at this position."""
        if wanted.strip() in self.columns:
            return wanted.strip()
        key = words(wanted).replace(" ", "")
        for known in ({name: [name] for name in self.columns}, self.aliases):
            matches = [name for name in known if key in (words(a).replace(" ", "") for a in known[name])]
            if key and len(matches) == 1:
                return matches[0]
        if wanted.isdecimal() and len(wanted) < 9 and 1 <= int(wanted) <= len(self.columns):
            return list(self.columns)[int(wanted) - 1]
        return None

    def find(self, wanted: str, option: str, angles: Sequence[str] = ()) -> str:
        """The column that an option names, which may not be one that holds the `angles`."""
        flag = option.replace("_", "-")
        if (name := self.lookup(wanted)) in angles:
            raise Question(
                f"Column {listed([name])} holds the angles.", f"Give another for --{flag}.", option
            )
        if name is None:
            asked = set(words(wanted).split())
            similar_first = sorted(self.columns, key=lambda name: -len(asked & set(words(name).split())))
            raise Question(
                f"There is no column {listed([wanted])}.",
                f"For --{flag}, choose one of: {listed(similar_first, 30)}.",
                option,
            )
        return name

    def refuse_unused(self, choices: Mapping[str, Any]) -> None:
        for option in (option for option in self.unused if choices.get(option) is not None):
            why = (
                "holds only one table"
                if option == "sheet"
                else f"has no {option.replace('_', ' ')} to choose"
            )
            flag = option.replace("_", "-")
            raise InputError(f"{listed([self.source])} {why}, so --{flag} cannot apply. Leave it out.")

    def frame(self, rows: NDArray[Any], names: Sequence[str]) -> pd.DataFrame:
        """Some cells as they were read, indexed by the file's row numbers."""
        frame = pd.DataFrame({name: self.columns[name].take(rows).to_pandas() for name in names})
        return frame.set_axis(pd.Index(rows + self.first_row, name="Row"))
