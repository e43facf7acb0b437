"""What the curve's importance sampler draws from. A point's `outer` part is its first three coordinates."""

import math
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


@dataclass(frozen=True, eq=False)
class Normals:
    """The harmonics' stand-in posterior at each of some outer parts: rows, with their axes, means and SDs."""

    parts: list[tuple[np.ndarray | slice, Floats, Floats, Floats]]
    means: Floats
    log_heights: Floats

    def scaled(self, vectors: Floats, power: int = 1) -> Floats:
        """Times the symmetric root of the covariance, or with power −1 its inverse."""
        found = np.empty(vectors.shape)
        for rows, axes, _, sds in self.parts:
            found[rows] = (vectors[rows] @ axes * sds**power) @ axes.T
        return found


@dataclass(frozen=True, eq=False)
class CurveProposal:
    """The outer part from a mixture of Student t densities, and the harmonics given that.

    Each of the `fits` serves a range of κ, and the `limits` lie between them.
    """

    outer: StudentMixture
    fits: tuple[Laplace, ...]
    limits: Floats

    def fit_at(self, outer: Floats) -> np.ndarray:
        return np.searchsorted(self.limits, outer[:, 1] ** 2 + outer[:, 2] ** 2)

    def normals(self, outer: Floats) -> Normals:
        nearest, size = self.fit_at(outer), len(self.fits[0].axes)
        found = Normals([], np.empty((len(outer), size)), np.empty(len(outer)))
        for index, fit in enumerate(self.fits):
            rows = nearest == index if len(self.limits) else slice(None)
            means, sds = fit.given(outer[rows])
            found.parts.append((rows, fit.axes, means, sds))
            found.means[rows], found.log_heights[rows] = (
                means @ fit.axes.T,
                -np.log(sds).sum(1) - size * LOG_TAU / 2,
            )
        return found

    def placed(self, outer: Floats, standard: Floats) -> tuple[Floats, Floats]:
        """The points that these standard normal values give, and their log density."""
        normals = self.normals(outer)
        inner = normals.log_heights - np.einsum("ij,ij->i", standard, standard) / 2
        return np.hstack([outer, normals.means + normals.scaled(standard)]), self.outer.log_density(
            outer
        ) + inner

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        return self.placed(self.outer.draw(size, rng), rng.standard_normal((size, len(self.fits[0].axes))))[0]

    def log_density(self, points: Floats) -> Floats:
        normals = self.normals(points[:, :3])
        standard = normals.scaled(points[:, 3:] - normals.means, -1)
        inner = normals.log_heights - np.einsum("ij,ij->i", standard, standard) / 2
        return self.outer.log_density(points[:, :3]) + inner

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


def proposal_for(target: Target, rng: np.random.Generator) -> CurveProposal:
    sample = target.likelihood.sample
    kappa = min(1 / (sample.circular_sd**2 + sample.resolution**2 / 12 + 1e-300), target.most_kappa / 4)
    scales = [kappa] if kappa < _SHARP else [0, kappa] if kappa < _SHARP**2 else [0, math.sqrt(kappa), kappa]
    fits, clouds = zip(*(laplace_fit(target, scale, rng) for scale in scales), strict=True)
    pieces = [(cloud, 0.95, 1.0) for cloud in clouds] + [(cloud, 0.05, 2.5) for cloud in clouds]
    if target.has_bins or len(fits) > 1:
        # Wide bins and narrow peaks confuse some harmonics with the von Mises part, whose spread then grows with σ.
        pieces += [(own, 0.4, 1.2) for cloud in clouds for own in np.array_split(cloud, 5)[::4]]
    parts = [(own.mean(0), wider * np.linalg.cholesky(np.cov(own.T))) for own, _, wider in pieces]
    shares = [share for _, share, _ in pieces]
    sizes = np.sort([np.median(np.hypot(*cloud[:, 1:].T)) for cloud in clouds])
    # The real prior has far more mass near κ = 0 than the stand-in's normal one.
    if sizes[0] < 5 * clouds[0][:, 1:].std(0).min():
        parts.append((parts[0][0] * [1, 0, 0], np.diag([clouds[0][:, 0].std(), *[0.6 * sizes[0]] * 2])))
        shares.append(0.3)
    if target.worth < _FEW or len(sample.distinct[0]) < 3:
        parts += _rungs(target)
    shares = np.array(shares + [0.1] * (len(parts) - len(shares)))
    mixture = StudentMixture(shares / shares.sum(), *map(np.array, zip(*parts, strict=True)), _FREEDOM)
    proposal = CurveProposal(mixture, fits, sizes[1:] * sizes[:-1])
    for _ in range(min(len(parts) - 2, 2)):
        # At the harmonics' means, a weight is Laplace's estimate for the outer part, with no noise.
        outer = proposal.outer.draw(_PILOT, rng)
        points, log_q = proposal.placed(outer, np.zeros((_PILOT, len(fits[0].axes))))
        ratios = np.nan_to_num(target.log_joint(points) - log_q, nan=-1e300)
        proposal = proposal.refitted(points, np.exp(ratios - log_sum_exp(ratios)))
    return proposal
