"""The β-loss of a normal observation."""

import numpy as np

from circpc_core.angles import Floats
from circpc_core.model.loss import term


def normal_beta_loss(residuals: Floats, variance: Floats | float, b: float) -> Floats:
    """−(p^(β−1) − 1)/(β − 1) + ∫p^β/β − 1 for β = 1/b. The constants make it −log p at β = 1."""
    excess, log_peak = 1 / b - 1, -np.log(2 * np.pi * variance) / 2
    log_density = log_peak - residuals**2 / (2 * variance)
    integral = b**1.5 * np.exp(excess * log_peak)
    return integral - 1 - term(log_density, 1 / b)
