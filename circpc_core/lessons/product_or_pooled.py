"""Lesson 9: the two held-out posteriors for a rate, as the held-out set grows."""

from functools import cache

from circpc_core.figures import style
from circpc_core.generalised.calibration import Marginal
from circpc_core.lessons.drawing import axis, dots, line, log_axis, plot
from circpc_core.lessons.view import View
from circpc_core.studies.mixture import mixture_posteriors

HELD_OUT_SIZES = (10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000)
_RATES = {
    "eta": "η, a power on the suspect likelihood",
    "gamma": "γ, a power on the suspect evidence",
    "beta": "b = 1/β, in the suspect data's β-loss",
}
_TARGETS = {"product": (style.BLUE, "solid"), "pooled": (style.ORANGE, "dash")}
# The training data from this seed put the best rate inside its range, for every method.
_SEED = 8


@cache
def rate_posteriors(method: str) -> dict[tuple[str, int], Marginal]:
    """The normal mixture's posterior for its rate, by (target, held-out size)."""
    found = mixture_posteriors(HELD_OUT_SIZES, method, seed=_SEED)
    return {key: next(iter(one.posterior.marginals.values())) for key, one in found.items()}


def view(size: int, method: str) -> View:
    posteriors, densities, narrowing = rate_posteriors(method), [], []
    for target, (colour, dash) in _TARGETS.items():
        here, sds = posteriors[target, size], [posteriors[target, each].sd for each in HELD_OUT_SIZES]
        densities.append(line(here.grid, here.density, target.capitalize(), colour, dash, fill=True))
        narrowing.append(line(HELD_OUT_SIZES, sds, target.capitalize(), colour, dash))
        narrowing.append(dots([size], [here.sd], "", colour))
    product, pooled = (posteriors[target, size] for target in _TARGETS)
    rate_axis = axis(_RATES[method], range=[product.hyperparameter.lower, product.hyperparameter.upper])
    sd_axis = log_axis("Posterior SD", (0.003, 0.01, 0.03, 0.1, 0.3))
    verdict = "too few points yet to tell them apart"
    if product.sd < pooled.sd / 1.25:
        verdict = "pooled points share one mean, so however many there are, they test it once"
    return View(
        {
            f"The rate's posterior at J = {size:,}": plot(densities, rate_axis),
            "Its uncertainty as J grows": plot(
                narrowing, log_axis("Held-out points J", HELD_OUT_SIZES[::2]), sd_axis
            ),
        },
        f"The SD is {product.sd:#.2g} for product and {pooled.sd:#.2g} for pooled: {verdict}.",
        "Slide J to its largest. Which posterior stops learning? Does the choice of rate change that?",
    )
