"""What rows are worth when each resembles the one before."""

import math

import numpy as np

from circpc_core.angles import Floats, wrap

_FEWEST = 20


def is_sorted_by_angle(angles: Floats) -> bool:
    """Whether the rows nearly always turn the same way, as a sorted file's do, whole or group by group."""
    steps = wrap(np.diff(angles))
    moves = np.count_nonzero(steps)
    return bool(moves > 0 and max(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) >= 0.88 * moves)


def turns_within_groups(angles: Floats, codes: np.ndarray) -> Floats:
    """Each angle less its own group's mean, group by group."""
    means = np.arctan2(np.bincount(codes, np.sin(angles)), np.bincount(codes, np.cos(angles)))
    return (angles - means[codes])[np.argsort(codes, kind="stable")]


def are_neighbours_alike(turns: Floats) -> bool:
    """Whether sin(turn) has a clear lag-1 correlation. Every fit asks, so single precision keeps it quick."""
    series = np.sin(turns, dtype=np.float32)
    series -= series.mean()
    is_clear = series[1:] @ series[:-1] > 3 / math.sqrt(len(series)) * (series @ series)
    return bool(len(series) >= _FEWEST and is_clear and np.ptp(series) > 1e-12)


def effective_share(turns: Floats) -> float:
    """The effective sample size of sin(turn) over n, by Geyer's initial monotone sequence."""
    n, series = len(turns), np.sin(turns)
    size = 1 << (2 * n - 1).bit_length()
    covariances = np.fft.irfft(np.abs(np.fft.rfft(series - series.mean(), size)) ** 2, size)[: n - n % 2]
    pairs = (covariances[::2] + covariances[1::2]) / (covariances[0] + 1e-300)
    return float(1 / np.clip(2 * np.minimum.accumulate(np.maximum(pairs, 0)).sum() - 1, 1, n))
