"""Minus the β-loss of one angle, less the constant that keeps it finite as β → 1: term − penalty."""

import math

import numpy as np

from circpc_core.angles import TAU, Floats, wrap
from circpc_core.engines.likelihood import Likelihood
from circpc_core.special.chebyshev import Mesh

# Bins either side of the mean that are summed one by one. Beyond them the sum is an integral.
_NEAR_BINS = 24


def term(log_p: Floats, beta: float) -> Floats:
    """(p^(β−1) − 1) / (β − 1)."""
    return log_p if beta == 1 else np.expm1(np.clip((beta - 1) * log_p, -50, 200)) / (beta - 1)


def penalties(likelihood: Likelihood, mu: Floats, z: Floats, betas: Floats) -> Floats:
    """(∫p^β − 1) / β, shaped (β, μ, z). For rounded angles the integral is a sum over every bin."""
    width, powers = likelihood.resolution, betas[:, None, None]
    sharpness = np.exp(likelihood.family.sharpening * np.logaddexp(0, z))

    def integral(start: float) -> Floats:
        """Over both sides, from `start` outwards."""
        first = start or min(1.0, max(1 / sharpness.max(), width))
        mesh = Mesh.between([start, *np.geomspace(first, math.pi, 2 + int(math.log(math.pi / first, 5)))])
        return 2 * np.exp(powers * likelihood.log_density(mesh.nodes, z[:, None])) @ mesh.weights

    totals = np.repeat(integral(0.0)[:, None], len(mu), 1)
    # Under a density that is many bins wide, it does not matter where the bins' edges fall.
    if (sharp := width * sharpness > 0.25).any():
        count = min(round(TAU / width), 2 * _NEAR_BINS + 1)
        phase = wrap(likelihood.sample.angles[0] - mu) / width
        t = width * ((phase - phase.round())[:, None] + np.arange(count) - count // 2)
        log_p = likelihood.log_density(t[:, None], z[sharp, None])
        far = integral(count * width / 2)[:, None, sharp] if count < round(TAU / width) else 0
        totals[..., sharp] = width * np.exp(powers[..., None] * log_p).sum(-1) + far
    return (totals - 1) / powers
