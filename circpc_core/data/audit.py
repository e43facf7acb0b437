"""Tables that show what became of each row."""

import numpy as np
import pandas as pd

from circpc_core.data.reader import Reading
from circpc_core.data.tables.table import Rows, Table

USED = "used"
_MOST_COLUMNS = 40


def row_ranges(rows: Rows, most: int = 12) -> str:
    """Sorted row numbers as "2, 5–9, 14"."""
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1)[:most] + 1)
    shown = [f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:most]]
    return ", ".join(shown) + (", …" if len(runs) > most else "")


def dropped_table(table: Table, reading: Reading) -> pd.DataFrame:
    return pd.DataFrame(
        [(why, len(rows), row_ranges(rows + table.first_row)) for why, rows in reading.dropped_rows.items()],
        columns=["Dropped as", "Rows", "Which rows"],
    )


def rows_table(table: Table, reading: Reading | None, fate: str | None, most: int) -> pd.DataFrame:
    """The first rows that met this fate (`USED`, a reason for dropping, or None for any), and how each was read."""
    rows = np.arange(min(most, len(table)))
    if reading is None:
        return table.frame(rows, list(table.columns)[:_MOST_COLUMNS])
    fates = [USED, *reading.dropped_rows]
    codes = np.zeros(len(table), dtype=np.int16)
    for code, dropped in enumerate(reading.dropped_rows.values(), 1):
        codes[dropped] = code
    if fate is not None:
        rows = np.flatnonzero(codes == fates.index(fate))[:most]
    frame = table.frame(rows, list(dict.fromkeys([*reading.columns, *table.columns]))[:_MOST_COLUMNS])
    sample, places = reading.sample, np.searchsorted(np.flatnonzero(codes == 0), rows)
    precision = 4.01 * sample.resolution or 1e-3
    read_as = [
        f"dropped: {fates[code]}" if code else sample.convention.format(sample.angles[place], precision)
        for code, place in zip(codes[rows], places, strict=True)
    ]
    heading = "Read as"
    while heading in frame:
        heading += " "
    frame.insert(len(reading.columns), heading, read_as)
    return frame
