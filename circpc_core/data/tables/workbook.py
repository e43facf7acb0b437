"""Excel and OpenDocument workbooks."""

from dataclasses import replace

import pyarrow as pa

from circpc_core.data.options import Question, ReadOptions, listed, no_such_sheet
from circpc_core.data.tables.isolated import Ask, isolated
from circpc_core.data.tables.layout import TOP_ROWS, assemble, find_layout
from circpc_core.data.tables.table import MAX_BYTES, MAX_LOOSE_CELLS, Table, check_shape
from circpc_core.data.tables.unpacker import Workbook
from circpc_core.data.vocabulary import cells
from circpc_core.errors import InputError

_DAMAGED = (
    "This workbook is damaged or cut short, or is another kind of document. Save it again as .xlsx or CSV."
)


def _columns(ask: Ask, name: str, most_rows: int | None = None) -> list[list[str]]:
    height, width = ask("shape", name)
    check_shape(height, width, MAX_LOOSE_CELLS)
    return list(ask("columns", name, most_rows, MAX_BYTES))


def _has_data(columns: list[list[str]]) -> bool:
    """Whether some column is mostly values, as no sheet of notes has."""
    for column in columns:
        kinds = [cells.kind(cell) for cell in column if cell]
        if (values := sum(kind in cells.VALUE_KINDS for kind in kinds)) > 1 and 2 * values >= len(kinds):
            return True
    return False


def parse_workbook(content: bytes, options: ReadOptions) -> Table:
    with isolated(Workbook, content, _DAMAGED) as ask:
        names = ask("names")
        wanted = names if options.sheet is None else [_find(options.sheet, names)]
        with_data = (name for name in wanted if len(wanted) == 1 or _has_data(_columns(ask, name, 200)))
        sheet = next(with_data, None)
        columns = [] if sheet is None else _columns(ask, sheet)
    if not columns:
        problem = "No sheet has a column of angles." if sheet is None else f"Sheet {listed(wanted)} is empty."
        raise Question(problem, f"Choose a --sheet from: {listed(names)}.", "sheet", names)
    shown = TOP_ROWS + (options.header_row or 0)
    top = [list(row) for row in zip(*(column[:shown] for column in columns), strict=True)]
    try:
        layout = find_layout(top, options.header_row)
        body = [pa.chunked_array([column[layout.start :]], pa.string()) for column in columns]
        table = assemble(layout, body, top)
    except Question:
        raise
    except InputError as error:
        raise Question(str(error), f"Or choose another --sheet: {listed(names)}.", "sheet", names) from None
    if options.sheet is None and (others := [name for name in names if name != sheet]):
        warning = f"Read the sheet {listed([sheet])}. The workbook also has {listed(others)}."
        table = replace(table, warnings=(warning,))
    return replace(table, sheet=sheet, sheets=tuple(names), decimal=options.decimal)


def _find(wanted: str, names: list[str]) -> str:
    matches = [name for name in names if cells.fold(name) == cells.fold(wanted)]
    numbered = [name for position, name in enumerate(names, 1) if str(position) == wanted]
    if not matches + numbered:
        raise no_such_sheet("sheet", wanted, names)
    return (matches + numbered)[0]
