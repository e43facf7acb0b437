"""A Gaussian stand-in for the curve's likelihood, about the mode at a likely σ."""

import math
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg.lapack import dposv

from circpc_core.angles import Floats, floats
from circpc_core.engines.curve.target import Target
from circpc_core.engines.curve.walls import Walls
from circpc_core.special.sums import log_sum_exp

_MOST_STEPS, _MOST_ROUNDS = 60, 16
_CLOUD = 400
# The values of σ that are weighed, as multiples of the last estimate.
_BENDS = np.exp(np.sinh(np.linspace(-2.5, 1.5, 80)))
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

    def over_bends(self, bends: Floats, vague: float) -> tuple[Floats, Floats, Floats]:
        """At each σ: the log evidence up to a constant, and the von Mises part's mean and covariance."""
        variances = 1 / (self.information + bends[:, None] ** -2)
        linear, shared = self.linear[2:], self.coupling[:, 2:]
        precisions = self.coupling[:, :2] + vague * np.eye(2) - (variances[:, None] * shared) @ shared.T
        pulls, covariances = self.linear[:2] - (variances * linear) @ shared.T, np.linalg.inv(precisions)
        means = (covariances @ pulls[..., None])[..., 0]
        volume = np.log(variances / bends[:, None] ** 2).sum(1) + np.linalg.slogdet(covariances)[1]
        return (variances @ linear**2 + (means * pulls).sum(1) + volume) / 2, means, floats(covariances)


@dataclass
class _Search:
    """For the σ, and the size of κ, at which a stand-in for the likelihood agrees with where it was fitted."""

    target: Target
    least_kappa: float
    kappa: float
    bend: float

    @property
    def precisions(self) -> Floats:
        """A normal prior as wide as κ is large does for a heavy-tailed one."""
        on_base = (2 + self.kappa) ** -2 + 2 * self.target.most_kappa**-2
        return np.repeat([on_base, self.bend**-2], [2, self.target.basis.size - 2])

    def has_settled(self, at: Floats, gradient: Floats, curvature: Floats) -> bool:
        target, last = self.target, self.precisions[1:3]
        curvature = _positive(curvature) if target.has_bins else curvature
        self.laplace = Laplace.about(at, gradient, curvature)
        # Far from where it was fitted, the stand-in can promise anything.
        self.bends = self.bend * _BENDS
        heights, self.means, self.covariances = self.laplace.over_bends(self.bends, last[0])
        heights += np.log(self.bends * np.gradient(np.log(_BENDS))) + target.log_bend_prior(self.bends)
        self.chances = np.exp(heights - log_sum_exp(heights))
        self.bend = float(self.chances @ self.bends)
        self.kappa = max(self.least_kappa, 0.7 * math.hypot(*self.chances @ self.means))
        return bool((np.abs(np.log(self.precisions[1:3] / last)) < [0.8, 0.2]).all())

    def cloud(self, rng: np.random.Generator) -> Floats:
        """Outer parts in order of σ."""
        places = np.interp(
            (np.arange(_CLOUD) + 0.5) / _CLOUD,
            np.append(0, self.chances.cumsum()),
            np.arange(len(_BENDS) + 1),
        )
        picked = np.minimum(places.astype(int), len(_BENDS) - 1)
        values, vectors = np.linalg.eigh(self.covariances)
        noise = np.sqrt(np.abs(values[picked])) * rng.standard_normal((_CLOUD, 2))
        base = self.means[picked] + (vectors[picked] @ noise[..., None])[..., 0]
        roots = np.interp(places - 0.5, np.arange(len(_BENDS)), np.cbrt(self.bends))
        return np.column_stack([roots, base / np.sqrt(np.hypot(*base.T))[:, None]])


def laplace_fit(target: Target, kappa: float, rng: np.random.Generator) -> tuple[Laplace, Floats]:
    """With κ of about this size unless the data say otherwise; and a cloud of points' first three coordinates."""
    search = _Search(target, kappa, kappa, min(1 / target.model.bend.rate, 1))
    at = np.append(kappa, np.zeros(target.basis.size - 1))
    for _ in range(_MOST_ROUNDS):
        at, gradient, curvature = _mode(target, at, search.precisions)
        if search.has_settled(at, gradient, curvature):
            break
    # The more the curve bends, the further it can fall where there are no angles.
    if search.bend > 1 and target.is_open.any():
        walls = Walls(target, at, gradient, _positive(curvature) if target.has_bins else curvature)
        # Bins' terms are known only near the mode, and a stand-in that strays from there runs away.
        furthest = search.bend * (1.35 if target.has_bins else 3)
        for rounds in range(1, _MOST_ROUNDS):
            tried = copy(search)
            try:
                is_settled = tried.has_settled(at, *walls.slopes(tried.precisions))
            except np.linalg.LinAlgError:
                break
            if not (tried.bend < furthest and tried.kappa < 2 * target.most_kappa + 10 * search.kappa):
                break
            search = tried
            if is_settled and rounds >= min(1.5 * (search.bend - 1), 10):
                break
    return search.laplace, search.cloud(rng)
