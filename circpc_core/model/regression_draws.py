"""Draws of a regression. As a plain density, it is that of an angle from any of the sample's rows."""

from dataclasses import dataclass

import numpy as np

from circpc_core.angles import Floats, circular_mean, wrap
from circpc_core.model.design import EFFECT, OFFSET, TermDesign
from circpc_core.model.draws import Draws
from circpc_core.model.shapes import Parameter
from circpc_core.special.bessel import kappa_of

# A row's z is held within these. Beyond the upper, n − R is lost in rounding.
Z_LOWEST, Z_HIGHEST = -40.0, 22.0


@dataclass(frozen=True, eq=False, kw_only=True)
class RegressionDraws(Draws):
    """`mu` and `z` are those of the reference row, and `coefficients` are on the design's scale."""

    coefficients: Floats
    design: TermDesign

    def of(self, parameter: Parameter) -> Floats:
        """An effect is per unit of its column. An offset is unwrapped about its mean."""
        if parameter.kind != EFFECT:
            return super().of(parameter)
        own, values = self.design.coefficients[parameter.component], self.coefficients[:, parameter.component]
        if own.role == OFFSET:
            return (mean := circular_mean(values)) + wrap(values - mean)
        return own.per_unit * values

    def directions(self, rows: Floats) -> Floats:
        """The mean directions of these rows of a design, as unwrapped offsets shaped (draw, row)."""
        return self.mu + self.design.turns(self.coefficients, rows)

    def zs(self, rows: Floats) -> Floats:
        return np.minimum(self.z + self.design.shifts(self.coefficients, rows), self.z_limit)

    def log_density(self, offsets: Floats, width: Floats | float) -> Floats:
        rows, shares = self.design.typical
        total = np.zeros(())
        for mu, z, share in zip(self.directions(rows).T, self.zs(rows).T, shares, strict=True):
            total = total + share * np.exp(
                self.family.log_likelihood(offsets - mu[:, None], z[:, None], width)
            )
        return np.log(np.maximum(total, 1e-300))

    def _rows(self, n: int, rng: np.random.Generator) -> Floats:
        """The sample's own if it has n, and else n of them at random."""
        weights, matrix = self.design.weights, self.design.matrix
        is_whole = len(weights) == n and (weights == 1).all()
        return matrix if is_whole else matrix[rng.choice(len(weights), n, p=weights / weights.sum())]

    def simulate(self, n: int, rng: np.random.Generator) -> Floats:
        rows = self._rows(n, rng)
        return self.directions(rows) + self.family.simulate(self.zs(rows), (len(self), n), rng)

    def of_new_subjects(self, codes: np.ndarray, rng: np.random.Generator) -> Draws:
        assert self.between is not None
        rows = self._rows(len(codes), rng)
        own = rng.vonmises(0.0, kappa_of(self.between), (len(self), codes.max() + 1))[:, codes]
        return Draws.single(self.family, self.directions(rows) + own, self.zs(rows))
