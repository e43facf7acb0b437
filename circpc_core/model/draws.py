"""Draws of a model's parameters: one component or several, with a row for each draw."""

from dataclasses import dataclass, replace

import numpy as np

from circpc_core.angles import Floats, circular_mean, wrap
from circpc_core.families import Family
from circpc_core.model.shapes import ANGLE, POSITIVE, SHARE, Parameter
from circpc_core.special.sums import log_sum_exp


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

    @classmethod
    def single(cls, family: Family, mu: Floats, z: Floats) -> "Draws":
        return cls(family, mu.reshape(-1, 1), z.reshape(-1, 1), np.ones((mu.size, 1)), family.z_limit)

    def __len__(self) -> int:
        return len(self.mu)

    def __getitem__(self, rows: slice | np.ndarray) -> "Draws":
        return replace(self, mu=self.mu[rows], z=self.z[rows], weight=self.weight[rows])

    def of(self, parameter: Parameter) -> Floats:
        """One parameter's draws, as an offset, a z or a share."""
        return {ANGLE: self.mu, POSITIVE: self.z, SHARE: self.weight}[parameter.kind][:, parameter.component]

    @property
    def spikes(self) -> Floats:
        """Where a mixture's modes are. One of them may be too narrow to show in the density elsewhere."""
        return wrap([circular_mean(mu) for mu in self.mu.T if self.mu.shape[1] > 1])

    def log_density(self, offsets: Floats, resolution: float) -> Floats:
        """Shaped (draw, angle)."""
        z = np.minimum(self.z, self.z_limit)[..., None]
        each = self.family.log_likelihood(offsets - self.mu[..., None], z, resolution)
        return each[:, 0] if self.mu.shape[1] == 1 else log_sum_exp(each + np.log(self.weight)[..., None], 1)

    def simulate(self, n: int, rng: np.random.Generator) -> Floats:
        """n exact angles from each draw, as offsets."""
        mu, z = self.mu, np.minimum(self.z, self.z_limit)
        if mu.shape[1] > 1:
            chosen = (rng.random((len(self), n, 1)) > np.cumsum(self.weight, 1)[:, None, :-1]).sum(-1)
            mu, z = np.take_along_axis(mu, chosen, 1), np.take_along_axis(z, chosen, 1)
        return mu + self.family.simulate(z, (len(self), n), rng)
