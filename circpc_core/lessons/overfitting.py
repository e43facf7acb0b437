"""Lesson 6: bias and coverage over repeated samples from nearly uniform data.

A von Mises posterior of κ depends on the data only through n and the resultant length. So it is
summarised once on a grid of lengths, and each of the many samples looks its answer up.
"""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go
from scipy.interpolate import CubicSpline
from scipy.special import gammainccinv

from circpc_core.analysis.words import fixed
from circpc_core.angles import Floats
from circpc_core.figures import style
from circpc_core.lessons.construction import kappa_at
from circpc_core.lessons.drawing import axis, dots, line, log_axis, plot, with_truth
from circpc_core.lessons.view import View
from circpc_core.priors.others import gamma_prior
from circpc_core.priors.pc import pc_prior
from circpc_core.priors.prior import Prior
from circpc_core.special.bessel import log_i0e

TRUE_KAPPAS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0, 1.5)
REPLICATES, MOST_ANGLES = 1000, 100
# The PC prior and the matched gamma both have P(ψ > U) = ALPHA.
U, ALPHA = 0.5, 0.2
COVERAGE = 0.9
_Z = np.linspace(-13, 7, 801)
_LOOKS = ((style.BLUE, "solid"), (style.ORANGE, "dash"), (style.PURPLE, "dot"))
VAGUE = gamma_prior()
MATCHED = gamma_prior(VAGUE.first, float(gammainccinv(VAGUE.first, ALPHA)) / kappa_at(U))
RIVALS: dict[str, Prior] = {"PC": pc_prior(u=U, alpha=ALPHA), "Matched": MATCHED, "Vague": VAGUE}


def samples(kappa: float, replicates: int) -> Floats:
    """Shaped (replicate, angle). A smaller sample is the start of a larger one."""
    return np.random.default_rng(6).vonmises(0.0, kappa, (replicates, MOST_ANGLES))


@cache
def _resultant_lengths(kappa: float) -> Floats:
    return np.abs(np.exp(1j * samples(kappa, REPLICATES)).cumsum(1))


def _quantiles(n: int, lengths: Floats, prior: Prior) -> Floats:
    """The lower end, median and upper end of κ's posterior, shaped (length, 3)."""
    length = lengths[:, None]
    log_posterior = log_i0e(_Z + np.log(length)) - n * log_i0e(_Z) - np.exp(_Z) * (n - length)
    log_posterior += prior.log_density(_Z)
    weights = np.exp(log_posterior - log_posterior.max(1, keepdims=True))
    below = (weights.cumsum(1) - weights / 2) / weights.sum(1, keepdims=True)
    return np.exp([np.interp([(1 - COVERAGE) / 2, 0.5, (1 + COVERAGE) / 2], row, _Z) for row in below])


class Repeats(NamedTuple):
    """One prior's posterior medians and intervals, over the replicates."""

    truth: float
    lower: Floats
    median: Floats
    upper: Floats

    @property
    def bias(self) -> float:
        return float(self.median.mean() - self.truth)

    @property
    def error(self) -> float:
        return float(np.sqrt(np.mean((self.median - self.truth) ** 2)))

    @property
    def coverage(self) -> float:
        return float(np.mean((self.lower <= self.truth) & (self.truth <= self.upper)))


@lru_cache(16)
def repeated_fits(n: int) -> dict[str, dict[float, Repeats]]:
    """By prior, and then by true κ."""
    lengths = np.array([_resultant_lengths(kappa)[:, n - 1] for kappa in TRUE_KAPPAS])
    # Even steps in −log(1 − R/n), which follows log κ where the sample is concentrated.
    places = -np.log1p(-lengths / n)
    nodes = np.geomspace(places.min() + 0.05, places.max() + 0.05, 50) - 0.05
    found = {}
    for name, prior in RIVALS.items():
        looked_up = CubicSpline(nodes, _quantiles(n, -n * np.expm1(-nodes), prior))(places)
        found[name] = {k: Repeats(k, *rows.T) for k, rows in zip(TRUE_KAPPAS, looked_up, strict=True)}
    return found


def _estimates_figure(repeats: Mapping[str, Repeats], truth: float) -> go.Figure:
    reach = max(float(np.quantile(one.median, 0.99)) for one in repeats.values())
    edges, traces = np.linspace(0, reach, 26), []
    for (name, one), look in zip(repeats.items(), _LOOKS, strict=True):
        shares = np.histogram(one.median, edges)[0] / len(one.median)
        traces.append(line(np.repeat(edges, 2)[1:-1], np.repeat(shares, 2), name, *look, fill=True))
    x = axis("Posterior median of κ", range=[0, reach])
    return plot(with_truth(truth, *traces), x, axis("Samples", tickformat=".0%"))


def _performance_figure(n: int, measure: str, truth: float) -> go.Figure:
    """The "bias" or the "coverage" at every true κ, with a dot on the one chosen."""
    ideal, ends = COVERAGE if measure == "coverage" else 0, [TRUE_KAPPAS[0], TRUE_KAPPAS[-1]]
    traces = [line(ends, [ideal] * 2, "", style.GREY, line={"color": style.GREY})]
    for (name, by_kappa), (colour, dash) in zip(repeated_fits(n).items(), _LOOKS, strict=True):
        traces.append(
            line(TRUE_KAPPAS, [getattr(one, measure) for one in by_kappa.values()], name, colour, dash)
        )
        traces.append(dots([truth], [getattr(by_kappa[truth], measure)], "", colour))
    y = axis("Coverage", tickformat=".0%", range=[-0.05, 1.05]) if ideal else axis("Bias")
    return plot(traces, log_axis("True κ", (0.05, 0.1, 0.2, 0.5, 1)), y)


def view(kappa: float, n: int) -> View:
    here = {name: by_kappa[kappa] for name, by_kappa in repeated_fits(n).items()}
    pc, matched, vague = here.values()
    described = {
        f"PC, with P(ψ > {U:g}) = {ALPHA:g}": pc,
        f"Gamma({MATCHED.first:g}, {MATCHED.second:.3g}), matched to that": matched,
        f"Gamma({VAGUE.first:g}, {VAGUE.second:g}), the vague default of brms": vague,
    }
    return View(
        {
            f"Estimates from {REPLICATES:,} samples": _estimates_figure(here, kappa),
            "Bias: mean estimate less the truth": _performance_figure(n, "bias", kappa),
            f"How often the {COVERAGE:.0%} interval holds the truth": _performance_figure(
                n, "coverage", kappa
            ),
        },
        f"The PC prior's interval holds the true κ in {pc.coverage:.0%} of samples, "
        f"the matched gamma's in {matched.coverage:.0%} and the vague gamma's in {vague.coverage:.0%}.",
        "Raise n: does the vague prior recover? Then raise κ, to see what the PC prior pays for its caution.",
        [
            {
                "Prior": name,
                "Bias": fixed(one.bias),
                "RMS error": fixed(one.error),
                "Coverage": f"{one.coverage:.0%}",
            }
            for name, one in described.items()
        ],
    )
