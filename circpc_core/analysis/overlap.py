"""The area under both of two smooth curves."""

import math

import numpy as np
from scipy.special import expit

from circpc_core.analysis.outline import Outline
from circpc_core.analysis.outline_peaks import cell_widths
from circpc_core.angles import TAU, Floats

# The prior odds that two curves are one. At these, a 90% interval reaches 1 if the evidence favours that.
_ODDS_OF_ONE = 1 / 19


def joint_grid(*outlines: Outline, thinning: int = 3) -> Floats:
    """Sorted angles that go once round, and resolve each curve."""
    return np.unique(np.concatenate([own.grid for own in outlines]) % TAU)[::thinning]


def overlap_draws(first: Outline, second: Outline, log_bayes_factor: float) -> Floats:
    """From 0 to 1, given the evidence that the two differ.

    Two noisy curves cross where the true ones coincide, which makes the plain overlap too low near 1. That noise
    cancels if another draw says which curve is the higher. Curves that are far apart need no such help, since
    smoothing already fills their troughs, so the correction fades with the square of the overlap.
    """
    grid = joint_grid(first, second)
    ours, theirs = (own.heights(grid) * cell_widths(grid) for own in (first, second))
    # Both were drawn with one seed, so the second's are taken in another order.
    gaps = ours / ours.sum(1, keepdims=True) - (theirs / theirs.sum(1, keepdims=True))[::-1]
    plain = 1 - np.abs(gaps).sum(1) / 2
    crossed = 1 - (gaps * np.sign(np.roll(gaps, 1, 0))).sum(1) / 2
    draws = np.clip(plain + min(crossed.mean(), 1) ** 2 * (crossed - plain), 0, 1)
    draws[: round(len(draws) * expit(math.log(_ODDS_OF_ONE) - log_bayes_factor))] = 1
    return draws
