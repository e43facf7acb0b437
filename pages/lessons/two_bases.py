"""Lesson 4: the uniform and point-mass bases, the boundary mass, and conditioning."""

from circpc_core.analysis.words import probability
from circpc_core.figures.lessons.priors import shares_figure, tallest_share
from circpc_core.priors.pc import pc_prior
from circpc_core.project.elicitation import Elicitation, Judgement
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Choice, Slider, controls

U = 0.5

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
uniform = pc_prior(u=U, rate=rate)
kept, conditioned = (
    pc_prior(base="point-mass", u=U, rate=rate, boundary=way) for way in ("keep", "condition")
)
point = kept if boundary == "keep" else conditioned
top = tallest_share(uniform, kept, conditioned)
assert uniform.statement and kept.statement
event = kept.statement
stated, real = (probability(prior.chance_of(event)) for prior in (kept, conditioned))
lesson.pictures(
    lambda: {
        f"{title}: P(ψ > {U:g}) = {probability(prior.chance_of(event))}": shares_figure(prior, U, top)
        for title, prior in (("Uniform base", uniform), ("Point-mass base", point))
    }
)
mass = probability(kept.boundary_mass)
relation = "" if mass.startswith("<") else "= "
lesson.conclude(
    f"The same λ pulls the priors opposite ways, and the point-mass base has P(κ = 0) {relation}{mass}."
    if boundary == "keep"
    else f"Dropping the mass at κ = 0 takes the stated P(ψ > {U:g}) from {stated} to {real}.",
    "Raise λ and watch which way each prior leans. Then lower it, and drop the mass: does the statement survive?",
)
lesson.end(
    4,
    lesson.Carry(
        "Work with the uniform base", Elicitation(judgement=Judgement(u=U, alpha=uniform.statement.alpha))
    ),
    lesson.Carry(
        "Work with the point-mass base",
        Elicitation(
            base="point-mass", boundary=boundary, judgement=Judgement(u=U, alpha=kept.statement.alpha)
        ),
    ),
)
