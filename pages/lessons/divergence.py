"""Lesson 2: the Kullback–Leibler divergence, in both orders."""

import math

from circpc_core.analysis.words import fixed
from circpc_core.figures import style
from circpc_core.figures.lessons.basics import density_pair, integrand
from circpc_core.studies.tutorial_basics import Divergence, log_density
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Slider, controls

REFERENCE = 4

lesson.begin(
    2,
    "The Kullback–Leibler divergence **KL(p ‖ q) = ∫ p log(p/q)** is what you lose by using q when the truth "
    "is p. The first density does the weighting, so the order matters. A PC prior puts its base model second.",
)
kappa, shift = controls(
    Slider(
        "kappa", f"Concentration κ of p (q has κ = {REFERENCE})", (0, 0.25, 0.5, 1, 2, 3, 4, 6, 10, 20), 1
    ),
    Slider("shift", "Turn p away from q by", range(0, 181, 10), 0, "°"),
)
forward = Divergence(log_density(kappa, math.radians(shift)), log_density(REFERENCE))
one, other = forward.total, forward.reverse.total
lesson.pictures(
    lambda: {
        "Two von Mises densities": density_pair(forward),
        f"KL(p ‖ q) is this area: {fixed(one)}": integrand(forward, "p log(p/q)", style.BLUE),
        f"KL(q ‖ p) is this area: {fixed(other)}": integrand(forward.reverse, "q log(q/p)", style.ORANGE),
    }
)
if kappa != REFERENCE:
    wide, narrow = ("p", "q") if kappa < REFERENCE else ("q", "p")
    conclusion = (
        f"KL(p ‖ q) = {fixed(one)} but KL(q ‖ p) = {fixed(other)}: "
        f"using the narrow {narrow} for the wide {wide} costs more than the reverse."
    )
elif shift:
    conclusion = f"Both orders give {fixed(one)}, but only because p and q are mirror images."
else:
    conclusion = f"The densities are the same, so both divergences are {fixed(one, 0)}. Neither can be less."
lesson.conclude(
    conclusion,
    "The integrand dips below zero. Can you make a whole area negative? Can you make the two orders agree?",
)
lesson.end(2)
