"""A column's plain numbers, at Arrow's speed. Cells that need thought come out as NaN."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from circpc_core.angles import Floats
from circpc_core.data.angles.ledger import by_chunks, is_text, some_cells
from circpc_core.data.tables.table import Column

_PLAIN = r"^-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_NULL = pa.scalar(None, pa.string())


def plain_numbers(column: Column, decimal: str | None = None) -> Floats:
    if not is_text(column):
        return np.array(column.to_numpy(), dtype=float)
    seen = set(some_cells(column, 400))
    is_padded = any(cell != cell.strip() for cell in seen)
    commas = [cell.strip() for cell in seen if re.fullmatch(r"\s*-?[\d,]*\d,\d+([eE][+-]?\d+)?\s*", cell)]
    # Beside 10.5, the comma of 1,234 groups thousands.
    groups_thousands = decimal != "comma" and (
        all(re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", cell) for cell in commas)
        and (decimal == "point" or any(re.fullmatch(r"\s*-?\d+\.\d+\s*", cell) for cell in seen))
    )
    comma = "" if groups_thousands else "."

    def tidy(chunk: pa.Array) -> pa.Array:
        chunk = pc.ascii_trim_whitespace(chunk) if is_padded else chunk
        return pc.replace_substring(chunk, ",", comma) if commas else chunk

    odd = [cell for cell in tidy(pa.array(seen, pa.string())).to_pylist() if not re.match(_PLAIN, cell)]
    if len(odd) == len(seen) and len(column) > 10_000:
        return np.full(len(column), np.nan)

    def convert(chunk: pa.Array) -> pa.Array:
        text = tidy(chunk)
        text = pc.if_else(pc.is_in(text, pa.array(odd, pa.string())), _NULL, text) if odd else text
        try:
            return pc.cast(text, pa.float64())
        except pa.ArrowInvalid:
            return pc.cast(pc.if_else(pc.match_substring_regex(text, _PLAIN), text, _NULL), pa.float64())

    return np.require(by_chunks(convert, column).to_numpy(), float, "W")
