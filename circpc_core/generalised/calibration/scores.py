"""Scores for posteriors that are sets of weights on shared nodes or draws.

`log_weights` is (…, node) and need not be normalised, and `log_lik` is (node, point). A point counts
`counts` times; counts shaped (point, set) score several sets at once, along a last axis.
"""

import numpy as np

from circpc_core.angles import Floats
from circpc_core.special.sums import log_sum_exp


def _normalised(log_weights: Floats) -> Floats:
    return log_weights - log_sum_exp(log_weights)[..., None]


def _total(pointwise: Floats, counts: Floats | None) -> Floats:
    return pointwise.sum(-1) if counts is None else pointwise @ counts


def log_predictive(log_weights: Floats, log_lik: Floats) -> Floats:
    """log Σ weight × likelihood for each point, as one matrix product."""
    log_weights, top = _normalised(log_weights), np.maximum(log_lik.max(0), -1e300)
    # The floors keep the product clear of subnormal numbers, which are many times slower.
    means = np.exp(np.maximum(log_weights, -350)) @ np.exp(np.maximum(log_lik - top, -350))
    result, lost = np.log(means) + top, means < 1e-130
    # Where a point is likely only under nodes of no weight, the floors are all that is left.
    for point in np.flatnonzero(lost.reshape(-1, len(top)).any(0)):
        rows = lost[..., point]
        result[..., point][rows] = log_sum_exp(log_weights[rows] + log_lik[:, point])
    return result


def product_score(log_weights: Floats, log_lik: Floats, counts: Floats | None = None) -> Floats:
    """Σⱼ log E[p(yⱼ | φ)]."""
    return _total(log_predictive(log_weights, log_lik), counts)


def pooled_score(log_weights: Floats, log_lik: Floats, counts: Floats | None = None) -> Floats:
    """log E[Πⱼ p(yⱼ | φ)]."""
    totals = _total(log_lik, counts)
    if totals.ndim == 2:
        return log_predictive(log_weights, totals)
    return log_sum_exp(_normalised(log_weights) + totals)


def contributions(log_weights: Floats, log_lik: Floats, counts: Floats, target: str) -> Floats:
    """How fast a target's score grows with each point's count, from which its noise follows."""
    if target == "product":
        return log_predictive(log_weights, log_lik)
    return np.exp(np.maximum(_normalised(log_weights + log_lik @ counts), -350)) @ log_lik


def waic_score(log_weights: Floats, log_lik: Floats, counts: Floats | None = None) -> Floats:
    """Σᵢ log E[p(xᵢ | φ)] − Var[log p(xᵢ | φ)], over the points that the posterior was fitted to."""
    weights, centred = np.exp(np.maximum(_normalised(log_weights), -350)), log_lik - log_lik.max(0)
    variances = weights @ centred**2 - (weights @ centred) ** 2
    return _total(log_predictive(log_weights, log_lik) - variances, counts)
