"""The wind study: six posteriors, and their scores with and without Monte Carlo noise."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis.fit import Fit
from circpc_core.figures import style
from circpc_core.figures.lessons.common import axis, dots, line, plot
from circpc_core.figures.lessons.simulations import kappa_density


def six_densities(fits: Mapping[str, Fit], posterior: bool) -> go.Figure:
    """Colour tells the base, and the dash tells U. The legend names only the bases, to fit a phone."""
    reach = max(6.0, *(1.3 * one.posterior.concentration.q95 for one in fits.values()))
    kappas = np.linspace(reach / 1000, reach, 300)
    traces = [
        line(
            kappas,
            kappa_density(one.posterior, kappas) if posterior else one.prior.pdf(kappas),
            name.split(",")[0],
            (style.BLUE, style.ORANGE)[place // 3],
            style.DASHES[place % 3],
            showlegend=place % 3 == 0,
        )
        for place, (name, one) in enumerate(fits.items())
    ]
    return plot(traces, axis("Concentration κ", range=[0, reach]), axis("Density", rangemode="tozero"))


def noise_figure(exact: Mapping[str, float], sampled: Mapping[str, float]) -> go.Figure:
    names, centre = list(exact), float(np.mean(list(exact.values())))
    reach = max(0.12, 1.15 * max(abs(value - centre) for value in sampled.values()))
    traces = [
        dots(list(exact.values()), names, "Exact", style.BLUE),
        dots(list(sampled.values()), names, "From draws", style.OBSERVED, symbol="diamond"),
    ]
    x = axis("ELPD by LOO: higher predicts better", range=[centre - reach, centre + reach], hoverformat=".3f")
    return plot(
        traces,
        x | {"nticks": 4},
        axis("", autorange="reversed", showgrid=True, type="category", automargin=True),
    )
