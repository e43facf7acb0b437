"""Positive functions held as piecewise polynomials of their logs, and their integrals.

When two sources conflict, the posterior lies far out in the tails of both. A log likelihood is smooth out
there, and on the scale of the data's spread however many angles there are, so a few panels hold all of it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from circpc_core.angles import TAU, Floats
from circpc_core.engines.search import adapt
from circpc_core.special.chebyshev import PANEL_SIZE, Curve, Mesh, rule

# A function this many nats below its peak is left out.
NEGLIGIBLE = 36.0

_RULE = rule(PANEL_SIZE)
_DEGREE = PANEL_SIZE - 1
# From values on a panel to values on its two halves.
_HALVES = _RULE.to_series @ chebvander(np.append(_RULE.points - 1, _RULE.points + 1) / 2, _DEGREE).T
_MOST_PANELS = 48


def nodes_between(lower: Floats | float, upper: Floats | float) -> Floats:
    """The nodes of panels, along a new last axis."""
    return np.asarray(lower)[..., None] + np.asarray(upper - lower)[..., None] * (_RULE.points + 1) / 2


def _ceilings(values: Floats) -> Floats:
    """The most that each panel's polynomial can reach between its nodes."""
    best = np.clip(values.argmax(-1), 1, _DEGREE - 1)[..., None]
    left, middle, right = np.moveaxis(np.take_along_axis(values, best + np.array([-1, 0, 1]), -1), -1, 0)
    return np.maximum(np.maximum(left, right), middle) + np.abs(2 * middle - left - right)


def log_integral(values: Floats, radii: Floats) -> Floats:
    """log ∫ exp(polynomial), from values shaped (…, panel, node). Each row halves only the panels it needs."""
    shape, panels = values.shape[:-2], values.shape[-2]
    radii = np.broadcast_to(radii, (*shape, panels)).ravel()
    values = values.reshape(-1, PANEL_SIZE)
    rows = np.arange(len(values)) // panels
    count = len(values) // panels
    top, total = np.full(count, -1e300), np.zeros(count)
    for depth in range(50):
        ceilings, higher = _ceilings(values), top.copy()
        np.maximum.at(higher, rows, np.where(radii > 0, values.max(-1), -np.inf))
        top, total = higher, total * np.exp(top - higher)
        held = (ceilings > top[rows] - NEGLIGIBLE) & (radii > 0)
        values, rows, radii = values[held], rows[held], radii[held]
        ceilings = ceilings[held] - top[rows]
        heights = np.exp(np.maximum(values - top[rows, None], -300))
        masses = heights @ _RULE.weights * radii
        allowed = (total + np.bincount(rows, masses, count)) * (1e-4 + 1e-12 * np.abs(top))
        coarse = ((_RULE.error(heights) * radii > allowed[rows]) | (ceilings > 3)) & (depth < 49)
        coarse &= np.abs(top[rows]) < 1e13
        total += np.bincount(rows, masses * ~coarse, count)
        if not coarse.any():
            break
        values = (values[coarse] @ _HALVES).reshape(-1, PANEL_SIZE)
        rows, radii = np.repeat(rows[coarse], 2), np.repeat(radii[coarse] / 2, 2)
    return (np.log(total) + top).reshape(shape)


@dataclass(frozen=True, eq=False)
class LogCurves:
    """Logs of functions at a mesh's nodes, shaped (…, panel, node). Off the mesh they repeat every 2π."""

    mesh: Mesh
    values: Floats

    def __getitem__(self, rows: int | slice) -> "LogCurves":
        return LogCurves(self.mesh, self.values[rows])

    @property
    def edges(self) -> Floats:
        return np.append(self.mesh.lower, self.mesh.upper[-1])

    @cached_property
    def _series(self) -> Floats:
        return self.values @ _RULE.to_series

    def _turns(self, x: Floats) -> Floats:
        outside = (x < self.mesh.lower[0] - 1e-12) | (x > self.mesh.upper[-1] + 1e-12)
        return TAU * np.floor((x - self.mesh.lower[0]) / TAU) * outside

    def _at(self, x: Floats, anchors: Floats) -> Floats:
        """At points shaped (group, point), each group on the panel that holds its anchor."""
        mesh, turns = self.mesh, self._turns(anchors)
        panels = np.maximum(np.searchsorted(mesh.lower, anchors - turns, "right") - 1, 0)
        places = (x - (turns + mesh.lower[panels])[:, None]) / mesh.radius[panels, None] - 1
        basis = np.moveaxis(chebvander(np.clip(places, -1, 1), _DEGREE), -1, 0)
        rows = self.values.shape[:-2]
        out = np.empty((*rows, *x.shape))
        for panel in np.unique(panels):
            own = panels == panel
            part = self._series[..., panel, :] @ basis[:, own].reshape(PANEL_SIZE, -1)
            out[..., own, :] = part.reshape(*rows, -1, x.shape[1])
        return out

    def __call__(self, x: Floats) -> Floats:
        return self._at(x[:, None], x)[..., 0]

    def on(self, lower: Floats, upper: Floats) -> Floats:
        """At the nodes of other panels, none of which straddles an edge of this mesh."""
        nodes = nodes_between(lower, upper)
        flat = self._at(nodes.reshape(-1, PANEL_SIZE), (lower + upper).ravel() / 2)
        return flat.reshape(*flat.shape[:-2], *nodes.shape)

    def log_total(self) -> Floats:
        return log_integral(self.values, self.mesh.radius)

    def quadrature(self, tolerance: float = 1e-7) -> tuple[Mesh, Floats]:
        """A mesh that resolves the functions themselves, and their logs at its nodes, a row each."""
        trials = np.unique(nodes_between(self.mesh.lower, self.mesh.upper)[:, :-1])
        trials = np.append(trials, self.mesh.upper[-1])
        return adapt(lambda x: self(x).reshape(-1, len(x)), trials, tolerance, trials[-1])

    def density(self) -> Curve:
        """The one function, as a probability density."""
        mesh, (values,) = self.quadrature()
        return Curve(mesh, np.exp(values - values.max()))


def resolve(
    on_panel: Callable[[float, float], Floats],
    edges: Floats,
    tolerance: float,
    *,
    tails: bool = False,
    scale: float = 0.0,
) -> LogCurves:
    """Halve panels until polynomials match the logs, near each peak or, with `tails`, all the way down.

    A panel narrower than `scale` holds little of the mass, so it may err by more.
    """
    mesh = Mesh.between(edges)
    known: dict[tuple[float, float], Floats] = {}
    while True:
        panels = list(zip(mesh.lower.tolist(), mesh.upper.tolist(), strict=True))
        known |= {panel: on_panel(*panel) for panel in panels if panel not in known}
        values = np.stack([known[panel] for panel in panels], -2)
        highest, errors = values.max(-1), _RULE.error(values)
        top = highest.max(-1, keepdims=True)
        depth = top - highest
        allowed = (tolerance * (1 + depth / 10) + 1e-13 * np.abs(top)) * np.maximum(1, scale / mesh.radius)
        rough = errors > allowed
        # Far down, a rough polynomial could swing above the peak, so it is levelled.
        levelled = rough & (depth > 1.5 * NEGLIGIBLE) & (not tails)
        coarse = (rough & ~levelled).reshape(-1, len(panels)).any(0) & (mesh.radius > 1e-11)
        if not coarse.any() or len(panels) >= _MOST_PANELS:
            return LogCurves(mesh, np.where(levelled[..., None], highest[..., None], values))
        mesh = mesh.halve(coarse)


def edges_round(centre: float, spread: float) -> Floats:
    """One turn, in panels that widen away from a peak of this width."""
    rings = np.geomspace(min(2 * spread, np.pi / 2), np.pi, 2 + max(0, int(np.log(1 / spread) / np.log(6))))
    return centre + np.concatenate([-rings[::-1], [0], rings])
