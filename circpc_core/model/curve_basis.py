"""The functions that a smooth curve's log density is a sum of, and a mesh on which to integrate it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from circpc_core.angles import TAU, Floats, floats, versine, wrap
from circpc_core.special.legendre import unit_rule

HARMONICS = 24
# The share of the warped circle that goes to the lumps, in equal parts.
_STRETCHED = 2 / 3
# The mesh has this many panels to the warped circle, and more that narrow towards the centre and each lump.
_PANELS, _GROWTH = 32, 0.5
# Gauss–Legendre rules, for a whole bin of under a tenth of a panel, a short piece of one, and any other piece.
_POINT, _SHORT = 0.1, 0.4
_RULES = np.array([np.pad(unit_rule(order), ((0, 6 - order), (0, 0))) for order in (1, 3, 6)])


class Rule(NamedTuple):
    """Nodes, bin after bin, with weights that give each bin's mean."""

    nodes: Floats
    weights: Floats
    bins: np.ndarray


@dataclass(frozen=True)
class Basis:
    """Angles are offsets from the sample's centre. The harmonics run on a circle that is stretched about each
    of the `lumps`, a place with a half-width. The von Mises part has an SD of at least about `narrowest`.
    """

    lumps: tuple[tuple[float, float], ...] = ()
    narrowest: float = 1 / 64

    def warp(self, offsets: Floats) -> Floats:
        """2π times the distribution function of a uniform mixed with a wrapped Cauchy on each lump."""
        moved = np.zeros(())
        for place, scale in self.lumps:
            turn = wrap(offsets - place)
            moved = moved + 2 * np.arctan(np.tan(turn / 2) * (2 / scale)) - turn
        return offsets + _STRETCHED * moved / max(len(self.lumps), 1)

    @cached_property
    def scales(self) -> Floats:
        """Each harmonic's prior SD at σ = 1. Without a warp, the first is the von Mises part's."""
        sizes = np.maximum(np.arange(1 if self.lumps else 2, HARMONICS + 1), 2) ** -2.0
        return sizes / math.sqrt(sizes @ sizes)

    @property
    def size(self) -> int:
        return 2 + 2 * len(self.scales)

    def harmonics(self, offsets: Floats) -> Floats:
        """Each one's scaled cosine and sine, shaped (angle, function)."""
        first = np.exp(1j * self.warp(offsets))
        powers = np.cumprod(np.broadcast_to(first[:, None], (len(first), HARMONICS)), 1)
        return (powers[:, -len(self.scales) :] * self.scales).view(float)

    def functions(self, offsets: Floats) -> Floats:
        """Those that κ cos μ and κ sin μ multiply, and then the harmonics."""
        return np.column_stack([-versine(offsets), np.sin(offsets), self.harmonics(offsets)])

    @cached_property
    def edges(self) -> Floats:
        """Of the mesh's panels, from −π to π."""
        foci = [(0.0, 2 * self.narrowest), *self.lumps]
        reach = np.linspace(-1, 1, 401)
        near = [wrap(at + least * np.sinh(reach * math.asinh(math.pi / least))) for at, least in foci]
        x = np.unique(np.concatenate([math.pi * reach, *near]))
        middles = (x[1:] + x[:-1]) / 2
        widths = np.min([np.maximum(least, _GROWTH * np.abs(wrap(middles - at))) for at, least in foci], 0)
        panels = np.append(
            0, np.maximum(np.diff(self.warp(x)) * (_PANELS / TAU), np.diff(x) / widths).cumsum()
        )
        return np.interp(np.linspace(0, panels[-1], round(panels[-1]) + 1), panels, x)

    @cached_property
    def _unrolled(self) -> Floats:
        return np.concatenate([self.edges[:-1] - TAU, self.edges[:-1], self.edges + TAU])

    def place(self, offsets: Floats) -> Floats:
        """On the mesh, in panels, for offsets within three half turns."""
        return np.interp(offsets, self._unrolled, np.arange(len(self._unrolled)))

    def is_point(self, centres: Floats, widths: Floats | float) -> np.ndarray:
        """Whether each bin is so fine that the density at its centre stands for its mean."""
        return self.place(centres + widths / 2) - self.place(centres - widths / 2) < _POINT

    def rule(self, centres: Floats, widths: Floats | float) -> Rule:
        centres, widths = np.broadcast_arrays(wrap(centres), floats(widths))
        ends, is_point = centres + np.outer([-0.5, 0.5], widths), self.is_point(centres, widths)
        low, high = self.place(ends)
        first = np.floor(low + 1e-9).astype(int)
        counts = np.where(is_point, 1, np.ceil(high - 1e-9).astype(int) - first)
        bins = np.repeat(np.arange(len(centres)), counts)
        panel = (first - counts.cumsum() + counts)[bins] + np.arange(len(bins))
        left, right = self._unrolled[panel], self._unrolled[panel + 1]
        start, stop = np.where(is_point[bins], centres[bins], np.clip(ends[:, bins], left, right))
        rules = _RULES[np.where(is_point[bins], 0, 1 + (stop - start > _SHORT * (right - left)))]
        shares = np.where(is_point[bins], 1.0, (stop - start) / np.maximum(widths[bins], 1e-300))
        piece, node = np.nonzero(rules[..., 1])
        places, weights = rules[piece, node].T
        return Rule(start[piece] + (stop - start)[piece] * places, shares[piece] * weights, bins[piece])

    @cached_property
    def whole(self) -> Rule:
        return self.rule(np.zeros(1), TAU)
