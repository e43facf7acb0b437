"""Piecewise Chebyshev meshes: quadrature, interpolation and an error estimate from one set of values."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike, NDArray

from circpc_core.angles import Floats, floats


@dataclass(frozen=True)
class Rule:
    """Chebyshev points on [−1, 1], ends included, and the linear maps from values at them."""

    points: Floats
    to_series: Floats
    to_integral: Floats
    weights: Floats

    def error(self, values: Floats) -> Floats:
        """The size of the last terms of the series, along the last axis."""
        return np.abs(values @ self.to_series[:, -3:]).sum(-1)


@cache
def rule(size: int) -> Rule:
    points = chebyshev.chebpts2(size)
    to_series = floats(np.linalg.inv(chebyshev.chebvander(points, size - 1)).T)
    to_integral = floats(chebyshev.chebint(to_series, lbnd=-1, axis=1))
    return Rule(points, to_series, to_integral, to_integral.sum(1))


PANEL_SIZE = 33
_RULE = rule(PANEL_SIZE)
_DEGREES = np.arange(PANEL_SIZE + 1)
_FINE = chebyshev.chebpts2(4 * PANEL_SIZE)
_FINE_BASIS = chebyshev.chebvander(_FINE, PANEL_SIZE).T


@dataclass(frozen=True, eq=False)
class Mesh:
    """Panels in increasing order, perhaps with gaps. Values run along the last axis, panel by panel."""

    lower: Floats
    upper: Floats

    @classmethod
    def between(cls, edges: ArrayLike) -> "Mesh":
        ordered = np.unique(floats(edges))
        return cls(ordered[:-1], ordered[1:])

    @cached_property
    def radius(self) -> Floats:
        return (self.upper - self.lower) / 2

    @cached_property
    def nodes(self) -> Floats:
        return (self.lower[:, None] + self.radius[:, None] * (_RULE.points + 1)).ravel()

    @cached_property
    def weights(self) -> Floats:
        return np.outer(self.radius, _RULE.weights).ravel()

    def by_panel(self, values: Floats) -> Floats:
        return values.reshape(*values.shape[:-1], len(self.lower), PANEL_SIZE)

    def misplaced(self, densities: Floats) -> Floats:
        """How much of each density's mass each panel may misplace."""
        return _RULE.error(self.by_panel(densities)) * self.radius

    def error(self, densities: Floats) -> Floats:
        """The same, as a share of the whole."""
        return self.misplaced(densities) / (densities @ self.weights)[..., None]

    @property
    def divisible(self) -> NDArray[np.bool_]:
        return self.radius > 1e-13 * np.abs(self.upper) + 1e-18

    def unresolved(self, densities: Floats, tolerance: float) -> NDArray[np.bool_]:
        """The panels that are too coarse for any of the densities, and can still be halved."""
        return (self.error(densities).reshape(-1, len(self.lower)).max(0) > tolerance) & self.divisible

    def extended(self, densities: Floats, limits: tuple[float, float]) -> "Mesh | None":
        """With a panel more wherever a density has not died away at an open end; None if they all have."""
        ends = self.by_panel(densities / (densities @ self.weights)[:, None])[..., [0, -1]].max(0)
        alive = ends * self.radius[:, None] > 1e-9
        below = np.maximum(self.lower - 4 * self.radius, np.append(limits[0], self.upper[:-1]))
        above = np.minimum(self.upper + 4 * self.radius, np.append(self.lower[1:], limits[1]))
        up = alive[:, 1] & (above > self.upper)
        # Only one side of a gap grows at a time, so that new panels never overlap.
        down = alive[:, 0] & (below < self.lower) & ~np.append(False, up[:-1])
        if not (up.any() or down.any()):
            return None
        lower, upper = [self.lower, below[down], self.upper[up]], [self.upper, self.lower[down], above[up]]
        return Mesh(np.sort(np.concatenate(lower)), np.sort(np.concatenate(upper)))

    def halve(self, panels: NDArray[np.bool_]) -> "Mesh":
        middles = (self.lower + self.radius)[panels]
        return Mesh(np.sort(np.append(self.lower, middles)), np.sort(np.append(self.upper, middles)))


class Curve:
    """A probability density known at a mesh's nodes, and zero outside its panels."""

    def __init__(self, mesh: Mesh, values: Floats) -> None:
        self.mesh = mesh
        self.nodes = mesh.nodes
        values = values / (values @ mesh.weights)
        self.weights = values * mesh.weights
        self._series = mesh.by_panel(values) @ _RULE.to_series
        self._integral = mesh.by_panel(values) @ _RULE.to_integral * mesh.radius[:, None]
        self._integral[1:, 0] += np.cumsum(self._integral.sum(1))[:-1]

    def _pdf_and_cdf(self, x: Floats) -> tuple[Floats, Floats]:
        mesh = self.mesh
        panel = np.maximum(np.searchsorted(mesh.lower, x, side="right") - 1, 0)
        place = (x - mesh.lower[panel]) / mesh.radius[panel] - 1
        basis = np.cos(np.arccos(np.minimum(np.maximum(place, -1), 1))[..., None] * _DEGREES)
        density = np.vecdot(basis[..., :-1], self._series[panel]) * (np.abs(place) <= 1 + 1e-12)
        return np.maximum(density, 0), np.vecdot(basis, self._integral[panel])

    def pdf(self, x: ArrayLike) -> Floats:
        return self._pdf_and_cdf(floats(x))[0]

    def cdf(self, x: ArrayLike) -> Floats:
        return self._pdf_and_cdf(floats(x))[1]

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        places = self.mesh.lower[:, None] + self.mesh.radius[:, None] * (_FINE + 1)
        return np.maximum.accumulate((self._integral @ _FINE_BASIS).ravel()), places.ravel()

    def rough_ppf(self, q: ArrayLike) -> Floats:
        """Good to about a thousandth of the spread: enough for drawing samples."""
        return np.interp(floats(q), *self._table)

    def ppf(self, q: ArrayLike) -> Floats:
        q, (levels, places) = floats(q), self._table
        above = np.minimum(np.maximum(np.searchsorted(levels, q), 1), len(levels) - 1)
        x = self.rough_ppf(q)
        for _ in range(2):
            density, share = self._pdf_and_cdf(x)
            x = x - (share - q) / np.maximum(density, 1e-290)
            x = np.minimum(np.maximum(x, places[above - 1]), places[above])
        return x
