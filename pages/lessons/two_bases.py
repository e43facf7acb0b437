"""Lesson 4: the uniform and point-mass bases, the boundary mass, and conditioning."""

from circpc_core.lessons.two_bases import U, chance, view
from circpc_core.priors.pc import pc_prior
from circpc_core.project.elicitation import Elicitation, Judgement
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Choice, Slider, controls

lesson.begin(
    4,
    "The simplest model may be **no direction** (uniform) or **one exact direction** (a point mass). From a point "
    "mass, nothing is farther than the uniform, so all the exponential's probability beyond it lands on κ = 0.",
)
rate, boundary = controls(
    Slider(
        "rate", "Rate λ: how hard each prior pulls to its base", (0.1, 0.2, 0.5, 0.75, 1, 1.5, 2, 3, 5, 8), 2
    ),
    Choice("zero", "The mass at κ = 0", {"keep": "Keep it", "condition": "Drop it: condition on κ > 0"}),
)
lesson.show(view, rate, boundary)


def carry(base: str, boundary: str) -> lesson.Carry:
    judgement = Judgement(u=U, alpha=chance(pc_prior(base=base, u=U, rate=rate)))
    prior = Elicitation(base=base, boundary=boundary, judgement=judgement)
    return lesson.Carry(f"Work with the {base} base", prior)


lesson.end(4, carry("uniform", "keep"), carry("point-mass", boundary))
