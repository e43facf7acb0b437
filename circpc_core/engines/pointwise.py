"""Posterior averages of one angle's density p, from which LOO and WAIC follow.

Averaging is associative, so the same code averages over directions, concentrations, draws, and the
choice between a direction and none.
"""

import math
from dataclasses import dataclass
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
        return np.stack(
            [self.log_replaced - self.log_removed, self.log_predictive - self.variance, self.variance], -2
        )


def total_and_se(values: Floats, counts: Floats) -> tuple[float, float]:
    """A sum over observations, and its standard error as the loo package gives it."""
    n, total = float(counts.sum()), float(values @ counts)
    if n < 2 or not math.isfinite(total):
        return total, math.nan
    return total, math.sqrt(n / (n - 1) * float((values - total / n) ** 2 @ counts))


@dataclass(frozen=True, eq=False)
class Scores:
    """Log predictive densities at a sample's distinct angles."""

    counts: Floats
    loo: Floats
    waic: Floats
    # For estimates from draws: each angle's Pareto k, and the Monte Carlo error of the LOO total.
    pareto_k: Floats | None = None
    monte_carlo_se: float = 0.0

    def count_pareto_k(self, above: float, up_to: float = math.inf) -> int | None:
        k = self.pareto_k
        return None if k is None else int(self.counts[(k > above) & (k <= up_to)].sum())

    def to_dict(self) -> dict[str, float]:
        elpd, elpd_se = total_and_se(self.loo, self.counts)
        waic, waic_se = total_and_se(self.waic, self.counts)
        return {
            "elpd_loo": elpd,
            "elpd_loo_se": elpd_se,
            "elpd_loo_mcse": self.monte_carlo_se,
            "looic": -2 * elpd,
            "looic_se": 2 * elpd_se,
            "waic": -2 * waic,
            "waic_se": 2 * waic_se,
        }
