"""Lesson 1: the circular mean, the resultant vector, and what κ does."""

from circpc_core.analysis.words import fixed
from circpc_core.angles import DEGREES
from circpc_core.figures import style
from circpc_core.figures.lessons.basics import compass, densities
from circpc_core.project.elicitation import Elicitation
from circpc_core.studies.tutorial_basics import arithmetic_mean, bearings, resultant, sample_about_north
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Slider, controls

FIRST = 1

lesson.begin(
    1,
    "A circle has no ends, so treat each angle as an arrow and average the arrows. This **resultant vector** points "
    "along the mean direction, and its length, the **mean resultant length ψ**, says how well they agree.",
)
second, kappa = controls(
    Slider("angle", f"An angle to average with {FIRST}°", range(1, 360, 2), 359, "°"),
    Slider("kappa", "Concentration κ of a von Mises sample", (0, 0.25, 0.5, 1, 2, 3, 5, 10, 20, 50), 2),
)
pair, sample = bearings(FIRST, second), sample_about_north(kappa)
lesson.pictures(
    lambda: {
        f"Two angles: {FIRST}° and {second}°": compass(pair),
        f"{sample.n} angles: the blue arrow is {fixed(sample.mean_resultant_length)} long": compass(sample),
        f"Their distribution: ψ = {fixed(resultant(kappa))}": densities(
            (f"κ = {kappa:g}", kappa, style.BLUE, "solid"), ("Uniform", 0, style.GREY, "dash")
        ),
    }
)
numbers = DEGREES.format(arithmetic_mean(pair))
if pair.mean is None:
    arrows = "but as arrows they cancel, and have no mean"
elif DEGREES.format(pair.mean) == numbers:
    arrows = "and the arrows agree, but only because north does not lie between them"
else:
    arrows = f"which points the wrong way: as arrows they average {DEGREES.format(pair.mean)}"
lesson.conclude(
    f"As numbers, {FIRST}° and {second}° average {numbers}, {arrows}.",
    "Find the angle that leaves no mean direction at all. Then take κ to 0: why does the blue arrow not vanish?",
)
lesson.end(1, lesson.Carry(f"Fit these {sample.n} angles", Elicitation(), (f"κ = {kappa:g}", sample.angles)))
