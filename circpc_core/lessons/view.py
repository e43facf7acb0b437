"""What a lesson shows at one setting of its controls."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import plotly.graph_objects as go

from circpc_core.analysis.words import fixed
from circpc_core.angles import DEGREES
from circpc_core.engines.marginals import DirectionSummary, Interval
from circpc_core.engines.progress import Progress, silent

T = TypeVar("T")


class View(NamedTuple):
    # By caption.
    pictures: Mapping[str, go.Figure]
    conclusion: str
    try_this: str
    rows: Sequence[Mapping[str, str]] = ()


def kept(work: Callable[[Any, Progress], T]) -> Callable[..., T]:
    """Slow work, done once for each setting. `functools.cache` would tell one progress bar from another."""
    results: dict[Hashable, T] = {}

    def once(setting: Hashable, progress: Progress = silent) -> T:
        if setting not in results:
            results[setting] = work(setting, progress)
        return results[setting]

    return once


def arc_cell(mu: DirectionSummary) -> str:
    return "{} ({} to {})".format(*map(DEGREES.format, (mu.mean, mu.lower, mu.upper)))


def interval_cell(kappa: Interval, decimals: int) -> str:
    return "{} ({} to {})".format(*(fixed(value, decimals) for value in (kappa.mean, kappa.q05, kappa.q95)))
