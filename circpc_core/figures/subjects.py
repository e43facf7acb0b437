"""Each subject's own direction, round the rose of all the angles."""

import math

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis import words
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.sectors import Sectors
from circpc_core.figures import style
from circpc_core.figures.rose import both_ends, dial, on_dial, petals

# With more subjects than this, their arcs would run together.
_MOST_ARCS = 40
_INNER = 0.5


def subjects_rose(fit: Fit) -> go.Figure:
    """A ring for each subject, with a dot at its direction and a line along its arc."""
    sample, convention, common = fit.sample, fit.sample.convention, fit.direction
    own, what = fit.posterior.own_directions(fit.settings.level), words.noun(fit.sample.convention)
    radii, means = np.linspace(_INNER + 0.08, 0.96, len(own)), np.array([one.mean for one in own.values()])
    data = petals(sample, Sectors.suiting(sample))
    traces = [data | {"r": _INNER * data["r"] / np.max(data["r"])}]
    polar = {"type": "scatterpolar", "legendgroup": "own", "name": f"Each subject's own {what}"}
    if len(own) <= _MOST_ARCS:
        arcs = np.concatenate([[*np.linspace(one.lower, one.upper, 40), math.nan] for one in own.values()])
        line = {"color": style.tint(style.POSTERIOR, 0.55), "width": 2}
        along = {"theta": on_dial(arcs, convention), "r": both_ends(np.repeat(radii, 41), convention)}
        traces.append(
            polar | along | {"mode": "lines", "line": line, "showlegend": False, "hoverinfo": "skip"}
        )
    hover = [f"{style.literal(label)}: {words.with_interval(one, convention)}" for label, one in own.items()]
    dots = {"theta": on_dial(means, convention), "r": both_ends(radii, convention), "mode": "markers"}
    marker = {"color": style.POSTERIOR, "size": 7 if len(own) <= _MOST_ARCS else 3}
    traces.append(
        polar | dots | {"marker": marker, "hovertext": both_ends(hover, convention), "hoverinfo": "text"}
    )
    if fit.posterior.evidence.log_bayes_factor > math.log(3):
        wedge = {
            "type": "barpolar",
            "name": f"Common {what}",
            "theta": on_dial(np.array([(common.lower + common.upper) / 2]), convention),
            "r": both_ends([1.0], convention),
            "width": float(np.ptp(on_dial(np.array([0, common.width]), convention)[:2])),
            "marker": {"color": style.tint(style.GREEN, 0.22), "line": {"color": style.GREEN, "width": 1}},
            "hovertext": words.with_interval(common, convention),
            "hoverinfo": "text",
        }
        traces.insert(0, wedge)
    layout = {
        "margin": {"l": 45, "r": 45, "t": 70, "b": 30},
        "legend": {"orientation": "h", "y": 1.1, "yanchor": "bottom"},
    }
    return style.figure(traces, 440, polar=dial(convention, 1.0) | {"barmode": "overlay"}, **layout)
