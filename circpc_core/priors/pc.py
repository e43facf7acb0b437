"""The penalised-complexity prior: an exponential on the distance from a base model.

Where the distance is bounded, the exponential's excess goes one of two ways. If the far end is the
circular uniform, it is a mass there. Otherwise the exponential is truncated and renormalised.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize.elementwise import find_root

from circpc_core.angles import DEGREES, Convention, Floats, floats
from circpc_core.errors import InputError, choose
from circpc_core.families import FAMILIES, Base, Family
from circpc_core.priors.prior import Component, Prior
from circpc_core.priors.scales import Scale, Statement, check_alpha, scale_named

RATE_LIMITS = (1e-12, 1e12)
KEEPS_BOUNDARY = {"keep": True, "condition": False}


def log_distance_density(base: Base, rate: ArrayLike, distance: Floats) -> Floats:
    """The exponential on distance, normalised over the distances that the family reaches."""
    rate = floats(rate)
    return np.log(rate / -np.expm1(-rate * base.largest)) - rate * distance


def log_pc_density(base: Base, rate: ArrayLike, z: Floats) -> Floats:
    """The continuous part's log density in z. Rates broadcast against z."""
    distance, log_slope = base.measure(z)
    return log_distance_density(base, rate, distance) + log_slope


def pc_tails(base: Base, rate: ArrayLike, z: Floats) -> tuple[Floats, Floats]:
    """The continuous part's probabilities below and above z. Rates broadcast against z."""
    rate = floats(rate)
    distance = base.measure(z)[0]
    near, far = -np.expm1(-rate * distance), np.exp(-rate * distance)
    if base.headroom is not None:
        total = -np.expm1(-rate * base.largest)
        rest = -np.expm1(-rate * base.headroom(z) / (base.largest + distance))
        near, far = near / total, far * rest / total
    return (near, far) if base.is_uniform else (far, near)


def log_boundary_mass(base: Base, rate: ArrayLike) -> Floats:
    """The log of the mass at zero concentration, before any conditioning."""
    return -floats(rate) * (math.inf if base.is_uniform else base.largest)


@dataclass(frozen=True)
class PCPrior(Prior):
    base: Base
    rate: float
    keeps_boundary: bool = True
    # What the prior says before any conditioning.
    statement: Statement | None = None
    # The several statements that λ was fitted to, where no one statement sets it.
    judgements: tuple[Statement, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        low, high = RATE_LIMITS
        if not low <= self.rate <= high:
            raise InputError(
                f"The rate λ must be from {low:g} to {high:g}, not {self.rate:g}. "
                "Choose a rate in that range, or a less extreme U and alpha."
            )

    @property
    def label(self) -> str:
        given = "" if self.keeps_boundary or self.base.is_uniform else f", given {self.family.symbol} > 0"
        return f"{self.base.title} base, {self.statement or f'λ = {self.rate:.4g}'}{given}"

    @property
    def boundary_mass(self) -> float:
        return math.exp(log_boundary_mass(self.base, self.rate)) if self.keeps_boundary else 0.0

    @property
    def continuous_mass(self) -> float:
        return -math.expm1(log_boundary_mass(self.base, self.rate)) if self.keeps_boundary else 1.0

    @cached_property
    def achieved_alpha(self) -> float | None:
        """The probability that this prior really gives to the stated event."""
        return None if self.statement is None else self.chance_of(self.statement)

    @cached_property
    def tail_decay(self) -> float:
        if math.isinf(self.base.largest):
            return 0.0
        near, far = self.base.measure(np.array([100.0, 101.0]))[1]
        return round(float(near - far), 6)

    @property
    def components(self) -> tuple[Component, ...]:
        return (Component("pc-uniform" if self.base.is_uniform else "pc-concentrated", self.rate),)

    def log_density(self, z: Floats) -> Floats:
        return log_pc_density(self.base, self.rate, z)

    def tails(self, z: Floats) -> tuple[Floats, Floats]:
        return pc_tails(self.base, self.rate, z)

    def rough_ppf(self, q: Floats) -> Floats:
        return pc_quantile(self.base, self.rate, (q - self.boundary_mass) / self.continuous_mass)

    def written_in(self, convention: Convention) -> Self:
        if self.statement is None or self.statement.convention == convention:
            return self
        return replace(self, statement=replace(self.statement, convention=convention))

    def to_dict(self) -> dict[str, Any]:
        said = self.statement
        return super().to_dict() | {
            "base": self.base.name,
            "scale": said and said.scale.name,
            "share": said and getattr(said.scale, "share", None),
            "u": said and said.u,
            "u_in_unit": said and said.shown,
            "alpha": said and said.alpha,
            "boundary": "keep" if self.keeps_boundary else "condition",
            "rate": self.rate,
            "achieved_alpha": self.achieved_alpha,
        }


def pc_quantile(base: Base, rate: ArrayLike, below: ArrayLike) -> Floats:
    """The z with this share of the continuous part below it. For many rates at once, to plotting accuracy."""
    rate, below = floats(rate), floats(below)
    near = np.clip(below if base.is_uniform else 1 - below, 0, 1)
    with np.errstate(divide="ignore"):
        distance = -np.log1p(near * np.expm1(-rate * base.largest)) / rate
    return np.where(below <= 0, -np.inf, coordinate_at_distance(base, distance))


def _signed_log(base: Base, distance: Floats) -> Floats:
    """Rises with z, whichever the base."""
    return np.log(np.maximum(distance, 1e-300)) * (1 if base.is_uniform else -1)


@cache
def _distance_table(base: Base) -> Any:
    from scipy.interpolate import PchipInterpolator

    z = np.concatenate(
        [-np.geomspace(300, 30, 200), np.arange(-2999, 3000) / 100, np.geomspace(30, 1e40, 4000)]
    )
    rising = np.maximum.accumulate(_signed_log(base, base.measure(z)[0]))
    levels, firsts = np.unique(rising, return_index=True)
    return PchipInterpolator(levels, z[firsts], extrapolate=False)


def coordinate_at_distance(base: Base, distance: Floats) -> Floats:
    """Good to five figures. It is looked up, since a search for roots would take most of a slider's time."""
    table, level = _distance_table(base), _signed_log(base, distance)
    return np.where(level < table.x[0], -np.inf, np.where(level > table.x[-1], np.inf, table(level)))


def alpha_is_far(base: Base, scale: Scale) -> bool:
    """Whether exceeding U means lying farther from the base."""
    return base.is_uniform == scale.increasing


def alpha_limits(base: Base, scale: Scale, threshold: ArrayLike) -> tuple[Floats, Floats]:
    """The open range of α that some λ meets, for a threshold given as z."""
    distance = base.measure(floats(threshold))[0]
    # However small λ is, a truncated exponential is no flatter than a uniform.
    least_near = distance / base.largest if base.is_uniform else 0 * distance
    return (0 * distance, 1 - least_near) if alpha_is_far(base, scale) else (least_near, 1 + 0 * distance)


def solve_rate(base: Base, scale: Scale, threshold: ArrayLike, alpha: ArrayLike) -> Floats:
    """The λ that meets each statement, or NaN where none does."""
    alpha, threshold = np.broadcast_arrays(floats(alpha), floats(threshold))
    log_far = np.log(alpha) if alpha_is_far(base, scale) else np.log1p(-alpha)
    untruncated = -log_far / base.measure(threshold)[0]
    if not base.is_uniform or math.isinf(base.largest):
        return untruncated
    root = find_root(
        lambda log_rate, z, far: pc_tails(base, np.exp(log_rate), z)[1] - far,
        (math.log(RATE_LIMITS[0]), np.log(untruncated) + 1),
        args=(threshold, np.exp(log_far)),
    )
    return np.where(root.success, np.exp(root.x), np.nan)


def calibrate(family: Family, base: Base, statement: Statement, keeps_boundary: bool = True) -> PCPrior:
    check_alpha(statement.alpha)
    threshold = statement.threshold(family)
    rate = float(solve_rate(base, statement.scale, threshold, statement.alpha))
    if math.isnan(rate):
        low, high = (float(limit) for limit in alpha_limits(base, statement.scale, threshold))
        bound = f"above {low:.4f}" if low else f"below {high:.4f}"
        raise InputError(
            f"No {family.title} prior on the {base.title} base has {statement}. "
            f"For this U, alpha must be {bound}. Change alpha, U or the base."
        )
    return PCPrior(family, base, rate, keeps_boundary, statement)


def at_rate(family: Family, base: Base, statement: Statement, rate: float, keeps_boundary: bool) -> PCPrior:
    """The prior with this λ, and the statement with the α that it implies."""
    implied = PCPrior(family, base, rate).chance_of(statement)
    return PCPrior(family, base, rate, keeps_boundary, replace(statement, alpha=implied))


def base_named(family: Family, name: str) -> Base:
    return choose(family.bases, name, f"{family.title} base")


def default_threshold(family: Family, scale: Scale) -> float:
    """U when none is given: 0.5, or half the range of ψ. Half a degree would be no belief at all,
    so scales in degrees take that same concentration."""
    halfway = family.largest_resultant / 2
    if not scale.is_angle:
        return halfway
    return float(scale.value(family, scale_named("resultant").coordinate(family, halfway)))


def pc_prior(
    family: str = "von-mises",
    base: str = "uniform",
    scale: str = "resultant",
    u: float | None = None,
    alpha: float = 0.5,
    *,
    rate: float | None = None,
    boundary: str = "keep",
    share: float = 0.9,
    convention: Convention = DEGREES,
) -> PCPrior:
    """The PC prior with P(quantity > `u`) = `alpha`, or with λ = `rate`.

    `family`: "von-mises", "wrapped-cauchy" or "cardioid". `base`: "uniform", "point-mass" or "cardioid".
    `scale`: "resultant", "spread" (radians), "circular-sd" or "arc"; `share` is what the arc holds.
    `convention`: a sample's, to give an SD or an arc in its unit and not in degrees.
    `boundary`: "condition" drops any mass at zero concentration, which changes the probability.

    >>> round(cpc.pc_prior(base="point-mass", u=0.5, alpha=0.5).rate, 3)
    0.98
    """
    members = choose(FAMILIES, family, "family")
    origin = base_named(members, base)
    quantity = scale_named(scale, share)
    keeps = choose(KEEPS_BOUNDARY, boundary, "boundary")
    if u is not None and quantity.is_angle:
        u = convention.to_degrees(u) * (1 + convention.axial)
    u = default_threshold(members, quantity) if u is None else u
    statement = Statement(quantity, u, alpha, convention)
    if rate is None:
        return calibrate(members, origin, statement, keeps)
    return at_rate(members, origin, statement, rate, keeps)
