"""The linear pool of several priors: a weighted mixture, itself a prior."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from circpc_core.angles import Floats
from circpc_core.errors import InputError
from circpc_core.priors.prior import Component, Prior


@dataclass(frozen=True)
class PooledPrior(Prior):
    members: tuple[Prior, ...]
    weights: tuple[float, ...]

    @property
    def label(self) -> str:
        return f"pool of {len(self.members)} prior{'s' * (len(self.members) > 1)}"

    @property
    def boundary_mass(self) -> float:
        return sum(w * member.boundary_mass for member, w in zip(self.members, self.weights, strict=True))

    @property
    def continuous_mass(self) -> float:
        return sum(w * member.continuous_mass for member, w in zip(self.members, self.weights, strict=True))

    @property
    def _shares(self) -> list[tuple[Prior, float]]:
        """Each member, with its share of the continuous part."""
        total = self.continuous_mass
        return [(m, w * m.continuous_mass / total) for m, w in zip(self.members, self.weights, strict=True)]

    @property
    def tail_decay(self) -> float:
        return min(member.tail_decay for member in self.members)

    @cached_property
    def landmarks(self) -> tuple[float, ...]:
        # Even a broad member can be stepped over, if a valley parts it from the others.
        medians = (float(member.coordinate_at(0.5, 0.5)) for member in self.members)
        return (*medians, *(z for member in self.members for z in member.landmarks))

    @property
    def components(self) -> tuple[Component, ...]:
        return tuple(c._replace(weight=c.weight * share) for m, share in self._shares for c in m.components)

    def log_density(self, z: Floats) -> Floats:
        return np.logaddexp.reduce([math.log(share) + m.log_density(z) for m, share in self._shares])

    def tails(self, z: Floats) -> tuple[Floats, Floats]:
        below, above = np.sum([share * np.array(m.tails(z)) for m, share in self._shares], axis=0)
        return below, above

    def to_dict(self) -> dict[str, Any]:
        members = [m.to_dict() | {"weight": w} for m, w in zip(self.members, self.weights, strict=True)]
        return super().to_dict() | {"kind": "pool", "members": members}


def _within(prior: Prior, share: float) -> list[tuple[Prior, float]]:
    """A pool within a pool gives up its members, so that each can be described."""
    if not isinstance(prior, PooledPrior):
        return [(prior, share)]
    return [(member, share * weight) for member, weight in zip(prior.members, prior.weights, strict=True)]


def pool(priors: Sequence[Prior], weights: Sequence[float] | None = None) -> PooledPrior:
    """The mixture of several `priors` of one family. `weights` need not add to 1, and are equal by default.

    >>> cpc.pool([cpc.pc_prior(), cpc.gamma_prior()], weights=[3, 1]).weights
    (0.75, 0.25)
    """
    weights = [1.0] * len(priors) if weights is None else list(weights)
    if len(weights) != len(priors):
        raise InputError(f"There are {len(priors)} priors but {len(weights)} weights. Give one weight each.")
    if not all(0 <= w < math.inf for w in weights) or not any(weights):
        raise InputError("A pool needs weights of 0 or more, and at least one above 0.")
    if len({(prior.family, prior.direction) for prior in priors}) > 1:
        raise InputError("Pooled priors must share one family and one expected direction.")
    kept = [(prior, w / sum(weights)) for prior, w in zip(priors, weights, strict=True) if w > 0]
    members, shares = zip(*(pair for prior, share in kept for pair in _within(prior, share)), strict=True)
    return PooledPrior(priors[0].family, members, shares, direction=priors[0].direction)
