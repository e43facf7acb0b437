"""What a lesson shows at one setting of its controls."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import plotly.graph_objects as go

from circpc_core.analysis.words import fixed
from circpc_core.angles import DEGREES
from circpc_core.engines.marginals import DirectionSummary, Interval


class View(NamedTuple):
    # By caption.
    pictures: Mapping[str, go.Figure]
    conclusion: str
    try_this: str
    rows: Sequence[Mapping[str, str]] = ()


def arc_cell(mu: DirectionSummary) -> str:
    return "{} ({} to {})".format(*map(DEGREES.format, (mu.mean, mu.lower, mu.upper)))


def interval_cell(kappa: Interval, decimals: int) -> str:
    return "{} ({} to {})".format(*(fixed(value, decimals) for value in (kappa.mean, kappa.q05, kappa.q95)))
