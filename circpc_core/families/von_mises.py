"""The von Mises family: density exp(κ cos t) / (2π I₀(κ)), with z = log κ and ψ = A(κ)."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import i0e

from circpc_core.angles import LOG_TAU, TAU, Floats, floats, versine, wrap
from circpc_core.families.family import Base, Family, by_name
from circpc_core.special.bessel import Z_FLOOR, bessel_ratio, kappa_of, log_i0e, log_shortfall_and_slope
from circpc_core.special.legendre import unit_rule

_LOG_2 = math.log(2)
# The density is negligible once it has fallen by this many nats within a bin.
_FALL = 30.0
# Gauss–Legendre orders that reach 1e-10 across a whole bin, by how steep the density is there.
_ORDERS = (4, 8, 16)
_STEEPEST = (0.7, 6.0, 25.0)


def _from_uniform(z: Floats) -> tuple[Floats, Floats]:
    """d² = κA − log I₀, by its series near 0, where the two terms cancel."""
    z = np.clip(z, Z_FLOOR, 1e300)
    shortfall, slope = log_shortfall_and_slope(z)
    q = kappa_of(np.minimum(z, 0)) ** 2
    series = q * (1 / 4 - q * (3 / 64 - q * (5 / 576 - q * 77 / 49152)))
    # κ(1 − A) and κ²A′ both tend to ½, and adding z to their logs loses that when z is huge.
    settled = z > 40
    direct = -np.where(settled, 0.5, np.exp(z + shortfall)) - log_i0e(z)
    distance = np.sqrt(np.where(z < -3, series, direct))
    return distance, np.where(settled, -_LOG_2, 2 * z + slope) - np.log(2 * distance)


def _from_point_mass(z: Floats) -> tuple[Floats, Floats]:
    """d² = 1 − A."""
    z = np.clip(z, Z_FLOOR, 1e300)
    shortfall, slope = log_shortfall_and_slope(z)
    return np.exp(shortfall / 2), z + slope - shortfall / 2 - _LOG_2


def _relative_integral(start: Floats, length: Floats, level: Floats, kappa: Floats, order: int) -> Floats:
    """∫ exp(κ(level − versine)) over an arc."""
    rule = unit_rule(order).tolist()
    return length * sum(w * np.exp(kappa * (level - versine(start + x * length))) for x, w in rule)


def _falling_integral(low: Floats, high: Floats, level: Floats, kappa: Floats) -> Floats:
    """∫ exp(κ(level − versine)) over arcs within [0, π], cut short where nothing is left."""
    cut = 2 * np.arcsin(np.sqrt(np.minimum((level + _FALL / kappa) / 2, 1)))
    slope, is_cut = kappa * np.sin(low), cut < high
    # Two kinds of arc need no quadrature: a whole half of the peak, and a tail that falls like an exponential.
    half, abrupt = is_cut & (low == 0), is_cut & (slope * np.sin(low) > 1e5) & (low < cut)
    abrupt |= (kappa * level > 1e9) & (versine(low) == level) & (low < high) & (slope > 0)
    length = np.minimum(high, cut) - low
    rest = ~(half | abrupt) & (length > 0)
    total = np.zeros(low.shape)
    total[half] = math.pi * i0e(kappa[half])
    start, steep = low[abrupt], slope[abrupt]
    height = np.exp(kappa[abrupt] * (level[abrupt] - versine(start)))
    total[abrupt] = height * (1 - 1 / (steep * np.tan(start))) / steep
    total[rest] = _relative_integral(low[rest], length[rest], level[rest], kappa[rest], 20)
    return total


def _log_steep_integral(t: Floats, kappa: Floats, width: Floats) -> Floats:
    """log ∫ exp(−κ versine) over a bin, as one or two falling arcs."""
    near, far, kappa = np.broadcast_arrays(np.abs(wrap(t)) - width / 2, np.abs(wrap(t)) + width / 2, kappa)
    start = np.maximum(near, 0)
    level = versine(start)
    total = _falling_integral(start, np.minimum(far, math.pi), level, kappa)
    # A bin that straddles 0 or π folds over there. It cannot straddle both.
    folds = (near < 0) | (far > math.pi)
    low, high = np.where(near < 0, 0, TAU - far)[folds], np.where(near < 0, -near, math.pi)[folds]
    total[folds] += _falling_integral(low, high, level[folds], kappa[folds])
    return np.log(total) - kappa * level


def _log_bin_integral(t: Floats, kappa: Floats, width: Floats) -> Floats:
    """log ∫ exp(−κ versine) over a bin, by the cheapest rule that suits each slice of the first axis."""
    rank = np.searchsorted(_STEEPEST, width * (kappa + 3 * np.sqrt(kappa) + 1))
    shape = np.broadcast_shapes(t.shape, rank.shape)
    rows = rank.max(tuple(range(1, rank.ndim))) if rank.ndim == len(shape) > 0 else None
    if rows is not None and len(ranks := np.unique(rows)) > 1:
        result = np.empty(shape)
        for alike in (rows == one for one in ranks):
            parts = (x[alike] if x.ndim == len(shape) and len(x) > 1 else x for x in (t, kappa, width))
            result[alike] = _log_bin_integral(*parts)
        return result
    if (hardest := rank.max(initial=0)) < len(_ORDERS):
        level = versine(t)
        integral = _relative_integral(t - width / 2, width, level, kappa, _ORDERS[hardest])
        return np.log(integral) - kappa * level
    return _log_steep_integral(np.atleast_1d(t), kappa, width).reshape(shape)


class VonMises(Family):
    name = "von-mises"
    title = "von Mises"
    symbol = "κ"
    limit = math.inf
    largest_resultant = 1.0
    z_limit = 50.0
    sharpening = 0.5
    is_conjugate = True
    bases = by_name(
        Base("uniform", "uniform", _from_uniform),
        Base("point-mass", "point mass", _from_point_mass, 1.0, lambda z: bessel_ratio(kappa_of(z))),
    )

    def concentration(self, z: ArrayLike) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(floats(z))

    def coordinate(self, concentration: ArrayLike) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(floats(concentration))

    def log_jacobian(self, z: Floats) -> Floats:
        return z

    def log_resultant(self, z: Floats) -> tuple[Floats, Floats, Floats]:
        finite = np.minimum(z, 1e300)
        shortfall, slope = log_shortfall_and_slope(finite)
        small = np.log(bessel_ratio(kappa_of(z))) + np.minimum(z - Z_FLOOR, 0)
        log_ratio = np.where(z < 1, small, np.log1p(-np.exp(np.minimum(shortfall, -0.1))))
        return log_ratio, shortfall, finite + slope

    def log_density(self, t: Floats, z: Floats) -> Floats:
        return -kappa_of(z) * versine(t) - (log_i0e(z) + LOG_TAU)

    def log_bin_density(self, t: Floats, z: Floats, width: ArrayLike) -> Floats:
        kappa, width = kappa_of(z), floats(width)
        return _log_bin_integral(floats(t), kappa, width) - (log_i0e(z) + LOG_TAU + np.log(width))

    def simulate(self, z: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return rng.vonmises(0.0, kappa_of(z), shape)

    def fullness(self, beta: float) -> float:
        return beta**-0.5

    def log_power_integral(self, z: Floats, beta: Floats) -> Floats:
        return log_i0e(z + np.log(beta)) - beta * log_i0e(z) + (1 - beta) * LOG_TAU

    def tail_decay(self, counts: Floats, bins_spanned: int | None) -> float:
        if bins_spanned is None:
            return math.inf if len(counts) > 1 else -(float(counts[0]) - 1) / 2
        # Two neighbouring bins are explained at any κ by a μ on their shared edge.
        return {1: 0.0, 2: 0.5}.get(bins_spanned, math.inf)


VON_MISES = VonMises()
