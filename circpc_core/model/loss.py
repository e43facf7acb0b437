"""The loss of a generalised posterior. One angle's gain, minus its loss, is `term` − `penalties`."""

import math
from dataclasses import dataclass

import numpy as np

from circpc_core.angles import LOG_TAU, TAU, Floats, floats
from circpc_core.errors import InputError
from circpc_core.families import Family
from circpc_core.special.legendre import unit_rule

LEAST_BETA, MOST_BETA = 1 / 3, 20.0
# Bins around the mean that are summed one by one. Beyond them the sum is an integral.
NEAR_BINS = 49
UNIT_RULE = unit_rule(48)


@dataclass(frozen=True)
class Loss:
    """The posterior is prior × exp(−η × loss): minus the log likelihood if β is 1, and else the β-loss."""

    eta: float = 1.0
    beta: float = 1.0

    def __post_init__(self) -> None:
        if not 1e-9 <= self.eta <= 1e3:
            raise InputError(
                f"The learning rate eta must be above 0 and at most 1,000, not {self.eta:g}. 1 is ordinary Bayes."
            )
        if not LEAST_BETA - 1e-3 <= self.beta <= MOST_BETA:
            raise InputError(
                f"β cannot be {self.beta:g}. Give a value from 1/3 to {MOST_BETA:g}, so that b = 1/β is from "
                f"{1 / MOST_BETA:g} to 3. 1 is the likelihood, and more discounts outliers."
            )

    def __str__(self) -> str:
        return f"η = {self.eta:.3g}" + f" and β = {self.beta:.3g}" * (self.beta != 1)

    @property
    def is_ordinary(self) -> bool:
        return self.eta == self.beta == 1


def term(log_p: Floats, beta: float) -> Floats:
    """(p^(β−1) − 1) / (β − 1)."""
    return log_p if beta == 1 else np.expm1(np.clip((beta - 1) * log_p, -50, 200)) / (beta - 1)


def uniform_gain(beta: float) -> float:
    """Term − penalty under the circular uniform."""
    return float(term(floats(-LOG_TAU), beta)) - math.expm1((1 - beta) * LOG_TAU) / beta


def tie_limit(family: Family, beta: float) -> float:
    """For β > 1, the share of exact angles that may be tied before a spike on them gains without limit."""
    return (beta - 1) / beta * family.fullness(beta)


def _powers(log_p: Floats, weights: Floats, betas: Floats) -> Floats:
    return np.array([(np.exp(np.minimum(beta * log_p, 300)) * weights).sum(-1) for beta in betas])


def _integral(family: Family, width: float, z: Floats, start: float, betas: Floats) -> Floats:
    """∫p^β over both sides, from `start` outwards, on nodes that crowd as the density narrows."""
    z = z[..., None]
    sharpness = np.exp(family.sharpening * np.logaddexp(0, z))
    low, high = np.arcsinh(start * sharpness), np.arcsinh(math.pi * sharpness)
    u = low + (high - low) * UNIT_RULE[:, 0]
    weights = 2 * (high - low) * UNIT_RULE[:, 1] * np.cosh(u) / sharpness
    return _powers(family.log_likelihood(np.sinh(u) / sharpness, z, width), weights, betas)


def penalties(family: Family, width: float, from_bin: Floats, z: Floats, betas: Floats) -> Floats:
    """(∫p^β − 1) / β, with β along a new first axis. For rounded angles the integral is a sum over every bin.

    `from_bin` is the angle from the mean direction to any bin's centre, and broadcasts against z.
    """
    shape = np.broadcast_shapes(from_bin.shape, z.shape)
    z = z.reshape((1,) * (len(shape) - z.ndim) + z.shape)
    powers = betas.reshape(-1, *(1,) * len(shape))
    if not width and (log_totals := family.log_power_integral(z, powers)) is not None:
        return np.broadcast_to(np.expm1(np.minimum(log_totals, 300)) / powers, (len(betas), *shape))
    bins = round(TAU / width) if width else 0
    width = TAU / bins if bins else 0.0
    totals = np.broadcast_to(_integral(family, width, z, 0.0, betas), (len(betas), *shape)).copy()
    # Under a density that is many bins wide, it does not matter where the bins' edges fall.
    sharp = np.broadcast_to(width * np.exp(family.sharpening * np.logaddexp(0, z)) > 0.25, shape)
    if sharp.any():
        count = min(bins, NEAR_BINS)
        phase = np.broadcast_to(from_bin / width, shape)[sharp]
        t = width * ((phase - phase.round())[:, None] + np.arange(count) - count // 2)
        log_p = family.log_likelihood(t, np.broadcast_to(z, shape)[sharp][:, None], width)
        totals[:, sharp] = _powers(log_p, floats(width), betas)
        if count < bins:
            totals += sharp * _integral(family, width, z, count * width / 2, betas)
    return (totals - 1) / powers
