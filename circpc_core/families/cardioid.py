"""The cardioid family: density (1 + 2ℓ cos t) / 2π, with z = logit 2ℓ and ψ = ℓ.

Below, r = 2ℓ and s = √(1 − r²).
"""

import math

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike
from scipy.special import expit

from circpc_core.angles import LOG_TAU, TAU, Floats, floats
from circpc_core.families.family import Base, BoundedFamily, by_name
from circpc_core.special.bessel import Z_CEILING, Z_FLOOR

_ORDERS = np.arange(8)


def _parts(z: Floats) -> tuple[Floats, Floats, Floats]:
    """r, 1 − r and s."""
    z = np.clip(z, Z_FLOOR, Z_CEILING)
    r, rest = expit(z), expit(-z)
    return r, rest, np.sqrt(rest * (1 + r))


def _from_uniform(z: Floats) -> tuple[Floats, Floats]:
    """d² = 1 − s + log((1 + s)/2)."""
    r, rest, s = _parts(z)
    q = r**2 / (1 + s)
    distance = np.sqrt(q + np.log1p(-q / 2))
    return distance, np.log(q * rest / (2 * distance))


def _from_cardioid(z: Floats) -> tuple[Floats, Floats]:
    """d² = 1 − r − s + log(1 + s) = (artanh s − s) + (1 − r + log r), by series as r → 1."""
    r, rest, s = _parts(z)
    series = s**3 * polyval(s**2, 1 / (2 * _ORDERS + 3)) - rest**2 * polyval(rest, 1 / (_ORDERS + 2))
    distance = np.sqrt(np.where(s < 0.1, series, rest - s + np.log1p(s)))
    return distance, np.log((rest + s) / (1 + s) * r * rest / (2 * distance))


def _uniform_headroom(z: Floats) -> Floats:
    s = _parts(z)[2]
    return np.where(s < 0.01, s**2 * polyval(-s, 1 / (_ORDERS + 2)), s - np.log1p(s))


def _cardioid_headroom(z: Floats) -> Floats:
    return _parts(z)[0] - _from_uniform(z)[0] ** 2


class Cardioid(BoundedFamily):
    name = "cardioid"
    title = "cardioid"
    symbol = "ℓ"
    limit = 0.5
    largest_resultant = 0.5
    z_limit = 30.0
    sharpening = 0.0
    bases = by_name(
        Base("uniform", "uniform", _from_uniform, math.sqrt(1 - math.log(2)), _uniform_headroom),
        Base("cardioid", "cardioid", _from_cardioid, math.sqrt(math.log(2)), _cardioid_headroom),
    )

    def log_density(self, t: Floats, z: Floats) -> Floats:
        return np.log(expit(-z) + expit(z) * (2 * np.cos(t / 2) ** 2)) - LOG_TAU

    def log_bin_density(self, t: Floats, z: Floats, width: ArrayLike) -> Floats:
        # Averaging over a bin gives another cardioid, a little flatter.
        damping = np.sinc(floats(width) / TAU)
        r = expit(z)
        return np.log(expit(-z) + r * (1 - damping) + r * damping * (2 * np.cos(t / 2) ** 2)) - LOG_TAU

    def simulate(self, z: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        # The densities at t and π − t add to a constant, so a rejected t becomes its mirror image.
        t = rng.uniform(-math.pi, math.pi, shape)
        keep = 2 * rng.random(shape) < 1 + expit(z) * np.cos(t)
        return np.where(keep, t, np.copysign(math.pi, t) - t)

    def tail_decay(self, counts: Floats, bins_spanned: int | None) -> float:
        return 0.0


CARDIOID = Cardioid()
