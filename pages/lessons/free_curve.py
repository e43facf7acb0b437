"""Lesson 12: from a von Mises to a free curve on the winds, as the penalty on the bend is lifted."""

from circpc_core.lessons.free_curve import RATES, fitted, prior_at, view
from circpc_core.project.elicitation import Elicitation
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Slider, controls

lesson.begin(
    12,
    "A smooth curve is a von Mises with a **bend** added to its log density. A PC prior charges a **penalty** λ for "
    "each unit of bend, so the data get only as much freedom as they can pay for.",
)
(rate,) = controls(
    Slider("penalty", "Penalty λ: from a free curve (left) to a von Mises (right)", RATES, 1000)
)
lesson.prepare(fitted, RATES)
lesson.show(view, rate)
lesson.end(12, lesson.Carry("Fit this curve to the winds", Elicitation(), "wind", bend=prior_at(rate)))
