"""The axes on which a prior is drawn. A density is a cell's probability over its width, so it needs no
Jacobian and stays finite where the true density does not."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from circpc_core.angles import Convention, Floats
from circpc_core.families import VON_MISES, Base, Family
from circpc_core.priors.pc import coordinate_at_distance
from circpc_core.priors.scales import Scale
from circpc_core.priors.wording import scale_title
from circpc_core.special.bessel import Z_FLOOR

CELLS = 120
STEPS = np.linspace(0, 1, CELLS + 1)
_Z_TOP = 1e30
_WIDEST_SD = 150.0


@dataclass(frozen=True)
class Ruler:
    """The edges of equal cells along an axis, and their z. Leading dimensions are frames."""

    title: str
    edges: Floats
    z: Floats

    @property
    def centres(self) -> Floats:
        return (self.edges[..., 1:] + self.edges[..., :-1]) / 2

    def density(self, above: Floats) -> Floats:
        """From the probability above each edge's z."""
        return np.abs(np.diff(above)) / np.diff(self.edges)


def _ruler(title: str, edges: Floats, z: Floats) -> Ruler:
    return Ruler(title, edges, np.clip(z, Z_FLOOR, _Z_TOP))


def density_top(density: Floats) -> Floats:
    """A height for the plot that a spike at either end may overshoot."""
    inner = density[..., 3:-3].max(axis=-1)
    return np.maximum(1.12 * np.minimum(density.max(axis=-1), 1.8 * inner), 1e-12)


def kappa_ruler(highest: Floats | float) -> Ruler:
    edges = np.multiply.outer(highest, STEPS)
    return _ruler("Concentration κ", edges, VON_MISES.coordinate(edges))


def log_kappa_ruler(low: Floats | float, high: Floats | float) -> Ruler:
    edges = np.multiply.outer(low, 1 - STEPS) + np.multiply.outer(high, STEPS)
    return _ruler("log₁₀ κ", edges, edges * math.log(10))


def drawn_range(scale: Scale, family: Family) -> tuple[float, float]:
    low, high = scale.limits(family)
    return low, high if math.isfinite(high) else _WIDEST_SD


@lru_cache(64)
def scale_ruler(scale: Scale, family: Family, convention: Convention) -> Ruler:
    low, high = drawn_range(scale, family)
    edges = low + (high - low) * STEPS
    inner = scale.coordinate(family, edges[1:-1])
    first = -np.inf if scale.increasing else np.inf
    last = -first if high == scale.limits(family)[1] else float(scale.coordinate(family, high))
    unit = scale.unit_suffix(convention).strip()
    title = scale_title(scale).capitalize() + (f" ({unit})" if unit else " ψ" * scale.increasing)
    return _ruler(title, edges / scale.unit_size(convention), np.concatenate([[first], inner, [last]]))


def distance_title(base: Base) -> str:
    return f"Distance d from the {base.title} base"


@lru_cache(8)
def distance_ruler(base: Base) -> Ruler:
    edges = min(base.largest, 4.0) * STEPS
    z = coordinate_at_distance(base, edges)
    z[0] = -np.inf if base.is_uniform else np.inf
    z[-1] = -z[0] if math.isfinite(base.largest) else z[-1]
    return _ruler(distance_title(base), edges, z)
