"""Angles of four kinds, drawn afresh and about a new direction each time, so that nothing is tuned to them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from circpc_core.angles import Floats
from circpc_core.data.sample import Sample

_RNG = np.random.default_rng()
# From a mean direction and a size to degrees, with as many decimals as a file would hold.
KINDS: dict[str, Callable[[float, int], Floats]] = {
    "diffuse": lambda mean, n: np.degrees(_RNG.vonmises(mean, 0.5, n)).round(6),
    "concentrated": lambda mean, n: np.degrees(_RNG.vonmises(mean, 500, n)).round(6),
    "rounded": lambda mean, n: np.degrees(_RNG.vonmises(mean, 2, n)).round(-1),
    "two-peaked": lambda mean, n: np.degrees(_RNG.vonmises(mean + _RNG.choice([0, 2.5], n), 8)).round(6),
}


def degrees(kind: str, size: int) -> Floats:
    return (KINDS[kind](_RNG.uniform(1, 5), size) % 360).round(6)


def recorded(angles: Floats, width: float) -> Sample:
    """Simulated radians, rounded to any `width`. A likeness between neighbours could only be chance."""
    return Sample.from_radians(np.round(angles / width) * width if width else angles, width).as_series("none")


def on_subjects(sample: Sample, codes: np.ndarray) -> Sample:
    return replace(
        sample, subjects=pd.Categorical.from_codes(codes, pd.Index(range(codes.max() + 1)).astype(str))
    )


def csv_file(kind: str, size: int) -> bytes:
    """Directions, and a column that parts them into three sites."""
    sites = _RNG.permutation(np.resize(list("abc"), size))
    return pd.DataFrame({"direction_deg": degrees(kind, size), "site": sites}).to_csv(index=False).encode()
