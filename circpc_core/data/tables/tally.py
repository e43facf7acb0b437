"""A tally that runs across the columns, with a bin in each heading."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from circpc_core.data.tables.sheets import read_sheet, which
from circpc_core.data.tables.table import Table, check_shape, distinct_names
from circpc_core.data.vocabulary import cells, compass
from circpc_core.data.vocabulary.names import is_direction

_TURNS = {360: "direction (degrees)", 180: "axis (degrees)", 24: "hour", 12: "month"}
_SPAN = re.compile(r"([\d.:]+)°? ?[-–] ?[\d.:]+ ?[°h]?")
_TOTALS = ("total", "sum", "n")
_TALLY, _PLAIN = "Counts across the columns", "Angles in each column"


def _place(heading: str) -> float | None:
    folded = cells.fold(heading[:40])
    folded = span[1] if (span := _SPAN.fullmatch(folded)) else folded
    number = (cells.number(folded) or [None])[0]
    found = (number, compass.degrees(folded), cells.MONTHS.get(folded), cells.clock(folded))
    return next((place for place in found if place is not None), None)


def bins_across(row: Sequence[str]) -> tuple[str, list[int]] | None:
    """The name of the angle and the positions of the headings, if they go once round at even steps."""
    row = row[: -1 if row and row[-1].lower() in _TOTALS else None][:400]
    places = {index: place for index, cell in enumerate(row) if (place := _place(cell)) is not None}
    steps = np.diff(list(places.values()))
    for turn, name in _TURNS.items() if len(places) >= 4 else ():
        is_even = np.allclose(steps % turn, turn / len(places))
        if is_even and (turn != 12 or len(places) == 12 * min(places.values())):
            return name, list(places)
    return None


def _long(table: Table, angle: str, bins: list[str]) -> Table:
    """A row for each cell. Other columns label the rows, except for their totals."""
    labels = [name for name in table.columns if name not in bins and name.lower() not in _TOTALS]
    check_shape(len(table) * len(bins), len(labels) + 2)
    rows, places = np.divmod(np.arange(len(table) * len(bins)), len(bins))
    counts = pa.chunked_array([chunk for name in bins for chunk in table.columns[name].chunks])
    # A heading such as 0-30 gives a bin's edge, and the reader wants its middle.
    edges = [_place(name) or 0.0 for name in bins]
    half = (edges[1] - edges[0]) / 2
    middles = [f"{edge + half:g}" for edge in edges] if _SPAN.fullmatch(cells.fold(bins[1])) else bins
    columns = [pa.chunked_array([middles]).take(places), counts.take(places * len(table) + rows)]
    columns += [table.columns[name].take(rows) for name in labels if len(table) > 1]
    return replace(
        Table(dict(zip(distinct_names([angle, "count", *labels]), columns, strict=False)), count="count"),
        unusable={why: np.flatnonzero(np.isin(rows, own)) for why, own in table.unusable.items()},
        notes=("The tally runs across the columns, so each of its cells is read, and numbered, as a row.",),
        decimal=table.decimal,
        unused=table.unused,
    )


def unfolded(table: Table, wanted: str | None) -> Table:
    """Under headings such as months, the cells may be counts or angles. Small whole numbers are counts."""
    if not (found := bins_across(names := list(table.columns))):
        return table
    angle, bins = found[0], [names[index] for index in found[1]]
    rows = np.setdiff1d(np.arange(min(len(table), 500)), table.unusable["totals row"])
    seen = {cell.strip() for name in bins for cell in table.columns[name].take(rows).to_pylist()}
    # Headings from 1 to 12 may as well be trials as months.
    is_sure = bins[-1] != "12" and seen <= {"", "-", *map(str, range(30))}
    usual = _PLAIN if len(table) > 1 and any(map(is_direction, names)) else _TALLY
    if wanted is None and usual == _TALLY and not is_sure:
        problem = f"The headings run from {bins[0]} to {bins[-1]}. Is this a tally across the columns?"
        raise which(problem, [_TALLY, _PLAIN])
    readings = {_TALLY: lambda: _long(table, angle, bins), _PLAIN: lambda: table}
    return read_sheet("table", list(readings), wanted, usual, lambda name, _: readings[name]())
