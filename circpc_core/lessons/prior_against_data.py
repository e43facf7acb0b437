"""Lesson 5: the tutorial's simulated studies, at any sample size."""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis.compare import compare
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.words import probability
from circpc_core.angles import DEGREES, TAU, Floats
from circpc_core.data.examples import load_example
from circpc_core.engines.marginals import LEVEL, Interval
from circpc_core.figures import style
from circpc_core.lessons.drawing import (
    kappa_axis,
    kappa_density,
    line,
    plot,
    with_truth,
)
from circpc_core.lessons.view import View, arc_cell, interval_cell
from circpc_core.model.shapes import CONCENTRATION
from circpc_core.priors.pc import pc_prior

TRUE_DIRECTION = math.pi / 4
MOST_ANGLES = 1000
# Every calibration here is P(ψ > u) = u, on the point-mass base.
COMMON = 0.5
# Each study's true κ, with its column in the example and its own u.
_STUDIES = {0.5: ("kappa_0_5_rad", 0.1), 3.0: ("kappa_3_rad", 0.5), 10.0: ("kappa_10_rad", 0.9)}


@cache
def _angles(kappa: float) -> Floats:
    """The tutorial's own angles, and then more from the same distribution."""
    own = load_example("tutorial-simulated", column=_STUDIES[kappa][0]).angles
    more = np.random.default_rng(1).vonmises(TRUE_DIRECTION, kappa, MOST_ANGLES - len(own))
    return np.append(own, more % TAU)


class Study(NamedTuple):
    """`levels` and `fits` are by calibration: "common" or "alternative"."""

    kappa: float
    angles: Floats
    levels: dict[str, float]
    fits: dict[str, Fit]

    def given_direction(self, calibration: str) -> Interval:
        """The tutorial's summary of κ, which leaves out the mass that the priors keep at 0."""
        return self.fits[calibration].posterior.summary(CONCENTRATION, LEVEL, given_direction=True)

    @property
    def shift(self) -> float:
        """How far the calibration moves the median of κ given κ > 0, as a share of the common one."""
        return abs(self.given_direction("alternative").q50 / self.given_direction("common").q50 - 1)


@lru_cache(32)
def simulated_studies(n: int) -> list[Study]:
    studies = []
    for kappa, (_, own) in _STUDIES.items():
        levels, angles = {"common": COMMON, "alternative": own}, _angles(kappa)[:n]
        priors = [pc_prior(base="point-mass", u=level, alpha=level) for level in levels.values()]
        fits = compare(angles, priors, "exact", series="none").fits
        studies.append(Study(kappa, angles, levels, dict(zip(levels, fits, strict=True))))
    return studies


def _figure(study: Study, calibration: str) -> go.Figure:
    """Given κ > 0, with the other calibration's posterior dotted. The axis does not move with n."""
    reach, chosen = 2.2 * study.kappa + 1.4, study.fits[calibration]
    kappas, prior = np.linspace(reach / 1000, reach, 300), chosen.model.prior
    others = [other for other in study.fits.values() if other.model != chosen.model]
    traces = [
        line(kappas, prior.pdf(kappas) / prior.continuous_mass, "Prior", style.PRIOR, fill=True),
        line(kappas, kappa_density(chosen, kappas), "Posterior", style.POSTERIOR, fill=True),
        *(line(kappas, kappa_density(other, kappas), "", style.GREY, "dot") for other in others),
    ]
    return plot(with_truth(study.kappa, *traces), kappa_axis(reach))


def view(n: int, calibration: str) -> View:
    pictures, rows = {}, []
    for study in simulated_studies(n):
        level, chosen = study.levels[calibration], study.fits[calibration]
        pictures[f"True κ = {study.kappa:g}; prior P(ψ > {level:g}) = {level:g}"] = _figure(
            study, calibration
        )
        row = {
            "True κ": f"{study.kappa:g}",
            "Mean of κ (90% interval)": interval_cell(study.given_direction(calibration), 2),
            f"Direction (90% arc); truly {DEGREES.format(TRUE_DIRECTION)}": arc_cell(chosen.direction),
            "P(κ = 0), if allowed": probability(chosen.posterior.boundary_probability),
        }
        rows.append(row)
    shift = max(study.shift for study in simulated_studies(n))
    moved = f"{shift:.{0 if shift > 0.02 else 1}%}"
    verdict = "the prior still has a say" if shift > 0.1 else "given a direction, the data outvote the prior"
    return View(
        pictures,
        f"With {n:,} angles, changing the calibration moves the median of κ by up to {moved}: {verdict}.",
        "Take n to its smallest and switch the calibration. How many angles until the dotted curve disappears?",
        rows,
    )
