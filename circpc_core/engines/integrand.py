"""What is integrated over (z, μ). One parameter is outer, and samples may share it. The inner one is their own."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from circpc_core.angles import Floats, floats, wrap
from circpc_core.engines.likelihood import Likelihood
from circpc_core.priors.direction import DirectionPrior
from circpc_core.special.chebyshev import Mesh
from circpc_core.special.condense import Run

# Below this z the likelihood is the uniform's, to double precision.
Z_LOWEST = -20.0

# Points → log weights. An outer parameter may have a row of them for each of several posteriors.
LogWeights = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Axis:
    """z or μ, with the `trials` from which to search along it."""

    trials: Floats
    limits: tuple[float, float]
    log_prior: LogWeights
    # Of a panel in its mesh.
    widest_radius: float = math.inf
    log_weights: Callable[[Mesh], Floats] = lambda mesh: np.log(mesh.weights)


def z_axis(likelihood: Likelihood, log_prior: LogWeights, landmarks: Sequence[float]) -> Axis:
    """Higher z cost more, and are tried only if need be."""
    sample, family, widths = likelihood.sample, likelihood.family, likelihood.lumps[1]
    shortfall = sample.deficit / sample.n + likelihood.resolution**2 / 24
    guess = min(math.log(max(sample.mean_resultant_length, 0.05) / max(shortfall, 1e-20)), family.z_limit - 2)
    z = np.concatenate([[Z_LOWEST, -10], np.arange(-5, guess - 1.5, 2), guess + np.arange(-1, 2.1, 0.5)])
    if len(widths):
        # A robust loss may settle on a tight cluster, beyond a valley where the search would stop.
        z = np.append(z, np.arange(z[-1] + 1.5, -math.log(widths.min()) / family.sharpening, 1.5))
    limits = (Z_LOWEST, family.z_limit)
    return Axis(np.unique(np.clip(np.append(z, landmarks), *limits)), limits, log_prior)


def mu_axis(likelihood: Likelihood, expected: DirectionPrior) -> Axis:
    """Of offsets from the sample's centre."""
    sample, (offsets, counts) = likelihood.sample, likelihood.sample.distinct
    expected = expected.seen_from(sample.centre)
    # Any sharp mode in μ sits on a cluster of the data, so one of these quantiles is near it.
    clusters = offsets[np.searchsorted(np.cumsum(counts), (np.arange(9) + 0.5) / 9 * sample.n)]
    evenly = np.linspace(-math.pi, math.pi, 13)
    mu = np.unique(np.concatenate([evenly, clusters, wrap([expected.mean]), likelihood.lumps[0]]))
    # Near repeats would look like a flat top.
    gaps = np.diff(mu, prepend=-np.inf, append=np.inf)
    apart = gaps[:-1] > 1e-9 * np.minimum(gaps[1:], 1)
    return Axis(mu[apart], (-math.pi, math.pi), expected.log_density)


@dataclass(frozen=True, eq=False)
class Integrand:
    """One sample's likelihood, and the axis of its inner parameter."""

    likelihood: Likelihood
    inner: Axis
    # None if z is the outer parameter. If μ is, the direction from which it is measured.
    origin: float | None = None
    # Angles that each give a variant of the likelihood by leaving it.
    left_out: Sequence[float] = ()

    def z_and_mu(self, outer: Floats, inner: Floats) -> tuple[Floats, Floats]:
        """They broadcast to (outer, inner)."""
        if self.origin is None:
            return outer[:, None], inner
        return inner[None], wrap(outer + self.origin - self.likelihood.sample.centre)[:, None]

    def log_values(
        self, outer: Floats, inner: Floats, log_prior: Floats, error: float, runs: list[Run] | None = None
    ) -> tuple[Floats, list[Run]]:
        """As `Likelihood.log_kernel`, shaped (variant, outer, inner). The first variant is the whole sample."""
        likelihood, (z, mu) = self.likelihood, self.z_and_mu(outer, inner)
        whole, runs = likelihood.log_kernel(z, mu, log_prior, error, runs)
        without = [whole - likelihood.eta * likelihood.log_p(floats(x), mu, z) for x in self.left_out]
        return np.array([whole, *without]), runs


def with_the_others(log_prior: Floats, log_marginals: Sequence[Floats]) -> list[Floats]:
    """Each sample's log weights on the outer parameter: its prior, and what the other samples say of it."""
    total = sum(own[0] for own in log_marginals)
    return [log_prior + (total - own[0]) for own in log_marginals]
