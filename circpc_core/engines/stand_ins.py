"""A large sample's few stand-ins, for scoring it under many posteriors at once."""

import numpy as np

from circpc_core.angles import Floats
from circpc_core.data.sample import Sample
from circpc_core.special.condense import two_point_rule

_CELLS = 32


def stand_ins(sample: Sample) -> tuple[Floats, Floats]:
    """At most 128 offsets, with positive counts, over which any smooth function sums as it does over the sample."""
    offsets, counts = sample.distinct
    if len(offsets) > 4 * _CELLS:
        # Cells of equal count, cut again by cells that widen away from the sample's core.
        by_count = np.searchsorted(np.cumsum(counts), np.arange(_CELLS) / _CELLS * sample.n)
        low, median, high = offsets[by_count[_CELLS // 4 :: _CELLS // 4]]
        core = max(high - low, 1e-3 * (offsets[-1] - offsets[0])) / 2
        first, last = np.arcsinh((offsets[[0, -1]] - median) / core)
        stretched = np.linspace(first, last, _CELLS + 1)[1:-1]
        starts = np.union1d(by_count, np.searchsorted(offsets, median + core * np.sinh(stretched)))
        offsets, counts = two_point_rule(offsets, counts, starts)
    return offsets, counts
