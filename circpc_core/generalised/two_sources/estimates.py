"""Both stages at one value of the rate, summarised."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from circpc_core.angles import Convention, Floats, wrap
from circpc_core.engines.marginals import DirectionSummary, Interval, direction_summary
from circpc_core.generalised.two_sources.curves import LogCurves
from circpc_core.generalised.two_sources.stages import Stages
from circpc_core.special.chebyshev import Mesh


@dataclass(frozen=True, eq=False)
class Estimate:
    """Angles are in radians. `log_direction` and `log_offset` are log densities round the circle."""

    stages: Stages
    rate: float
    log_direction: LogCurves
    log_offset: LogCurves
    level: float
    # If the rate was learned: the trusted sample alone, which the arc may not stray far from.
    cut: "Estimate | None" = None

    @cached_property
    def direction(self) -> DirectionSummary:
        """Under a learned rate, each end leaves out at most twice as much of the cut's posterior as the cut's own.

        An offset that is too large for its prior drags the arc one way, so only one end is then at risk.
        """
        own = self._central(self.level)
        if self.cut is None or math.isnan(own.mean):
            return own
        core = self.cut._central(2 * self.level - 1)
        turn = own.mean + float(wrap(core.mean - own.mean)) - core.mean
        lower = float(np.fmin(own.lower, core.lower + turn))
        upper = float(np.fmax(own.upper, core.upper + turn))
        return DirectionSummary(own.mean, max(lower, own.mean - math.pi), min(upper, own.mean + math.pi))

    def _central(self, level: float) -> DirectionSummary:
        centre, mesh = self.stages.trusted.centre, self.log_direction.mesh
        about_centre = LogCurves(Mesh(mesh.lower - centre, mesh.upper - centre), self.log_direction.values)
        return direction_summary(about_centre.density(), centre, level)

    @cached_property
    def offset(self) -> DirectionSummary:
        """Suspect minus trusted. The mean is within half a turn of 0, and the arc's ends are either side of it."""
        return direction_summary(self.log_offset.density(), 0.0, self.level)

    @cached_property
    def concentrations(self) -> dict[str, Interval | None]:
        """The trusted one is given that it is not zero. None where the angles set no upper bound."""
        trusted, density = self.stages.trusted, self.log_direction.density()
        return {
            "trusted": trusted.concentration(density, 0.0, self.level),
            "suspect": self.stages.suspect_concentration(self.log_direction, self.level),
        }

    def direction_density(self, angles: Floats) -> Floats:
        return np.exp(self.log_direction(angles))

    def offset_density(self, offsets: Floats) -> Floats:
        return np.exp(self.log_offset(wrap(offsets)))

    def to_dict(self, convention: Convention) -> dict[str, Any]:
        offset = asdict(self.offset) | {"width": self.offset.width}
        return {
            "direction": self.direction.to_dict(convention),
            "offset": {name: float(convention.width(value)) for name, value in offset.items()},
        }


def estimates(stages: Stages, method: str, rates: Floats, level: float, beta: float = 1.0) -> list[Estimate]:
    directions = stages.directions(method, rates, beta)
    offsets = stages.offsets(directions)
    return [Estimate(stages, rate, directions[i], offsets[i], level) for i, rate in enumerate(rates.tolist())]


def slider_rates(suspect_size: float, steps: int = 30) -> Floats:
    """From 0 to 1, closer together near 0, where the first few suspect angles already pull."""
    stretch = math.log(max(suspect_size, 10))
    rates = np.expm1(np.linspace(0, stretch, steps + 1)) / math.expm1(stretch)
    return np.unique([float(f"{rate:.2g}") for rate in rates])
