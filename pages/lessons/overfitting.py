"""Lesson 6: bias and coverage over repeated samples from nearly uniform data."""

from circpc_core.lessons.overfitting import ALPHA, MOST_ANGLES, TRUE_KAPPAS, VAGUE, U, samples, view
from circpc_core.project.elicitation import Elicitation, Judgement
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Slider, controls

lesson.begin(
    6,
    "A few random angles always seem to point somewhere. A prior with no density at κ = 0 believes them: it "
    "**overfits**. Here are two such gamma priors: a **vague** one, and one **matched** to the PC prior's statement.",
)
kappa, n = controls(
    Slider("kappa", "True concentration κ", TRUE_KAPPAS, 0.1),
    Slider("n", "Angles in each sample, n", (10, 15, 20, 30, 50, 75, MOST_ANGLES), 20),
)
lesson.show(view, kappa, n)
data = (f"κ = {kappa:g}", samples(kappa, 1)[0, :n])
pc = Elicitation(judgement=Judgement(u=U, alpha=ALPHA))
vague = Elicitation(kind="gamma", parameters=(VAGUE.first, VAGUE.second))
lesson.end(
    6,
    lesson.Carry("Fit one sample with the PC prior", pc, data),
    lesson.Carry("Fit it with the vague gamma", vague, data),
)
