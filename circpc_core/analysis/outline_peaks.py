"""The peaks of a density's draws: those that the posterior supports, with their places, shares and skews."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from circpc_core.angles import TAU, Convention, Floats, wrap
from circpc_core.engines.marginals import DirectionSummary, Interval, SampledMarginal, direction_summary

# A peak must top the dip on each side in this share of the draws.
_SUPPORT = 0.95
# A ripple holds less than this share of the mass that stands above the curve's lowest point.
_RIPPLE = 0.005


@dataclass(frozen=True)
class Peak:
    """`share` is the mass between the dips beside it. `skew`, from −1 to 1, is positive for a tail of larger angles."""

    direction: DirectionSummary
    share: Interval
    skew: Interval

    def to_dict(self, convention: Convention) -> dict[str, Any]:
        return {name: own.to_dict(convention) for name, own in vars(self).items()}


def cell_widths(grid: Floats) -> Floats:
    """The weights that integrate over sorted angles that go once round."""
    return (np.roll(grid, -1) - np.roll(grid, 1)) % TAU / 2


def _between(first: int, last: int, size: int) -> np.ndarray:
    """The nodes from one round to before another: all of them, if the two are the same."""
    return (first + np.arange((last - first - 1) % size + 1)) % size


def supported_basins(density: Floats, widths: Floats) -> list[np.ndarray]:
    """The nodes from dip to dip of each peak. The weakest joins a neighbour, until all are supported or one is left."""
    typical = np.exp(np.log(density + 1e-300).mean(0))
    size, relief = len(typical), (typical - typical.min()) @ widths
    dips = np.flatnonzero((typical <= np.roll(typical, 1)) & (typical < np.roll(typical, -1))).tolist() or [0]
    while True:
        basins = [_between(*ends, size) for ends in zip(dips, dips[1:] + dips[:1], strict=True)]
        if len(dips) == 1:
            return basins
        weaknesses = []
        for index, nodes in enumerate(basins):
            top = nodes[typical[nodes].argmax()]
            for dip in (dips[index], dips[(index + 1) % len(dips)]):
                excess = np.maximum(typical[nodes] - typical[dip], 0) @ widths[nodes]
                support = (density[:, top] > density[:, dip]).mean() * (excess >= _RIPPLE * relief)
                weaknesses.append((support, excess, dip))
        support, _, dip = min(weaknesses)
        if support >= _SUPPORT:
            return basins
        dips.remove(dip)


def _summits(offsets: Floats, density: Floats, nodes: np.ndarray) -> Floats:
    """Where each draw is highest among these nodes, by a parabola through its log."""
    top, rows = nodes[density[:, nodes].argmax(1)], np.arange(len(density))
    beside = (top + np.array([[-1], [1]])) % len(offsets)
    steps = wrap(offsets[beside] - offsets[top])
    slopes = np.log(density[rows, beside] / density[rows, top] + 1e-300) / steps
    bend = np.minimum((slopes[1] - slopes[0]) / (steps[1] - steps[0]), -1e-300)
    return wrap(offsets[top] + np.clip((steps[0] - slopes[0] / bend) / 2, *steps))


def _skews(offsets: Floats, masses: Floats) -> Floats:
    """From the 10%, 50% and 90% points, on the circle cut opposite the mean. Moments would hang on the far tails."""
    turns = wrap(offsets - np.angle(masses @ np.exp(1j * offsets))[:, None])
    turns, masses = (np.take_along_axis(own, turns.argsort(1), 1) for own in (turns, masses))
    levels = (masses.cumsum(1) - masses / 2) / masses.sum(1, keepdims=True)
    # Each draw's levels follow on from the last one's, so that one interpolation serves them all.
    rows = np.arange(len(levels))[:, None]
    low, middle, high = np.interp(rows + np.array([0.1, 0.5, 0.9]), (rows + levels).ravel(), turns.ravel()).T
    return (high + low - 2 * middle) / np.maximum(high - low, 1e-300)


def peak_of(offsets: Floats, density: Floats, nodes: np.ndarray, centre: float, level: float) -> Peak:
    widths = cell_widths(offsets)
    masses, body = density * widths, density[:, nodes]
    if len(nodes) < len(offsets):
        # Cut at unequal dips, even a symmetric peak would seem skewed. So only what stands above both counts.
        body = np.maximum(body - body[:, [0, -1]].max(1, keepdims=True), 0)
    return Peak(
        direction_summary(SampledMarginal(_summits(offsets, density, nodes)), centre, level),
        Interval.of_draws(1 - np.delete(masses, nodes, 1).sum(1) / masses.sum(1), level),
        Interval.of_draws(_skews(offsets[nodes], body * widths[nodes] + 1e-300), level),
    )
