"""Data that a prior expects: samples at given concentrations, and a sample's mean resultant length."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from circpc_core.angles import TAU, Floats, floats
from circpc_core.errors import InputError
from circpc_core.families import Family
from circpc_core.priors.prior import Prior
from circpc_core.priors.scales import Resultant

ROSE_SECTORS = 24
ROSE_SIZE = 200
_ROSE_UNIFORMS = np.sort(np.random.default_rng(4).random(ROSE_SIZE))

_CELLS = 120
# The circular uniform and the two end cells can each hold most of a prior, so they get more samples.
_REPLICATES = np.array([4000, 2000, *[120] * (_CELLS - 2), 500])
_MOST_SIMULATED = 30


def rose_counts(family: Family, z: ArrayLike) -> Floats:
    """Sector counts of one simulated sample for each z, with the mean direction in the first sector.

    Every sample inverts the same uniform numbers, so neighbouring z give neighbouring roses.
    """
    places = np.clip(floats(z), -30, 14)
    width = TAU / ROSE_SECTORS
    half = np.exp(
        family.log_bin_density(np.linspace(0, math.pi, ROSE_SECTORS // 2 + 1), places.reshape(-1, 1), width)
    )
    running = np.cumsum(np.hstack([half, half[:, -2:0:-1]]), axis=1)
    below = np.searchsorted(_ROSE_UNIFORMS, running / running[:, -1:])
    return floats(np.diff(below, prepend=0)).reshape(*places.shape, ROSE_SECTORS)


@lru_cache(12)
def _simulated_means(family: Family, n: int) -> tuple[Floats, Floats, np.ndarray]:
    """The z between cells of ψ; and for each simulated sample, its cell's ψ and its mean vector."""
    marks = np.linspace(0, family.largest_resultant, 2 * _CELLS + 1)[1:-1]
    z = Resultant().coordinate(family, marks)
    each = np.repeat(np.append(-300.0, z[::2]), _REPLICATES)
    angles = family.simulate(each[:, None], (len(each), n), np.random.default_rng(n))
    return z[1::2], np.repeat(np.append(0, marks[::2]), _REPLICATES), np.exp(1j * angles).mean(axis=1)


@dataclass(frozen=True)
class ResultantPredictive:
    """Weighted simulations of a sample's mean resultant length."""

    lengths: Floats
    weights: Floats

    def histogram(self, bins: int = 40) -> tuple[Floats, Floats]:
        """The probability of each bin, and the bins' edges."""
        return np.histogram(self.lengths, bins, (0, 1), weights=self.weights)

    def quantiles(self, levels: ArrayLike) -> Floats:
        probabilities, edges = self.histogram(1000)
        return edges[1:][np.searchsorted(np.cumsum(probabilities)[:-1], floats(levels))]


def resultant_predictive(prior: Prior, n: int) -> ResultantPredictive:
    """The prior predictive of the mean resultant length of n angles, good to about 0.01.

    Samples are simulated once for each cell of ψ, so a new prior is only a new set of weights. Past 30
    angles, a mean vector's error is scaled by √(30/n), which gives it the right mean and covariance.
    """
    if not 1 <= n <= 1e9:
        raise InputError(f"The sample size must be from 1 to a billion, not {n}.")
    simulated = min(n, _MOST_SIMULATED)
    edges, psi, means = _simulated_means(prior.family, simulated)
    lengths = np.minimum(np.abs(psi + (means - psi) * math.sqrt(simulated / n)), 1)
    cells = np.diff([0, prior.boundary_mass, *prior.whole_tails(edges)[0], 1])
    return ResultantPredictive(lengths, np.repeat(np.maximum(cells, 0) / _REPLICATES, _REPLICATES))
