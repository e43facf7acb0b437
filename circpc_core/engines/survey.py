"""A rough look at where one mode's posteriors lie in (z, μ). Both engines start from it."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from circpc_core.angles import Floats, wrap
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.search import beyond, further_trials, merged
from circpc_core.priors.direction import DirectionPrior

# Below this z the likelihood is the uniform's, to double precision.
Z_LOWEST = -20.0

# z → log weights, with a row for each posterior.
LogWeights = Callable[[Floats], Floats]
# Trial points along one axis, and each posterior's log profile there.
Profiles = tuple[Floats, Floats]


def survey(
    likelihood: Likelihood, expected: DirectionPrior, weights: LogWeights, landmarks: Sequence[float]
) -> tuple[Profiles, Profiles]:
    """Along z, and along μ. `expected` is about an offset from the sample's centre."""
    family = likelihood.family
    z, mu = first_trials(likelihood, expected, landmarks)

    def rough(z: Floats, mu: Floats) -> Floats:
        return likelihood.log_kernel(z[:, None], mu, expected.log_density(mu), 0.3)[0]

    kernel = rough(z, mu)
    while True:
        # A peak's mass is its height times its width, and exact angles let the width shrink freely.
        narrowing = 0 if likelihood.resolution else family.sharpening * np.logaddexp(0, z)
        log_weights = weights(z) - narrowing
        along_z = log_weights + kernel.max(1)
        along_mu = (log_weights[:, :, None] + kernel).max(1)
        more_z = np.append(further_trials(z, along_z, 3), beyond(z, along_z, family.z_limit))
        more_mu = further_trials(mu, along_mu, 3)
        if not len(more_z) + len(more_mu) or len(z) + len(mu) > 2000:
            return (z, along_z), (mu, along_mu)
        if len(more_mu):
            mu, kernel = merged(mu, more_mu, kernel, rough(z, more_mu), axis=1)
        if len(more_z):
            z, kernel = merged(z, more_z, kernel, rough(more_z, mu), axis=0)


def first_trials(
    likelihood: Likelihood, expected: DirectionPrior, landmarks: Sequence[float]
) -> tuple[Floats, Floats]:
    """Values of z and of μ from which to search. Higher z cost more, and are tried only if need be."""
    sample, limit = likelihood.sample, likelihood.family.z_limit
    (offsets, counts), (places, widths) = sample.distinct, likelihood.lumps
    shortfall = sample.deficit / sample.n + likelihood.resolution**2 / 24
    guess = min(math.log(max(sample.mean_resultant_length, 0.05) / max(shortfall, 1e-20)), limit - 2)
    z = np.concatenate([[Z_LOWEST, -10], np.arange(-5, guess - 1.5, 2), guess + np.arange(-1, 2.1, 0.5)])
    # Any sharp mode in μ sits on a cluster of the data, so one of these quantiles is near it.
    clusters = offsets[np.searchsorted(np.cumsum(counts), (np.arange(9) + 0.5) / 9 * sample.n)]
    mu = np.concatenate([np.linspace(-math.pi, math.pi, 13), clusters, wrap([expected.mean]), places])
    if len(places):
        # A robust loss may settle on a tight cluster, beyond a valley where the search would stop.
        z = np.append(z, np.arange(z[-1] + 1.5, -math.log(widths.min()) / likelihood.family.sharpening, 1.5))
    return np.unique(np.clip(np.append(z, landmarks), Z_LOWEST, limit)), _apart(mu)


def _apart(points: Floats) -> Floats:
    """Sorted, without the near repeats that would look like a flat top."""
    ordered = np.unique(points)
    gaps = np.diff(ordered, prepend=-np.inf, append=np.inf)
    keep = gaps[:-1] > 1e-9 * np.minimum(gaps[1:], 1)
    return ordered[keep]
