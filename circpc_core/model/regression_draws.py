"""Draws of a regression. Their `log_density` is that of an angle from any of the sample's rows."""

from dataclasses import dataclass

import numpy as np

from circpc_core.angles import Floats, circular_mean, wrap
from circpc_core.model.design import EFFECT, OFFSET, TermDesign
from circpc_core.model.draws import Draws
from circpc_core.model.shapes import Parameter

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
