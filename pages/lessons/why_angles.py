"""Lesson 1: the circular mean, the resultant vector, and what κ does."""

from circpc_core.lessons.why_angles import FIRST, N, sample_about_north, view
from circpc_core.project.elicitation import Elicitation
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Slider, controls

lesson.begin(
    1,
    "A circle has no ends, so treat each angle as an arrow and average the arrows. This **resultant vector** points "
    "along the mean direction, and its length, the **mean resultant length ψ**, says how well they agree.",
)
second, kappa = controls(
    Slider("angle", f"An angle to average with {FIRST}°", range(1, 360, 2), 359, "°"),
    Slider("kappa", "Concentration κ of a von Mises sample", (0, 0.25, 0.5, 1, 2, 3, 5, 10, 20, 50), 2),
)
lesson.show(view, second, kappa)
data = (f"κ = {kappa:g}", sample_about_north(kappa).angles)
lesson.end(1, lesson.Carry(f"Fit these {N} angles", Elicitation(), data))
