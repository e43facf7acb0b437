"""Tables and draws as files."""

import re
from collections.abc import Callable

import pandas as pd

from circpc_core.analysis.fit import Fit
from circpc_core.sections.section import Download

# What a spreadsheet would run. A plain signed number is not among it.
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\d.,]*$))")


def inert(table: pd.DataFrame, mark: str = "\u2060") -> pd.DataFrame:
    """With a mark before any text that starts like a formula. The default is invisible, for tables on a page."""

    def marked(cell: object) -> object:
        return mark + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell

    return table.map(marked).rename(columns=marked)


def csv_bytes(table: pd.DataFrame) -> bytes:
    """With a byte-order mark where needed, without which Excel misreads symbols such as ψ."""
    text = inert(table, "'").to_csv(index=False)
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def as_csv(label: str, name: str, table: Callable[[], pd.DataFrame]) -> Download:
    return Download(f"{label} (CSV)", f"{name}.csv", lambda: csv_bytes(table()))


def draws_files(fit: Fit, label: str = "Draws", name: str = "draws") -> list[Download]:
    """As a table, and as netCDF for `arviz.from_netcdf`."""
    return [
        as_csv(label, name, lambda: fit.draws_table().assign(unit=fit.sample.convention.name)),
        Download(
            f"{label} (ArviZ)", f"{name}.nc", lambda: bytes(fit.to_arviz().to_netcdf(engine="h5netcdf"))
        ),
    ]
