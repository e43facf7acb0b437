"""Keeping a generalised posterior's arc as wide as sampling makes it."""

import numpy as np
from scipy.special import softmax

from circpc_core.analysis.fit import Fit, solve
from circpc_core.analysis.inputs import Inputs
from circpc_core.analysis.widening import design_rate
from circpc_core.angles import circular_mean
from circpc_core.engines.posterior import Posterior
from circpc_core.engines.progress import Progress

_DRAWS, _ROUNDS = 2000, 4


def shortfall(posterior: Posterior) -> float:
    """The sandwich variance of the mean direction, over its posterior variance.

    It is in the jackknife's form, from how far leaving out each angle moves the estimate. The plain form is too
    small when a few angles have most of the say, as they do for β < 1.
    """
    likelihood, marginal, sample = posterior.likelihood, posterior.mu, posterior.sample
    draws = posterior.draws_given_direction(_DRAWS, np.random.default_rng(0))
    (offsets, counts), mean = likelihood.stand_ins, circular_mean(marginal.nodes, marginal.weights)
    gains = likelihood.log_factor(likelihood.log_p_at(draws, offsets), likelihood.penalty_at(draws))
    turns = np.sin(draws.mu[:, 0] - mean)
    turns -= turns.mean()
    slopes = turns @ softmax(-gains, 0) / turns.var()
    spread = (slopes - slopes @ counts / sample.n) ** 2 @ counts / design_rate(posterior.model, sample)
    return float(spread * (marginal.weights @ np.sin(marginal.nodes - mean) ** 2))


def no_narrower(inputs: Inputs, progress: Progress) -> Fit:
    """The fit, with η lowered until no group's arc is narrower than the sandwich variance allows.

    With subjects the arc already comes from how their own directions scatter, which no rate reduces. A curve and
    a regression have no one arc to hold, and take no β-loss, under which an arc can narrow.
    """
    (fit,) = solve([inputs.quickest], progress)
    model = inputs.model
    is_held = model.kind in ("one mode", "mixture") and not (model.between or model.loss.is_ordinary)
    for _ in range(_ROUNDS * is_held):
        ratios = [(shortfall(own), own.model.loss.eta) for own in fit.posteriors.values()]
        if not (lower := [eta / ratio for ratio, eta in ratios if ratio > 1.02]):
            break
        fit = fit.refit(progress, eta=min(lower))
    return fit.refit(progress, engine=inputs.settings.engine)
