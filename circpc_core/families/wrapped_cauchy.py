"""The wrapped Cauchy family: density (1 − ρ²) / (2π(1 + ρ² − 2ρ cos t)), with z = logit ρ and ψ = ρ."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, expit, log_expit

from circpc_core.angles import LOG_TAU, Floats, floats, versine
from circpc_core.families.family import Base, BoundedFamily, by_name
from circpc_core.special.bessel import Z_FLOOR


def _from_uniform(z: Floats) -> tuple[Floats, Floats]:
    """d² = −log(1 − ρ²)."""
    z = np.clip(z, Z_FLOOR, 1e300)
    rho = expit(z)
    squared = np.where(z < 0, -np.log1p(-(np.minimum(rho, 0.5) ** 2)), -log_expit(-z) - np.log1p(rho))
    return np.sqrt(squared), 2 * log_expit(z) - np.log1p(rho) - 0.5 * np.log(squared)


def _half_width(z: Floats) -> Floats:
    """(1 − ρ)/(1 + ρ), the scale of the Cauchy variable tan(t/2)."""
    return expit(-z) / (1 + expit(z))


class WrappedCauchy(BoundedFamily):
    name = "wrapped-cauchy"
    title = "wrapped Cauchy"
    symbol = "ρ"
    limit = 1.0
    largest_resultant = 1.0
    z_limit = 22.0
    sharpening = 1.0
    bases = by_name(Base("uniform", "uniform", _from_uniform))

    def log_density(self, t: Floats, z: Floats) -> Floats:
        rho, rest = expit(z), expit(-z)
        return (log_expit(-z) + np.log1p(rho) - LOG_TAU) - np.log(rest**2 + 2 * rho * versine(t))

    def log_bin_density(self, t: Floats, z: Floats, width: ArrayLike) -> Floats:
        # The difference of two arctangents, taken as one so that far bins keep their digits.
        scale, width = _half_width(z), floats(width)
        low, high = t / 2 - width / 4, t / 2 + width / 4
        across = scale**2 * (np.cos(low) * np.cos(high)) + np.sin(low) * np.sin(high)
        return np.log(np.arctan2(scale * np.sin(width / 2), across) / (math.pi * width))

    def simulate(self, z: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return 2 * np.arctan(_half_width(z) * rng.standard_cauchy(shape))

    def fullness(self, beta: float) -> float:
        return math.exp(betaln(0.5, beta - 0.5)) / math.pi

    def tail_decay(self, counts: Floats, bins_spanned: int | None) -> float:
        n, tied = float(counts.sum()), float(counts.max())
        if bins_spanned is None:
            return n - 2 * tied + 1
        return {1: 0.0, 2: 1.0}.get(bins_spanned, n - tied)


WRAPPED_CAUCHY = WrappedCauchy()
