"""Inverting monotone functions of a concentration's unbounded coordinate."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize.elementwise import find_root

from circpc_core.angles import Floats, floats
from circpc_core.special.bessel import Z_FLOOR

# A weak prior on the uniform base has quantiles at enormous log κ.
_LADDER = np.concatenate(
    [-np.geomspace(-Z_FLOOR, 22, 12), np.linspace(-20, 20, 161), np.geomspace(22, 1e40, 130)]
)


def invert(increasing: Callable[[Floats], Floats], targets: ArrayLike) -> Floats:
    """The z at which `increasing` meets each target: ∓∞ for targets below or above its range."""
    wanted = floats(targets)
    rung = np.searchsorted(np.maximum.accumulate(increasing(_LADDER)), wanted)
    result = np.where(np.isnan(wanted), np.nan, np.where(rung == 0, -np.inf, np.inf))
    inside = (rung > 0) & (rung < len(_LADDER))
    if inside.any():
        # One rung of slack, since a target on a rung may round to either side of it.
        bracket = _LADDER[np.clip([rung[inside] - 2, rung[inside] + 1], 0, len(_LADDER) - 1)]
        result[inside] = find_root(
            lambda z, target: increasing(z) - target,
            tuple(bracket),
            args=(wanted[inside],),
            tolerances={"xatol": 1e-13, "xrtol": 1e-15},
        ).x
    return result
