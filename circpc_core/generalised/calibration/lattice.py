"""Choosing where to score a model: more points wherever the spline may misplace posterior mass."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from circpc_core.angles import Floats, floats
from circpc_core.engines.progress import Progress
from circpc_core.engines.search import merged
from circpc_core.errors import InputError
from circpc_core.generalised.calibration.hyperparameters import Hyperparameter
from circpc_core.generalised.calibration.spline import Noisy, Spline, Surface

# With Monte Carlo scores, an interval is halved until it holds no more than this share of the posterior.
_NOISY_SHARE = 0.2


@dataclass(frozen=True)
class Lattice:
    """Points on each axis at the start and at most, and the posterior mass that an interval may misplace."""

    start: int = 12
    most: int = 80
    tolerance: float = 2e-4

    def __post_init__(self) -> None:
        if not (6 <= self.start <= self.most <= 400 and self.tolerance > 0):
            raise InputError(
                f"A lattice cannot grow from {self.start} to {self.most} points an axis with tolerance "
                f"{self.tolerance:g}. Give 6 ≤ start ≤ most ≤ 400 and a positive tolerance."
            )


def log_prior(hyperparameters: Sequence[Hyperparameter], grids: Sequence[Floats]) -> Floats:
    return reduce(np.add.outer, [h.log_prior(grid) for h, grid in zip(hyperparameters, grids, strict=True)])


def trapezium(grid: Floats) -> Floats:
    gaps = np.diff(grid)
    return (np.append(gaps, 0) + np.append(0, gaps)) / 2


def _first_nodes(hyperparameter: Hyperparameter, count: int) -> Floats:
    """Geometrically spaced near 0 and along an exponential prior's tail, and evenly between."""
    low = hyperparameter.lower or hyperparameter.finest
    high = min(hyperparameter.upper, low + 14 * hyperparameter.scale)
    places = np.geomspace(low, high, 200)
    even = np.log1p((places - low) / min(hyperparameter.scale / 6, 1e3 * high))
    blend = np.linspace(0, 0.4, 200) + 0.6 * even / even[-1]
    nodes = np.exp(np.interp(np.linspace(0, 1, count), blend, np.log(places)))
    nodes[[0, -1]] = low, high
    return nodes


def _scored(surface: Surface, axes: Sequence[Floats]) -> Floats:
    """Values and errors, stacked on a last axis."""
    result = surface(*axes)
    values, errors = result if isinstance(result, Noisy) else (floats(result), 0.0)
    shape = tuple(len(nodes) for nodes in axes)
    if values.shape != shape:
        raise InputError(f"The model's scores have shape {values.shape}. Return one for each point: {shape}.")
    if not (values < np.inf).all():
        where = np.argwhere(~(values < np.inf))[0]
        point = ", ".join(f"{nodes[index]:.4g}" for nodes, index in zip(axes, where, strict=True))
        raise InputError(
            f"The model's score is {values[tuple(where)]} at ({point}), so its posterior may be improper "
            "there. Bound the range to leave that point out."
        )
    return np.stack(np.broadcast_arrays(values, errors), -1)


def _candidates(
    spline: Spline, hyperparameters: Sequence[Hyperparameter], axis: int, wary: bool = True
) -> tuple[Floats, Floats]:
    """Points that could join an axis, and the share of the posterior in doubt around each."""
    nodes, own = spline.axes[axis], hyperparameters[axis]
    middles = np.sqrt(nodes[1:] * nodes[:-1])
    grids = [*spline.axes[:axis], middles, *spline.axes[axis + 1 :]]

    def rows(values: Floats) -> Floats:
        return values.reshape(len(values), -1) if axis == 0 else values.T

    at_nodes = rows(spline.fitted + log_prior(hyperparameters, spline.axes))
    cubic, quintic = (rows(v + log_prior(hyperparameters, grids)) for v in spline.between(axis, middles))
    possible = rows(spline.possible)
    error = np.abs(cubic - quintic) * possible[1:] + np.abs(np.diff(possible, axis=0))
    across = trapezium(spline.axes[1 - axis]) if len(spline.axes) == 2 else np.ones(1)
    top = at_nodes.max()
    density = np.exp(at_nodes - top) * possible
    total = trapezium(nodes) @ density @ across
    highest = np.maximum(np.maximum(at_nodes[1:], at_nodes[:-1]), cubic + error)
    if wary:
        # Where the score bends sharply, a second peak can hide between two low nodes.
        highest += 3 * error + 2 * np.abs(cubic - (at_nodes[1:] + at_nodes[:-1]) / 2) * (error > 1)
    mass = np.exp(np.minimum(highest - top, 30)) * across * np.diff(nodes)[:, None] / total
    noise = rows(spline.errors)
    doubt = (mass * np.clip(error - noise[1:] - noise[:-1], 0, 1)).sum(1)
    if noise.any():
        doubt += np.maximum(
            (density[1:] + density[:-1]) @ across * np.diff(nodes) / 2 / total - _NOISY_SHARE, 0
        )
    doubt[np.diff(nodes) < 1e-9 * middles] = 0

    # The spline is level below its first node and the posterior ends at its last: either may need moving.
    below = above = 0.0
    if own.lower == 0 and nodes[0] > 1e-6 * own.finest:
        change = np.abs(at_nodes[1] - at_nodes[0]) * nodes[0] / (nodes[1] - nodes[0]) - noise[0]
        below = nodes[0] * (density[0] * np.clip(change, 0, 1)) @ across / total
    if nodes[-1] < own.upper:
        above = own.scale * density[-1] @ across / total
    beyond = [nodes[0] / 10, min(2 * nodes[-1], own.upper)]
    return np.append(middles, beyond), np.append(doubt, [below, above])


def explore(
    surface: Surface, hyperparameters: Sequence[Hyperparameter], lattice: Lattice, progress: Progress
) -> tuple[Spline, float]:
    """The surface's spline, and the largest share of the posterior still in doubt in any interval."""
    if len(hyperparameters) not in (1, 2) or len({h.name for h in hyperparameters}) < len(hyperparameters):
        raise InputError(
            "A lattice takes one or two hyperparameters, named apart. For more, use nested MCMC."
        )
    progress("Scoring the held-out data", None)
    axes = [_first_nodes(h, lattice.start) for h in hyperparameters]
    table = _scored(surface, axes)
    if table[..., 0].max() == -math.inf:
        raise InputError(
            "The model gives the held-out data no probability at any value tried. "
            "Check that they are in the same units and range as the training data."
        )
    spline, grown = Spline(tuple(axes), table[..., 0], table[..., 1]), True
    while grown:
        grown = False
        for axis in range(len(axes)):
            places, doubt = _candidates(spline, hyperparameters, axis)
            wanted = min(int((doubt > lattice.tolerance).sum()), lattice.most - len(axes[axis]))
            if wanted:
                progress("Refining the lattice", None)
                new = np.sort(places[np.argsort(-doubt)[:wanted]])
                scores = _scored(surface, [*axes[:axis], new, *axes[axis + 1 :]])
                axes[axis], table = merged(axes[axis], new, table, scores, axis)
                spline, grown = Spline(tuple(axes), table[..., 0], table[..., 1]), True
    worst = max(_candidates(spline, hyperparameters, axis, False)[1].max() for axis in range(len(axes)))
    # A cubic that refining could not settle is ringing at a jump, which straight lines cannot do.
    ringing = worst > 1 and lattice.most > lattice.start
    return replace(spline, degree=1) if ringing else spline, min(worst, 1.0)
