"""PSIS-LOO and WAIC from draws, without ever holding an n × draws matrix."""

import math
from collections.abc import Callable

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.pointwise import Pointwise
from circpc_core.engines.scores import Scores
from circpc_core.model.draws import Draws
from circpc_core.special.condense import smoothly, tabulate
from circpc_core.special.pareto import smoothed
from circpc_core.special.sums import log_sum_exp

# Up to this many distinct angles are scored one by one, a block at a time.
_DIRECT, _BLOCK = 400, 32
# Pareto smoothing runs at every distinct angle up to this many. Beyond, it runs at a spread of them...
_ALL_ANGLES = 64
_SPREAD = 24
# ...and then at those whose interpolated k is worrying, worst first.
_WORRYING = 0.4
_MOST_FOLLOWED_UP = 300
# An angle whose log density varies more than this is predicted from a tail that few draws reach.
MOST_VARIANCE = 1.0


def _smoothed(log_p: Floats, log_f: Floats) -> Floats:
    """What Pareto smoothing adds to the importance-sampled LOO of each row, and its k."""
    log_weights, k = smoothed(-log_f)
    gain = log_sum_exp(log_weights + log_p) - log_sum_exp(log_p - log_f) + log_sum_exp(-log_f)
    return np.array([gain, k])


def _pareto_smoothing(draws: Draws, likelihood: Likelihood) -> Floats:
    """`_smoothed` at every distinct angle, shaped (2, angle)."""
    offsets, penalty = likelihood.sample.distinct[0], likelihood.penalty_at(draws).T

    def at(places: np.ndarray) -> Floats:
        log_p = likelihood.log_p_at(draws, offsets[places]).T.copy()
        return _smoothed(log_p, likelihood.log_factor(log_p, penalty))

    if len(offsets) <= _ALL_ANGLES:
        return at(np.arange(len(offsets)))
    evenly = np.searchsorted(offsets, np.linspace(offsets[0], offsets[-1], _SPREAD))
    places = np.union1d(evenly, np.linspace(0, len(offsets) - 1, _SPREAD // 2).astype(int))
    known = np.minimum(at(places), 1e3)
    result = np.array([np.interp(offsets, offsets[places], row) for row in known])
    worrying = np.flatnonzero(result[1] > _WORRYING)
    if len(worrying := worrying[np.argsort(-result[1, worrying])[:_MOST_FOLLOWED_UP]]):
        result[:, worrying] = at(worrying)
    return result


def _exponentials(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Scaled so that none overflows, with each column's mean and the log of its true mean."""
    top = values.max(0)
    scaled = values - top
    means = np.exp(scaled, out=scaled).mean(0)
    return scaled, means, top + np.log(means)


def _averages(draws: Draws, likelihood: Likelihood, offsets: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """`Pointwise`'s rows at these angles, and each draw's influence on the total of their LOO scores.

    Every angle's error comes from the same draws, so the influences are taken together.
    """
    penalty, rows, influences = (
        likelihood.penalty_at(draws),
        np.zeros((5, len(offsets))),
        np.zeros(len(draws)),
    )
    for own in (slice(first, first + _BLOCK) for first in range(0, len(offsets), _BLOCK)):
        log_p = np.asfortranarray(likelihood.log_p_at(draws, offsets[own]))
        log_f = likelihood.log_factor(log_p, penalty)
        rows[0, own], rows[3, own], rows[4, own] = _exponentials(log_p)[2], log_p.mean(0), log_p.var(0)
        # The quadrature scores the outliers that a β-loss discounts.
        counted = counts[own] * (likelihood.beta == 1 or rows[4, own] <= MOST_VARIANCE)
        removed, means, rows[1, own] = _exponentials(-log_f)
        influences -= removed @ (counted / means)
        if log_f is not log_p:
            replaced, means, rows[2, own] = _exponentials(log_p - log_f)
            influences += replaced @ (counted / means)
    return rows, influences


def sampled_log_predictive(draws: Draws, likelihood: Likelihood, offsets: Floats) -> Floats:
    def average(x: Floats) -> Floats:
        blocks = np.array_split(x, math.ceil(len(x) / 32))
        return np.concatenate(
            [log_sum_exp(draws.log_density(own, likelihood.resolution), 0) for own in blocks]
        )

    return smoothly(average, offsets, 1e-3, draws.spikes) - math.log(len(draws))


def sampled_scores(
    draws: Draws,
    likelihood: Likelihood,
    mcse: Callable[[Floats], float],
    boundary_log_odds: float = -math.inf,
) -> Scores:
    """From draws given a direction, mixed with the uniform at its exact odds."""
    is_few = len(likelihood.sample.distinct[0]) <= _DIRECT
    table, influences = _averages(
        draws, likelihood, *(likelihood.sample.distinct if is_few else likelihood.stand_ins)
    )
    if not is_few:
        # Errors of interpolation are the same for neighbouring angles, so they add up with n.
        tolerance = min(1e-4, 0.1 / likelihood.sample.n)
        table = tabulate(lambda x: _averages(draws, likelihood, x, 0 * x)[0], likelihood.runs, tolerance)
    gain, pareto_k = _pareto_smoothing(draws, likelihood)
    rows = Pointwise(*table)._replace(log_removed=table[1] - gain)
    whole = rows.with_uniform(np.array(boundary_log_odds), likelihood.log_uniform_factor)
    loo, waic, penalty = whole.scores()
    error = mcse(influences) / (1 + math.exp(min(boundary_log_odds, 700)))
    return Scores(likelihood.sample, loo, waic, penalty, pareto_k, error)
