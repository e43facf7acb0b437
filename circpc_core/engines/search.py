"""Finding where along one axis some posteriors lie, from their log densities at trial points.

`profiles` has a row for each posterior and a column for each trial point.
"""

from collections.abc import Callable

import numpy as np

from circpc_core.angles import Floats
from circpc_core.special.chebyshev import Mesh

# A density this many nats below its peak is left out.
_NEGLIGIBLE = 32.0
# A peak is found once its neighbours lie within this many nats of it.
_FOUND = 8.0


def _below_peak(profiles: Floats) -> Floats:
    return np.maximum(profiles - profiles.max(1, keepdims=True), -1e30)


def further_trials(points: Floats, profiles: Floats, parts: int, limit: float) -> Floats:
    """New points beside every peak that is not yet found, wherever a tail's end is vague, and above the last."""
    level = _below_peak(profiles)
    padded = np.concatenate([level[:, :1], level, level[:, -1:]], 1)
    left, right = padded[:, :-2], padded[:, 2:]
    drop = level - np.minimum(left, right)
    # Between steep sides the true top may stand well above the highest trial.
    hidden = ((level >= np.maximum(left, right)) & (drop > _FOUND) & (level + drop > -_NEGLIGIBLE)).any(0)
    best = level.max(0)
    lower, higher = np.minimum(best[:-1], best[1:]), np.maximum(best[:-1], best[1:])
    vague = (higher > -_NEGLIGIBLE) & (lower < -3 * _NEGLIGIBLE)
    gaps = np.diff(points)
    split = (hidden[:-1] | hidden[1:] | vague) & (gaps > 1e-12 * np.abs(points[1:]) + 1e-16)
    between = (points[:-1][split, None] + gaps[split, None] * (np.arange(1, parts) / parts)).ravel()
    if points[-1] < limit and best[-1] > -_NEGLIGIBLE:
        return np.append(between, np.unique(np.minimum(points[-1] + np.array([1, 3, 7]), limit)))
    return between


def mesh_over(points: Floats, profiles: Floats) -> Mesh:
    """Two panels for each stretch that matters, meeting at its top."""
    best = _below_peak(profiles).max(0)
    inside = best > -_NEGLIGIBLE
    covered = np.concatenate([[False], inside[:-1] | inside[1:], [False]])
    starts, stops = np.flatnonzero(covered[1:] != covered[:-1]).reshape(-1, 2).T
    lower, upper = [], []
    for start, stop in zip(starts, stops, strict=True):
        top = start + int(best[start : stop + 1].argmax())
        middle = points[top] if start < top < stop else (points[start] + points[stop]) / 2
        lower += [points[start], middle]
        upper += [middle, points[stop]]
    return Mesh(np.array(lower), np.array(upper))


def relative(log_values: Floats) -> Floats:
    """Values as shares of the largest in their row."""
    return np.exp(log_values - log_values.max(-1, keepdims=True))


def merged(points: Floats, more: Floats, values: Floats, at_more: Floats, axis: int) -> tuple[Floats, Floats]:
    together = np.concatenate([points, more])
    order = np.argsort(together)
    return together[order], np.concatenate([values, at_more], axis).take(order, axis)


def adapt(
    log_densities: Callable[[Floats], Floats], trials: Floats, tolerance: float, limit: float, parts: int = 4
) -> tuple[Mesh, Floats]:
    """A mesh that resolves every row of the function, and the rows at its nodes."""
    profiles = log_densities(trials)
    while len(trials) < 2000 and len(more := further_trials(trials, profiles, parts, limit)):
        trials, profiles = merged(trials, more, profiles, log_densities(more), axis=1)
    mesh = mesh_over(trials, profiles)
    while True:
        values = log_densities(mesh.nodes)
        coarse = mesh.unresolved(relative(values), tolerance)
        if not coarse.any() or len(coarse) > 100:
            return mesh, values
        mesh = mesh.halve(coarse)
