"""Lesson 8: outliers, under a learning rate and under the β-loss."""

from circpc_core.lessons.wrong_model import MOST_STRAYS, N, contaminated, view
from circpc_core.model.loss import Loss
from circpc_core.project.elicitation import Elicitation
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Slider, controls

lesson.begin(
    8,
    "Bayes trusts the model completely. A **learning rate η** below 1 trusts every angle less, by raising the "
    "likelihood to that power. The **β-loss**, with β above 1, discounts only the angles "
    "that the model finds unlikely.",
)
strays, rate = controls(
    Slider("strays", f"Stray angles among the {N}", range(0, MOST_STRAYS + 1, 3), 9),
    Slider("rate", "Trust in the model: both η and 1/β", [step / 20 for step in range(10, 21)], 0.6),
)
lesson.show(view, strays, rate)
data = (f"{strays} strays", contaminated(strays).angles)
lesson.end(
    8,
    lesson.Carry(f"Fit with β = {1 / rate:.3g}", Elicitation(), data, Loss(beta=1 / rate)),
    lesson.Carry(f"Fit with η = {rate:g}", Elicitation(), data, Loss(eta=rate)),
)
