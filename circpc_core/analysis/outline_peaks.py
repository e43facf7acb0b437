"""The peaks of a density's draws: those that the posterior supports, with their places, shares and skews."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from circpc_core.angles import TAU, Convention, Floats, versine, wrap
from circpc_core.engines.marginals import DirectionSummary, Interval, SampledMarginal, direction_summary

# A peak must top the dip on each side in this share of the draws.
_SUPPORT = 0.95
# A ripple holds less than this share of the mass that stands above the curve's lowest point.
_RIPPLE = 0.005


@dataclass(frozen=True)
class Peak:
    """`share` is the mass between the dips beside it. `skew` is positive if it trails off towards larger angles."""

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
    """The circular skewness, scaled to be the ordinary one for a narrow peak."""
    turns = offsets - np.angle(masses @ np.exp(1j * offsets))[:, None]
    drops = versine(turns) * masses / masses.sum(1, keepdims=True)
    return (np.sin(turns) * drops).sum(1) / (math.sqrt(2) * drops.sum(1) ** 1.5)


def peak_of(offsets: Floats, density: Floats, nodes: np.ndarray, centre: float, level: float) -> Peak:
    masses = density * cell_widths(offsets)
    return Peak(
        direction_summary(SampledMarginal(_summits(offsets, density, nodes)), centre, level),
        Interval.of_draws(1 - np.delete(masses, nodes, 1).sum(1) / masses.sum(1), level),
        Interval.of_draws(_skews(offsets[nodes], masses[:, nodes] + 1e-300), level),
    )
