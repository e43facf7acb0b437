"""Choosing among the tables of one file: sheets, lists, objects, or tables one under another."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from circpc_core.data.options import Question, listed
from circpc_core.data.tables.table import Table
from circpc_core.data.vocabulary.cells import fold
from circpc_core.errors import InputError


def which(problem: str, sheets: Sequence[str]) -> Question:
    return Question(problem, f"For --sheet, choose one of: {listed(sheets)}.", "sheet", sheets)


def read_sheet(
    kind: str, names: Sequence[str], wanted: str | None, usual: str, read: Callable[[str, str | None], Table]
) -> Table:
    """`read` gets a name, and the name of a table within that one, which `wanted` gives after " / "."""
    known = {str(number): name for number, name in enumerate(names, 1)} | {fold(name): name for name in names}
    name = usual if wanted is None else wanted if wanted in names else known.get(fold(wanted))
    inner = None
    if (
        wanted
        and name is None
        and (name := next((own for own in names if wanted.startswith(f"{own} / ")), None))
    ):
        inner = wanted.removeprefix(f"{name} / ")
    if len(names) == 1 and kind != "sheet" and not (wanted and name):
        return read(usual, None)
    if name is None:
        raise which(f"There is no {kind} {listed([wanted])}.", names)

    def offered(within: Sequence[str]) -> tuple[str, ...]:
        parts = [f"{name} / {own}" for own in within] or [name]
        return tuple(each for own in names for each in (parts if own == name else [own]))

    try:
        table = read(name, inner)
    except InputError as error:
        if isinstance(error, Question) and error.option == "sheet":
            raise which(error.problem, offered(error.answers)) from None
        if isinstance(error, Question) or len(names) == 1:
            raise
        raise which(f"In {listed([name])}: {error}", names) from None
    if inner and not table.sheets:
        raise which(f"There is no {kind} {listed([wanted])}.", names)
    others = [own for own in names if own != name and wanted is None]
    warnings = [f"Read the {kind} {listed([name])}. The file also has {listed(others)}."] if others else []
    return replace(
        table,
        sheet=name if table.sheet is None else f"{name} / {table.sheet}",
        sheets=offered(table.sheets),
        warnings=(*warnings, *table.warnings),
        unused=tuple(own for own in table.unused if own != "sheet"),
    )
