"""Lesson 7: the tutorial's wind study, its scores, and the checks that it fails."""

import math
from functools import lru_cache
from itertools import product

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis.checks import Checks, check
from circpc_core.analysis.compare import Comparison, compare
from circpc_core.analysis.fitting import fit
from circpc_core.analysis.words import fixed, probability
from circpc_core.angles import Floats
from circpc_core.data.examples import load_example
from circpc_core.engines.progress import Progress
from circpc_core.engines.sampled.scores import sampled_scores
from circpc_core.families import FAMILIES
from circpc_core.figures import style
from circpc_core.figures.checks import check_figure
from circpc_core.figures.rose import rose
from circpc_core.lessons.drawing import (
    axis,
    dots,
    enlarged,
    kappa_axis,
    kappa_density,
    line,
    plot,
)
from circpc_core.lessons.view import View, kept
from circpc_core.priors.pc import pc_prior

DRAWS, MOST_RUNS = 4000, 10
SPREADS = {"π": math.pi, "π/2": math.pi / 2, "π/4": math.pi / 4}
FAMILY_TITLES = {name: FAMILIES[name].title for name in ("von-mises", "wrapped-cauchy")}
# The tutorial takes the winds as independent, and its priors as given κ > 0.
WIND = load_example("wind").as_series("none")
SIX_PRIORS = {
    f"{title}, {name}": pc_prior(base=base, scale="spread", u=u, boundary="condition")
    for base, title in (("uniform", "Uniform"), ("point-mass", "Point mass"))
    for name, u in SPREADS.items()
}


@lru_cache(16)
def comparison(n: int) -> Comparison:
    """Of the first n winds."""
    return compare(WIND.take(np.arange(n)), list(SIX_PRIORS.values()), "exact")


def _six_figure(kappas: Floats, densities: list[Floats]) -> go.Figure:
    """Colour tells the base, and the dash tells U. The legend names only the bases, to fit a phone."""
    looks = product((style.BLUE, style.ORANGE), style.DASHES[:3])
    traces = [
        line(kappas, density, name.split(",")[0], colour, dash, showlegend=dash == "solid")
        for name, density, (colour, dash) in zip(SIX_PRIORS, densities, looks, strict=True)
    ]
    return plot(traces, kappa_axis(kappas[-1]))


def priors_view(n: int) -> View:
    fits = comparison(n).fits
    reach = max(6.0, *(1.3 * one.concentration.q95 for one in fits))
    kappas = np.linspace(reach / 1000, reach, 300)
    priors, posteriors = (
        [one.model.prior.pdf(kappas) for one in fits],
        [kappa_density(one, kappas) for one in fits],
    )
    return View(
        {
            "Priors: median spread π (solid), π/2 (dashed), π/4 (dotted)": _six_figure(kappas, priors),
            f"Their posteriors after {n} winds": _six_figure(kappas, posteriors),
        },
        comparison(n).explain_posteriors(with_plane=False),
        "Use fewer winds. How few before the six posteriors part?",
    )


@kept
def sampled_elpds(run: int, progress: Progress) -> dict[str, float]:
    """Each prior's ELPD by PSIS-LOO from independent posterior draws: what a perfect sampler would report."""
    fits, rng, found = comparison(WIND.n).fits, np.random.default_rng(run), dict[str, float]()
    for name, one in zip(SIX_PRIORS, fits, strict=True):
        progress(f"Drawing from posterior {len(found) + 1} of {len(fits)}", len(found) / len(fits))
        draws = one.posterior.draws_given_direction(DRAWS, rng)
        found[name] = sampled_scores(draws, one.posterior.likelihood, np.std).totals["elpd_loo"]
    return found


def _noise_figure(exact: list[float], sampled: list[float]) -> go.Figure:
    names, centre = list(SIX_PRIORS), float(np.mean(exact))
    reach = max(0.12, 1.15 * max(abs(value - centre) for value in sampled))
    traces = [
        dots(exact, names, "Exact", style.BLUE),
        dots(sampled, names, "From draws", style.OBSERVED, symbol="diamond"),
    ]
    x = axis("ELPD by LOO: higher predicts better", range=[centre - reach, centre + reach], hoverformat=".3f")
    y = axis("", autorange="reversed", showgrid=True, type="category", automargin=True)
    return plot(traces, x | {"nticks": 4}, y)


def scores_view(run: int) -> View:
    by_name, totals = sampled_elpds(run), [one.scores.totals for one in comparison(WIND.n).fits]
    exact, sampled = [total["elpd_loo"] for total in totals], list(by_name.values())
    return View(
        {f"Each prior's score: exactly, and from {DRAWS:,} posterior draws": _noise_figure(exact, sampled)},
        f"This run's winner, “{max(by_name, key=by_name.__getitem__)}”, leads the last by {np.ptp(sampled):.2g}, "
        f"but the exact scores span only {np.ptp(exact):.1g}: the ranking is Monte Carlo noise.",
        "Step through the runs, and count the different winners.",
        [
            {
                "Base, median spread": name,
                "ELPD from draws": fixed(by_name[name]),
                "Exact ELPD (SE)": f"{fixed(total['elpd_loo'])} ({fixed(total['elpd_loo_se'], 0)})",
                "Exact WAIC, about −2 ELPD": fixed(total["waic"]),
            }
            for name, total in zip(by_name, totals, strict=True)
        ],
    )


@kept
def checked(family: str, progress: Progress) -> Checks:
    return check(fit(WIND, pc_prior(family), "exact"), progress)


def checks_view(family: str) -> View:
    fitted, von_mises = checked(family).fit, fit(WIND, engine="exact")
    title, (battery,) = FAMILY_TITLES[family], checked(family).parts.values()
    tails, skew = battery.checks["second_moment"], battery.checks["skewness"]
    gain = fitted.scores.totals["elpd_loo"] - von_mises.scores.totals["elpd_loo"]
    gaining = f" gains {gain:.0f} in ELPD on the von Mises, and" if gain else ""
    return View(
        {
            "The winds, and the fit": enlarged(rose(WIND, {title: fitted.predictive})),
            f"Peak and tails: {tails.outcome}": enlarged(check_figure(battery, tails.name)),
            f"Skew: {skew.outcome}": enlarged(check_figure(battery, skew.name)),
        },
        f"The {title}{gaining} {tails.outcome} on the tails "
        f"{'and' if tails.outcome == skew.outcome else 'but'} {skew.outcome} on the skew.",
        "Switch family. Which fault can no symmetric family mend?",
        [
            {
                "Check": one.title,
                "Tail probability": probability(one.tail_probability),
                "Outcome": one.outcome,
            }
            for one in battery.checks.values()
        ],
    )
