"""PSIS-LOO and WAIC from draws, without ever holding an n × draws matrix."""

import math
from collections.abc import Callable

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.pointwise import Pointwise
from circpc_core.engines.scores import Scores
from circpc_core.model.draws import Draws
from circpc_core.special.condense import condensed_sum, smoothly, tabulate
from circpc_core.special.pareto import smoothed
from circpc_core.special.sums import log_sum_exp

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


def _influences(draws: Draws, likelihood: Likelihood) -> Floats:
    """Each draw's on the LOO total. Every angle's error comes from the same draws, so they are taken together."""
    penalty = likelihood.penalty_at(draws)

    def influence(offsets: Floats) -> Floats:
        log_p = likelihood.log_p_at(draws, offsets)
        log_f = likelihood.log_factor(log_p, penalty)
        removed, replaced = (np.exp(v - log_sum_exp(v, 0)) for v in (-log_f, log_p - log_f))
        # The quadrature scores the outliers that a β-loss discounts.
        return len(draws) * (replaced - removed) * (likelihood.beta == 1 or log_p.var(0) <= MOST_VARIANCE)

    return condensed_sum(influence, likelihood.runs, lambda sums: 0.3 + 0.1 * np.abs(sums))[0]


def _average_over(draws: Draws, likelihood: Likelihood, offsets: Floats) -> Pointwise:
    equal = np.full(len(draws), -math.log(len(draws)))
    blocks = np.array_split(offsets, math.ceil(len(offsets) / 32))
    penalty = likelihood.penalty_at(draws)
    densities = (likelihood.log_p_at(draws, x) for x in blocks)
    parts = [Pointwise.average(log_p, equal, likelihood.log_factor(log_p, penalty)) for log_p in densities]
    return Pointwise(*map(np.concatenate, zip(*parts, strict=True)))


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
    # Errors of interpolation are the same for neighbouring angles, so they add up with n.
    tolerance = min(1e-4, 0.1 / likelihood.sample.n)
    table = tabulate(lambda x: np.array(_average_over(draws, likelihood, x)), likelihood.runs, tolerance)
    gain, pareto_k = _pareto_smoothing(draws, likelihood)
    rows = Pointwise(*table)._replace(log_removed=table[1] - gain)
    whole = rows.with_uniform(np.array(boundary_log_odds), likelihood.log_uniform_factor)
    loo, waic, penalty = whole.scores()
    error = mcse(_influences(draws, likelihood)) / (1 + math.exp(min(boundary_log_odds, 700)))
    return Scores(likelihood.sample, loo, waic, penalty, pareto_k, error)
