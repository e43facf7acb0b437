"""Lesson 9: the two held-out posteriors for a rate, as the held-out set grows."""

from circpc_core.lessons.product_or_pooled import HELD_OUT_SIZES, view
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Choice, Slider, controls

lesson.begin(
    9,
    "A normal mean is estimated from trusted data and from suspect data with outliers. How much should those count? "
    "Ask J held-out points: one at a time (**product**, for prediction) or all together (**pooled**, for estimation).",
)
size, method = controls(
    Slider("held_out", "Held-out points J", HELD_OUT_SIZES, 10_000),
    Choice("method", "The rate to learn", {"eta": "Likelihood η", "gamma": "Evidence γ", "beta": "β-loss b"}),
)
lesson.show(view, size, method)
lesson.end(9, working_page=("learning_rate", "Learn a rate for angles"))
