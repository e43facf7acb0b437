"""A Gaussian stand-in for the curve's likelihood, and the proposal that follows from it."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg.lapack import dposv

from circpc_core.angles import LOG_TAU, Floats
from circpc_core.engines.curve.target import Target
from circpc_core.engines.importance.proposal import StudentMixture

_MOST_STEPS, _MOST_ROUNDS = 60, 8
_FRACTIONS = 0.5 ** np.arange(12)


def _positive(matrix: Floats) -> Floats:
    """With any negative curvature, which wide bins can give, taken as none."""
    scale = np.sqrt(np.abs(matrix.diagonal()) + 1e-300)
    scale[2:] = scale[2:].max()
    values, vectors = np.linalg.eigh(matrix / scale / scale[:, None])
    vectors *= scale[:, None]
    return (vectors * np.maximum(values, 0)) @ vectors.T


def _mode(target: Target, start: Floats, precisions: Floats) -> tuple[Floats, Floats, Floats]:
    """By Newton's steps under independent normal priors, with the likelihood's slopes there."""
    at = start
    for _ in range(_MOST_STEPS):
        gradient, curvature = target.slopes(at)
        pull = gradient - precisions * at
        _, step, failed = dposv(curvature + np.diag(precisions), pull)
        if failed:
            step = dposv(_positive(curvature) + np.diag(precisions), pull)[1]
        if step @ pull < 0.02:
            break
        tried = at + _FRACTIONS[:, None] * step
        at = tried[np.argmax(target.log_likelihood(tried) - tried**2 @ precisions / 2)]
    return at, gradient, curvature


@dataclass(frozen=True, eq=False)
class Laplace:
    """The log likelihood as `linear` · c − c′ H c / 2. Along the `axes`, the harmonics' block of H is the
    diagonal `information`, so their normal posterior is known at every σ and von Mises part at once.
    """

    axes: Floats
    information: Floats
    linear: Floats
    # H's first two rows, for the von Mises part.
    coupling: Floats

    @classmethod
    def about(cls, at: Floats, gradient: Floats, curvature: Floats) -> Self:
        information, axes = np.linalg.eigh(curvature[2:, 2:])
        both = np.vstack([curvature[:2], gradient + curvature @ at])
        both[:, 2:] = both[:, 2:] @ axes
        return cls(axes, np.maximum(information, 0), both[2], both[:2])

    def given(self, points: Floats) -> tuple[Floats, Floats]:
        """The harmonics' means and SDs along the axes, given each point's first three coordinates."""
        base = points[:, 1:3] * np.hypot(points[:, 1], points[:, 2])[:, None]
        variances = 1 / (self.information + points[:, :1] ** -6)
        return variances * (self.linear[2:] - base @ self.coupling[:, 2:]), np.sqrt(variances)

    def over_bends(self, bends: Floats, vague: Floats) -> tuple[Floats, Floats, Floats]:
        """At each σ: the log evidence up to a constant, and the von Mises part's mean and covariance."""
        variances = 1 / (self.information + bends[:, None] ** -2)
        linear, shared = self.linear[2:], self.coupling[:, 2:]
        precisions = self.coupling[:, :2] + np.diag(vague) - (variances[:, None] * shared) @ shared.T
        pulls, covariances = self.linear[:2] - (variances * linear) @ shared.T, np.linalg.inv(precisions)
        means = (covariances @ pulls[..., None])[..., 0]
        volume = np.log(variances / bends[:, None] ** 2).sum(1) + np.linalg.slogdet(covariances)[1]
        return (variances @ linear**2 + (means * pulls).sum(1) + volume) / 2, means, covariances


@dataclass(frozen=True, eq=False)
class CurveProposal:
    """σ and the von Mises part from a mixture of Student t densities, and the harmonics given those."""

    outer: StudentMixture
    laplace: Laplace

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        outer = self.outer.draw(size, rng)
        means, sds = self.laplace.given(outer)
        return np.hstack([outer, (means + sds * rng.standard_normal(sds.shape)) @ self.laplace.axes.T])

    def log_density(self, points: Floats) -> Floats:
        means, sds = self.laplace.given(points)
        standard = (points[:, 3:] @ self.laplace.axes - means) / sds
        inner = (standard**2 / 2 + np.log(sds)).sum(1) + sds.shape[1] * LOG_TAU / 2
        return self.outer.log_density(points[:, :3]) - inner

    def refitted(self, points: Floats, weights: Floats) -> Self:
        return replace(self, outer=self.outer.refitted(points[:, :3], weights))


def proposal_for(target: Target, rng: np.random.Generator) -> CurveProposal:
    sample, rate = target.likelihood.sample, target.model.bend.rate
    worth = target.likelihood.eta * sample.n
    kappa = min(1 / (sample.circular_sd**2 + sample.resolution**2 / 12 + 1e-300), target.most_kappa / 4)
    vague = np.full(2, (2 + kappa) ** -2.0)
    bends = np.geomspace(min(1e-3 / rate, 0.1 / math.sqrt(worth)), max(10 / rate, 300), 160)
    at, bend = np.append(kappa, np.zeros(target.basis.size - 1)), min(1 / rate, 1)
    for _ in range(_MOST_ROUNDS):
        at, gradient, curvature = _mode(target, at, np.append(vague, np.full(len(at) - 2, bend**-2)))
        is_concave = (target.powers <= 0).all()
        laplace = Laplace.about(at, gradient, curvature if is_concave else _positive(curvature))
        heights, means, covariances = laplace.over_bends(bends, vague)
        heights += np.log(bends) - rate * bends
        chances = np.exp(heights - heights.max())
        chances /= chances.sum()
        last, bend = bend, float(chances @ bends)
        if abs(math.log(bend / last)) < 0.1:
            break
    picked = np.searchsorted(chances.cumsum(), (np.arange(400) + 0.5) / 400)
    values, vectors = np.linalg.eigh(covariances[picked])
    noise = np.sqrt(np.abs(values)) * rng.standard_normal(values.shape)
    base = means[picked] + (vectors @ noise[..., None])[..., 0]
    outer = np.column_stack([np.cbrt(bends[picked]), base / np.sqrt(np.hypot(*base.T))[:, None]])
    centre, factor = outer.mean(0), np.linalg.cholesky(np.cov(outer.T) + np.diag([1e-5, 0, 0]))
    centres, factors, shares = [centre, centre], [factor, 2.5 * factor], [0.95, 0.05]
    if worth < 10 or len(sample.distinct[0]) < 3:
        for radius in np.geomspace(0.7, math.sqrt(target.most_kappa), 8):
            centres.append(np.array([0.85 * rate ** (-1 / 3), radius, 0]))
            across = math.hypot(min(worth**-0.5, max(radius, 1)), radius * min(sample.resolution, 1) / 3)
            factors.append(np.diag([0.3 * rate ** (-1 / 3), max(radius / 2, 0.7), across]))
            shares.append(0.1)
    mixture = StudentMixture(np.array(shares) / sum(shares), np.array(centres), np.array(factors), 10.0)
    return CurveProposal(mixture, laplace)
