"""Lesson 5: the tutorial's simulated studies, at any sample size."""

from circpc_core.lessons.prior_against_data import MOST_ANGLES, Study, simulated_studies, view
from circpc_core.project.elicitation import Elicitation, Judgement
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
lesson.show(view, n, calibration)


def carry(study: Study) -> lesson.Carry:
    level = study.levels[calibration]
    prior = Elicitation(base="point-mass", judgement=Judgement(u=level, alpha=level))
    return lesson.Carry(f"Fit the κ = {study.kappa:g} sample", prior, (f"κ = {study.kappa:g}", study.angles))


lesson.end(5, *map(carry, simulated_studies(n)))
