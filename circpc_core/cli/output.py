"""Results go to standard output, as a table or as strict JSON; everything else to standard error."""

import json
import math
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

from circpc_core.sections.section import Section


def _strict(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(_strict(result), indent=2, allow_nan=False))


def printable(text: str) -> str:
    """Text with control characters spelled out, so that a file's labels cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def print_rows(rows: Iterable[Sequence[str]]) -> None:
    """Left-aligned columns."""
    table = [[printable(cell) for cell in row] for row in rows]
    widths = [max(len(cell) for cell in column) for column in zip(*table, strict=True)]
    for row in table:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def _merged(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    """Each group's fields come from several sections."""
    groups = {
        label: own | second.get("groups", {}).get(label, {}) for label, own in first.get("groups", {}).items()
    }
    return {**first, **second} | ({"groups": groups} if groups else {})


def _print(section: Section) -> None:
    if section.outcome:
        print(
            textwrap.fill(
                printable(f"{section.title}: {section.outcome}. {section.text}"), 100, subsequent_indent="  "
            )
        )
    elif section.text or section.tables or (section.notes and not section.drawings):
        print(f"\n{section.title}\n{'-' * len(section.title)}")
        if section.text:
            print(textwrap.fill(printable(section.text), 100), end="\n\n" if section.tables else "\n")
        for table in section.tables:
            print_rows([list(table.columns)] * (table.columns[-1] != "Value") + table.to_numpy().tolist())
        for note in section.notes:
            print(textwrap.fill(printable(f"Note: {note}"), 100, subsequent_indent="  "))


def show(sections: Sequence[Section], warnings: Sequence[str], as_json: bool) -> None:
    """`warnings` are the command's own. Text and JSON have the same ones."""
    parts = [part for section in sections for part in section.walk()]
    warnings = list(dict.fromkeys([*warnings, *(warning for part in parts for warning in part.warnings)]))
    if as_json:
        print_json(reduce(_merged, (part.fields() for part in parts)) | {"warnings": warnings})
        return
    for part in parts:
        _print(part)
    warn(warnings)


def warn(warnings: Iterable[str]) -> None:
    sys.stdout.flush()
    for warning in warnings:
        tell(f"Warning: {warning}")
