"""One value's density as it was recorded: the mean of the bins that it may name, over a normaliser.

It is taken per radian of exposure, so that with no direction it is 1/2π at every value, as for plain angles.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from circpc_core.angles import TAU, Floats, floats, wrap
from circpc_core.data.recording import MOST_CELLS, SAME
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError
from circpc_core.model.draws import Draws
from circpc_core.special.sums import log_sum_exp

# Centres and widths → the log of a model's mean density over those bins, which run along the last axis.
Density = Callable[[Floats, Floats | float], Floats]

# Rounds of rejection, after which the draws that seldom fall where anyone watched are sampled from a table.
_ROUNDS = 40
_BLOCK = 2**20
# Above this z, a peak that nobody watched would leave a ratio of two rounding errors. Bins are far wider.
_SHARPEST = 16.0


@dataclass(frozen=True, eq=False)
class Recorded:
    """Angles are offsets from `centre`. `resolution` is the width that the even grid's bins are given."""

    sample: Sample
    centre: float
    resolution: float

    @property
    def z_limit(self) -> float:
        return _SHARPEST if self.sample.recording.exposure else math.inf

    def density_of(self, draws: Draws) -> Density:
        return replace(draws, z_limit=min(draws.z_limit, self.z_limit)).log_density

    def bins(self, offsets: Floats) -> list[tuple[Floats, Floats, Floats]]:
        """For each grid, the centre, width and weight of each value's bin. A value's weights add up to 1."""
        recording, ones = self.sample.recording, np.ones(offsets.shape)
        found = [grid.bins(offsets + self.centre) for grid in recording.grids]
        found = [(centres - self.centre, widths, share * widths) for centres, widths, share in found]
        if not recording.even_share:
            return [(*found[0][:2], ones)]
        # The tiny term gives an exact angle that is on no grid all of its own weight.
        even = recording.even_share * self.sample.resolution + 1e-100
        found.insert(0, (offsets, self.resolution * ones, even * ones))
        total = sum(weights for _, _, weights in found)
        return [(centres, widths, weights / total) for centres, widths, weights in found]

    def log_mean(self, offsets: Floats, density: Density, is_columnar: bool = True) -> Floats:
        """Before the normaliser. `is_columnar` says that `density` can take any part of a flat list of bins."""
        (centres, widths, weights), *coarse = self.bins(offsets)
        total = density(centres, self.resolution if self.sample.recording.even_share else widths)
        total = np.asarray(total + np.log(weights))
        for centres, widths, weights in coarse:
            if weights.any():
                on = np.flatnonzero(weights) if is_columnar else ...
                own = (..., on) if is_columnar else ...
                with np.errstate(divide="ignore"):
                    term = density(centres[on], float(widths.max())) + np.log(weights[on])
                total[own] = np.logaddexp(total[own], term)
        return total

    @cached_property
    def shares(self) -> Floats:
        """Of the observations, in each stratum of the exposure."""
        exposure = self.sample.recording.exposure
        return exposure.shares(self.sample.weights) if exposure else np.ones(1)

    @cached_property
    def arcs(self) -> tuple[Floats, Floats, Floats]:
        """The centre and width of each arc that was watched, and the log of its exposure in each stratum."""
        if (exposure := self.sample.recording.exposure) is None:
            return np.empty(0), np.empty(0), np.empty((1, 0))
        widths, watched = np.diff(exposure.edges), exposure.levels.any(0)
        masses = (exposure.levels * widths)[:, watched]
        centres = wrap(exposure.edges[1:] - widths / 2 - self.centre)
        return centres[watched], widths[watched], np.where(masses > 0, np.log(masses + 1e-300), -1e30)

    def log_normalisers(self, density: Density) -> Floats:
        """The chance of being seen, against that of a uniform angle, with the strata along the last axis."""
        centres, widths, log_masses = self.arcs
        each = density(centres, widths)
        top = each.max(-1, keepdims=True)
        totals = np.exp(each - top) @ np.exp(log_masses).T
        if totals.min() > 1e-200:
            return np.log(totals) + top
        return np.stack([log_sum_exp(each + own) for own in log_masses], -1)

    def log_normaliser(self, density: Density) -> Floats:
        """Averaged over the observations, which makes the sum of their terms exact. Its last axis has length 1."""
        if self.sample.recording.exposure is None:
            return np.zeros(1)
        return self.log_normalisers(density) @ self.shares[:, None]

    def log_p(self, offsets: Floats, density: Density) -> Floats:
        return self.log_mean(offsets, density) - self.log_normaliser(density)

    @cached_property
    def _outcomes(self) -> tuple[Floats, Floats]:
        values, masses = self.sample.recording.outcomes(float(self.sample.angles[0]), self.sample.resolution)
        return wrap(values - self.centre), masses * (TAU / masses.sum(1, keepdims=True))

    @property
    def outcomes(self) -> tuple[Floats, Floats]:
        """Every value that could be recorded, and its weight in an integral over the circle."""
        values, masses = self._outcomes
        if len(masses) > 1:
            raise InputError(
                "A β-loss cannot pool rows whose groups or subjects differ in their exposure. "
                "Fit each group by itself, or use β = 1."
            )
        return values, masses[0]

    def penalties(self, density: Density, betas: Floats, even: Callable[[], Floats]) -> Floats:
        """(∫p^β − 1) / β, with β along a new first axis. `even` gives that for evenly rounded angles."""
        (values, masses), recording = self.outcomes, self.sample.recording
        # A spike could hide between the cells of a finer grid, so there only the heaps are summed one by one.
        if is_fine := recording.is_heaped and self.sample.resolution * MOST_CELLS < TAU - SAME:
            on_heap = self.bins(values)[0][2] < 1
            values, masses = values[on_heap], masses[on_heap]
        normaliser, totals = self.log_normaliser(density), np.zeros(())
        for part in np.array_split(np.arange(len(values)), math.ceil(len(values) / 64)):
            log_p = self.log_mean(values[part], density) - normaliser
            totals = totals + floats([np.exp(np.minimum(b * log_p, 300)) @ masses[part] for b in betas])
        powers = betas.reshape(-1, *(1,) * (totals.ndim - 1))
        if is_fine:
            totals = totals + recording.even_share * (1 + powers * even())
        return (totals - 1) / powers

    @cached_property
    def breaks(self) -> Floats:
        """Offsets on both sides of each heap, between which a value's density is smooth."""
        marks = [grid.marks for grid in self.sample.recording.grids]
        return wrap(np.add.outer(np.concatenate([[], *marks]) - self.centre, [-SAME, SAME]).ravel())

    def stand_ins(self, sample: Sample) -> tuple[Floats, Floats]:
        if not self.sample.recording.is_heaped:
            return sample.stand_ins
        offsets, counts = sample.distinct
        if not (loose := self.bins(offsets)[0][2] == 1).any():
            return offsets, counts
        rest = Sample(offsets[loose], counts[loose])
        nodes, weights = rest.stand_ins
        return np.append(offsets[~loose], wrap(nodes + rest.centre)), np.append(counts[~loose], weights)

    def simulate(self, draws: Draws, n: int, rng: np.random.Generator) -> Floats:
        """n offsets from each draw. Each falls in a stratum at random."""
        sample, exposure = self.sample, self.sample.recording.exposure

        def written(exact: Floats) -> Floats:
            origin, step = float(sample.angles[0]), sample.resolution
            return sample.recording.rounded(exact + self.centre, origin, step, rng)

        if exposure is None:
            return wrap(written(draws.simulate(n, rng)) - self.centre)
        values, waiting = np.empty(len(draws) * n), np.arange(len(draws) * n)
        strata = rng.choice(len(self.shares), len(values), p=self.shares)
        chances = exposure.levels / exposure.levels.max(1, keepdims=True)
        for _ in range(_ROUNDS):
            if len(waiting):
                exact = draws[waiting // n].simulate(1, rng)[:, 0]
                seen = rng.random(len(exact)) < chances[strata[waiting], exposure.place(exact + self.centre)]
                values[waiting[seen]], waiting = written(exact[seen]) - self.centre, waiting[~seen]
        if len(waiting):
            values[waiting] = self._from_table(draws, waiting // n, strata[waiting], rng)
        return wrap(values).reshape(len(draws), n)

    def _from_table(
        self, draws: Draws, rows: np.ndarray, strata: np.ndarray, rng: np.random.Generator
    ) -> Floats:
        """One value for each of these rows of the draws, from the chances of every outcome."""
        (values, masses), found = self._outcomes, np.empty(len(rows))
        pairs, owners = np.unique(rows * len(masses) + strata, return_inverse=True)
        size = _BLOCK // len(values)
        for first in range(0, len(pairs), size):
            row, stratum = np.divmod(pairs[first : first + size], len(masses))
            with np.errstate(divide="ignore"):
                log_p = self.log_mean(values, self.density_of(draws[row])) + np.log(masses[stratum])
            # Each row's chances add up to 1, so one running total serves them all.
            running = np.cumsum(np.exp(log_p - log_sum_exp(log_p)[:, None]))
            own = (owners >= first) & (owners < first + size)
            levels = owners[own] - first + rng.uniform(1e-9, 1 - 1e-9, np.count_nonzero(own))
            found[own] = values[np.searchsorted(running, levels) % len(values)]
        return found
