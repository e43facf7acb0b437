"""What a prior implies on every scale, quickly enough to follow a slider."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from circpc_core.angles import DEGREES, Convention, Floats, floats
from circpc_core.families import Family
from circpc_core.priors.numbers import from_log, percent
from circpc_core.priors.prior import Prior
from circpc_core.priors.scales import SCALES, Arc, Scale, Statement
from circpc_core.priors.tiers import ALL_ANGLES, Tier
from circpc_core.priors.wording import scale_title

_ARC_NODES = np.linspace(-20, 20, 321)


def scales_for(family: Family, share: float = 0.9) -> list[Scale]:
    return [Arc(share) if isinstance(s, Arc) else s for s in SCALES.values() if s.suits(family)]


@lru_cache(32)
def _log_arc(family: Family, scale: Arc) -> Callable[[Floats], Floats]:
    from scipy.interpolate import CubicSpline

    return CubicSpline(_ARC_NODES, np.log(scale.value(family, _ARC_NODES)))


def shown_value(scale: Scale, family: Family, z: ArrayLike) -> Floats:
    """`scale.value` to five figures. An arc's width is a root, so here it is interpolated instead."""
    if not isinstance(scale, Arc):
        return scale.value(family, z)
    z = np.clip(floats(z), _ARC_NODES[0], 1e300)
    inside = np.minimum(z, _ARC_NODES[-1])
    return np.exp(_log_arc(family, scale)(inside) - family.sharpening * (z - inside))


def translations(statement: Statement, family: Family) -> list[Statement]:
    """The same belief on each of the family's other scales."""
    return [statement.translated(family, s) for s in scales_for(family) if s.name != statement.scale.name]


def write_concentration(family: Family, z: float) -> str:
    if family.is_unbounded:
        return from_log(z)
    return write_value(SCALES["resultant"], family, z, float(family.concentration(z)))


def write_value(
    scale: Scale, family: Family, z: float, value: float, convention: Convention = DEGREES
) -> str:
    """A scale's value at z to three figures, with no false precision at either end."""
    suffix, shown = scale.unit_suffix(convention), value / scale.unit_size(convention)
    if z == -np.inf and scale.name in ("resultant", "circular-sd"):
        return "0" if scale.increasing else "∞"
    if scale.increasing and value > family.largest_resultant - 5e-4:
        return f"> {family.largest_resultant - 1e-3:g}"
    return f"< 0.001{suffix}" if shown < 1e-3 else f"{float(f'{shown:.3g}'):g}{suffix}"


def quantile_table(
    prior: Prior,
    levels: Sequence[float],
    convention: Convention = DEGREES,
    share: float | None = None,
    tier: Tier = ALL_ANGLES,
) -> list[list[str]]:
    """A header, then a row of quantiles for the concentration and for each scale."""
    family, said = prior.family, getattr(prior, "statement", None)
    share = share or (getattr(said.scale, "share", 0.9) if said else 0.9)
    # A scale that falls as the concentration rises has its low quantiles at high concentrations.
    rising, falling = prior.rough_ppf(np.stack([floats(levels), 1 - floats(levels)]))
    rows = [["Percentile", *map(percent, levels)]]
    rows.append(
        [f"Concentration {tier.spelled(family.symbol)}", *(write_concentration(family, z) for z in rising)]
    )
    for scale in scales_for(family, share):
        places = rising if scale.increasing else falling
        values = zip(places, shown_value(scale, family, places), strict=True)
        title = scale_title(scale).capitalize() + " ψ" * scale.increasing
        rows.append([title, *(write_value(scale, family, z, value, convention) for z, value in values)])
    return rows
