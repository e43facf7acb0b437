"""Lesson 8: outliers, under a learning rate and under the β-loss."""

import math
from collections.abc import Callable, Mapping

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis.fit import Fit
from circpc_core.analysis.fitting import fit
from circpc_core.analysis.words import fixed
from circpc_core.angles import DEGREES, TAU, Floats, wrap
from circpc_core.data.sample import Sample
from circpc_core.figures import style
from circpc_core.figures.rose import rose
from circpc_core.figures.style import Trace
from circpc_core.lessons.drawing import (
    axis,
    enlarged,
    line,
    log_axis,
    plot,
    with_truth,
)
from circpc_core.lessons.view import View, arc_cell, interval_cell

N = 60
TRUE_DIRECTION, TRUE_KAPPA = math.radians(60), 8.0
STRAY_DIRECTION, STRAY_KAPPA = math.radians(180), 20.0
MOST_STRAYS = N // 4


def contaminated(strays: int) -> Sample:
    """The same angles whatever the count, with that many, scattered through the rows, replaced by strays."""
    rng = np.random.default_rng(5)
    clean, stray = rng.vonmises(TRUE_DIRECTION, TRUE_KAPPA, N), rng.vonmises(STRAY_DIRECTION, STRAY_KAPPA, N)
    return Sample(
        np.where(rng.permutation(N) < strays, stray, clean) % TAU, convention=DEGREES, series="none"
    )


def remedies(strays: int, rate: float) -> dict[str, Fit]:
    """Bayes, η = `rate`, and b = 1/β = `rate`. At a rate of 1, all three are Bayes."""
    bayes = fit(contaminated(strays), engine="exact")
    return {
        "Bayes": bayes,
        f"η = {rate:g}": bayes.refit(eta=rate),
        f"β = {1 / rate:.3g}": bayes.refit(beta=1 / rate),
    }


def _curves(fits: Mapping[str, Fit], x: Floats, density: Callable[[Fit], Floats]) -> list[Trace]:
    """In the colours and dashes that the rose gives to its curves."""
    looks = zip(fits.items(), style.PALETTE, style.DASHES, strict=False)
    return [line(x, density(one), name, colour, dash) for (name, one), colour, dash in looks]


def _directions_figure(fits: Mapping[str, Fit]) -> go.Figure:
    angles = TRUE_DIRECTION + np.radians(np.linspace(-25, 50, 250))
    offsets = wrap(angles - fits["Bayes"].sample.centre)
    curves = _curves(fits, np.degrees(angles), lambda one: np.radians(one.posterior.mu.pdf(offsets)))
    return plot(with_truth(math.degrees(TRUE_DIRECTION), *curves), axis("Mean direction μ", ticksuffix="°"))


def _concentrations_figure(fits: Mapping[str, Fit]) -> go.Figure:
    kappas, x = np.geomspace(0.4, 30, 250), log_axis("Concentration κ", (0.5, 1, 2, 5, 10, 20))
    curves = _curves(fits, kappas, lambda one: one.posterior.z.pdf(np.log(kappas)))
    return plot(with_truth(TRUE_KAPPA, *curves), x, axis("Density of log κ", rangemode="tozero"))


def _answer(one: Fit) -> str:
    error = abs(float(wrap(one.direction.mean - TRUE_DIRECTION)))
    return f"{DEGREES.format(error)} out, with κ = {fixed(one.concentration.mean, 1)}"


def view(strays: int, rate: float) -> View:
    fits = remedies(strays, rate)
    bayes, tempered, robust = fits.values()
    widening = tempered.direction.width / bayes.direction.width - 1
    return View(
        {
            "The data, and each fit": enlarged(
                rose(bayes.sample, {n: one.predictive for n, one in fits.items()})
            ),
            "Posterior of the direction": _directions_figure(fits),
            "Posterior of the concentration": _concentrations_figure(fits),
        },
        f"At full trust all three are ordinary Bayes, which is {_answer(bayes)}."
        if rate == 1
        else f"Bayes is {_answer(bayes)}; η just widens its arc by {widening:.0%}; the β-loss is {_answer(robust)}.",
        "Add strays, and see which curve stays on the truth. Then remove them all: what does each remedy cost?",
        [
            {
                "Posterior": name,
                f"Direction (90% arc); truly {DEGREES.format(TRUE_DIRECTION)}": arc_cell(one.direction),
                f"Mean of κ (90% interval); truly {TRUE_KAPPA:g}": interval_cell(one.concentration, 1),
            }
            for name, one in fits.items()
        ],
    )
