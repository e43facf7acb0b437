"""The report: one HTML file that needs nothing else."""

import datetime
import json
import platform
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs

from circpc_core.analysis.effects.predictions import asked_rows
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.stan.build import stan_version
from circpc_core.report.contents import report_sections
from circpc_core.report.script import Script

_PACKAGES = ("circpc", "numpy", "scipy", "pandas", "cmdstanpy", "arviz-stats")


def report_html(
    results: Sequence[Any], notes: str = "", progress: Progress = silent, predict: Any = None
) -> str:
    at = [] if predict is None else asked_rows(predict)
    sections, script = report_sections(results, progress, at), Script(results, notes, at)
    versions = {"Python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
    templates = Environment(loader=PackageLoader("circpc_core.report", "."), autoescape=True)
    return templates.get_template("report.html").render(
        source=script.source,
        date=datetime.date.today().isoformat(),
        notes=notes.strip(),
        sections=sections,
        spec=lambda figure: json.loads(go.Figure(figure, layout_template="plotly_white").to_json()),
        script=script.text,
        versions=versions | ({"Stan": stan_version()} if script.uses_stan else {}),
        plotly=get_plotlyjs(),
    )
