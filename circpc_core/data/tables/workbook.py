"""Excel and OpenDocument workbooks. A sheet is read as the text that it would be saved as."""

from dataclasses import replace

from circpc_core.data.options import ReadOptions
from circpc_core.data.tables.isolated import isolated
from circpc_core.data.tables.sheets import read_sheet, which
from circpc_core.data.tables.stacks import parse_stack
from circpc_core.data.tables.table import MAX_BYTES, MAX_LOOSE_CELLS, Table, check_shape
from circpc_core.data.tables.text_table import outline
from circpc_core.data.tables.unpacker import Workbook


def parse_workbook(content: bytes, options: ReadOptions) -> Table:
    options = replace(options, separator="tab")
    with isolated(Workbook, "workbook", content) as ask:

        def text(name: str, most_rows: int | None = None) -> bytes:
            height, width = ask("shape", name)
            check_shape(height, width, MAX_LOOSE_CELLS)
            return bytes(ask("text", name, most_rows, MAX_BYTES))

        def has_data(name: str) -> bool:
            if not (start := text(name, 200)).strip():
                return False
            _, top, layout = outline(start.splitlines(), options)
            return bool(layout.values) and len(top) > layout.start + 1

        def read(name: str, inner: str | None) -> Table:
            table = parse_stack(text(name), replace(options, sheet=inner))
            return replace(table, unused=("separator", "encoding"))

        names = ask("names")
        usual = next((name for name in names if options.sheet or len(names) == 1 or has_data(name)), None)
        if usual is None:
            raise which("No sheet has a column of angles.", names)
        return read_sheet("sheet", names, options.sheet, usual, read)
