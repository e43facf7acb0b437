"""Finding where along one axis some posteriors lie, from their log densities at trial points.

`profiles` has a row for each posterior and a column for each trial point.
"""

import numpy as np
from numpy.typing import NDArray

from circpc_core.angles import Floats
from circpc_core.special.chebyshev import Mesh

# A density this many nats below its peak is left out.
_NEGLIGIBLE = 32.0
# A peak is found once its neighbours lie within this many nats of it.
_FOUND = 8.0


def _below_peak(profiles: Floats) -> Floats:
    return np.maximum(profiles - profiles.max(1, keepdims=True), -1e30)


def matters(profiles: Floats) -> NDArray[np.bool_]:
    return (_below_peak(profiles) > -_NEGLIGIBLE).any(0)


def further_trials(points: Floats, profiles: Floats, parts: int) -> Floats:
    """New points beside every peak that is not yet found, and wherever a tail's end is vague."""
    level = _below_peak(profiles)
    padded = np.concatenate([level[:, :1], level, level[:, -1:]], 1)
    left, right = padded[:, :-2], padded[:, 2:]
    drop = level - np.minimum(left, right)
    # Between steep sides the true top may stand well above the highest trial.
    hidden = ((level >= np.maximum(left, right)) & (drop > _FOUND) & (level + drop > -_NEGLIGIBLE)).any(0)
    best = level.max(0)
    vague = (np.maximum(best[:-1], best[1:]) > -_NEGLIGIBLE) & (
        np.minimum(best[:-1], best[1:]) < -3 * _NEGLIGIBLE
    )
    gaps = np.diff(points)
    split = (hidden[:-1] | hidden[1:] | vague) & (gaps > 1e-12 * np.abs(points[1:]) + 1e-16)
    return (points[:-1][split, None] + gaps[split, None] * (np.arange(1, parts) / parts)).ravel()


def mesh_over(points: Floats, profiles: Floats) -> Mesh:
    """Two panels for each stretch that matters, meeting at its top."""
    inside = matters(profiles)
    covered = np.concatenate([[False], inside[:-1] | inside[1:], [False]])
    starts, stops = np.flatnonzero(covered[1:] != covered[:-1]).reshape(-1, 2).T
    best = _below_peak(profiles).max(0)
    lower, upper = [], []
    for start, stop in zip(starts, stops, strict=True):
        top = start + int(best[start : stop + 1].argmax())
        middle = points[top] if start < top < stop else (points[start] + points[stop]) / 2
        lower += [points[start], middle]
        upper += [middle, points[stop]]
    return Mesh(np.array(lower), np.array(upper))
