"""One parameter's posterior, from quadrature or from draws, and the summaries made from either."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from circpc_core.angles import Convention, Floats, circular_mean, floats, wrap
from circpc_core.families import Family

_LEVELS = np.array([0.05, 0.5, 0.95])
# Below this resultant length, a posterior's mean direction is only numerical error.
_NO_MEAN = 1e-7


class Marginal(Protocol):
    """Weighted nodes for expectations, with a density, a distribution function and quantiles."""

    nodes: Floats
    weights: Floats

    def pdf(self, x: ArrayLike) -> Floats: ...
    def cdf(self, x: ArrayLike) -> Floats: ...
    def ppf(self, q: ArrayLike) -> Floats: ...


class SampledMarginal:
    def __init__(self, draws: Floats) -> None:
        self.nodes = np.sort(draws, axis=None)
        self.weights = np.full(draws.size, 1 / draws.size)
        self._levels = (np.arange(draws.size) + 0.5) / draws.size

    def cdf(self, x: ArrayLike) -> Floats:
        return np.interp(floats(x), self.nodes, self._levels, left=0, right=1)

    def ppf(self, q: ArrayLike) -> Floats:
        return np.interp(floats(q), self._levels, self.nodes)

    def pdf(self, x: ArrayLike) -> Floats:
        """A kernel estimate with Silverman's bandwidth, for drawing."""
        low, high = self.ppf([0.25, 0.75])
        bandwidth = 0.9 * min(float(self.nodes.std()), (high - low) / 1.34) * len(self.nodes) ** -0.2
        thinned = self.ppf((np.arange(500) + 0.5) / 500)
        kernel = np.exp(-0.5 * np.minimum(np.abs(floats(x)[..., None] - thinned) / bandwidth, 40) ** 2)
        return kernel.mean(-1) / (bandwidth * math.sqrt(2 * math.pi))


@dataclass(frozen=True)
class Interval:
    """A quantity's mean, SD, median and 90% interval. A moment that does not exist is infinite."""

    mean: float
    sd: float
    q05: float
    q50: float
    q95: float

    @classmethod
    def of_draws(cls, draws: Floats) -> "Interval":
        return cls(float(draws.mean()), float(draws.std()), *np.quantile(draws, _LEVELS).tolist())


def concentration_summary(marginal: Marginal, family: Family, at_zero: float, moments: int) -> Interval:
    """Of a posterior that is `at_zero` on zero concentration, and otherwise the marginal in z."""
    values, weights = family.concentration(np.minimum(marginal.nodes, 300)), (1 - at_zero) * marginal.weights
    mean = float(weights @ values)
    variance = float(weights @ (values - mean) ** 2) + at_zero * mean**2
    levels = (_LEVELS - at_zero) / max(1 - at_zero, 1e-300)
    quantiles = np.where(levels > 0, family.concentration(marginal.ppf(np.maximum(levels, 1e-9))), 0.0)
    return Interval(
        mean if moments > 0 else math.inf,
        math.sqrt(variance) if moments > 1 else math.inf,
        *quantiles.tolist(),
    )


@dataclass(frozen=True)
class DirectionSummary:
    """A circular mean and the 90% arc from `lower` round to `upper`, in radians. NaN if there is no mean."""

    mean: float
    lower: float
    upper: float

    @property
    def width(self) -> float:
        return self.upper - self.lower

    def to_row(self, convention: Convention) -> dict[str, float]:
        """Under the names of an `Interval`, for a table that holds both."""
        values = convention.from_radians([self.mean, self.lower, self.upper]).tolist()
        return dict(zip(("mean", "q05", "q95"), values, strict=True))

    def to_dict(self, convention: Convention) -> dict[str, float]:
        mean, lower, upper = convention.from_radians([self.mean, self.lower, self.upper]).tolist()
        return {"mean": mean, "lower": lower, "upper": upper, "width": float(convention.width(self.width))}


def direction_summary(marginal: Marginal, centre: float) -> DirectionSummary:
    """Of offsets in [−π, π] from `centre`. The arc has equal tails on the circle cut opposite the mean."""
    if abs(marginal.weights @ np.exp(1j * marginal.nodes)) < _NO_MEAN:
        return DirectionSummary(math.nan, math.nan, math.nan)
    mean = circular_mean(marginal.nodes, marginal.weights)
    ends = marginal.ppf((marginal.cdf(wrap(mean + math.pi)) + _LEVELS[::2]) % 1)
    return DirectionSummary(centre + mean, *(centre + mean + wrap(ends - mean)).tolist())
