"""Tables and draws as files."""

import re
from os import PathLike

import pandas as pd

from circpc_core.analysis.fit import Fit
from circpc_core.saving import save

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


def netcdf_bytes(fit: Fit) -> bytes:
    """For `arviz.from_netcdf`."""
    return bytes(fit.to_arviz().to_netcdf(engine="h5netcdf"))


def write_report(fit: Fit, path: str | PathLike[str]) -> None:
    """Write the HTML report of a fit, with widened intervals first if its rows are serially dependent."""
    # Plotly and Jinja take longer to import than a fit takes to run.
    from circpc_core.report.html import report_html

    save(path, report_html(fit).encode())
