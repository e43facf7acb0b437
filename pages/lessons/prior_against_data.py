"""Lesson 5: the tutorial's simulated studies, at any sample size."""

import pandas as pd

from circpc_core.analysis import words
from circpc_core.angles import DEGREES
from circpc_core.figures.lessons.simulations import study_figure
from circpc_core.project.elicitation import Elicitation, Judgement
from circpc_core.studies.tutorial_simulations import MOST_ANGLES, TRUE_DIRECTION, Study, simulated_studies
from circpc_core.ui import widgets
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Choice, Slider, controls

lesson.begin(
    5,
    "The tutorial's three simulated studies, on the point-mass base and given κ > 0. They share a **common** prior, "
    "or each has an **alternative** that leans towards its truth. The dotted posterior is under the other choice.",
)
n, calibration = controls(
    Slider("n", "Angles in each sample, n", (3, 5, 10, 20, 30, 50, 100, 300, MOST_ANGLES), 30),
    Choice("calibration", "Calibration", {"common": "Common", "alternative": "Alternative"}),
)
studies = simulated_studies(n)


def caption(study: Study) -> str:
    level = study.levels[calibration]
    return f"True κ = {study.kappa:g}; prior P(ψ > {level:g}) = {level:g}"


def row(study: Study) -> dict[str, str]:
    posterior = study.fits[calibration].posterior
    kappa, mu = posterior.concentration_given_direction, posterior.direction
    return {
        "True κ": f"{study.kappa:g}",
        "Mean of κ (90% interval)": f"{words.fixed(kappa.mean)} ({words.fixed(kappa.q05)} to {words.fixed(kappa.q95)})",
        f"Direction (90% arc); truly {DEGREES.format(TRUE_DIRECTION)}": "{} ({} to {})".format(
            *map(DEGREES.format, (mu.mean, mu.lower, mu.upper))
        ),
        "P(κ = 0), if allowed": words.probability(posterior.boundary_probability),
    }


def carry(study: Study) -> lesson.Carry:
    level = study.levels[calibration]
    prior = Elicitation(base="point-mass", judgement=Judgement(u=level, alpha=level))
    return lesson.Carry(f"Fit the κ = {study.kappa:g} sample", prior, (f"κ = {study.kappa:g}", study.angles))


lesson.pictures(lambda: {caption(study): study_figure(study, calibration) for study in studies})
shift = max(study.shift for study in studies)
lesson.conclude(
    f"With {n:,} angles, changing the calibration moves the median of κ by up to {shift:.{0 if shift > 0.02 else 1}%}: "
    + ("the prior still has a say." if shift > 0.1 else "given a direction, the data outvote the prior."),
    "Take n to its smallest and switch the calibration. How many angles until the dotted curve disappears?",
)
widgets.text_table(pd.DataFrame(map(row, studies)))
lesson.end(5, *map(carry, studies))
