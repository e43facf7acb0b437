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
    name, inner = usual, None
    if wanted is not None:
        numbered = [own for position, own in enumerate(names, 1) if str(position) == wanted]
        matches = [own for own in names if own == wanted] + [
            own for own in names if fold(own) == fold(wanted)
        ]
        if outer := [own for own in names if wanted.startswith(f"{own} / ") and not matches]:
            inner = wanted.removeprefix(f"{outer[0]} / ")
        if not (found := matches + outer + numbered) and (len(names) > 1 or kind == "sheet"):
            raise which(f"There is no {kind} {listed([wanted])}.", names)
        name, inner = (found[0], inner) if found else (usual, wanted)

    def offered(within: Sequence[str]) -> tuple[str, ...]:
        parts = [f"{name} / {own}" if len(names) > 1 else own for own in within] or [name]
        return tuple(each for own in names for each in (parts if own == name else [own]))

    try:
        table = read(name, inner)
    except Question as question:
        raise (
            which(question.problem, offered(question.answers)) if question.option == "sheet" else question
        ) from None
    except InputError as error:
        raise which(f"In {listed([name])}: {error}", names) if len(names) > 1 else error from None
    if len(names) == 1 and (table.sheets or kind != "sheet"):
        return table
    sheet, sheets = name if table.sheet is None else f"{name} / {table.sheet}", offered(table.sheets)
    if wanted is None and (others := [own for own in names if own != name]):
        warning = f"Read the {kind} {listed([name])}. The file also has {listed(others)}."
        table = replace(table, warnings=(warning, *table.warnings))
    return replace(
        table, sheet=sheet, sheets=sheets, unused=tuple(own for own in table.unused if own != "sheet")
    )
