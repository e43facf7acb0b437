"""One parameter's posterior, from quadrature or from draws, and the summaries made from either."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from circpc_core.angles import Convention, Floats, circular_mean, floats, wrap
from circpc_core.families import Family

LEVEL = 0.9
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

    @cached_property
    def _kernel_estimate(self) -> tuple[Floats, Floats]:
        # A long tail would spread the estimate's grid too thinly for the bulk.
        low, high = self.ppf([0.0005, 0.9995])
        kept = self.nodes[(low <= self.nodes) & (self.nodes <= high)]
        # The default bandwidth would take the repeats among resampled draws for detail.
        return array_stats().kde(kept, bw="silverman", bw_fct=1.2)[:2] if low < high else (kept, 0 * kept)

    def pdf(self, x: ArrayLike) -> Floats:
        return np.interp(floats(x), *self._kernel_estimate, left=0, right=0)


def array_stats() -> Any:
    """ArviZ's array functions. Importing them takes longer than an exact fit, so it waits until needed."""
    from arviz_stats.base import array_stats

    return array_stats


def ends(level: float) -> Floats:
    """The probabilities below the two ends of a central interval."""
    return np.round([(1 - level) / 2, (1 + level) / 2], 15)


@dataclass(frozen=True)
class Interval:
    """A quantity's summary, with a central interval from `lower` to `upper`. A missing moment is infinite."""

    mean: float
    sd: float
    q05: float
    q50: float
    q95: float
    lower: float
    upper: float

    @classmethod
    def of_draws(cls, draws: Floats, level: float) -> "Interval":
        quantiles = np.quantile(draws, np.append(_LEVELS, ends(level)))
        return cls(float(draws.mean()), float(draws.std()), *quantiles.tolist())

    def to_dict(self, convention: Convention | None = None) -> dict[str, float]:
        return dict(vars(self))


def concentration_summary(
    marginal: Marginal, family: Family, at_zero: float, moments: int, level: float
) -> Interval:
    """Of a posterior that is `at_zero` on zero concentration, and otherwise the marginal in z."""
    values, weights = family.concentration(np.minimum(marginal.nodes, 300)), (1 - at_zero) * marginal.weights
    mean = float(weights @ values)
    variance = float(weights @ (values - mean) ** 2) + at_zero * mean**2
    return Interval(
        mean if moments > 0 else math.inf,
        math.sqrt(variance) if moments > 1 else math.inf,
        *concentration_quantiles(marginal, family, at_zero, np.append(_LEVELS, ends(level))).tolist(),
    )


def concentration_quantiles(marginal: Marginal, family: Family, at_zero: float, levels: Floats) -> Floats:
    levels = (levels - at_zero) / max(1 - at_zero, 1e-300)
    return np.where(levels > 0, family.concentration(marginal.ppf(np.maximum(levels, 1e-9))), 0.0)


@dataclass(frozen=True)
class DirectionSummary:
    """A circular mean and the arc from `lower` round to `upper`, in radians. NaN if there is no mean."""

    mean: float
    lower: float
    upper: float

    @property
    def width(self) -> float:
        return self.upper - self.lower

    def to_dict(self, convention: Convention) -> dict[str, float]:
        mean, lower, upper = convention.from_radians([self.mean, self.lower, self.upper]).tolist()
        return {"mean": mean, "lower": lower, "upper": upper, "width": float(convention.width(self.width))}


def direction_summary(marginal: Marginal, centre: float, level: float) -> DirectionSummary:
    """Of offsets in [−π, π] from `centre`. The arc has equal tails on the circle cut opposite the mean."""
    if abs(marginal.weights @ np.exp(1j * marginal.nodes)) < _NO_MEAN:
        return DirectionSummary(math.nan, math.nan, math.nan)
    mean = circular_mean(marginal.nodes, marginal.weights)
    arc = marginal.ppf((marginal.cdf(wrap(mean + math.pi)) + ends(level)) % 1)
    return DirectionSummary(centre + mean, *(centre + mean + wrap(arc - mean)).tolist())
