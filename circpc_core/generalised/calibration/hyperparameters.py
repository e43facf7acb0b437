"""A hyperparameter's range and prior, and what the ends of the range mean."""

import math
from dataclasses import dataclass, replace

import numpy as np

from circpc_core.angles import Floats
from circpc_core.errors import InputError, choose

SYMBOLS = {"eta": "η", "gamma": "γ"}
_PRIOR_MEANS = {"uniform": math.inf, "exponential": 3.0}


@dataclass(frozen=True)
class Edge:
    """One end of a range. An optimum there is taken as the estimate only if the end is `usable`."""

    meaning: str
    usable: bool = True


@dataclass(frozen=True)
class Hyperparameter:
    """A value in [lower, upper] whose prior is ∝ exp(−s / scale), so uniform by default.

    When the range starts at 0, the lattice starts at `finest`, and goes lower if the posterior does.
    """

    name: str
    lower: float = 0.0
    upper: float = 1.0
    scale: float = math.inf
    lower_edge: Edge = Edge("the lower end of its range")
    upper_edge: Edge = Edge("the upper end of its range")
    finest: float = 1e-6

    def __post_init__(self) -> None:
        if not (self.lower >= 0 and self.upper > max(self.lower, self.finest) and self.finest > 0):
            raise InputError(
                f"{self.symbol} cannot range from {self.lower:g} to {self.upper:g}. "
                "Give a lower end of 0 or more, and an upper end above it."
            )
        if not self.scale > 0 or math.isinf(min(self.scale, self.upper)):
            raise InputError(
                f"The prior of {self.symbol} is improper. Give it a finite upper end or a positive scale."
            )

    @property
    def symbol(self) -> str:
        return SYMBOLS.get(self.name, self.name)

    def log_prior(self, values: Floats) -> Floats:
        width = self.upper - self.lower
        total = width if math.isinf(self.scale) else -self.scale * math.expm1(-width / self.scale)
        inside = (values >= self.lower) & (values <= self.upper)
        return np.where(inside, (self.lower - values) / self.scale - math.log(total), -np.inf)

    def bounded(self, lower: float = 0.0, upper: float = math.inf, *, why: str) -> "Hyperparameter":
        """Narrowed to where the model works. The bounds are scored, so they must work too."""
        edge = Edge(f"a bound set because {why}", usable=False)
        return replace(
            self,
            lower=max(lower, self.lower),
            upper=min(upper, self.upper),
            lower_edge=edge if lower > self.lower else self.lower_edge,
            upper_edge=edge if upper < self.upper else self.upper_edge,
        )

    def check(self, value: float) -> float:
        """A value that the user fixed, refused if it lies outside the range."""
        excludes_zero = self.lower == 0 and not self.lower_edge.usable
        if not (math.isfinite(value) and self.lower <= value <= self.upper) or (excludes_zero and value == 0):
            start = "above 0" if excludes_zero else f"at least {self.lower:.4g} ({self.lower_edge.meaning})"
            end = "finite" if math.isinf(self.upper) else f"at most {self.upper:.4g}"
            raise InputError(f"{self.symbol} cannot be {value:g}. Give a value that is {start} and {end}.")
        return value


def _rate(name: str, prior: str, zero: Edge) -> Hyperparameter:
    mean = choose(_PRIOR_MEANS, prior, "hyperprior")
    return Hyperparameter(name, 0, 1 if math.isinf(mean) else math.inf, mean, zero, Edge("ordinary Bayes"))


def learning_rate(prior: str = "uniform") -> Hyperparameter:
    """η for one sample: uniform on (0, 1], or exponential with mean 3."""
    return _rate("eta", prior, Edge("the prior alone, which ignores the data", usable=False))


def influence(name: str = "eta", prior: str = "uniform") -> Hyperparameter:
    """η or γ of semi-modular inference, where 0 is the cut and 1 is Bayes."""
    return _rate(name, prior, Edge("the cut"))


def robustness(upper: float = 3.0) -> Hyperparameter:
    """b = 1/β of the β-loss, uniform on (0, upper]. At 1 the loss is the negative log-likelihood."""
    return Hyperparameter(
        "b",
        upper=upper,
        lower_edge=Edge("a loss that discounts every point", usable=False),
        upper_edge=Edge("the largest value that its prior allows"),
        finest=0.01,
    )
