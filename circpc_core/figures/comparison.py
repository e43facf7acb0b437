"""Comparing priors and models: the (U, α) plane, and differences in predictive score."""

import math

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis import words
from circpc_core.analysis.compare import Comparison
from circpc_core.analysis.plane import Plane
from circpc_core.figures import style


def plane_figure(plane: Plane, summary: str) -> go.Figure:
    is_factor, suffix = summary == "log_bayes_factor", plane.scale.unit_suffix(plane.convention)
    values = plane.values[summary] / (math.log(10) if is_factor else 1)
    # The most extreme statements would otherwise use up the whole colour scale.
    low, high = np.nanquantile(values, [0.02, 0.98])
    two_sided = is_factor and low < 0 < high
    title = "log₁₀ Bayes factor" if is_factor else plane.title(summary)
    traces: list[style.Trace] = [
        {
            "type": "heatmap",
            "x": plane.u,
            "y": plane.alpha,
            "z": values.astype(np.float32),
            "zmin": -max(-low, high) if two_sided else low,
            "zmax": max(-low, high) if two_sided else high,
            "colorscale": "PuOr" if two_sided else "Viridis",
            "colorbar": {"title": {"text": title, "side": "right"}, "thickness": 14},
            "hovertemplate": "U = %{x:.3g}" + suffix + ", α = %{y:.2f}: %{z:.4g}<extra></extra>",
            "hoverongaps": False,
        }
    ]
    if said := plane.prior.statement:
        u = said.u / plane.scale.unit_size(plane.convention)
        mark = style.markers([u], [said.alpha], "Your statement", "white")
        mark["marker"]["line"] = {"color": "black", "width": 2}
        traces.append(mark | {"showlegend": True, "hoverinfo": "name"})
    unit = f" ({suffix.strip()})" * bool(suffix)
    return style.figure(
        traces,
        420,
        xaxis=style.axis(f"Threshold U for the {plane.scale.title}{unit}", showgrid=False),
        yaxis=style.axis("Probability α of exceeding U", showgrid=False, range=[0, 1]),
    )


def ranking_figure(comparison: Comparison) -> go.Figure:
    """Each model's ELPD below the best, with two standard errors of the paired difference."""
    table = comparison.table.sort_values("elpd_diff")
    table = table[np.isfinite(table.elpd_diff)]
    names = [words.capitalised(name) for name in table.name]
    points = style.markers(table.elpd_diff, names, "", style.POSTERIOR, size=9) | {
        "error_x": {"array": 2 * table.elpd_diff_se, "color": style.POSTERIOR, "width": 0},
        "hovertemplate": "%{x:.1f}<extra></extra>",
    }
    x_axis = style.axis("ELPD against the best model, ± 2 SE", zeroline=True, zerolinecolor=style.GREY)
    return style.figure([points], 110 + 36 * len(table), xaxis=x_axis, yaxis=style.axis("", type="category"))
