"""Dividing the circle into the equal sectors of a rose diagram."""

import math
from dataclasses import dataclass

import numpy as np

from circpc_core.angles import TAU, Floats, floats
from circpc_core.data.sample import Sample


@dataclass(frozen=True)
class Sectors:
    number: int
    start: float

    @classmethod
    def suiting(cls, sample: Sample) -> "Sectors":
        """Sectors that each hold the same number of the sample's bins, or rounding would draw spokes."""
        wanted = 12 if sample.n < 60 else 24 if sample.n < 1000 else 36
        wanted = max(12, wanted // 2) if sample.convention.axial else wanted
        bins = round(TAU / sample.resolution) if sample.resolution else 0
        if not 2 <= bins <= 360 or not math.isclose(bins * sample.resolution, TAU, rel_tol=1e-6):
            return cls(wanted, -1e-9)
        divisors = [k for k in range(2, bins + 1) if bins % k == 0]
        number = min(divisors, key=lambda k: abs(math.log(k / wanted)))
        first_centre = (float(sample.angles[0]) + 1e-9) % sample.resolution
        return cls(number, first_centre - sample.resolution / 2)

    @property
    def width(self) -> float:
        return TAU / self.number

    @property
    def centres(self) -> Floats:
        return self.start + self.width * (np.arange(self.number) + 0.5)

    def index(self, angles: Floats) -> np.ndarray:
        return np.floor((angles - self.start) / self.width).astype(np.intp) % self.number

    def counts(self, sample: Sample) -> Floats:
        offsets, counts = sample.distinct
        edges = np.sort((self.centres - self.width / 2 - sample.centre + math.pi) % TAU - math.pi)
        running = np.append(0, np.cumsum(counts))[np.searchsorted(offsets, edges)]
        between = np.diff(running, append=running[0] + sample.n)
        return floats(np.bincount(self.index(edges + self.width / 2 + sample.centre), between, self.number))
