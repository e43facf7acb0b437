"""Draws of a model's parameters: one component or several, with a row for each draw."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from circpc_core.angles import Floats, circular_mean, wrap
from circpc_core.families import Family
from circpc_core.model.shapes import ANGLE, BETWEEN, POSITIVE, SHARE, Parameter
from circpc_core.special.bessel import kappa_of
from circpc_core.special.sums import log_sum_exp


def about_their_mean(directions: Floats) -> Floats:
    """Directions as signed turns from their circular mean, so that no seam runs through them."""
    return wrap(directions - circular_mean(directions))


@dataclass(frozen=True, eq=False)
class Draws:
    """Arrays shaped (draw, component). `mu` is an offset from the sample's centre; z = −∞ is uniform.

    The density takes a z above `z_limit` as that limit.
    """

    family: Family
    mu: Floats
    z: Floats
    weight: Floats
    z_limit: float
    # With subjects, log τ as a column. −∞ is no common direction.
    between: Floats | None = None

    @classmethod
    def single(cls, family: Family, mu: Floats, z: Floats) -> "Draws":
        return cls(family, mu.reshape(-1, 1), z.reshape(-1, 1), np.ones((mu.size, 1)), family.z_limit)

    def __len__(self) -> int:
        return len(self.mu)

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        held = {own.name: getattr(self, own.name) for own in fields(self)}
        taken: dict[str, Any] = {name: own[rows] for name, own in held.items() if isinstance(own, np.ndarray)}
        return replace(self, **taken)

    @property
    def base(self) -> "Draws":
        """The peaks that the priors on direction and concentration are about."""
        return self

    def resampled(self, size: int | None, rng: np.random.Generator) -> Self:
        """That many at random, or with None all of them."""
        return self if size is None else self[rng.choice(len(self), size, replace=size > len(self))]

    def own_directions(self, codes: np.ndarray | None, rng: np.random.Generator) -> Floats:
        """Shaped (draw, row): that of the new subject with each row's code, or with no codes the one direction."""
        if codes is None or self.between is None:
            return self.mu
        return rng.vonmises(self.mu, kappa_of(self.between), (len(self), codes.max() + 1))[:, codes]

    def of_new_subjects(self, codes: np.ndarray, rng: np.random.Generator) -> "Draws":
        """Draw by draw, one for each row, about its subject's own direction."""
        own = self.own_directions(codes, rng)
        return Draws.single(self.family, own, np.broadcast_to(self.z, own.shape))

    def of(self, parameter: Parameter) -> Floats:
        """One parameter's draws, as an offset, a z or a share."""
        if parameter == BETWEEN and self.between is not None:
            return self.between[:, 0]
        return {ANGLE: self.mu, POSITIVE: self.z, SHARE: self.weight}[parameter.kind][:, parameter.component]

    def seamless(self, parameters: Sequence[Parameter]) -> dict[str, Floats]:
        """The free ones' draws by name, with directions as turns from their mean."""
        each = {own: self.of(own) for own in parameters if own.is_free}
        return {own.name: about_their_mean(v) if own.kind == ANGLE else v for own, v in each.items()}

    @property
    def spikes(self) -> Floats:
        """Where a mixture's modes are. One of them may be too narrow to show in the density elsewhere."""
        return wrap([circular_mean(mu) for mu in self.mu.T if self.mu.shape[1] > 1])

    def log_density(self, offsets: Floats, width: Floats | float) -> Floats:
        """The mean over bins of this width, or at 0 the density itself, shaped (draw, angle)."""
        z = np.minimum(self.z, self.z_limit)[..., None]
        each = self.family.log_likelihood(offsets - self.mu[..., None], z, width)
        return each[:, 0] if self.mu.shape[1] == 1 else log_sum_exp(each + np.log(self.weight)[..., None], 1)

    def simulate(self, n: int, rng: np.random.Generator) -> Floats:
        """n exact angles from each draw, as offsets."""
        mu, z = self.mu, np.minimum(self.z, self.z_limit)
        if mu.shape[1] > 1:
            chosen = (rng.random((len(self), n, 1)) > np.cumsum(self.weight, 1)[:, None, :-1]).sum(-1)
            mu, z = np.take_along_axis(mu, chosen, 1), np.take_along_axis(z, chosen, 1)
        return mu + self.family.simulate(z, (len(self), n), rng)
