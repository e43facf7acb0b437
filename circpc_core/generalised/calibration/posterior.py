"""The posterior of the hyperparameters: a splined score times the prior, by quadrature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from circpc_core.angles import Floats, floats
from circpc_core.engines.progress import Progress, silent
from circpc_core.errors import choose
from circpc_core.generalised.calibration.hyperparameters import Edge, Hyperparameter
from circpc_core.generalised.calibration.lattice import Lattice, explore, log_prior, trapezium
from circpc_core.generalised.calibration.spline import Spline, Surface, basis
from circpc_core.special.legendre import unit_rule

Point = dict[str, float]

# Halving a uniform prior's range gains 0.69 nats; a density that rises from 0 in a straight line, 0.19.
_LEAST_INFORMATION = 0.1


@dataclass(frozen=True, eq=False)
class Marginal:
    """One hyperparameter's posterior. `mode` is its coordinate of the joint mode."""

    hyperparameter: Hyperparameter
    grid: Floats
    density: Floats
    mode: float

    @cached_property
    def _masses(self) -> Floats:
        return self.density * trapezium(self.grid)

    @cached_property
    def _levels(self) -> Floats:
        return np.append(0, np.cumsum((self.density[1:] + self.density[:-1]) * np.diff(self.grid) / 2))

    @property
    def mean(self) -> float:
        return float(self._masses @ self.grid)

    @property
    def sd(self) -> float:
        return float(np.sqrt(self._masses @ (self.grid - self.mean) ** 2))

    def cdf(self, values: ArrayLike) -> Floats:
        return np.interp(floats(values), self.grid, self._levels)

    def quantile(self, levels: ArrayLike) -> Floats:
        return np.interp(floats(levels), self._levels, self.grid)

    @property
    def edge(self) -> Edge | None:
        """The end of the range on which the optimum lies, if it lies on one."""
        own = self.hyperparameter
        return {own.lower: own.lower_edge, own.upper: own.upper_edge}.get(self.mode)

    @property
    def estimator(self) -> str:
        return "mode" if self.edge and self.edge.usable else "mean"

    @property
    def estimate(self) -> float:
        return self.mode if self.estimator == "mode" else self.mean

    def interval(self, level: float = 0.9) -> tuple[float, float]:
        """Central, unless the mode is at an end of the range, which it then reaches. It always holds the estimate."""
        own, spare = self.hyperparameter, 1 - level
        below = {own.lower: 0.0, own.upper: spare}.get(self.mode, spare / 2)
        at = float(self.cdf(self.estimate))
        lower, upper = self.quantile(min(max(below, at - level), at) + np.array([0, level])).tolist()
        return min(lower, self.estimate), max(upper, self.estimate)

    @property
    def harmonic_mean(self) -> float | None:
        """1 / E[1/s], or None where that depends on how near to 0 the integral is taken."""

        def above(cut_off: float) -> float:
            grid = np.append(cut_off, self.grid[self.grid > cut_off])
            density = np.interp(grid, self.grid, self.density, left=0, right=0)
            inverse = density @ trapezium(np.log(grid))
            return float(density @ trapezium(grid) / inverse) if inverse > 0 else 0.0

        coarse, fine = (above(max(cut_off, self.grid[0])) for cut_off in (1e-3, 1e-6))
        return fine if abs(fine - coarse) < 0.01 * coarse else None

    def summary(self, level: float = 0.9) -> dict[str, Any]:
        q05, q50, q95 = self.quantile([0.05, 0.5, 0.95]).tolist()
        spread = {"sd": self.sd, "q05": q05, "q50": q50, "q95": q95}
        spread |= zip(("estimate", "lower", "upper"), (self.estimate, *self.interval(level)), strict=True)
        return {"mean": self.mean, "mode": self.mode, **spread, "edge": self.edge and self.edge.meaning}


def _around(grid: Floats, indices: ArrayLike, margin: int, count: int) -> Floats:
    """Evenly spaced points over these places of the grid, and a `margin` of its steps either side."""
    first, last = np.clip([np.min(indices) - margin, np.max(indices) + margin], 0, len(grid) - 1)
    return np.linspace(grid[first], grid[last], count)


def peak(
    height: Callable[[Sequence[Floats]], Floats],
    hyperparameters: Sequence[Hyperparameter],
    grids: Sequence[Floats],
    heights: Floats,
) -> Point:
    """The highest point, found on the grids and then between its neighbours. One at an end is put on it."""
    near = list(grids)
    for _ in range(2):
        best = np.unravel_index(heights.argmax(), heights.shape)
        near = [_around(grid, index, 2, 41) for grid, index in zip(near, best, strict=True)]
        heights = height(near)
    best = np.unravel_index(heights.argmax(), heights.shape)
    return {h.name: float(grid[index]) for h, grid, index in zip(hyperparameters, near, best, strict=True)}


def _subdivided(hyperparameter: Hyperparameter, nodes: Floats, parts: int) -> Floats:
    steps = np.linspace(0, len(nodes) - 1, parts * (len(nodes) - 1) + 1)
    inner = np.exp(np.interp(steps[1:-1], np.arange(len(nodes)), np.log(nodes)))
    return np.unique(np.concatenate([[hyperparameter.lower], nodes[[0, -1]], inner]))


@dataclass(frozen=True, eq=False)
class Hyperposterior:
    """`density` is on the lattice that `grids` span. `doubt` is the most mass an interval may misplace."""

    hyperparameters: tuple[Hyperparameter, ...]
    spline: Spline
    doubt: float

    def _height(self, grids: Sequence[Floats]) -> Floats:
        return self.spline(grids) + log_prior(self.hyperparameters, grids)

    @cached_property
    def grids(self) -> tuple[Floats, ...]:
        """A few steps in every interval of the lattice, and many more where the mass lies."""
        parts, extra = (16, 800) if len(self.hyperparameters) == 1 else (4, 160)
        rough = [
            _subdivided(h, x, parts) for h, x in zip(self.hyperparameters, self.spline.axes, strict=True)
        ]
        heights = self._height(rough)
        held = np.nonzero(heights > heights.max() - 14)
        return tuple(
            np.union1d(grid, _around(grid, at, 1, extra)) for grid, at in zip(rough, held, strict=True)
        )

    @cached_property
    def _heights(self) -> Floats:
        return self._height(self.grids)

    @cached_property
    def _areas(self) -> Floats:
        return reduce(np.multiply.outer, map(trapezium, self.grids))

    @cached_property
    def density(self) -> Floats:
        relative = np.exp(self._heights - self._heights.max())
        return relative / np.vdot(relative, self._areas)

    @cached_property
    def marginals(self) -> dict[str, Marginal]:
        mode = peak(self._height, self.hyperparameters, self.grids, self._heights)
        densities = [self.density]
        if len(self.grids) == 2:
            densities = [self.density @ trapezium(self.grids[1]), trapezium(self.grids[0]) @ self.density]
        each = zip(self.hyperparameters, self.grids, densities, strict=True)
        return {h.name: _on_edge(Marginal(h, grid, density, mode[h.name])) for h, grid, density in each}

    def __getitem__(self, name: str) -> Marginal:
        return choose(self.marginals, name, "hyperparameter")

    @cached_property
    def information(self) -> float:
        """What the held-out data taught: the posterior's KL divergence from the prior, in nats."""
        gain = np.log(np.maximum(self.density, 1e-300)) - log_prior(self.hyperparameters, self.grids)
        return float(np.vdot(self.density * self._areas, gain))

    @property
    def informative(self) -> bool:
        return self.information >= _LEAST_INFORMATION

    @cached_property
    def node_weights(self) -> Floats:
        """Weights on the lattice that give the posterior mean of any smooth function of s."""
        weights = self.density * self._areas
        for nodes, grid in zip(self.spline.axes, self.grids, strict=True):
            weights = np.tensordot(weights, basis(nodes, grid), (0, 0))
        return weights

    def rule(self, *orders: int) -> tuple[list[Floats], Floats]:
        """A few points on each axis, and positive weights on their lattice, to average a costly function of s."""
        axes, shares = [], []
        for own, order in zip(self.marginals.values(), orders, strict=False):
            levels, weights = unit_rule(order).T
            axes.append(own.quantile(levels))
            shares.append(weights / np.interp(axes[-1], own.grid, own.density))
        heights = self._height(axes)
        masses = reduce(np.multiply.outer, shares) * np.exp(heights - heights.max())
        return axes, masses / masses.sum()

    def summary(self, level: float = 0.9) -> dict[str, dict[str, Any]]:
        return {name: marginal.summary(level) for name, marginal in self.marginals.items()}


def _on_edge(marginal: Marginal) -> Marginal:
    """A score is level near 0 on the spline's log scale, so a ripple there must not hide an optimum at 0."""
    own, mode = marginal.hyperparameter, marginal.mode
    at_mode = np.interp(mode, marginal.grid, marginal.density)
    is_level_below = marginal.cdf(mode) < 0.01 and marginal.density[0] > 0.9 * at_mode
    at_zero = own.lower == 0 and (mode <= own.finest * 1e-6 or is_level_below)
    return replace(marginal, mode=0.0) if at_zero else marginal


def hyperposterior(
    score: Surface,
    hyperparameters: Sequence[Hyperparameter],
    lattice: Lattice | None = None,
    progress: Progress = silent,
) -> Hyperposterior:
    """The posterior ∝ prior × exp(score)."""
    spline, doubt = explore(score, hyperparameters, lattice or Lattice(), progress)
    return Hyperposterior(tuple(hyperparameters), spline, doubt)


def optimum(
    score: Surface,
    hyperparameters: Sequence[Hyperparameter],
    lattice: Lattice | None = None,
    progress: Progress = silent,
) -> Point:
    """Where the score is highest, whatever the prior: ∞ if it still rises at an endless prior's far tail."""
    flat = [replace(h, upper=min(h.upper, h.lower + 14 * h.scale), scale=np.inf) for h in hyperparameters]
    found = hyperposterior(score, flat, lattice, progress)
    return {
        own.name: np.inf if found[own.name].mode == cut.upper < own.upper else found[own.name].mode
        for own, cut in zip(hyperparameters, flat, strict=True)
    }
