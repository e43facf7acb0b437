"""Smooth functions of many points, through a few nodes.

The points are split into runs until a polynomial matches the function on each. A sum over the points
is then a weighted sum over the nodes, and the values at the points are read off the polynomials.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from numpy.typing import ArrayLike, NDArray

from circpc_core.angles import Floats, floats
from circpc_core.special.chebyshev import rule

# Takes points, and gives values with the points along the last axis.
Smooth = Callable[[Floats], Floats]

_NODES = 17
_RULE = rule(_NODES)
_FEW = 28
_CHUNK = 8192


class Run:
    """Consecutive points. A short run is its own nodes."""

    def __init__(self, points: Floats, counts: Floats, start: int = 0, is_short: bool = False) -> None:
        self.points, self.counts, self.start = points, counts, start
        self.is_short = is_short or len(points) <= _FEW
        self._radius = (points[-1] - points[0]) / 2
        self.nodes = points if self.is_short else points[0] + self._radius * (_RULE.points + 1)

    def _bases(self, degree: int) -> Iterator[tuple[slice, Floats]]:
        for first in range(0, len(self.points), _CHUNK):
            chunk = slice(first, first + _CHUNK)
            yield chunk, chebvander((self.points[chunk] - self.points[0]) / self._radius - 1, degree)

    @cached_property
    def weights(self) -> Floats:
        if self.is_short:
            return self.counts
        return _RULE.to_series @ sum(self.counts[chunk] @ basis for chunk, basis in self._bases(_NODES - 1))

    @cached_property
    def halves(self) -> list["Run"]:
        cut = max(1, int(np.searchsorted(self.points, self.points[0] + self._radius)))
        return [
            Run(self.points[:cut], self.counts[:cut], self.start),
            Run(self.points[cut:], self.counts[cut:], self.start + cut),
        ]

    def error(self, values: Floats) -> Floats:
        """How far the polynomial may be from the function, beyond rounding."""
        if self.is_short:
            return np.zeros(values.shape[:-1])
        return _RULE.error(values) - 3e-14 * (1 + np.abs(values[..., 0]) + np.abs(values[..., -1]))

    def fill(self, values: Floats, out: Floats, tolerance: float) -> None:
        """Write the polynomials' values at this run's points into their place in `out`."""
        mine = out[..., self.start : self.start + len(self.points)]
        if self.is_short:
            mine[...] = values
            return
        series = values @ _RULE.to_series
        needed = np.flatnonzero(np.abs(series).reshape(-1, _NODES).max(0) > tolerance / 10)
        degree = int(needed.max(initial=0))
        for chunk, basis in self._bases(degree):
            mine[..., chunk] = series[..., : degree + 1] @ basis.T


def _evaluate(function: Smooth, runs: list[Run]) -> list[Floats]:
    values = function(np.concatenate([run.nodes for run in runs]))
    return np.split(values, np.cumsum([len(run.nodes) for run in runs[:-1]], dtype=int), axis=-1)


def first_runs(points: Floats, counts: Floats, spikes: ArrayLike = ()) -> list[Run]:
    """Where splitting starts, for sorted distinct points.

    A spike between a run's nodes would go unseen, so runs start wherever the function may have one.
    """
    whole = Run(points, counts)
    if whole.is_short:
        return [whole]
    at_spikes = np.searchsorted(points, floats(spikes))
    cuts = np.union1d([0, whole.halves[1].start, len(points)], at_spikes)
    # Short runs side by side are quicker as one.
    is_short = np.diff(cuts) <= _FEW
    kept = np.append(True, ~(is_short[1:] & is_short[:-1]))
    ends = pairwise(cuts[np.append(kept, True)].tolist())
    return [
        Run(points[start:stop], counts[start:stop], start, short)
        for (start, stop), short in zip(ends, is_short[kept].tolist(), strict=True)
    ]


def two_point_rule(points: Floats, counts: Floats, starts: NDArray[np.intp]) -> tuple[Floats, Floats]:
    """Two weighted points for each stretch of the sorted points, with its first three moments.

    Unlike a polynomial's nodes they have positive weights, so no density, however sharp, gives a false peak.
    """
    totals = np.add.reduceat(counts, starts)
    means = np.add.reduceat(counts * points, starts) / totals
    away = points - np.repeat(means, np.diff(starts, append=len(points)))
    squares = counts * away * away
    second, third = (np.add.reduceat(terms, starts) / totals for terms in (squares, squares * away))
    lean = third / (2 * second + 1e-300)
    reach = np.sqrt(lean**2 + second) + 1e-300
    upper = np.clip((1 - lean / reach) / 2, 0, 1)
    nodes = np.append(means + lean - reach, means + lean + reach)
    return nodes, np.append(totals * (1 - upper), totals * upper)


def condensed_sum(function: Smooth, runs: list[Run], allowed: Smooth) -> tuple[Floats, list[Run]]:
    """Σ count × function(point), and the runs that gave it.

    `allowed` turns estimates of the sums into the error that each may carry.
    """
    total, finished = np.zeros(()), []
    while runs:
        values = _evaluate(function, runs)
        parts = [at_nodes @ run.weights for run, at_nodes in zip(runs, values, strict=True)]
        limit = allowed(total + sum(parts))
        coarse = []
        for run, at_nodes, part in zip(runs, values, parts, strict=True):
            if np.any(run.error(at_nodes) * run.weights.sum() > limit):
                coarse += run.halves
            else:
                total = total + part
                finished.append(run)
        runs = coarse
    return total, finished


def tabulate(function: Smooth, runs: list[Run], tolerance: float) -> Floats:
    """The function at every point."""
    size, out = sum(len(run.points) for run in runs), None
    while runs:
        coarse = []
        for run, values in zip(runs, _evaluate(function, runs), strict=True):
            out = np.empty((*values.shape[:-1], size)) if out is None else out
            if np.all(run.error(values) <= tolerance):
                run.fill(values, out, tolerance)
            else:
                coarse += run.halves
        runs = coarse
    assert out is not None
    return out


def smoothly(function: Smooth, points: Floats, tolerance: float, spikes: ArrayLike = ()) -> Floats:
    """As `tabulate`, for points in any order."""
    distinct, places = np.unique(points, return_inverse=True)
    return tabulate(function, first_runs(distinct, np.ones(len(distinct)), spikes), tolerance)[..., places]
