"""Means of angles, and the Kullback–Leibler divergence between two densities on the circle."""

import math
from dataclasses import dataclass

import numpy as np

from circpc_core.angles import DEGREES, TAU, Floats, floats
from circpc_core.data.sample import Sample
from circpc_core.families import VON_MISES

CIRCLE = np.linspace(-math.pi, math.pi, 361)


def log_density(kappa: float, mean: float = 0.0) -> Floats:
    """The von Mises log density on `CIRCLE`."""
    return VON_MISES.log_density(CIRCLE - mean, VON_MISES.coordinate(kappa))


def resultant(kappa: float) -> float:
    """The mean resultant length ψ of a von Mises."""
    return float(VON_MISES.resultant(VON_MISES.coordinate(kappa))) if kappa else 0.0


def bearings(*degrees: float) -> Sample:
    return Sample(DEGREES.to_radians(degrees), convention=DEGREES)


def arithmetic_mean(sample: Sample) -> float:
    """The mean of the numbers as written, from 0 to a full turn."""
    return float(sample.angles.mean())


def sample_about_north(kappa: float, n: int = 30, seed: int = 3) -> Sample:
    """The same random quantiles at every κ, so that the points slide together as κ grows."""
    density = np.exp(log_density(kappa))
    levels = np.append(0, np.cumsum(density[1:] + density[:-1]))
    angles = np.interp(np.random.default_rng(seed).random(n), levels / levels[-1], CIRCLE)
    return Sample(floats(angles % TAU), convention=DEGREES)


@dataclass(frozen=True, eq=False)
class Divergence:
    """KL(first ‖ second), from their log densities on `CIRCLE`."""

    first: Floats
    second: Floats

    @property
    def integrand(self) -> Floats:
        return np.exp(self.first) * (self.first - self.second)

    @property
    def total(self) -> float:
        # The trapezium rule is exact to rounding for a smooth periodic function.
        return float(np.trapezoid(self.integrand, CIRCLE))

    @property
    def reverse(self) -> "Divergence":
        return Divergence(self.second, self.first)
