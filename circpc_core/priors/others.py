"""Priors that are not PC priors, for comparison and for fitting."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import betainc, betaln, gammainc, gammaincc, gammaln, ndtr

from circpc_core.angles import LOG_TAU, Floats
from circpc_core.errors import InputError, choose
from circpc_core.families import FAMILIES, VON_MISES
from circpc_core.priors.prior import Component, Prior
from circpc_core.special.bessel import kappa_of
from circpc_core.special.roots import invert


def _require(what: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"The {what} must be from {low:g} to {high:g}, not {value:g}.")


@dataclass(frozen=True)
class TwoParameterPrior(Prior):
    kind: ClassVar[str]
    first: float
    second: float

    @property
    def label(self) -> str:
        quantity = "κ" if self.kind != "beta" else "ψ" if self.family.largest_resultant == 1 else "2ψ"
        return f"{self.kind}({self.first:g}, {self.second:g}) on {quantity}"

    @property
    def components(self) -> tuple[Component, ...]:
        return (Component(self.kind, self.first, self.second),)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"kind": self.kind, "parameters": [self.first, self.second]}


class GammaPrior(TwoParameterPrior):
    """κ ~ gamma(shape, rate)."""

    kind = "gamma"
    tail_decay = math.inf

    @property
    def landmarks(self) -> tuple[float, ...]:
        return (math.log(self.first / self.second),)

    def log_density(self, z: Floats) -> Floats:
        return self.first * (z + math.log(self.second)) - self.second * kappa_of(z) - gammaln(self.first)

    def tails(self, z: Floats) -> tuple[Floats, Floats]:
        x = self.second * kappa_of(z)
        return gammainc(self.first, x), gammaincc(self.first, x)


class LogNormalPrior(TwoParameterPrior):
    """log κ ~ normal(mean, sd)."""

    kind = "log-normal"
    tail_decay = math.inf

    @property
    def landmarks(self) -> tuple[float, ...]:
        return (self.first,)

    def log_density(self, z: Floats) -> Floats:
        return -(((z - self.first) / self.second) ** 2 + LOG_TAU) / 2 - math.log(self.second)

    def tails(self, z: Floats) -> tuple[Floats, Floats]:
        standard = (z - self.first) / self.second
        return ndtr(standard), ndtr(-standard)


class BetaPrior(TwoParameterPrior):
    """ψ ~ beta(a, b), stretched over the family's range of ψ."""

    kind = "beta"

    @property
    def tail_decay(self) -> float:
        return self.second

    @property
    def landmarks(self) -> tuple[float, ...]:
        return (float(invert(self.family.resultant_log_odds, math.log(self.first / self.second))),)

    def log_density(self, z: Floats) -> Floats:
        low, high, slope = self.family.log_resultant(z)
        return (self.first - 1) * low + (self.second - 1) * high + slope - betaln(self.first, self.second)

    def tails(self, z: Floats) -> tuple[Floats, Floats]:
        low, high, _ = self.family.log_resultant(z)
        below = betainc(self.first, self.second, np.exp(low))
        above = betainc(self.second, self.first, np.exp(high))
        # Whichever argument is near 1 has lost digits, so that tail comes from the other.
        return np.where(low < high, below, 1 - above), np.where(low < high, 1 - below, above)


def gamma_prior(shape: float = 2.0, rate: float = 0.01) -> GammaPrior:
    """A gamma prior on the von Mises κ, with this `shape` and `rate`. The defaults are those of brms.

    >>> cpc.gamma_prior(2, 0.5).label
    'gamma(2, 0.5) on κ'
    """
    _require("gamma prior's shape", shape, 0.1, 1e4)
    _require("gamma prior's rate", rate, 1e-9, 1e6)
    return GammaPrior(VON_MISES, shape, rate)


def lognormal_prior(mean: float = 0.0, sd: float = 1.0) -> LogNormalPrior:
    """A normal prior with this `mean` and `sd` on log κ, for the von Mises.

    >>> round(float(cpc.lognormal_prior(0, 1).ppf(0.5)), 3)
    1.0
    """
    _require("log-normal prior's mean", mean, -15, 25)
    _require("log-normal prior's SD", sd, 0.01, 3)
    return LogNormalPrior(VON_MISES, mean, sd)


def beta_prior(a: float = 1.0, b: float = 1.0, family: str = "von-mises") -> BetaPrior:
    """A beta(`a`, `b`) prior on the mean resultant length, stretched over its range in this `family`.

    >>> round(float(cpc.beta_prior(2, 2, "wrapped-cauchy").cdf(0.5)), 3)
    0.5
    """
    _require("beta prior's a", a, 0.1, 1e4)
    _require("beta prior's b", b, 0.1, 1e4)
    return BetaPrior(choose(FAMILIES, family, "family"), a, b)


# Each kind's parameters, with their defaults.
OTHER_PRIORS = {
    "gamma": {"shape": 2.0, "rate": 0.01},
    "log-normal": {"mean": 0.0, "sd": 1.0},
    "beta": {"a": 1.0, "b": 1.0},
}


def other_prior(kind: str, first: float, second: float, family: str = "von-mises") -> Prior:
    choose(OTHER_PRIORS, kind, "prior")
    if kind == "beta":
        return beta_prior(first, second, family)
    if not (members := choose(FAMILIES, family, "family")).is_unbounded:
        raise InputError(
            f"A {kind} prior is on the von Mises κ. For the {members.title}, use a PC or a beta prior."
        )
    return gamma_prior(first, second) if kind == "gamma" else lognormal_prior(first, second)
