"""Lesson 3: a PC prior in four steps."""

from circpc_core.lessons.construction import ALPHA, STEPS, view
from circpc_core.project.elicitation import Elicitation, Judgement
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Choice, Slider, controls

lesson.begin(
    3,
    "A penalised-complexity (PC) prior favours the simplest model and charges a constant rate λ for distance "
    f"from it. One belief sets λ: here, that the mean resultant length ψ exceeds U with probability {ALPHA:g}.",
)
step, u = controls(
    Choice("step", "Step", STEPS),
    Slider("threshold", "Threshold U", [tenths / 10 for tenths in range(2, 10)], 0.5),
)
lesson.show(view, step, u)
lesson.end(3, lesson.Carry("Work with this prior", Elicitation(judgement=Judgement(u=u, alpha=ALPHA))))
