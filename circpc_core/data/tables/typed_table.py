"""Sources whose columns already have names and types: DataFrames, Parquet and JSON."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from circpc_core.data.tables.isolated import isolated
from circpc_core.data.tables.sheets import read_sheet
from circpc_core.data.tables.table import (
    MAX_BYTES,
    MAX_LOOSE_CELLS,
    Column,
    Table,
    check_cells,
    check_shape,
    check_size,
    distinct_names,
)
from circpc_core.data.tables.unpacker import Parquet, cell_text
from circpc_core.errors import InputError


def _column(values: pd.Series) -> Column:
    """Numbers stay numbers. Anything else becomes the text that a CSV file would hold."""
    try:
        column = pa.array(values, from_pandas=True)
        if pa.types.is_duration(column.type):
            column = pa.array([None if pd.isna(span) else cell_text(span) for span in values], pa.string())
        if not (pa.types.is_integer(column.type) or pa.types.is_float64(column.type)):
            column = pc.cast(column, pa.string()).fill_null("")
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        text = values.map(cell_text, na_action="ignore").astype(object)
        column = pa.array(text, pa.string(), from_pandas=True).fill_null("")
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def parse_frame(frame: pd.DataFrame) -> Table:
    check_shape(*frame.shape)
    if any(frame.index.names) or isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.reset_index(allow_duplicates=True)
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    return Table({name: _column(frame.iloc[:, index]) for index, name in enumerate(distinct_names(names))})


def parse_parquet(content: bytes) -> Table:
    with isolated(Parquet, "Parquet file", content) as ask:
        check_shape(*ask("shape"))
        table = ask("table", MAX_BYTES)
    try:
        # A category's text is kept once, but every row will get a copy of it.
        check_size(table.nbytes + sum(map(_repeated_bytes, table.columns)), "Unpacked, the file is")
        return parse_frame(table.to_pandas())
    except pa.ArrowException:
        raise InputError("This Parquet file is damaged. Save or download it again.") from None


def _repeated_bytes(column: Column) -> int:
    if not pa.types.is_dictionary(column.type) or pa.types.is_primitive(column.type.value_type):
        return 0
    return sum(pc.sum(pc.binary_length(c.dictionary).take(c.indices)).as_py() or 0 for c in column.chunks)


def _tables_in(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Every list of records, and every object of equally long lists, with its path."""
    if isinstance(value, list) and value:
        yield path, value
    elif isinstance(value, dict) and value:
        if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
            yield path, [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
            return
        flat = {
            key: list(item.values()) if isinstance(item, dict) else item
            for key, item in value.items()
            if (isinstance(item, list) and item and not isinstance(item[0], dict | list))
            or (isinstance(item, dict) and "0" in item and not isinstance(item["0"], dict | list))
        }
        if len({len(item) for item in flat.values()}) == 1:
            yield path, flat
        else:
            flat = {}
        for key, item in value.items():
            if key not in flat:
                yield from _tables_in(item, f"{path}.{key}".lstrip("."))


def _length(found: Any) -> int:
    return len(found if isinstance(found, list) else next(iter(found.values())))


def _fields(record: dict[str, Any]) -> Iterator[str]:
    for key, item in record.items():
        yield from (f"{key}.{inner}" for inner in _fields(item)) if isinstance(item, dict) else [key]


def _load(content: bytes) -> Any:
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
    check_shape(content.count(b"\n") - 1)
    return [json.loads(line) for line in content.splitlines() if line.strip()]


def parse_json(content: bytes, sheet: str | None) -> Table:
    """Records, one to a line or in a list at any depth. Lists take the place of a workbook's sheets."""
    check_cells(content.count(b",") + content.count(b"{") + content.count(b"["), MAX_LOOSE_CELLS)
    try:
        found = {path or "top level": rows for path, rows in _tables_in(_load(content), "")}
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"This JSON file is damaged or cut short ({error}). Save it again.") from None
    if not found:
        raise InputError("This JSON file has no list of records. Give a list with one angle in each entry.")
    longest = max(found, key=lambda path: _length(found[path]))
    return read_sheet("list", list(found), sheet, longest, lambda path, _: _json_table(found[path], path))


def _json_table(rows: Any, path: str) -> Table:
    check_shape(_length(rows))
    if isinstance(rows, dict):
        frame = pd.DataFrame(rows)
    elif any(isinstance(row, dict) for row in rows[:100]):
        records = [row if isinstance(row, dict) else {} for row in rows]
        is_nested = any(isinstance(item, dict) for record in records[:1000] for item in record.values())
        fields = {field for record in records for field in (_fields(record) if is_nested else record)}
        check_shape(len(records), len(fields), MAX_LOOSE_CELLS)
        frame = pd.json_normalize(records) if is_nested else pd.DataFrame(records)
    elif all(isinstance(row, list) for row in rows):
        check_shape(len(rows), max(map(len, rows)), MAX_LOOSE_CELLS)
        is_named = all(isinstance(cell, str) for cell in rows[0]) and len(rows) > 1
        frame = pd.DataFrame(rows[is_named:])
        frame.columns = pd.Index([*(rows[0] if is_named else []), *[""] * frame.shape[1]][: frame.shape[1]])
    else:
        frame = pd.DataFrame({path.replace("top level", "value"): rows})
    return replace(parse_frame(frame), unused=("sheet", "header_row", "separator"))
