"""Tight clusters among sorted points, where a narrow density could sit unseen between a polynomial's nodes."""

import numpy as np

from circpc_core.angles import Floats

_WINDOWS, _FEWEST_IN_WINDOW = 400, 12
# A lump is this many times as dense as the stretch of windows on either side of it.
_DENSER, _REACH = 3, 16
_MOST = 6


def lumps(points: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """A point in each of the tightest clusters, and the width there that holds a window's worth of points."""
    running = np.cumsum(counts)
    step = max(running[-1] / _WINDOWS, _FEWEST_IN_WINDOW) / 2
    marks = points[np.searchsorted(running, np.arange(0.5, running[-1], step))]
    if len(marks) < 4 or len(points) < 2:
        return np.empty(0), np.empty(0)
    # On a grid, no window is narrower than the grid's step.
    widths = marks[2:] - marks[:-2] + np.diff(points).min()
    around = np.convolve(np.pad(widths, _REACH, "edge"), np.ones(2 * _REACH + 1), "valid") / (2 * _REACH + 1)
    chosen: list[int] = []
    for index in sorted(np.flatnonzero(around > _DENSER * widths).tolist(), key=widths.__getitem__):
        if len(chosen) < _MOST and all(abs(index - other) > _REACH for other in chosen):
            chosen.append(index)
    return marks[1:-1][chosen], widths[chosen]
