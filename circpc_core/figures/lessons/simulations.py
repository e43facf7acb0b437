"""Simulated studies: a prior against its posterior, and estimates over repeated samples."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from circpc_core.angles import Floats
from circpc_core.engines.posterior import Posterior
from circpc_core.figures import style
from circpc_core.figures.lessons.common import axis, dots, line, log_axis, plot, truth_mark
from circpc_core.studies.tutorial_overfitting import COVERAGE, Repeats
from circpc_core.studies.tutorial_simulations import Study

_RIVALS = ((style.BLUE, "solid"), (style.ORANGE, "dash"), (style.PURPLE, "dot"))
_KAPPA_TICKS = (0.05, 0.1, 0.2, 0.5, 1)


def kappa_density(posterior: Posterior, kappas: Floats) -> Floats:
    """Given that there is a direction."""
    return posterior.z.pdf(np.log(kappas)) / kappas


def study_figure(study: Study, calibration: str) -> go.Figure:
    """Given κ > 0, with the other calibration's posterior dotted. The axis does not move with n."""
    reach = 2.2 * study.kappa + 1.4
    kappas = np.linspace(reach / 1000, reach, 300)
    chosen = study.fits[calibration]
    density = kappa_density(chosen.posterior, kappas)
    traces = [
        line(
            kappas, chosen.prior.pdf(kappas) / chosen.prior.continuous_mass, "Prior", style.PRIOR, fill=True
        ),
        line(kappas, density, "Posterior", style.POSTERIOR, fill=True),
        *(
            line(kappas, kappa_density(other.posterior, kappas), "", style.GREY, "dot")
            for other in study.fits.values()
            if other.prior != chosen.prior
        ),
    ]
    traces.append(truth_mark(study.kappa, traces))
    return plot(traces, axis("Concentration κ", range=[0, reach]), axis("Density", rangemode="tozero"))


def estimates_figure(repeats: Mapping[str, Repeats]) -> go.Figure:
    reach = max(float(np.quantile(one.median, 0.99)) for one in repeats.values())
    edges = np.linspace(0, reach, 26)
    traces = []
    for (name, one), (colour, dash) in zip(repeats.items(), _RIVALS, strict=True):
        shares = np.histogram(one.median, edges)[0] / len(one.median)
        traces.append(line(np.repeat(edges, 2)[1:-1], np.repeat(shares, 2), name, colour, dash, fill=True))
    traces.append(truth_mark(next(iter(repeats.values())).truth, traces))
    return plot(traces, axis("Posterior median of κ", range=[0, reach]), axis("Samples", tickformat=".0%"))


def performance_figure(fits: Mapping[str, Mapping[float, Repeats]], measure: str, truth: float) -> go.Figure:
    """The "bias" or the "coverage" at every true κ, with a dot on the one chosen."""
    kappas = list(next(iter(fits.values())))
    ideal = COVERAGE if measure == "coverage" else 0
    traces = [line([kappas[0], kappas[-1]], [ideal] * 2, "", style.GREY) | {"line": {"color": style.GREY}}]
    for (name, by_kappa), (colour, dash) in zip(fits.items(), _RIVALS, strict=True):
        traces.append(line(kappas, [getattr(one, measure) for one in by_kappa.values()], name, colour, dash))
        traces.append(dots([truth], [getattr(by_kappa[truth], measure)], "", colour))
    y = axis("Coverage", tickformat=".0%", range=[-0.05, 1.05]) if ideal else axis("Bias")
    return plot(traces, log_axis("True κ", _KAPPA_TICKS), y)
