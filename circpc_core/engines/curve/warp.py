"""Choosing a basis for a sample: where the circle must be stretched for the harmonics to resolve it."""

import math

import numpy as np
from scipy.special import xlogy

from circpc_core.angles import TAU, wrap
from circpc_core.data.sample import Sample
from circpc_core.model.curve_basis import Basis

# A lump is an arc that holds at least half of the angles in one four times as wide, by far more than chance.
_AROUND, _CLEARLY = 4, 7.0
# The harmonics need no help with one that is wider than this on the circle as it is stretched so far.
_NARROW = math.radians(9)
_MOST_LUMPS, _MARKS = 6, 256
_SPANS = np.array([0, 1, 2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64, 90, 128, 180, 230])
# The von Mises part may be this many times narrower than the sample, or than a bin. One exact value gets a degree.
_SHARPER, _ONE_VALUE = 8, math.radians(1)


def basis_for(sample: Sample, eta: float) -> Basis:
    """It turns with the sample, and stretches nothing unless the angles clearly call for that."""
    offsets, counts = sample.distinct
    coarsest = max([sample.resolution, *(float(grid.widths.max()) for grid in sample.recording.grids)])
    spread = max(sample.circular_sd, sample.resolution) if len(offsets) > 1 else coarsest
    narrowest = min(max(spread or _ONE_VALUE, 1e-9), 1) / _SHARPER
    if sample.circular_sd < coarsest:
        return Basis((), narrowest)
    # One heavy row is no cluster.
    counts = np.minimum(counts, 1) if sample.weighted_by else counts
    running = np.append(0, np.cumsum(counts))
    marks = offsets
    if len(offsets) > _MARKS:
        marks = offsets[
            np.unique(np.searchsorted(running, (np.arange(_MARKS) + 0.5) / _MARKS * running[-1])) - 1
        ]
    # Ties among exact angles are no lump.
    spans = _SPANS[(len(marks) > _SPANS) & ((0 if coarsest else 2) <= _SPANS)]
    ends = np.append(marks, marks + TAU)[np.add.outer(spans, np.arange(len(marks)))]
    middles, widths = ((ends + marks) / 2).ravel(), np.maximum(ends - marks + coarsest, 1e-9).ravel() * 1.001
    middles, widths = middles[widths < _NARROW], widths[widths < _NARROW]

    def held(width: np.ndarray) -> np.ndarray:
        turns, places = np.divmod(middles + np.outer([-0.5, 0.5], width) + math.pi, TAU)
        low, high = running[np.searchsorted(offsets, places - math.pi)] + turns * running[-1]
        return high - low

    inside, around = held(widths), np.maximum(held(_AROUND * widths), 1e-300)
    outside = np.maximum(around - inside, 0)
    gains = xlogy(inside, _AROUND * inside / around) + xlogy(
        outside, _AROUND / (_AROUND - 1) * outside / around
    )
    is_clear = (inside >= outside) & (min(eta, 1) * gains > _CLEARLY + math.log(len(marks)))
    middles, widths, gains = middles[is_clear], widths[is_clear], gains[is_clear]
    basis = Basis((), narrowest)
    while len(basis.lumps) < _MOST_LUMPS:
        is_narrow = basis.warp(middles + widths / 2) - basis.warp(middles - widths / 2) < _NARROW
        if not is_narrow.any():
            break
        best = np.argmax(gains * is_narrow)
        basis = Basis((*basis.lumps, (float(wrap(middles[best])), float(widths[best]))), narrowest)
    return basis
