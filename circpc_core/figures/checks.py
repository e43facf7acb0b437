"""Predictive checks: the data against the model's replicates."""

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis.checks import Battery, Check, pit_ranks
from circpc_core.figures import style
from circpc_core.figures.rose import rose_with_band


def _statistic_figure(check: Check) -> go.Figure:
    assert check.replicated is not None
    values = np.round(check.replicated, 14)
    counts, edges = np.histogram(values, 28, (values.min() - 1e-12, values.max() + 1e-12))
    bars = {
        "type": "bar",
        "name": "Replicated",
        "x": (edges[:-1] + edges[1:]) / 2,
        "y": counts,
        "marker": {"color": style.tint(style.POSTERIOR, 0.6)},
    }
    mark = style.curve([check.observed] * 2, [0, counts.max() * 1.05], "Observed", style.OBSERVED)
    mark["line"]["width"] = 3
    low, high = min(edges[0], check.observed), max(edges[-1], check.observed)
    reach = [low - 0.04 * (high - low), high + 0.04 * (high - low)]
    title = check.title + f" ({check.unit})" * bool(check.unit)
    return style.figure(
        [bars, mark], 220, bargap=0.05, xaxis=style.axis(title, range=reach), yaxis=style.axis("Replicates")
    )


def _pit_figure(checks: Battery) -> go.Figure:
    """The sorted PIT values less their expected places, which is flat at 0 for a good model."""
    n = len(checks.loo_pit)
    ranks = pit_ranks(n)
    expected = ranks / (n + 1)
    low, high = checks.pit_band - expected
    outline = np.append(expected, expected[::-1]), np.append(low, high[::-1])
    traces = [
        style.curve(*outline, "95% of the time", style.POSTERIOR, fill=True)
        | {"fill": "toself", "line": {"width": 0}},
        style.curve(expected, np.sort(checks.loo_pit)[ranks - 1] - expected, "Observed", style.OBSERVED),
    ]
    return style.figure(
        traces, 360, xaxis=style.axis("Expected quantile"), yaxis=style.axis("PIT minus expected")
    )


def check_figure(checks: Battery, name: str) -> go.Figure:
    if name == "rose":
        return rose_with_band(
            checks.sample, checks.sectors, checks.band[0], checks.band[1], "Model's 90% range"
        )
    return _pit_figure(checks) if name == "loo_pit" else _statistic_figure(checks.checks[name])
