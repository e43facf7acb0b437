"""What every prior on a concentration provides, with SciPy's names on top."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from circpc_core.angles import Convention, Floats, floats
from circpc_core.families import Family
from circpc_core.priors.direction import DirectionPrior
from circpc_core.priors.scales import Scale, Statement
from circpc_core.special.bessel import Z_FLOOR
from circpc_core.special.roots import invert


class Component(NamedTuple):
    """One term of a prior's continuous part, as the Stan programs take it."""

    kind: str
    first: float
    second: float = 0.0
    weight: float = 1.0


@dataclass(frozen=True)
class Prior(ABC):
    """A mass at zero concentration, which may be 0, plus a continuous part.

    The abstract methods describe the continuous part alone, normalised, in the family's coordinate z.
    """

    family: Family
    direction: DirectionPrior = field(default=DirectionPrior(), kw_only=True)

    @property
    @abstractmethod
    def label(self) -> str:
        """A short name for tables and legends."""

    @abstractmethod
    def log_density(self, z: Floats) -> Floats: ...

    @abstractmethod
    def tails(self, z: Floats) -> tuple[Floats, Floats]:
        """The probabilities below and above z, each accurate when it is small."""

    @property
    @abstractmethod
    def tail_decay(self) -> float:
        """The b for which the density falls as exp(−bz) when z → ∞."""

    @property
    @abstractmethod
    def components(self) -> tuple[Component, ...]: ...

    @property
    def landmarks(self) -> tuple[float, ...]:
        """The z of any peak narrow enough for a coarse search to step over."""
        return ()

    @property
    def boundary_mass(self) -> float:
        return 0.0

    @property
    def continuous_mass(self) -> float:
        return 1 - self.boundary_mass

    def expecting(self, direction: DirectionPrior) -> Self:
        """The same prior on the concentration, with a prior on the mean direction."""
        return replace(self, direction=direction)

    def written_in(self, convention: Convention) -> Self:
        """The same prior, with any angle in its label written as these data's are."""
        return self

    def to_dict(self) -> dict[str, Any]:
        expected = self.direction
        return {
            "label": self.label,
            "family": self.family.name,
            "boundary_mass": self.boundary_mass,
            "direction": {"mean_radians": expected.mean, "kappa": expected.kappa} if expected.kappa else None,
        }

    def whole_tails(self, z: ArrayLike) -> tuple[Floats, Floats]:
        """As `tails`, with the boundary mass counted below."""
        below, above = self.tails(floats(z))
        return self.boundary_mass + self.continuous_mass * below, self.continuous_mass * above

    def exceedance(self, scale: Scale, u: ArrayLike) -> Floats:
        """P(quantity > u)."""
        below, above = self.whole_tails(scale.coordinate(self.family, u))
        return above if scale.increasing else below

    def chance_of(self, statement: Statement) -> float:
        """The probability that this prior gives to a statement's event."""
        below, above = self.whole_tails(statement.threshold(self.family))
        return float(above if statement.scale.increasing else below)

    def coordinate_at(self, below: ArrayLike, above: ArrayLike) -> Floats:
        """The z that splits the continuous part in the ratio below : above."""

        def log_odds(low: Floats, high: Floats) -> Floats:
            return np.log(np.maximum(low, 1e-320)) - np.log(np.maximum(high, 1e-320))

        below, above = floats(below), floats(above)
        z = invert(lambda z: log_odds(*self.tails(z)), log_odds(below, above))
        return np.where(below <= 0, -np.inf, np.where(above <= 0, np.inf, z))

    def coordinate_ppf(self, q: ArrayLike) -> Floats:
        """Quantiles of the whole prior as z, which stays finite where `ppf` overflows."""
        q = floats(q)
        return np.where((q < 0) | (q > 1), np.nan, self.coordinate_at(q - self.boundary_mass, 1 - q))

    def rough_ppf(self, q: Floats) -> Floats:
        """As `coordinate_ppf`, to five figures, for a prior that can give those sooner."""
        return self.coordinate_ppf(q)

    def _coordinate(self, x: Floats) -> Floats:
        return self.family.coordinate(np.clip(x, 0, self.family.limit))

    def logpdf(self, x: ArrayLike) -> Floats:
        """The log density of the continuous part, which integrates to 1 − `boundary_mass`."""
        x = floats(x)
        z = np.clip(self._coordinate(x), Z_FLOOR, 710 if self.family.is_unbounded else 40)
        inside = self.log_density(z) - self.family.log_jacobian(z) + math.log(self.continuous_mass)
        return np.where((x < 0) | (x > self.family.limit) | np.isposinf(x), -np.inf, inside)[()]

    def pdf(self, x: ArrayLike) -> Floats:
        return np.exp(self.logpdf(x))

    def cdf(self, x: ArrayLike) -> Floats:
        x = floats(x)
        inside = np.where(x == 0, self.boundary_mass, self.whole_tails(self._coordinate(x))[0])
        return np.where(x < 0, 0.0, np.where(x >= self.family.limit, 1.0, inside))[()]

    def sf(self, x: ArrayLike) -> Floats:
        x = floats(x)
        inside = self.whole_tails(self._coordinate(x))[1]
        return np.where(x < 0, 1.0, np.where(x >= self.family.limit, 0.0, inside))[()]

    def ppf(self, q: ArrayLike) -> Floats:
        return self.family.concentration(self.coordinate_ppf(q))[()]

    def rvs(
        self, size: int | tuple[int, ...] | None = None, random_state: int | np.random.Generator | None = None
    ) -> Floats:
        return self.ppf(np.random.default_rng(random_state).random(size))
