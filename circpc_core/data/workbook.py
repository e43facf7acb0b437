"""Excel and OpenDocument workbooks."""

import datetime
import io
from dataclasses import replace
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum

from circpc_core.data import cells
from circpc_core.data.layout import TOP_ROWS, assemble, find_layout
from circpc_core.data.options import Question, ReadOptions, listed
from circpc_core.data.table import Table, check_shape
from circpc_core.errors import InputError

DAMAGED = (
    "This workbook is damaged or cut short, or is another kind of document. Save it again as .xlsx or CSV."
)


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        # Spreadsheets keep 15 digits: the rest is binary noise, which would hide a grid.
        return f"{cell:.15g}"
    if isinstance(cell, datetime.timedelta):
        return str((datetime.datetime.min + cell % datetime.timedelta(days=1)).time())
    return str(cell)


def _rows(sheet: CalamineSheet, most: int | None = None) -> list[list[Any]]:
    """Rows from the top of the sheet, so that their numbers are the ones that the user sees."""
    if sheet.start is None:
        return []
    check_shape(sheet.height, sheet.width)
    return [[""] * sheet.width] * sheet.start[0] + sheet.to_python(nrows=most)


def _has_data(sheet: CalamineSheet) -> bool:
    """Whether some column is mostly values, as no sheet of notes has."""
    for column in zip(*_rows(sheet, 200), strict=True):
        kinds = [cells.kind(_text(cell)) for cell in column if cell != ""]
        if (values := sum(kind in cells.VALUE_KINDS for kind in kinds)) > 1 and 2 * values >= len(kinds):
            return True
    return False


def parse_workbook(content: bytes, options: ReadOptions) -> Table:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        wanted = names if options.sheet is None else [_find(options.sheet, names)]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted)
        sheet = next((sheet for sheet in sheets if len(wanted) == 1 or _has_data(sheet)), None)
    except PasswordError:
        raise InputError("This workbook has a password. Save a copy without one.") from None
    except (CalamineError, OSError) as error:
        if "limit" in str(error):
            raise InputError(
                "A sheet spans more than the limit of 100 million cells. "
                "Delete any stray cells far from the table, or save it as CSV."
            ) from None
        raise InputError(DAMAGED) from None
    if sheet is None or not (rows := _rows(sheet)):
        problem = "No sheet has a column of angles." if sheet is None else f"Sheet {listed(wanted)} is empty."
        raise Question(problem, f"Choose a --sheet from: {listed(names)}.", "sheet", names)
    top = [[_text(cell) for cell in row] for row in rows[: TOP_ROWS + (options.header_row or 0)]]
    try:
        layout = find_layout(top, options.header_row)
        columns = [
            pa.chunked_array([[_text(row[index]) for row in rows[layout.start :]]], pa.string())
            for index in range(sheet.width)
        ]
        table = assemble(layout, columns, top)
    except Question:
        raise
    except InputError as error:
        raise Question(str(error), f"Or choose another --sheet: {listed(names)}.", "sheet", names) from None
    others = [name for name in names if name != sheet.name] if options.sheet is None else []
    warnings = (
        (f"Read the sheet {listed([sheet.name])}. The workbook also has {listed(others)}.",) if others else ()
    )
    return replace(table, sheet=sheet.name, sheets=tuple(names), decimal=options.decimal, warnings=warnings)


def _find(wanted: str, names: list[str]) -> str:
    matches = [name for name in names if cells.fold(name) == cells.fold(wanted)]
    numbered = [name for position, name in enumerate(names, 1) if str(position) == wanted]
    if not matches + numbered:
        raise Question(
            f"There is no sheet {listed([wanted])}.",
            f"For --sheet, choose one of: {listed(names)}.",
            "sheet",
            names,
        )
    return (matches + numbered)[0]
