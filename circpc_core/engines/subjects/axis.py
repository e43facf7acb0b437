"""Nodes along one parameter, for a posterior in three, where a Chebyshev mesh on each would cost too much.

They are evenly spaced in a coordinate that stretches as a sinh does, so that a narrow core and long tails both get
some. A density that dies away at both ends, or goes round the circle, is periodic in that coordinate. Its plain sum
then converges geometrically, and its Fourier series gives the error and the values between the nodes.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ellipj, ellipkinc

from circpc_core.angles import TAU, Floats, circular_mean, floats, wrap

# Of a Fourier series' last terms. The integral's error is about its square.
TOLERANCE = 2e-3
# An end that holds more of the mass than the first is moved out, and nodes with less than the second are dropped.
_OPEN, _DEAD = 1e-6, 1e-9
_FEWEST, _MOST, _FINER = 12, 100_000, 32


@dataclass(frozen=True)
class Axis:
    """From `below` the centre to `above` it. With no reach it is one node of weight 1."""

    centre: float
    scale: float = 1.0
    below: float = 0.0
    above: float = 0.0
    is_circle: bool = False
    step: float = 0.3

    @property
    def _squeeze(self) -> float:
        """Jacobi's functions are the sinh of a circle. SciPy's lose their accuracy below this modulus."""
        return min(max(self.scale / 2, 3e-5), 1.0)

    def _stretched(self, away: Floats) -> Floats:
        if not self.is_circle:
            return np.arcsinh(away / self.scale)
        return ellipkinc(np.arctan2(np.sin(away / 2), self._squeeze * np.cos(away / 2)), 1 - self._squeeze**2)

    def _placed(self, u: Floats) -> tuple[Floats, Floats]:
        """The points, and their slope in u."""
        if not self.is_circle:
            return self.centre + self.scale * np.sinh(u), self.scale * np.cosh(u)
        sn, cn, dn, _ = ellipj(u, 1 - self._squeeze**2)
        return self.centre + 2 * np.arctan2(self._squeeze * sn, cn), 2 * self._squeeze / dn

    @cached_property
    def _cuts(self) -> Floats:
        low, high = self._stretched(floats([-self.below, self.above]))
        return np.linspace(low, high, min(max(_FEWEST, math.ceil((high - low) / self.step)), _MOST) + 1)

    @cached_property
    def _rule(self) -> tuple[Floats, Floats]:
        if not self.below + self.above:
            return floats([self.centre]), np.ones(1)
        nodes, slopes = self._placed((self._cuts[1:] + self._cuts[:-1]) / 2)
        return nodes, slopes * np.diff(self._cuts)

    @property
    def nodes(self) -> Floats:
        return self._rule[0]

    @property
    def weights(self) -> Floats:
        return self._rule[1]

    @property
    def _is_whole(self) -> bool:
        return self.is_circle and self.below + self.above >= TAU

    def error(self, masses: Floats) -> float:
        return float(np.abs(np.fft.rfft(masses)[-2:]).max()) if len(masses) > 1 else 0.0

    def refined(self, masses: Floats) -> "Axis | None":
        """A better axis for a posterior with these masses on the nodes, or None if this one will do."""
        if len(masses) == 1:
            return None
        is_open = (masses[[0, -1]] > _OPEN) & (not self._is_whole)
        if not is_open.any() and self.error(masses) < TOLERANCE:
            return None
        heights = masses**2 / self.weights
        centre = float(np.average(self.nodes, weights=heights))
        if self.is_circle:
            centre = self.centre + circular_mean(self.nodes - self.centre, heights)
        # For a Gaussian, two SDs.
        scale = 0.56 / float(heights.sum())
        spread = self.below + self.above
        outer = self.centre + np.array([-self.below, self.above]) + spread * is_open * [-1, 1]
        first, last = np.flatnonzero(masses > _DEAD)[[0, -1]]
        low, high = np.concatenate([outer[:1], self.nodes, outer[1:]])[[first, last + 2]]
        below, above = float(centre - low), float(high - centre)
        if self.is_circle and (
            max(below, above) >= math.pi or (self._is_whole and masses[[0, -1]].max() > _DEAD)
        ):
            below = above = math.pi
        was_placed = abs(centre - self.centre) < scale / 3 and 0.6 < scale / self.scale < 1.6
        step = self.step * (0.7 if was_placed and not is_open.any() else 1)
        return replace(self, centre=centre, scale=scale, below=below, above=above, step=step)

    def trimmed(self, masses: Floats) -> "Axis":
        """Out to the first dead node on each side, if both ends are dead."""
        first, last = np.flatnonzero(masses > _DEAD)[[0, -1]]
        if first == 0 or last == len(masses) - 1:
            return self
        return replace(
            self, below=self.centre - self.nodes[first - 1], above=self.nodes[last + 1] - self.centre
        )

    def marginal(self, masses: Floats) -> "Tabulated":
        size = len(masses) * _FINER
        series = np.fft.rfft(masses)
        series[-1] /= 2 - len(masses) % 2
        # Each fine cell's middle, counted in cells from the first node.
        shift = np.exp(-2j * math.pi * np.arange(len(series)) * (_FINER - 1) / (2 * size))
        fine = np.fft.irfft(series * shift, size)
        # Far out in a tail the series is only ripples.
        nearby = np.maximum.reduce([np.roll(masses, turn) for turn in (-1, 0, 1)])
        running = np.append(0, np.cumsum(np.clip(fine, 0, np.repeat(2 * nearby / _FINER, _FINER))))
        edges, levels = (
            self._placed(np.linspace(self._cuts[0], self._cuts[-1], size + 1))[0],
            running / running[-1],
        )
        return (Tabulated.round_the_circle if self.is_circle else Tabulated)(
            self.nodes, masses, edges, levels
        )

    def drawn(self, masses: Floats, cells: np.ndarray, rng: np.random.Generator) -> Floats:
        """A point for each of these cells. Cells drawn by their masses give points from the `marginal`."""
        own = self.marginal(masses)
        levels = np.cumsum(masses)[cells] - masses[cells] * rng.random(len(cells))
        if self.is_circle:
            levels = (levels + own.cdf(wrap(self.centre - self.below))) % 1
        return own.ppf(levels)


@dataclass(eq=False)
class Tabulated:
    """A marginal with nodes for expectations, and its distribution function `levels` at finer `edges`."""

    nodes: Floats
    weights: Floats
    edges: Floats
    levels: Floats

    @classmethod
    def round_the_circle(cls, nodes: Floats, weights: Floats, edges: Floats, levels: Floats) -> "Tabulated":
        """Cut at ±π, wherever the edges start."""
        cut = np.union1d(wrap(edges), [-math.pi, math.pi])
        turns = np.arange(-2, 3) + round(edges[0] / TAU)
        unrolled = np.interp(cut + TAU * turns[:, None], edges, levels).sum(0)
        return cls(wrap(nodes), weights, cut, unrolled - unrolled[0])

    def cdf(self, x: ArrayLike) -> Floats:
        return np.interp(floats(x), self.edges, self.levels)

    def ppf(self, q: ArrayLike) -> Floats:
        return np.interp(floats(q), self.levels, self.edges)

    def pdf(self, x: ArrayLike) -> Floats:
        widths = np.diff(self.edges)
        wide = widths > 1e-13
        middles, heights = (self.edges[1:] - widths / 2)[wide], np.diff(self.levels)[wide] / widths[wide]
        x = floats(x)
        return np.interp(x, middles, heights) * ((self.edges[0] <= x) & (x <= self.edges[-1]))

    def mixed(self, other: "Tabulated", share: float) -> "Tabulated":
        """With this share of the other."""
        edges = np.union1d(self.edges, other.edges)
        weights = np.append((1 - share) * self.weights, share * other.weights)
        levels = (1 - share) * self.cdf(edges) + share * other.cdf(edges)
        return Tabulated(np.append(self.nodes, other.nodes), weights, edges, levels)
