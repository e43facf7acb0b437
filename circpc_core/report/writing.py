"""Saving a report."""

from os import PathLike
from typing import Any

from circpc_core.engines.progress import Progress, silent
from circpc_core.errors import InputError
from circpc_core.saving import save


def write_report(
    results: Any, path: str | PathLike[str], notes: str = "", progress: Progress = silent, predict: Any = None
) -> None:
    """Write an HTML report to `path`, with your `notes` at the top and a script that reproduces it at the end.

    `results`: what any of `fit`, `compare`, `compare_models`, `learn_rate` and `two_sources` gave, or a list of them.
    The first one's fit is reported in full, and each of the others adds its sections. `predict`: values
    at which to report a regression's predictions, as for `Fit.predict`.

    >>> cpc.write_report(cpc.fit(cpc.load_example("ants"), engine="exact"), "ants.html")
    """
    # Plotly and Jinja take longer to import than a fit takes to run.
    from circpc_core.report.html import report_html

    listed = list(results) if isinstance(results, list | tuple) else [results]
    if not listed:
        raise InputError("There is nothing to report. Give a fit, or a list of results.")
    save(path, report_html(listed, notes, progress, predict).encode())
