"""Dividing the circle into the sectors of a rose diagram."""

import math
from dataclasses import dataclass

import numpy as np

from circpc_core.angles import MONTHS, TAU, Floats, wrap
from circpc_core.data.sample import Sample

# A grid that holds less than this share of the angles draws no spokes worth hiding.
_SLIGHT = 0.1


def _even_edges(number: int, start: float) -> Floats:
    return start + TAU / number * np.arange(number + 1)


def _day_edges(sample: Sample, number: int) -> Floats:
    """Months or parts of them, in whole days, and ending where the watching did."""
    turns = np.unwrap(MONTHS.to_radians(_even_edges(number, 0) * 12 / TAU + 0.5)) - MONTHS.to_radians(0.5)
    edges = (np.round(turns * 365 / TAU) + 0.5) * TAU / sample.convention.period
    if exposure := sample.recording.exposure:
        watched = exposure.levels.any(0)
        if len(ends := exposure.edges[:-1][watched != np.roll(watched, 1)]) == 2:
            for end in ends:
                nearest = np.abs(wrap(end - edges[:-1])).argmin()
                edges[nearest] += wrap(end - edges[nearest])
    return np.append(edges[:-1], edges[0] + TAU)


@dataclass(frozen=True, eq=False)
class Sectors:
    """The `edges` go once round."""

    edges: Floats

    @classmethod
    def suiting(cls, sample: Sample) -> "Sectors":
        """Sectors that each hold whole bins of the sample's, or rounding would draw spokes."""
        wanted = 12 if sample.n < 60 else 24 if sample.n < 1000 else 36
        wanted = max(12, wanted // 2) if sample.convention.axial else wanted
        recording, step, mark = sample.recording, sample.resolution, float(sample.angles[0])
        if recording.grids and not recording.is_heaped:
            return cls(recording.grids[0].edges)
        if sample.convention.is_calendar and math.isclose(step * 365, TAU, rel_tol=0.01):
            return cls(_day_edges(sample, wanted))
        if coarse := [grid.widths[0] for grid in recording.grids if grid.share >= _SLIGHT]:
            step, mark = float(max(coarse)), 0.0
        bins = round(TAU / step) if step else 0
        if not 2 <= bins <= 360 or not math.isclose(bins * step, TAU, rel_tol=1e-6):
            return cls(_even_edges(wanted, -1e-9))
        divisors = [k for k in range(2, bins + 1) if bins % k == 0]
        number = min(divisors, key=lambda k: abs(math.log(k / wanted)))
        # A finer grid's value may lie on an edge, and then counts in the sector that begins there.
        return cls(_even_edges(number, (mark + 1e-9) % step - step / 2 - 2e-9))

    @property
    def number(self) -> int:
        return len(self.edges) - 1

    @property
    def widths(self) -> Floats:
        return np.diff(self.edges)

    @property
    def centres(self) -> Floats:
        return self.edges[1:] - self.widths / 2

    def index(self, angles: Floats) -> np.ndarray:
        return np.searchsorted(self.edges[1:-1] - self.edges[0], np.mod(angles - self.edges[0], TAU), "right")

    def counts(self, sample: Sample) -> Floats:
        offsets, counts = sample.distinct
        starts = (self.edges[:-1] - sample.centre + math.pi) % TAU - math.pi
        order = np.argsort(starts)
        running = np.append(0, np.cumsum(counts))[np.searchsorted(offsets, starts[order])]
        return np.maximum(np.diff(running, append=running[0] + sample.n), 0.0)[np.argsort(order)]
