"""Results go to standard output, as a table or as strict JSON; everything else to standard error."""

import json
import math
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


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


class Output:
    """A command's result, gathered both as JSON fields and as blocks of text."""

    def __init__(self, heading: Sequence[Sequence[str]], warnings: list[str]) -> None:
        self.fields: dict[str, Any] = {}
        self.warnings = warnings
        self._blocks: list[str | Sequence[Sequence[str]]] = [heading]

    def add(self, *blocks: "str | pd.DataFrame") -> None:
        self._blocks += [
            b if isinstance(b, str) else [list(b.columns), *b.to_numpy().tolist()] for b in blocks
        ]

    def print(self, as_json: bool) -> None:
        if as_json:
            print_json(self.fields)
            return
        for block in self._blocks:
            if isinstance(block, str):
                print(textwrap.fill(printable(block.strip()), 100))
            else:
                print_rows(block)
            print()
        for warning in self.warnings:
            tell(f"Warning: {warning}")
