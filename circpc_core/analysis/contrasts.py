"""How two groups' posteriors differ. Of a mixture, the first modes are compared."""

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from circpc_core.angles import TAU, Convention, Floats, wrap
from circpc_core.engines.marginals import (
    DirectionSummary,
    Interval,
    SampledMarginal,
    concentration_quantiles,
    direction_summary,
)
from circpc_core.engines.posterior import Posterior
from circpc_core.model.shapes import POSITIVE
from circpc_core.special.sums import log_sum_exp

# Every pairing of these quantiles stands for the two posteriors, with no Monte Carlo noise.
_LEVELS = (np.arange(300) + 0.5) / 300
_OVERLAP_DRAWS = 600
_MINUTES = np.arange(0, 1440, 2) * (TAU / 1440)


@dataclass(frozen=True)
class Contrast:
    """The first group minus the second."""

    first: str
    second: str
    direction: DirectionSummary
    concentration: Interval
    first_more_concentrated: float
    # The area under both densities, from 0 to 1. For times of day only.
    overlap: Interval | None
    # Whether both groups clearly have a direction, without which their difference means little.
    both_directed: bool

    def verdict(self, noun: str = "direction") -> str:
        """A difference is clear when its interval leaves out 0."""
        turned = self.both_directed and not self.direction.lower <= 0 <= self.direction.upper
        tighter = not self.concentration.lower <= 0 <= self.concentration.upper
        clear = " and ".join([noun] * turned + ["concentration"] * tighter)
        verdict = f"They differ in {clear}." if clear else "No clear difference."
        return verdict if self.both_directed else f"{verdict} Not both have a clear {noun}."

    def to_dict(self, convention: Convention) -> dict[str, Any]:
        turn = {name: float(convention.width(value)) for name, value in asdict(self.direction).items()}
        return asdict(self) | {"direction": turn, "verdict": self.verdict()}


class Side:
    """One group's part in its contrasts, worked out once."""

    def __init__(self, label: str, posterior: Posterior, stream: list[int]) -> None:
        self.label, self.posterior, self._stream = label, posterior, stream

    @property
    def is_directed(self) -> bool:
        own = self.posterior
        return own.evidence.log_bayes_factor > math.log(3) and own.boundary_probability < 0.5

    @cached_property
    def directions(self) -> Floats:
        return self.posterior.mu.ppf(_LEVELS) + self.posterior.sample.centre

    @cached_property
    def concentrations(self) -> Floats:
        own = self.posterior
        quantiles = concentration_quantiles(own.z, own.model.family, own.boundary_probability, _LEVELS)
        return np.minimum(quantiles, 1e130)

    @cached_property
    def daily_shares(self) -> Floats:
        """Each draw's share of the day's activity in each two minutes."""
        draws = self.posterior.draws(_OVERLAP_DRAWS, np.random.default_rng(self._stream))
        log_density = draws.log_density(_MINUTES - self.posterior.sample.centre, 0.0)
        return np.exp(log_density - log_sum_exp(log_density)[:, None]).astype(np.float32)

    def minus(self, other: "Side", level: float) -> Contrast:
        turns = wrap(self.directions[:, None] - other.directions)
        gaps = self.concentrations[:, None] - other.concentrations
        ours, theirs = (one.posterior.summary(one.posterior.main(POSITIVE), level) for one in (self, other))
        mean, sd = ours.mean - theirs.mean, math.hypot(ours.sd, theirs.sd)
        gap = replace(Interval.of_draws(gaps, level), mean=mean, sd=sd)
        overlap = None
        if self.posterior.sample.convention.unit == "hours":
            shared = np.minimum(self.daily_shares, other.daily_shares).sum(1, dtype=float)
            overlap = Interval.of_draws(shared, level)
        turn = direction_summary(SampledMarginal(turns), 0.0, level)
        both = self.is_directed and other.is_directed
        return Contrast(self.label, other.label, turn, gap, float((gaps > 0).mean()), overlap, both)
