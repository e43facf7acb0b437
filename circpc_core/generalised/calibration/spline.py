"""A surface known on a lattice, and between its points by splines in log s."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from circpc_core.angles import Floats


class Noisy(NamedTuple):
    """Monte Carlo estimates and their standard errors."""

    values: Floats
    errors: Floats


Surface = Callable[..., Floats | Noisy]

# Scores far below the best are splined on a log scale, so that a cliff cannot ripple into the peak.
_SHALLOW = 200.0
_DEEPEST = 1e7


def basis(nodes: Floats, places: Floats, degree: int = 3) -> Floats:
    """The matrix from values at the nodes to their spline at the places, level beyond the ends."""
    from scipy.interpolate import make_interp_spline

    spline = make_interp_spline(np.log(nodes), np.eye(len(nodes)), degree, check_finite=False)
    return spline(np.log(np.clip(places, nodes[0], nodes[-1])))


def along(matrix: Floats, values: Floats, axis: int) -> Floats:
    return matrix @ values if axis == 0 else values @ matrix.T


def _smooth(nodes: Floats, values: Floats, errors: Floats) -> Floats:
    """The cubic smoothing spline with the least estimated risk, given each value's error (Mallows' Cp)."""
    from scipy.interpolate import CubicSpline

    places = np.log(nodes)
    bends = CubicSpline(places, np.eye(len(nodes)), bc_type="natural")(places, 2)
    gaps = np.diff(places)
    overlaps = (
        np.diag(np.append(gaps, 0) + np.append(0, gaps)) / 3 + (np.diag(gaps, 1) + np.diag(gaps, -1)) / 6
    )
    roughness, shapes = np.linalg.eigh(errors[:, None] * (bends.T @ overlaps @ bends) * errors)
    amounts = shapes.T @ (values / errors)
    kept = 1 / (1 + np.geomspace(1e-4, 1e12, 65)[:, None] * np.maximum(roughness / roughness[-1], 0))
    risk = (((1 - kept) * amounts) ** 2 + 2 * kept).sum(1)
    return errors * (shapes @ (kept[risk.argmin()] * amounts))


@dataclass(frozen=True, eq=False)
class Spline:
    axes: tuple[Floats, ...]
    values: Floats
    errors: Floats
    degree: int = 3

    @cached_property
    def _top(self) -> float:
        return float(self.values.max())

    @cached_property
    def possible(self) -> Floats:
        """1 where the score is finite and 0 where it is −∞."""
        return np.isfinite(self.values).astype(float)

    @cached_property
    def filled(self) -> Floats:
        """No spline can follow a drop to −∞, so it runs level there and `possible` cuts it off."""
        if self.possible.all():
            return self.values
        from scipy.ndimage import distance_transform_edt

        return self.values[tuple(distance_transform_edt(1 - self.possible, return_indices=True)[1])]

    @cached_property
    def _heights(self) -> Floats:
        depths = np.minimum(self._top - self.filled, _DEEPEST) / _SHALLOW
        heights = -_SHALLOW * np.arcsinh(depths)
        if self.errors.any():
            errors = np.maximum(self.errors / np.hypot(1, depths), 1e-4 * self.errors.max())
            for axis, nodes in enumerate(self.axes):
                lines, line_errors = (np.atleast_2d(np.moveaxis(a, axis, -1)) for a in (heights, errors))
                for line, error in zip(lines, line_errors, strict=True):
                    line[:] = _smooth(nodes, line, error)
        return heights

    def _expand(self, heights: Floats) -> Floats:
        return self._top + _SHALLOW * np.sinh(np.clip(heights / _SHALLOW, -20, 20))

    @cached_property
    def fitted(self) -> Floats:
        """The values at the lattice, with any noise smoothed out."""
        return self._expand(self._heights)

    def __call__(self, grids: Sequence[Floats]) -> Floats:
        heights = self._expand(self._spread(self._heights, grids, self.degree))
        if self.possible.all():
            return heights
        return heights + np.log(np.maximum(self._spread(self.possible, grids, 1), 1e-300))

    def _spread(self, values: Floats, grids: Sequence[Floats], degree: int) -> Floats:
        for axis, (nodes, grid) in enumerate(zip(self.axes, grids, strict=True)):
            values = along(basis(nodes, grid, degree), values, axis)
        return values

    def between(self, axis: int, middles: Floats) -> list[Floats]:
        """Cubic and quintic values along one axis. They differ by about the cubic's error."""
        matrices = (basis(self.axes[axis], middles, degree) for degree in (3, 5))
        return [self._expand(along(matrix, self._heights, axis)) for matrix in matrices]
