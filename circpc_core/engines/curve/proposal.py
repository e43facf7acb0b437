"""What the curve's importance sampler draws from. A point's `outer` part is its first three coordinates."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from circpc_core.angles import LOG_TAU, Floats
from circpc_core.engines.curve.laplace import Laplace, laplace_fit
from circpc_core.engines.curve.target import Target
from circpc_core.engines.importance.proposal import StudentMixture
from circpc_core.special.sums import log_sum_exp

# Above this κ, the harmonics may do the von Mises part's work, and the posterior can have a mode for each way.
_SHARP = 6.0
_FEW, _PILOT, _FREEDOM = 10, 600, 10.0


def _log_normal(standard: Floats, sds: Floats) -> Floats:
    return -(np.einsum("ij,ij->i", standard, standard) + sds.shape[1] * LOG_TAU) / 2 - np.log(sds).sum(1)


@dataclass(frozen=True, eq=False)
class Normals:
    """The harmonics' stand-in posterior at each of some outer parts: rows, with their axes, means and SDs."""

    parts: list[tuple[np.ndarray | slice, Floats, Floats, Floats]]
    means: Floats

    def scaled(self, vectors: Floats) -> Floats:
        """Times the symmetric root of the covariance."""
        found = np.empty(vectors.shape)
        for rows, axes, _, sds in self.parts:
            found[rows] = (vectors[rows] @ axes * sds) @ axes.T
        return found


@dataclass(frozen=True, eq=False)
class CurveProposal:
    """The outer part from a mixture of Student t densities, and the harmonics given that.

    Each of the `fits` serves a range of κ, and the `limits` lie between them.
    """

    outer: StudentMixture
    fits: tuple[Laplace, ...]
    limits: Floats
    worth: float

    def fit_at(self, outer: Floats) -> np.ndarray:
        return np.searchsorted(self.limits, outer[:, 1] ** 2 + outer[:, 2] ** 2)

    def normals(self, outer: Floats) -> Normals:
        found = Normals(list(self._by_fit(outer)), np.empty((len(outer), len(self.fits[0].axes))))
        for rows, axes, means, _ in found.parts:
            found.means[rows] = means @ axes.T
        return found

    def placed(self, outer: Floats, standard: Floats) -> tuple[Floats, Floats]:
        """The points that these standard normal values give, and their log density."""
        normals, log_q = self.normals(outer), self.outer.log_density(outer)
        for rows, _, _, sds in normals.parts:
            log_q[rows] += _log_normal(standard[rows], sds)
        return np.hstack([outer, normals.means + normals.scaled(standard)]), log_q

    def _by_fit(self, outer: Floats) -> Iterator[tuple[np.ndarray | slice, Floats, Floats, Floats]]:
        """The rows that each fit serves, with its axes and the harmonics' means and SDs along those."""
        nearest = self.fit_at(outer)
        for index, fit in enumerate(self.fits):
            rows = nearest == index if len(self.limits) else slice(None)
            means, sds = fit.given(outer[rows])
            if self.worth < 3 * _FEW:
                # A few angles can rule out only so much of the prior, however large σ is.
                sds = np.sqrt(sds**2 + (outer[rows, :1] ** 6 - sds**2) / (1 + self.worth**2))
            yield rows, fit.axes, means, sds

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        outer, points = self.outer.draw(size, rng), np.empty((size, 3 + len(self.fits[0].axes)))
        points[:, :3] = outer
        for rows, axes, means, sds in self._by_fit(outer):
            points[rows, 3:] = (means + sds * rng.standard_normal(sds.shape)) @ axes.T
        return points

    def log_density(self, points: Floats) -> Floats:
        found = self.outer.log_density(points[:, :3])
        for rows, axes, means, sds in self._by_fit(points[:, :3]):
            found[rows] += _log_normal((points[rows, 3:] @ axes - means) / sds, sds)
        return found

    def refitted(self, points: Floats, weights: Floats) -> Self:
        return replace(self, outer=self.outer.refitted(points[:, :3], weights))


def _rungs(target: Target) -> list[tuple[Floats, Floats]]:
    """Centres and factors at every scale of κ, for angles that leave it open."""
    root, step = target.model.bend.rate ** (-1 / 3), min(target.likelihood.resolution, 1)
    radii = np.geomspace(0.7, math.sqrt(target.most_kappa), 8)
    across = np.hypot(np.minimum(target.worth**-0.5, np.maximum(radii, 1)), radii * step / 3)
    return [
        (np.array([0.85 * root, radius, 0]), np.diag([0.3 * root, max(radius / 2, 0.7), turn]))
        for radius, turn in zip(radii, across, strict=True)
    ]


def _sizes(target: Target) -> list[float]:
    """The values of κ about which the posterior may have mass."""
    sample = target.likelihood.sample
    own = min(1 / (sample.circular_sd**2 + sample.resolution**2 / 12 + 1e-300), target.most_kappa / 4)
    if own < _SHARP:
        return [own]
    prior = target.model.prior
    # The bound rules out a small κ, unless the user's prior pulls harder.
    if target.least_kappa and not prior.direction.kappa and prior.tails(np.log([own]))[1][0] > 1e-4:
        return [own]
    return [0, own] if own < _SHARP**2 else [0, math.sqrt(own), own]


def proposal_for(target: Target, rng: np.random.Generator) -> CurveProposal:
    fits, clouds = zip(*(laplace_fit(target, scale, rng) for scale in _sizes(target)), strict=True)
    pieces = [(cloud, 0.95, 1.0) for cloud in clouds] + [(cloud, 0.05, 2.5) for cloud in clouds]
    if target.has_bins or len(fits) > 1 or target.least_kappa:
        # Wide bins and narrow peaks confuse some harmonics with the von Mises part, whose spread then grows with σ.
        pieces += [(own, 0.4, 1.2) for cloud in clouds for own in np.array_split(cloud, 5)[::4]]
    parts = [(own.mean(0), wider * np.linalg.cholesky(np.cov(own.T))) for own, _, wider in pieces]
    shares = [share for _, share, _ in pieces]
    sizes = np.sort([np.median(np.hypot(*cloud[:, 1:].T)) for cloud in clouds])
    # The real prior has far more mass near κ = 0 than the stand-in's normal one.
    if sizes[0] < 5 * clouds[0][:, 1:].std(0).min():
        parts.append((parts[0][0] * [1, 0, 0], np.diag([clouds[0][:, 0].std(), *[0.6 * sizes[0]] * 2])))
        shares.append(0.3)
    if target.worth < _FEW or len(target.likelihood.sample.distinct[0]) < 3:
        parts += _rungs(target)
    shares += [0.1] * (len(parts) - len(shares))
    centres, factors = map(np.array, zip(*parts, strict=True))
    mixture = StudentMixture(np.array(shares) / sum(shares), centres, factors, _FREEDOM)
    proposal = CurveProposal(mixture, fits, sizes[1:] * sizes[:-1], target.worth)
    for _ in range(min(len(parts) - 2, 2)):
        # At the harmonics' means, a weight is Laplace's estimate for the outer part, with no noise.
        outer = proposal.outer.draw(_PILOT, rng)
        points, log_q = proposal.placed(outer, np.zeros((_PILOT, len(fits[0].axes))))
        ratios = np.nan_to_num(target.log_joint(points) - log_q, nan=-1e300)
        proposal = proposal.refitted(points, np.exp(ratios - log_sum_exp(ratios)))
    return proposal
