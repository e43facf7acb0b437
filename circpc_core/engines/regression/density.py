"""Each row's density as it was recorded, when every row has a mean direction and a z of its own.

Arrays are shaped (row, draw), and t is a row's angle less its mean direction.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from circpc_core.angles import TAU, Floats, floats, wrap
from circpc_core.data.sample import Sample
from circpc_core.engines.recorded import Recorded
from circpc_core.errors import InputError
from circpc_core.families import VON_MISES, Family

MOST_STRATA = 200
TABLE_FROM, TABLE_STEP, _TABLE_CELLS = -8.0, 0.1, 720
Rows = slice | np.ndarray
ALL = slice(None)


class Bins(NamedTuple):
    """One grid's, for each row: from its angle to the bin's centre, the width, and the weight of this grid."""

    shifts: Floats
    widths: Floats
    weights: Floats


def blurred(kappa: Floats, blur: float) -> Floats:
    """The concentration of von Mises angles after rounding that adds this slight variance (Sheppard's rule)."""
    return kappa / (1 + blur * (kappa - 1 + 1.5 * np.exp(-kappa))) if blur else kappa


@dataclass(frozen=True, eq=False)
class RowDensity:
    """Rounding is summed over bins if `is_binned`, and else only blurs a von Mises. An exposure may be set aside."""

    sample: Sample
    family: Family
    is_binned: bool = False
    is_watched: bool = False
    # The positions of the sample's rows that it is for, if not all of them.
    kept: np.ndarray | None = None

    @classmethod
    def of(cls, sample: Sample, family: Family, t: Floats, z: Floats) -> "RowDensity":
        """The simplest that serves, judged from the residuals and each z of a von Mises fit."""
        width, recording, sharpest = sample.resolution, sample.recording, math.exp(z.max())
        is_slight = not recording.grids and width * (1 + sharpest) <= 0.005
        if family is VON_MISES and not (is_slight or recording.grids) and width**2 * (sharpest + 10) < 0.75:
            # Far outliers are what Sheppard's rule gets wrong.
            errors = cls(sample, family).log_p(t, z) - cls(sample, family, True).log_p(t, z)
            is_slight = abs(float(sample.weights @ errors[:, 0])) < 0.05 + 0.01 * math.sqrt(sample.n)
        return cls(sample, family, not is_slight, recording.exposure is not None)

    @property
    def is_conjugate(self) -> bool:
        return self.family.is_conjugate and not (self.is_binned or self.is_watched)

    @cached_property
    def offsets(self) -> Floats:
        return wrap(self.sample.angles[ALL if self.kept is None else self.kept] - self.sample.centre)

    @cached_property
    def blur(self) -> float:
        sample = self.sample
        coarse = sum(grid.share * float(np.mean(grid.widths**2)) for grid in sample.recording.grids)
        return (coarse + sample.recording.even_share * sample.resolution**2) / 12

    @cached_property
    def bins(self) -> list[Bins]:
        """The first has every row, and the others are heaps."""
        sample = self.sample
        found = Recorded(sample, sample.centre, sample.resolution * self.is_binned).bins(self.offsets)
        return [Bins(wrap(centres - self.offsets), widths, weights) for centres, widths, weights in found]

    @cached_property
    def strata(self) -> np.ndarray:
        exposure = self.sample.recording.exposure
        if not exposure or exposure.strata is None:
            return np.zeros(len(self.offsets), int)
        return exposure.strata[ALL if self.kept is None else self.kept]

    @cached_property
    def tables(self) -> Floats:
        """The log chance of being seen, against a uniform angle's, shaped (stratum, z, mean direction).

        It is the exposure smoothed by the density. The directions go from the sample's centre round to it again.
        """
        exposure, step = self.sample.recording.exposure, TAU / _TABLE_CELLS
        assert exposure
        if len(exposure.levels) > MOST_STRATA:
            raise InputError(
                f"These rows have {len(exposure.levels):,} different exposures, and a regression takes up to "
                f"{MOST_STRATA}, since it tabulates each. Give subjects a common exposure, or filter the rows."
            )
        z = np.arange(TABLE_FROM, 5 / (self.family.sharpening or 0.5), TABLE_STEP)[:, None]
        middles = floats(step * np.arange(_TABLE_CELLS))
        masses = exposure.within(*(middles + self.sample.centre + side * step / 2 for side in (-1, 1)))
        kernels = np.fft.rfft(np.exp(self.family.log_bin_density(middles, floats(z), step)))
        seen = np.fft.irfft(np.fft.rfft(masses)[:, None] * kernels)
        return np.log(np.maximum(np.concatenate([seen, seen[..., :1]], -1), 1e-12))

    def _log_normaliser(self, t: Floats, z: Floats, rows: Rows) -> Floats:
        tables, stratum = self.tables, self.strata[rows, None]
        across = (self.offsets[rows, None] - t) / TAU % 1 * _TABLE_CELLS
        down = np.clip((z - TABLE_FROM) / TABLE_STEP, 0, tables.shape[1] - 1)
        i, j = np.minimum(down.astype(int), tables.shape[1] - 2), across.astype(int).clip(0, _TABLE_CELLS - 1)
        lower, upper = (
            (first := tables[stratum, own, j]) + (across - j) * (tables[stratum, own, j + 1] - first)
            for own in (i, i + 1)
        )
        return lower + (down - i) * (upper - lower)

    def _log_binned(self, t: Floats, z: Floats, rows: Rows) -> Floats:
        total = np.empty(0)
        for shifts, widths, weights in (Bins(*(own[rows] for own in grid)) for grid in self.bins):
            on = np.flatnonzero(weights) if total.size else ALL
            if not len(weights[on]):
                continue
            width = floats(widths[on][0]) if np.ptp(widths[on]) < 1e-10 else widths[on, None]
            own = self.family.log_likelihood(
                t[on] + shifts[on, None], z[on] if len(z) > 1 else z, width if width.any() else 0.0
            )
            own += np.log(weights[on, None])
            if total.size:
                total[on] = np.logaddexp(total[on], own)
            else:
                total = own
        return total

    def log_p(self, t: Floats, z: Floats, rows: Rows = ALL) -> Floats:
        """Per radian of exposure. z may have one row for them all."""
        if self.is_binned:
            found = self._log_binned(t, z, rows)
        else:
            is_blurred = self.family is VON_MISES and self.blur
            found = self.family.log_density(t, np.log(blurred(np.exp(z), self.blur)) if is_blurred else z)
        return found - self._log_normaliser(t, z, rows) if self.is_watched else found

    def slopes(self, t: Floats, z: Floats) -> tuple[Floats, Floats, Floats]:
        """`log_p`, and its slopes in t and in z."""
        step = 1e-5 * np.exp(-self.family.sharpening * np.logaddexp(0, z))
        found = self.log_p(t, z)
        return found, (self.log_p(t + step, z) - found) / step, (self.log_p(t, z + 1e-5) - found) / 1e-5


def z_for(family: Family, z: Floats) -> Floats:
    """The z at which a family has about the resultant of a von Mises with this one."""
    if family is VON_MISES:
        return z
    share = np.minimum(
        VON_MISES.resultant(z) / family.largest_resultant, 1 - math.exp(-2 - 18 * family.sharpening)
    )
    return family.coordinate(share * family.limit)
