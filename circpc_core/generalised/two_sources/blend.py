"""A trusted and a suspect sample, fitted together at a rate that is given or learned."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from circpc_core.angles import Convention, wrap
from circpc_core.data.sample import Sample
from circpc_core.engines.progress import Progress, silent
from circpc_core.generalised.calibration import Calibration
from circpc_core.generalised.two_sources.estimates import Estimate, estimates, slider_rates
from circpc_core.generalised.two_sources.learning import halves, hyperparameters, learn
from circpc_core.generalised.two_sources.stages import METHODS, Stages

# Points at which a learned value is averaged.
_ORDERS = {"eta": 16, "gamma": 16, "b": 4}


@dataclass(frozen=True, eq=False)
class Blend:
    """`fit`, `cut` and `bayes` hold radians. Each source counts for what its rows are worth."""

    stages: Stages
    method: str
    fixed: Mapping[str, float]
    target: str
    in_blocks: bool
    seed: int
    level: float

    def __repr__(self) -> str:
        return f"<{METHODS[self.method]} of {self.trusted.n} trusted and {self.suspect.n} suspect angles>"

    @property
    def trusted(self) -> Sample:
        return self.stages.trusted.sample

    @property
    def suspect(self) -> Sample:
        return self.stages.suspect.sample

    @property
    def convention(self) -> Convention:
        return self.trusted.convention

    @property
    def rate_name(self) -> str:
        return "gamma" if self.method == "gamma" else "eta"

    @cached_property
    def split(self) -> tuple[Sample, Sample]:
        """The training and the held-out trusted angles."""
        return halves(self.trusted, self.in_blocks, self.seed)

    @cached_property
    def calibration(self) -> Calibration[None] | None:
        """None if nothing was left to learn."""
        is_settled = len(self.fixed) == len(hyperparameters(self.method, self.suspect))
        if is_settled or self.fixed.get(self.rate_name) == 0:
            return None
        return learn(self.stages, self.method, self.fixed, self.target, self.split)

    @cached_property
    def values(self) -> dict[str, float]:
        """The rate and b = 1/β as they were given or estimated."""
        return {"b": 1.0} | dict(self.fixed) | (self.calibration.estimate if self.calibration else {})

    @property
    def rate(self) -> float:
        return self.values[self.rate_name]

    @property
    def beta(self) -> float:
        return 1 / self.values["b"]

    def on_splits(self, count: int = 5, progress: Progress = silent) -> list[Estimate]:
        """The fit from this split, and from further random ones."""
        fits = [self.fit]
        for step in range(1, count):
            progress("Trying other splits", step / count)
            fits.append(replace(self, seed=self.seed + step, in_blocks=False).fit)
        return fits

    def over_splits(self, count: int = 5, progress: Progress = silent) -> list[float]:
        """The rate learned from each of those splits."""
        return [fit.rate for fit in self.on_splits(count, progress)]

    def at(self, rates: ArrayLike) -> list[Estimate]:
        """The fit to all the data at other rates, with the same method and β."""
        check = hyperparameters(self.method, self.suspect)[0].check
        checked = np.array([check(rate) for rate in np.ravel(rates)], float)
        return estimates(self.stages, self.method, checked, self.level, self.beta)

    @cached_property
    def fit(self) -> Estimate:
        """Whatever was learned is averaged over its posterior."""
        if self.calibration is None:
            return self.at(self.rate)[0]
        posterior = self.calibration.posterior
        axes, weights = posterior.rule(*(_ORDERS[name] for name in posterior.marginals))
        nodes = {name: np.array([value]) for name, value in self.values.items()}
        nodes |= zip(posterior.marginals, axes, strict=True)
        rates, betas = nodes[self.rate_name], 1 / nodes["b"]
        cut = None if self.rate_name in self.fixed else self.cut
        astray = self.stages.chance_of_any_offset if cut else 0.0
        direction = self.stages.averaged(self.method, rates, betas, weights.reshape(len(rates), -1), astray)
        return Estimate(
            self.stages, self.rate, direction[0], self.stages.offsets(direction)[0], self.level, cut
        )

    @cached_property
    def _ends(self) -> list[Estimate]:
        return estimates(self.stages, "gamma", np.array([0.0, 1.0]), self.level)

    @property
    def cut(self) -> Estimate:
        return self._ends[0]

    @property
    def bayes(self) -> Estimate:
        return self._ends[1]

    @cached_property
    def path(self) -> list[Estimate]:
        """From the cut to a rate of 1, with the fit in its place among the fixed rates."""
        rates = slider_rates(self.suspect.n)
        if self.fit.cut is None:
            others = self.at(rates[np.abs(rates - self.rate) > 0.05 * self.rate])
            return sorted([*others, self.fit], key=lambda estimate: estimate.rate)
        # An average belongs to no one rate, so it goes beside the one that it most resembles.
        path = self.at(rates)
        gaps = np.abs(wrap([own.direction.mean - self.fit.direction.mean for own in path]))
        path.insert(max(1, int(gaps.argmin())), self.fit)
        return path
