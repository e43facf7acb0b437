"""Lesson 9: the two held-out posteriors for a rate, as the held-out set grows."""

from circpc_core.figures.lessons.generalised import narrowing_figure, rate_figure
from circpc_core.studies.paths import HELD_OUT_SIZES, rate_posteriors
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Choice, Slider, controls

RATES = {
    "eta": "η, a power on the suspect likelihood",
    "gamma": "γ, a power on the suspect evidence",
    "beta": "b = 1/β, in the suspect data's β-loss",
}

lesson.begin(
    9,
    "A normal mean is estimated from trusted data and from suspect data with outliers. How much should those count? "
    "Ask J held-out points: one at a time (**product**, for prediction) or all together (**pooled**, for estimation).",
)
size, method = controls(
    Slider("held_out", "Held-out points J", HELD_OUT_SIZES, 10_000),
    Choice("method", "The rate to learn", {"eta": "Likelihood η", "gamma": "Evidence γ", "beta": "β-loss b"}),
)
posteriors = rate_posteriors(method)
lesson.pictures(
    lambda: {
        f"The rate's posterior at J = {size:,}": rate_figure(posteriors, size, RATES[method]),
        "Its uncertainty as J grows": narrowing_figure(posteriors, size),
    }
)
product, pooled = (posteriors[target, size].sd for target in ("product", "pooled"))
lesson.conclude(
    f"The SD is {product:#.2g} for product and {pooled:#.2g} for pooled: "
    + (
        "pooled points share one mean, so however many there are, they test it once."
        if product < pooled / 1.25
        else "too few points yet to tell them apart."
    ),
    "Slide J to its largest. Which posterior stops learning? Does the choice of rate change that?",
)
lesson.end(9, working_page=("learning_rate", "Learn a rate for angles"))
