"""How two independent fits differ."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from circpc_core.analysis.fit import Fit
from circpc_core.angles import TAU, Convention, Floats, wrap
from circpc_core.engines.marginals import DirectionSummary, Interval, SampledMarginal, direction_summary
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
        """A difference is clear when its 90% interval leaves out 0."""
        turned = self.both_directed and not self.direction.lower <= 0 <= self.direction.upper
        tighter = not self.concentration.q05 <= 0 <= self.concentration.q95
        clear = " and ".join(
            what for what, differs in ((noun, turned), ("concentration", tighter)) if differs
        )
        verdict = f"They differ in {clear}." if clear else "No clear difference."
        return verdict if self.both_directed else f"{verdict} Not both have a clear {noun}."

    def to_dict(self, convention: Convention) -> dict[str, Any]:
        turn = {name: float(convention.width(value)) for name, value in asdict(self.direction).items()}
        return asdict(self) | {"direction": turn, "verdict": self.verdict()}


class Side:
    """One group's part in its contrasts, worked out once."""

    def __init__(self, label: str, fit: Fit, stream: int) -> None:
        self.label, self.fit, self._stream = label, fit, stream

    @property
    def is_directed(self) -> bool:
        posterior = self.fit.posterior
        return posterior.evidence.log_bayes_factor > math.log(3) and posterior.boundary_probability < 0.5

    @cached_property
    def directions(self) -> Floats:
        return self.fit.exact.mu.ppf(_LEVELS) + self.fit.sample.centre

    @cached_property
    def concentrations(self) -> Floats:
        exact = self.fit.exact
        levels = (_LEVELS - exact.boundary_probability) / max(1 - exact.boundary_probability, 1e-300)
        z = np.minimum(exact.z.ppf(np.maximum(levels, 1e-9)), 300)
        return np.where(levels > 0, self.fit.prior.family.concentration(z), 0.0)

    @cached_property
    def daily_shares(self) -> Floats:
        """Each draw's share of the day's activity in each two minutes."""
        draws = self.fit.draws(_OVERLAP_DRAWS, np.random.default_rng([self.fit.seed, self._stream]))
        log_density = draws.log_density(_MINUTES - self.fit.sample.centre, 0.0)
        return np.exp(log_density - log_sum_exp(log_density)[:, None]).astype(np.float32)

    def minus(self, other: "Side") -> Contrast:
        turns = wrap(self.directions[:, None] - other.directions)
        gaps = self.concentrations[:, None] - other.concentrations
        ours, theirs = self.fit.posterior.concentration, other.fit.posterior.concentration
        gap = Interval(
            ours.mean - theirs.mean,
            math.hypot(ours.sd, theirs.sd),
            *np.quantile(gaps, [0.05, 0.5, 0.95]).tolist(),
        )
        overlap = None
        if self.fit.sample.convention.unit == "hours":
            overlap = Interval.of_draws(np.minimum(self.daily_shares, other.daily_shares).sum(1, dtype=float))
        return Contrast(
            self.label,
            other.label,
            direction_summary(SampledMarginal(turns), 0.0),
            gap,
            float((gaps > 0).mean()),
            overlap,
            self.is_directed and other.is_directed,
        )
