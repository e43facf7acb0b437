"""Reads binary formats in a process of its own, under a cap on memory.

A few hundred bytes can stand for gigabytes, and their libraries unpack first and count afterwards.
This file runs as a script, and imports nothing from circpc so that it starts at once. `isolated` talks to it.
"""

import csv
import datetime
import importlib
import io
import pickle
import re
import runpy
import sys
from functools import lru_cache
from typing import Any

MEMORY_CAP = 1536 * 2**20


def cell_text(cell: Any) -> str:
    # The library leaves OpenDocument's durations as text when they pass a day.
    if isinstance(cell, str) and (parts := re.fullmatch(r"(-?)PT(\d+)H(\d\d)M([\d.]+)S", cell)):
        return "{}{}:{}:{}".format(*parts.groups())
    if isinstance(cell, datetime.timedelta):
        # Past 24 hours too: this is how spreadsheets keep degrees and minutes.
        minutes, seconds = divmod(round(abs(total := cell.total_seconds()), 3), 60)
        clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
        return "-" * (total < 0) + clock.removesuffix(".000")
    # Spreadsheets keep 15 digits: the rest is binary noise, which would hide a grid.
    return f"{cell:.15g}" if isinstance(cell, float) else " ".join(str(cell).splitlines())


class Workbook:
    library = "python_calamine"

    def __init__(self, content: bytes) -> None:
        from python_calamine import CalamineWorkbook

        self._book = book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        self._sheet = lru_cache(1)(lambda name: book.get_sheet_by_name(name, load_merged_cells=False))

    def names(self) -> list[str]:
        from python_calamine import SheetTypeEnum

        return [sheet.name for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]

    def shape(self, name: str) -> tuple[int, int]:
        sheet = self._sheet(name)
        return (0, 0) if sheet.start is None else (sheet.start[0] + sheet.height, sheet.width)

    def text(self, name: str, most_rows: int | None, most_bytes: int) -> bytes:
        """Separated by tabs, and from the top of the sheet, so that rows keep the numbers that the user sees."""
        sheet, file = self._sheet(name), io.StringIO()
        file.write("\n" * (sheet.start or (0,))[0])
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        for row in sheet.to_python(nrows=most_rows):
            writer.writerow(map(cell_text, row))
            if file.tell() > most_bytes:
                raise MemoryError
        return file.getvalue().encode()


class Parquet:
    library = "pyarrow.parquet"

    def __init__(self, content: bytes) -> None:
        import pyarrow.parquet

        self._file = pyarrow.parquet.ParquetFile(io.BytesIO(content))

    def shape(self) -> tuple[int, int]:
        return self._file.metadata.num_rows, self._file.metadata.num_columns

    def table(self, most_bytes: int) -> Any:
        import pyarrow

        batches, size = [], 0
        for batch in self._file.iter_batches(use_threads=False):
            batches.append(batch)
            if (size := size + batch.nbytes) > most_bytes:
                raise MemoryError
        return pyarrow.Table.from_batches(batches, self._file.schema_arrow)


def _serve() -> None:
    """Each request is a name and its arguments: to load a library, to open a reader, and then its methods."""
    if sys.platform != "win32":
        import resource

        for limit, most in ((resource.RLIMIT_DATA, MEMORY_CAP), (resource.RLIMIT_CORE, 0)):
            already = resource.getrlimit(limit)[1]
            resource.setrlimit(limit, (most if already < 0 else min(most, already), already))
    reader = None
    while True:
        name, *arguments = pickle.load(sys.stdin.buffer)
        try:
            if name == "load":
                answer = importlib.import_module(*arguments).__name__
            elif reader is None:
                reader, answer = runpy.run_path(arguments[0])[name](*arguments[1:]), None
            else:
                answer = getattr(reader, name)(*arguments)
            reply = pickle.dumps((answer, ""))
        except BaseException as error:  # a panic in calamine is no Exception
            reply = pickle.dumps((None, f"{type(error).__name__}: {error}"))
        sys.stdout.buffer.write(reply)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
