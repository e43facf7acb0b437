"""Lesson 2: the Kullback–Leibler divergence, in both orders."""

from circpc_core.lessons.divergence import REFERENCE, view
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Slider, controls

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
lesson.show(view, kappa, shift)
lesson.end(2)
