"""A mixture's density, quickly, and which of its peaks is which."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from circpc_core.angles import LOG_TAU, Floats
from circpc_core.engines.stan.target import Target
from circpc_core.model.draws import Draws
from circpc_core.special.bessel import kappa_of, log_i0e
from circpc_core.special.legendre import unit_rule

# Above this z, κ cos t − κ has lost digits that matter.
_SHARPEST = 13.0
# Three nodes give a bin's mean to 1e-8 while the log density changes by less than this across it.
_STEEPEST = 0.6
# This many terms at a time stay in the processor's cache.
_BLOCK = 2**15
# Up to this many distinct angles are summed sooner one by one than through nodes.
_FEW = 350


class MixtureDraws(Draws):
    """Where peaks are broad, κ cos(x − μ) is one matrix product, with no trigonometry for each term."""

    @cached_property
    def _slopes(self) -> Floats:
        """Of each weighted component's log density in cos x, sin x and 1, shaped (component, draw, 3)."""
        z = np.minimum(self.z, self.z_limit).T
        kappa, mu = kappa_of(z), self.mu.T
        level = np.log(self.weight.T) - kappa - log_i0e(z) - LOG_TAU
        return np.stack([kappa * np.cos(mu), kappa * np.sin(mu), level], -1)

    def shares(self, angles: Floats) -> Floats:
        """How much each angle belongs to each component, shaped (component, draw, angle)."""
        if (z := np.minimum(self.z, self.z_limit)).max() > _SHARPEST:
            each = self.family.log_density(angles - self.mu.T[..., None], z.T[..., None])
            each += np.log(self.weight.T)[..., None]
        else:
            each = self._slopes @ _basis(angles)
        each = np.exp(each - each.max(0))
        return each / each.sum(0)

    def log_density(self, offsets: Floats, width: Floats | float) -> Floats:
        if np.ndim(offsets) != 1 or np.ndim(width) or not len(offsets):
            return super().log_density(offsets, width)
        z = np.minimum(self.z, self.z_limit)
        kappa = kappa_of(z)
        is_broad = (z < _SHARPEST) & (width * (kappa + 3 * np.sqrt(kappa) + 1) < _STEEPEST)
        nodes, weights = unit_rule(3 if width else 1).T
        basis = _basis(np.add.outer(width * (nodes - 0.5), offsets).ravel())
        total, step = np.zeros((len(self), len(offsets))), max(_BLOCK // basis.shape[1], 1)
        for index, slopes in enumerate(self._slopes):
            even = z[:, index] == -math.inf
            total[even] += np.exp(slopes[even, 2:])
            broad, sharp = (np.flatnonzero(own & ~even) for own in (is_broad[:, index], ~is_broad[:, index]))
            for first in range(0, len(broad), step):
                rows = broad[first : first + step]
                terms = np.exp(np.maximum(slopes[rows] @ basis, -700))
                total[rows] += weights @ terms.reshape(len(rows), len(nodes), -1) if width else terms
            if len(sharp):
                own = self.family.log_likelihood(
                    offsets - self.mu[sharp, index, None], z[sharp, index, None], width
                )
                total[sharp] += self.weight[sharp, index, None] * np.exp(np.maximum(own, -700))
        found = np.log(total + 1e-300)
        # An angle far from every peak needs logs throughout.
        if (lost := total.min(1) < 1e-250).any():
            found[lost] = Draws.log_density(self[lost], offsets, width)
        return found


def _basis(angles: Floats) -> Floats:
    return np.array([np.cos(angles), np.sin(angles), np.ones(len(angles))])


@dataclass(frozen=True, eq=False)
class Mixture(Target):
    # The least SD allowed a peak. Without one, it could sit on tied angles with no posterior.
    narrowest: float = 0.0

    @property
    def z_limit(self) -> float:
        return min(-2 * math.log(self.narrowest or 1e-300), self.model.family.z_limit)

    def draws(self, points: Floats) -> MixtureDraws:
        return MixtureDraws(self.model.family, *self.shape.unpacked(points), self.z_limit)

    def log_likelihood(self, draws: Draws) -> Floats:
        likelihood, (offsets, counts) = self.likelihood, self.likelihood.sample.distinct
        if len(offsets) > _FEW:
            return likelihood.at_draws(draws)
        blocks = (draws[first : first + 500] for first in range(0, len(draws), 500))
        return likelihood.eta * np.concatenate([likelihood.log_p_at(own, offsets) @ counts for own in blocks])

    def quantile_angles(self, size: int) -> Floats:
        """A small stand-in for the sample."""
        offsets, counts = self.likelihood.sample.distinct
        size = min(size, max(round(counts.sum()), len(offsets)))
        return offsets[np.searchsorted(np.cumsum(counts), (np.arange(size) + 0.5) / size * counts.sum())]

    def division(self, points: Floats) -> Floats:
        """How each point divides the sample among its components, shaped (point, component, angle)."""
        return self.draws(points).shares(self.quantile_angles(100)).swapaxes(0, 1)

    def orders_like(self, division: Floats, reference: Floats) -> np.ndarray:
        """For each point, the order of its components in which it divides the sample most as the reference does."""
        orders, places = self.shape.orders, np.arange(self.shape.components)
        return orders[(division @ reference.T)[:, orders, places].sum(-1).argmax(1)]

    def relabelled(self, points: Floats, pivot: int) -> Floats:
        """With the peaks of every point matched to those of the rest, and the heaviest first."""
        if (peaks := self.shape.peaks) < 2:
            return points
        division, rows = self.division(points), np.arange(len(points))[:, None]
        orders = self.orders_like(division, division[pivot])
        for _ in range(10):
            before, orders = orders, self.orders_like(division, division[rows, orders].mean(0))
            if (before == orders).all():
                break
        weights = self.shape.unpacked(points)[2][rows, orders].mean(0)
        orders[:, :peaks] = orders[:, np.argsort(-weights[:peaks])]
        return self.shape.reordered(points, orders)
