"""Pareto smoothing of importance weights (Vehtari et al. 2024), for many sets at once.

ArviZ takes one set at a time, and longer to import than a quick fit takes to run. Tests hold this to its answers.
"""

import math

import numpy as np

from circpc_core.angles import Floats
from circpc_core.special.sums import log_sum_exp

# Above this shape, weights cannot be trusted.
PARETO_LIMIT = 0.7


def _fitted(excess: Floats) -> tuple[Floats, Floats]:
    """The shape and scale of each sorted row, by Zhang and Stephens's (2009) profile, with a weak pull to ½."""
    size = excess.shape[1]
    count = 30 + math.isqrt(size)
    quartile = excess[:, [int(size / 4 + 0.5) - 1]]
    rates = 1 / excess[:, -1:] + (1 - np.sqrt(count / (np.arange(count) + 0.5))) / (3 * quartile)
    shapes = np.stack([np.log1p(-own[:, None] * excess).mean(1) for own in rates.T], 1)
    profile = size * (np.log(-rates / shapes) - shapes - 1)
    rate = (rates * np.exp(profile - log_sum_exp(profile)[:, None])).sum(1)
    shape = np.log1p(-rate[:, None] * excess).mean(1)
    return (size * shape + 5) / (size + 10), -shape / rate


def smoothed(log_ratios: Floats) -> tuple[Floats, Floats]:
    """For each row, log weights that add up to 1, and the tail's shape k."""
    ratios = log_ratios - log_ratios.max(1, keepdims=True)
    draws = ratios.shape[1]
    size = int(min(3 * math.sqrt(draws), draws / 5))
    places = np.argpartition(ratios, -size - 1, 1)[:, -size - 1 :]
    places = np.take_along_axis(places, np.take_along_axis(ratios, places, 1).argsort(1), 1)
    largest = np.take_along_axis(ratios, places, 1)
    with np.errstate(all="ignore"):
        cutoff = np.exp(largest[:, :1])
        k, scale = _fitted(np.exp(largest[:, 1:]) - cutoff)
        levels = -np.log1p(-(np.arange(size) + 0.5) / size)
        tail = np.minimum(np.log(cutoff + (scale / k)[:, None] * np.expm1(k[:, None] * levels)), 0)
    # A level tail needs no smoothing, and one that is all in a few draws can have none.
    is_level = largest[:, 0] > -1e-9
    is_fitted = np.isfinite(tail).all(1) & ~is_level
    np.put_along_axis(ratios, places[:, 1:], np.where(is_fitted[:, None], tail, largest[:, 1:]), 1)
    k = np.where(is_fitted, k, np.where(largest[:, 0] < -1, math.inf, 0.0))
    return ratios - log_sum_exp(ratios)[:, None], k
