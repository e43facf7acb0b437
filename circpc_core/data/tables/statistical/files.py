"""From the files of R, SPSS and Stata to a table. `readers` opens them, in the process with a cap on memory."""

import re
from dataclasses import replace

from circpc_core.data.options import ReadOptions
from circpc_core.data.tables.isolated import isolated
from circpc_core.data.tables.sheets import read_sheet
from circpc_core.data.tables.statistical.readers import RFile, Spss, Stata
from circpc_core.data.tables.table import MAX_BYTES, MAX_LOOSE_CELLS, Table, check_shape
from circpc_core.data.tables.typed_table import parse_frame
from circpc_core.data.vocabulary import names
from circpc_core.errors import InputError

_FORMATS = {
    rb"RD[ABX][23]\r?\n|X\n\0\0\0|B\n[\x02\x03]\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n": (RFile, "R file"),
    rb"\$FL[23]@": (Spss, "SPSS file"),
    rb"<stata_dta>|[h-s][\x01\x02]\x01": (Stata, "Stata file"),
}


def parse_statistical(content: bytes, options: ReadOptions) -> Table | None:
    """None if the content is in none of these formats. Objects take the place of a workbook's sheets."""
    found = next((own for signature, own in _FORMATS.items() if re.match(signature, content)), None)
    if found is None:
        return None
    try:
        b" ".decode(options.encoding or "utf-8", "ignore")
    except LookupError:
        raise InputError(f"There is no encoding {options.encoding!r}. Give another --encoding.") from None
    with isolated(*found, content, options.encoding) as ask:
        if not (objects := ask("objects")):
            raise InputError("This R file holds no data frame, matrix or vector. Save one with saveRDS().")

        def read(name: str, _: str | None) -> Table:
            rows, headings = objects[name]
            check_shape(rows, len(headings), MAX_LOOSE_CELLS)
            frame, labels, warnings = ask("table", name, MAX_BYTES)
            table = parse_frame(frame)
            return replace(
                table,
                units=dict(zip(table.columns, labels, strict=True)),
                aliases={name: [label] for name, label in zip(table.columns, labels, strict=True)},
                warnings=tuple(warnings),
                unused=("sheet", "header_row", "separator"),
            )

        def merit(name: str) -> tuple[bool, int]:
            rows, headings = objects[name]
            return rows > 1 and any(map(names.is_angular, headings)), rows

        return read_sheet("object", list(objects), options.sheet, max(objects, key=merit), read)
