"""Whether rows that resemble their neighbours are a series, or were only sorted or stacked."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from circpc_core.angles import Floats, wrap
from circpc_core.data.dependence import (
    FEWEST_IN_A_SERIES,
    Codes,
    Timeline,
    coded,
    count_of,
    signs_of_likeness,
)

# The order of a file is weak evidence, so it has to be this unlikely for independent rows.
CLEAR_ORDER = 0.002
# An order is judged by this many rows, so that it costs a large file little.
ENOUGH = 20_000
BY_ANGLE = "the rows are sorted by angle, wholly or in part"
# More clusters than this may as well be unnamed subjects, or the spells of a series.
_MOST_STACKED = 4


def windows(rows: int) -> Codes:
    """`ENOUGH` rows, in ten runs from all over a file."""
    if rows <= ENOUGH:
        return np.arange(rows)
    return (
        np.linspace(0, rows - ENOUGH // 10, 10).astype(np.intp)[:, None] + np.arange(ENOUGH // 10)
    ).ravel()


def runs_one_way(steps: Floats, least: float = 0.88) -> bool:
    """Whether clearly more steps go up than down, or down than up. A series looks much the same backwards."""
    up, down = int((steps > 0).sum()), int((steps < 0).sum())
    moves, share = up + down, max(up, down) / max(up + down, 1)
    return share >= 0.88 or (share >= least and (share - 0.5) * math.sqrt(moves) > 1.5)


def is_sorted_by_angle(angles: Floats) -> bool:
    """As a whole or block by block, or with each value's rows together, as when labels are sorted A to Z."""
    steps = np.diff(angles)
    if np.count_nonzero(steps) < len(steps) / 3 and np.count_nonzero(steps) + 1 == len(np.unique(angles)):
        return True
    return runs_one_way(steps, 0.62) or runs_one_way(wrap(steps), 0.62)


def _is_partly_sorted(angles: Floats, groups: Codes | None) -> bool:
    """Whether some runs go one way for too long to be chance, and the other rows are hardly alike."""
    is_in_run = np.zeros(len(angles), bool)
    for steps in (np.diff(angles), -np.diff(angles)):
        runs = np.append(0, np.cumsum(steps < 0))
        is_in_run |= (np.bincount(runs[1:], steps > 0) >= math.log2(len(angles)) + 6)[runs]
    rest = np.flatnonzero(~is_in_run)
    if not FEWEST_IN_A_SERIES <= len(rest) <= 0.95 * len(angles):
        return False
    own, blocks = angles[rest], None if groups is None else coded(groups[rest])
    likeness = Timeline.of(len(own), None, blocks).likeness(signs_of_likeness(own, blocks), count_of(blocks))
    return bool(likeness.max() < 0.25 or chance_of_order(own, blocks) > CLEAR_ORDER)


def _best_cut(points: NDArray[np.complex128]) -> tuple[float, int]:
    """What two means save in squared error over one, at the best place to part them."""
    if not len(before := np.arange(3, len(points) - 2)):
        return 0.0, 0
    sums = np.cumsum(points - points.mean())[before - 1]
    gains = np.abs(sums) ** 2 * len(points) / (before * (len(points) - before))
    return float(gains.max()), int(before[gains.argmax()])


def stacked_blocks(angles: Floats) -> Codes | None:
    """Each row's block, if a few clusters of independent rows fit the order better than an autoregression."""
    points, n = np.exp(1j * angles), len(angles)
    points -= points.mean()
    error = float(np.vdot(points, points).real)
    as_series = error - abs(np.vdot(points[:-1], points[1:])) ** 2 / (error + 1e-300)
    cuts = [0, n]
    for count in range(1, _MOST_STACKED):
        found = [(*_best_cut(points[start:end]), start) for start, end in pairwise(cuts)]
        gain, place, start = max(found)
        cuts, error = sorted([*cuts, start + place]), error - gain
        if gain and error * math.exp(count * 3 * math.log(n) / n) < as_series:
            blocks = np.repeat(np.arange(count + 1), np.diff(cuts))
            if chance_of_order(angles, blocks) > 0.02:
                return blocks
    return None


def chance_of_order(angles: Floats, blocks: Codes | None = None) -> float:
    """The p-value for independent rows, given their order within each block and the block's own mean."""
    return Timeline.of(len(angles), None, blocks).chance(signs_of_likeness(angles, blocks), count_of(blocks))


def sorting_in(angles: Floats, groups: Codes | None = None) -> str | None:
    """What explains neighbours that are alike, if the angles alone show it."""
    rows = np.arange(len(angles)) if groups is None else np.argsort(groups, kind="stable")
    in_turn = angles[rows]
    if is_sorted_by_angle(in_turn) or _is_partly_sorted(in_turn, None if groups is None else groups[rows]):
        return BY_ANGLE
    if (blocks := stacked_blocks(in_turn)) is not None:
        return f"the rows are {blocks[-1] + 1} clusters, one after another"
    return None


def shows_a_series(angles: Floats, groups: Codes | None) -> bool:
    rows = windows(len(angles))
    angles, groups = angles[rows], None if groups is None else coded(groups[rows])
    return chance_of_order(angles, groups) < CLEAR_ORDER and not sorting_in(angles, groups)
