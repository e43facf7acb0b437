"""Lesson 8: outliers, under a learning rate and under the β-loss."""

from functools import partial

import pandas as pd

from circpc_core.analysis import words
from circpc_core.analysis.fit import Fit
from circpc_core.angles import DEGREES, wrap
from circpc_core.figures.lessons.common import enlarged
from circpc_core.figures.lessons.generalised import remedy_concentrations, remedy_directions
from circpc_core.figures.rose import rose
from circpc_core.project.elicitation import Elicitation
from circpc_core.studies import outliers
from circpc_core.ui import model, widgets
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Slider, controls

lesson.begin(
    8,
    "Bayes trusts the model completely. A **learning rate η** below 1 trusts every angle less, by raising the "
    "likelihood to that power. The **β-loss**, with β above 1, discounts only the angles "
    "that the model finds unlikely.",
)
strays, rate = controls(
    Slider("strays", f"Stray angles among the {outliers.N}", range(0, outliers.MOST_STRAYS + 1, 3), 9),
    Slider(
        "rate", "Trust in the model: both η and 1/β", [percent / 100 for percent in range(50, 101, 5)], 0.6
    ),
)
sample, found = outliers.contaminated(strays), outliers.remedies(strays, rate)
tempered, robust = f"η = {rate:g}", f"β = {1 / rate:.3g}"
fits = {"Bayes": found.bayes, tempered: found.tempered, robust: found.robust}
lesson.pictures(
    lambda: {
        "The data, and each fit": enlarged(
            rose(sample, {name: one.predictive for name, one in fits.items()})
        ),
        "Posterior of the direction": remedy_directions(fits),
        "Posterior of the concentration": remedy_concentrations(fits),
    }
)


def answer(one: Fit) -> str:
    error = abs(float(wrap(one.posterior.direction.mean - outliers.TRUE_DIRECTION)))
    return f"{DEGREES.format(error)} out, with κ = {words.fixed(one.posterior.concentration.mean, 1)}"


def row(name: str, one: Fit) -> dict[str, str]:
    mu, kappa = one.posterior.direction, one.posterior.concentration
    return {
        "Posterior": name,
        f"Direction (90% arc); truly {DEGREES.format(outliers.TRUE_DIRECTION)}": "{} ({} to {})".format(
            *map(DEGREES.format, (mu.mean, mu.lower, mu.upper))
        ),
        f"Mean of κ (90% interval); truly {outliers.TRUE_KAPPA:g}": "{} ({} to {})".format(
            *(words.fixed(value, 1) for value in (kappa.mean, kappa.q05, kappa.q95))
        ),
    }


widening = found.tempered.posterior.direction.width / found.bayes.posterior.direction.width
lesson.conclude(
    f"At full trust all three are ordinary Bayes, which is {answer(found.bayes)}."
    if rate == 1
    else f"Bayes is {answer(found.bayes)}; η just widens its arc by {widening - 1:.0%}; "
    f"the β-loss is {answer(found.robust)}.",
    "Add strays, and see which curve stays on the truth. Then remove them all: what does each remedy cost?",
)
widgets.text_table(pd.DataFrame(row(name, one) for name, one in fits.items()))
data = (f"{strays} strays", sample.angles)
lesson.end(
    8,
    lesson.Carry(f"Fit with {robust}", Elicitation(), data, partial(model.adopt_rate, 1.0, 1 / rate)),
    lesson.Carry(f"Fit with {tempered}", Elicitation(), data, partial(model.adopt_rate, rate)),
)
