"""Lesson 3: a PC prior in four steps."""

from circpc_core.analysis.words import fixed
from circpc_core.figures import style
from circpc_core.figures.lessons.basics import densities
from circpc_core.figures.lessons.priors import (
    LARGEST_KAPPA,
    distance_figure,
    exponential_figure,
    jacobian_figure,
)
from circpc_core.project.elicitation import Elicitation, Judgement
from circpc_core.studies.tutorial_priors import Construction
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Choice, Slider, controls

ALPHA = 0.2
STEPS = {"base": "Base", "distance": "Distance", "exponential": "Exponential", "jacobian": "Jacobian"}

lesson.begin(
    3,
    "A penalised-complexity (PC) prior favours the simplest model and charges a constant rate λ for distance "
    f"from it. One belief sets λ: here, that the mean resultant length ψ exceeds U with probability {ALPHA:g}.",
)
step, u = controls(
    Choice("step", "Step", STEPS),
    Slider("threshold", "Threshold U", [tenths / 10 for tenths in range(2, 10)], 0.5),
)
built = Construction.of(u, ALPHA)
kappa, distance, rate = (
    fixed(x) for x in (built.kappa, float(built.distance(built.kappa)), built.prior.rate)
)
beyond, unseen = (f"{built.prior.sf(x):.2g}" for x in (built.kappa, LARGEST_KAPPA))
members = (
    ("Base model: κ = 0", 0, style.GREY, "dash"),
    (f"ψ = U: κ = {kappa}", built.kappa, style.BLUE, "solid"),
)
drawings = {
    "1. Choose the simplest model": lambda: densities(*members, top=1),
    "2. Measure d = √KL(model ‖ base)": lambda: distance_figure(built),
    "3. Put an exponential on d": lambda: exponential_figure(built),
    "4. Return to κ: multiply by the slope d′(κ)": lambda: jacobian_figure(built),
}
place = list(STEPS).index(step)
lesson.pictures(
    lambda: {caption: draw() for caption, draw in list(drawings.items())[max(place - 1, 0) : place + 1]}
)
lesson.conclude(
    *{
        "base": (
            f"The base model has no direction at all; reaching ψ = {u:g} takes a concentration of κ = {kappa}.",
            "Move U to see the models that the prior must rank. Then go on to the distance.",
        ),
        "distance": (
            f"κ = {kappa} lies at distance {distance} from the base, and each further unit of κ adds less.",
            "Raise U a step at a time. Which grows faster, κ or the distance?",
        ),
        "exponential": (
            f"To leave probability {ALPHA:g} beyond d = {distance}, the rate must be λ = {rate}.",
            "Lower U. The shaded area cannot change, so what must λ do?",
        ),
        "jacobian": (
            f"The slope keeps areas the same on both scales: "
            f"P(κ > {kappa}) = {beyond}, counting the {unseen} that lies beyond the picture.",
            "Raise U. Why can the dashed curve, which leaves the slope out, not be the prior?",
        ),
    }[step]
)
lesson.end(3, lesson.Carry("Work with this prior", Elicitation(judgement=Judgement(u=u, alpha=ALPHA))))
