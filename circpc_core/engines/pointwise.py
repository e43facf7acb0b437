"""Posterior averages of one angle's density p, from which LOO and WAIC follow.

Averaging is associative, so the same code averages over directions, concentrations, draws, and the
choice between a direction and none.
"""

from typing import NamedTuple

import numpy as np

from circpc_core.angles import LOG_TAU, Floats
from circpc_core.special.sums import log_sum_exp


class Pointwise(NamedTuple):
    """Arrays with the angles along the last axis. f is the angle's factor in the posterior: p^η, or the β-loss's."""

    log_predictive: Floats  # log E[p]
    log_removed: Floats  # log E[1/f]
    log_replaced: Floats  # log E[p/f]
    mean: Floats  # E[log p]
    variance: Floats  # Var[log p]

    @classmethod
    def average(cls, log_p: Floats, log_weights: Floats, log_f: Floats) -> "Pointwise":
        """From log p and log f at parameter values that run along the second-last axis."""
        weights, column = np.exp(log_weights)[..., None, :], log_weights[..., None]
        mean = weights @ log_p
        return cls(
            log_sum_exp(column + log_p, -2),
            log_sum_exp(column - log_f, -2),
            0 * mean[..., 0, :] if log_f is log_p else log_sum_exp(column + log_p - log_f, -2),
            mean[..., 0, :],
            (weights @ (log_p - mean) ** 2)[..., 0, :],
        )

    def mix(self, log_weights: Floats) -> "Pointwise":
        """Average further, over the second-last axis."""
        weights, column = np.exp(log_weights)[..., None, :], log_weights[..., None]
        mean = weights @ self.mean
        return Pointwise(
            log_sum_exp(column + self.log_predictive, -2),
            log_sum_exp(column + self.log_removed, -2),
            log_sum_exp(column + self.log_replaced, -2) if self.log_replaced.any() else 0 * mean[..., 0, :],
            mean[..., 0, :],
            (weights @ (self.variance + (self.mean - mean) ** 2))[..., 0, :],
        )

    def with_uniform(self, log_odds: Floats, log_f: float) -> "Pointwise":
        """Mixed with the circular uniform, which has these posterior log odds and this log f."""
        if np.all(np.isneginf(log_odds)):
            return self
        uniform = [-LOG_TAU, -log_f, -LOG_TAU - log_f, -LOG_TAU, 0]
        both = [np.stack([own, np.full_like(own, u)], -2) for own, u in zip(self, uniform, strict=True)]
        return Pointwise(*both).mix(-np.logaddexp(0, np.stack([log_odds, -log_odds], -1)))

    def scores(self) -> Floats:
        """LOO, WAIC and WAIC's penalty, stacked on the second-last axis."""
        loo, waic = self.log_replaced - self.log_removed, self.log_predictive - self.variance
        return np.stack([loo, waic, self.variance], -2)
