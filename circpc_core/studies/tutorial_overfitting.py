"""Repeated samples from nearly uniform data, fitted under a PC prior and under gamma priors.

A von Mises posterior of κ depends on the data only through n and the resultant length. So it is
summarised once on a grid of lengths, and each of the many samples looks its answer up.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import gammainccinv

from circpc_core.angles import Floats
from circpc_core.priors.others import gamma_prior
from circpc_core.priors.pc import pc_prior
from circpc_core.priors.prior import Prior
from circpc_core.special.bessel import log_i0e
from circpc_core.studies.replicates import check_sizes
from circpc_core.studies.tutorial_priors import kappa_at

TRUE_KAPPAS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0, 1.5)
REPLICATES, MOST_ANGLES = 1000, 100
# The PC prior and the matched gamma both have P(ψ > U) = ALPHA.
U, ALPHA = 0.5, 0.2
COVERAGE = 0.9
_Z = np.linspace(-13, 7, 801)


@cache
def rival_priors() -> dict[str, Prior]:
    usual = gamma_prior()
    matched = gamma_prior(usual.first, float(gammainccinv(usual.first, ALPHA)) / kappa_at(U))
    return {"PC": pc_prior(u=U, alpha=ALPHA), "Matched": matched, "Vague": usual}


def _angles(kappa: float, replicates: int) -> Floats:
    """Shaped (replicate, angle). A smaller sample is the start of a larger one."""
    return np.random.default_rng(6).vonmises(0.0, kappa, (replicates, MOST_ANGLES))


def one_sample(kappa: float, n: int) -> Floats:
    """The first replicate."""
    return _angles(kappa, 1)[0, :n]


@lru_cache(len(TRUE_KAPPAS))
def _resultant_lengths(kappa: float) -> Floats:
    return np.abs(np.exp(1j * _angles(kappa, REPLICATES)).cumsum(1))


def _quantiles(n: int, lengths: Floats, prior: Prior) -> Floats:
    """The lower end, median and upper end of κ's posterior, shaped (length, 3)."""
    length = lengths[:, None]
    log_posterior = log_i0e(_Z + np.log(length)) - n * log_i0e(_Z) - np.exp(_Z) * (n - length)
    log_posterior += prior.log_density(_Z)
    weights = np.exp(log_posterior - log_posterior.max(1, keepdims=True))
    below = (weights.cumsum(1) - weights / 2) / weights.sum(1, keepdims=True)
    return np.exp([np.interp([(1 - COVERAGE) / 2, 0.5, (1 + COVERAGE) / 2], row, _Z) for row in below])


@dataclass(frozen=True, eq=False)
class Repeats:
    """One prior's posterior medians and intervals, over the replicates."""

    truth: float
    lower: Floats
    median: Floats
    upper: Floats

    @property
    def bias(self) -> float:
        return float(self.median.mean() - self.truth)

    @property
    def error(self) -> float:
        return float(np.sqrt(np.mean((self.median - self.truth) ** 2)))

    @property
    def coverage(self) -> float:
        return float(np.mean((self.lower <= self.truth) & (self.truth <= self.upper)))


@lru_cache(16)
def repeated_fits(n: int = 20) -> dict[str, dict[float, Repeats]]:
    """By prior, and then by true κ."""
    check_sizes(10, MOST_ANGLES, n=n)
    lengths = np.array([_resultant_lengths(kappa)[:, n - 1] for kappa in TRUE_KAPPAS])
    # Even steps in −log(1 − R/n), which follows log κ where the sample is concentrated.
    places = -np.log1p(-lengths / n)
    nodes = np.geomspace(places.min() + 0.05, places.max() + 0.05, 50) - 0.05
    found = {}
    for name, prior in rival_priors().items():
        looked_up = CubicSpline(nodes, _quantiles(n, -n * np.expm1(-nodes), prior))(places)
        found[name] = {
            kappa: Repeats(kappa, *rows.T) for kappa, rows in zip(TRUE_KAPPAS, looked_up, strict=True)
        }
    return found
