"""Nodes along one axis that crowd round the peaks of many posteriors at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from circpc_core.angles import TAU, Floats

# Away from a focus, the gap between nodes is this share of the distance from it.
_GROWTH = 0.22
# Gaps, in SDs of a peak: the one aimed for, and the widest at which the trapezium rule is still exact.
_AIM, _WIDEST = 0.6, 1.0
# A peak this many nats below its posterior's highest is left unresolved.
_MINOR = 9.0


@dataclass(frozen=True, eq=False)
class Axis:
    """`foci` has a row for each place that needs nodes: the place, and the gap there.

    With no `limits` the axis is the circle.
    """

    foci: Floats
    limits: tuple[float, float] | None = None

    @cached_property
    def nodes(self) -> Floats:
        places, gaps = self.foci.T
        first = float(places[gaps.argmin()])
        start, stop = self.limits or (first, first + TAU)
        nodes, squares = [start], gaps**2
        while nodes[-1] < stop:
            away = places - nodes[-1] if self.limits else (places - nodes[-1] + TAU / 2) % TAU - TAU / 2
            nodes.append(nodes[-1] + float((squares + (_GROWTH * away) ** 2).min()) ** 0.5)
        if self.limits:
            return np.minimum(nodes, stop)
        return start + (np.array(nodes[:-1]) - start) * (TAU / (nodes[-1] - start))

    def _padded(self, count: int) -> Floats:
        x = self.nodes
        if self.limits:
            return np.pad(x, count, "edge")
        return np.concatenate([x[-count:] - TAU, x, x[:count] + TAU])

    @cached_property
    def weights(self) -> Floats:
        """The trapezium rule in the nodes' index, with the gaps' rate of change to fourth order."""
        x = self._padded(2)
        plain = (x[3:-1] - x[1:-3]) / 2
        weights = np.maximum((4 * plain - (x[4:] - x[:-4]) / 4) / 3, plain / 2)
        if self.limits:
            weights[[0, 1, -3, -2, -1]] = plain[[0, 1, -3, -2, -1]]
        return weights

    def peaks(self, log_densities: Floats) -> tuple[Floats, bool]:
        """Foci for the peaks of every row, from a parabola through each, and whether the nodes resolve them."""
        level = np.maximum(log_densities - log_densities.max(1, keepdims=True), -1e12)
        left, right = np.roll(level, 1, 1), np.roll(level, -1, 1)
        is_peak = (level >= left) & (level > right)
        if self.limits:
            is_peak[:, [0, -1]] = False
        rows, at = np.nonzero(is_peak)
        gaps = np.diff(self._padded(1))
        before, after, top = gaps[at], gaps[at + 1], level[rows, at]
        rise, fall = (top - left[rows, at]) / before, (top - right[rows, at]) / after
        curvature = 2 * (rise + fall) / (before + after) + 1e-12
        shift = rise / curvature - before / 2
        # Between steep sides, the true top may stand well above the highest node.
        above = np.minimum(curvature * shift**2 / 2, 2 * np.minimum(rise * before, fall * after))
        matters = top + above > -_MINOR
        gap, sd = (before + after) / 2, curvature**-0.5
        foci = np.column_stack([self.nodes[at] + shift, np.maximum(_AIM * sd, np.maximum(gap / 12, 1e-11))])
        return foci[matters], bool((gap <= _WIDEST * sd)[matters].all())
