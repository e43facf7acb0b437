"""I₀ and A = I₁/I₀ as functions of z = log κ, accurate for every real z.

1 − A and A′ cancel for large κ, so asymptotic series in 1/κ take over there.
"""

import math

import numpy as np
from scipy.special import i0e, i1e

from circpc_core.angles import Floats

_SERIES_FROM = math.log(30.0)
_TERMS = 16
# κ and κ² stay inside a double's range between these.
Z_FLOOR = -300.0
Z_CEILING = 300.0


def _shortfall_series() -> Floats:
    """The bₖ of 1 − A = Σ bₖ/κᵏ, which follow from A′ = 1 − A² − A/κ."""
    b = [0.5]
    for k in range(1, _TERMS):
        b.append(((k - 1) * b[-1] + float(np.dot(b, b[::-1]))) / 2)
    return np.array(b)


_POWERS = np.arange(_TERMS)
_SHORTFALL = _shortfall_series()
_SLOPE = _SHORTFALL * (_POWERS + 1)


def kappa_of(z: Floats) -> Floats:
    return np.exp(np.minimum(np.maximum(z, Z_FLOOR), Z_CEILING))


def bessel_ratio(kappa: Floats) -> Floats:
    return i1e(kappa) / i0e(kappa)


def log_i0e(z: Floats) -> Floats:
    """log I₀(κ) − κ."""
    return np.log(i0e(kappa_of(z))) - 0.5 * np.maximum(z - Z_CEILING, 0)


def log_shortfall_and_slope(z: Floats) -> tuple[Floats, Floats]:
    """log(1 − A) and log A′."""
    kappa = kappa_of(np.minimum(z, _SERIES_FROM))
    ratio = bessel_ratio(kappa)
    shortfall = np.asarray(np.log1p(-ratio))
    slope = np.asarray(np.log(1 - ratio * (ratio + 1 / kappa)))
    large = np.asarray(z > _SERIES_FROM)
    if large.any():
        far = np.asarray(z)[large]
        powers = np.vander(np.exp(-np.minimum(far, 40.0)), _TERMS, increasing=True)
        shortfall[large] = np.log(powers @ _SHORTFALL) - far
        slope[large] = np.log(powers @ _SLOPE) - 2 * far
    return shortfall, slope
