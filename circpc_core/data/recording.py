"""How angles came to be recorded: on which grids, and under how much exposure.

A value's probability is its exposure times a weighted sum of bins, over a normaliser.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from circpc_core.angles import TAU, Floats, floats, wrap

Places = NDArray[np.intp]

# Angles closer than this are the same recorded value.
SAME = 1e-8
# Any finer grid is summed over this many cells.
MOST_CELLS = 1440


@dataclass(frozen=True, eq=False)
class Grid:
    """Bins that go once round the circle, the value written for each, and the share of angles so recorded."""

    edges: Floats
    marks: Floats
    share: float = 1.0

    @cached_property
    def widths(self) -> Floats:
        return np.diff(self.edges)

    def place(self, angles: Floats) -> Places:
        """The bin that holds each angle."""
        turned = np.mod(angles - self.edges[0], TAU) + self.edges[0]
        return np.searchsorted(self.edges[1:-1], turned, side="right")

    def bins(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """The centre, width and share of the bin that each value names. The share is 0 if it names none."""
        place = self.place(values)
        is_mark = np.abs(wrap(values - self.marks[place])) < SAME
        return self.edges[place] + self.widths[place] / 2, self.widths[place], self.share * floats(is_mark)


@dataclass(frozen=True, eq=False)
class Exposure:
    """How closely each arc was watched: step functions on `edges` from 0 to 2π, each with a mean of 1.

    `levels` has a row for each stratum. If there are several, `strata` gives each sample row's.
    """

    edges: Floats
    levels: Floats
    strata: Places | None = None

    @classmethod
    def of_arcs(cls, lower: Floats, upper: Floats, amounts: Floats, strata: Places) -> "Exposure":
        """From amounts that are each spread evenly over an arc, which may go round several times."""
        (first_turn, start), (last_turn, stop) = (np.divmod(ends, TAU) for ends in (lower, upper))
        edges = np.unique(np.concatenate([start, stop, np.linspace(0, TAU, 5)]))
        edges = np.append(edges[:-1][np.diff(edges) > SAME], TAU)
        steps, heights = np.zeros((strata.max() + 1, len(edges))), amounts / (upper - lower)
        np.add.at(steps[:, 0], strata, heights * (last_turn - first_turn))
        np.add.at(steps, (strata, np.searchsorted(edges, start - SAME)), heights)
        np.add.at(steps, (strata, np.searchsorted(edges, stop - SAME)), -heights)
        levels = np.cumsum(steps, 1)[:, :-1]
        levels *= levels > 1e-12 * levels.max(1, keepdims=True)
        return cls(edges, levels / np.maximum(levels @ np.diff(edges) / TAU, 1e-300)[:, None])

    def for_rows(self, strata: Places) -> "Exposure":
        """For rows in these strata. Strata that are alike become one."""
        present, codes = np.unique(strata, return_inverse=True)
        _, kept, alike = np.unique(self.levels[present].round(9), True, True, axis=0)
        return Exposure(self.edges, self.levels[present[kept]], alike[codes] if len(kept) > 1 else None)

    @property
    def is_even(self) -> bool:
        return bool(np.abs(self.levels - 1).max() < 1e-9)

    def shares(self, weights: Floats) -> Floats:
        """Each stratum's share of the observations, given how many each row holds."""
        if self.strata is None:
            return np.ones(1)
        return floats(np.bincount(self.strata, weights, len(self.levels))) / weights.sum()

    def place(self, angles: Floats) -> Places:
        return np.searchsorted(self.edges[1:-1], np.mod(angles, TAU), side="right")

    def within(self, lower: Floats, upper: Floats) -> Floats:
        """The integral over each arc, shaped (stratum, arc)."""
        running = np.cumsum(np.pad(self.levels * np.diff(self.edges), ((0, 0), (1, 0))), 1)
        turns, ends = np.divmod([lower, upper], TAU)
        place = self.place(ends)
        totals = running[:, place] + self.levels[:, place] * (ends - self.edges[place]) + TAU * turns
        return np.where((found := totals[:, 1] - totals[:, 0]) > SAME, found, 0.0)

    def of_rows(self, angles: Floats) -> Floats:
        """The level under which each row was seen. A value on an edge takes the higher side."""
        stratum = 0 if self.strata is None else self.strata
        return np.maximum(*(self.levels[stratum, self.place(angles + side)] for side in (-SAME, SAME)))

    def pooled(self, angles: Floats, weights: Floats) -> "Exposure":
        """One step function for all the rows, in which each stratum counts as much as its own rate implies."""
        if self.strata is None:
            return self
        masses, shares = self.levels * np.diff(self.edges), self.shares(weights)
        seen, rates = np.bincount(self.place(angles), weights, masses.shape[1]), shares
        for _ in range(50):
            rates = shares / np.maximum(masses @ (seen / np.maximum(rates @ masses, 1e-300)), 1e-300)
            rates /= rates.sum()
        return Exposure(self.edges, (rates @ self.levels)[None])

    def score_statistic(self, angles: Floats, weights: Floats) -> float:
        """Rayleigh's statistic against the exposure alone, which is χ² on 2 degrees of freedom if that holds."""
        # Within an arc the observations are evenly spread, unless the arc is one bin.
        cells = np.linspace(0, TAU, MOST_CELLS + 1)
        middles, masses = (cells[1:] + cells[:-1]) / 2, self.within(cells[:-1], cells[1:]) / TAU
        unit, shares = np.array([np.cos(middles), np.sin(middles)]), self.shares(weights)
        means = masses @ unit.T
        spread = (unit * (shares @ masses)) @ unit.T - (means.T * shares) @ means
        excess = np.array([np.cos(angles), np.sin(angles)]) @ weights / weights.sum() - shares @ means
        return float(weights.sum() * excess @ np.linalg.pinv(spread) @ excess)


@dataclass(frozen=True, eq=False)
class Recording:
    """What `Sample.resolution` leaves unsaid. The default adds nothing.

    Angles on none of the `grids` are rounded to the sample's resolution. `sentences` say it all in words.
    """

    grids: tuple[Grid, ...] = ()
    exposure: Exposure | None = None
    sentences: tuple[str, ...] = ()

    @property
    def is_plain(self) -> bool:
        return not self.grids and self.exposure is None

    @property
    def even_share(self) -> float:
        """The share of angles that are rounded to the sample's resolution."""
        return max(0.0, 1 - math.fsum(grid.share for grid in self.grids))

    @property
    def is_heaped(self) -> bool:
        return bool(self.grids) and self.even_share > 0

    def take(self, rows: NDArray[Any]) -> "Recording":
        if self.exposure is None or self.exposure.strata is None:
            return self
        return replace(self, exposure=self.exposure.for_rows(self.exposure.strata[rows]))

    def pooled(self, angles: Floats, weights: Floats) -> "Recording":
        """The same for a sample whose rows will be rearranged."""
        return replace(self, exposure=self.exposure.pooled(angles, weights)) if self.exposure else self

    def joined(self, parts: Sequence[tuple["Recording", int]]) -> "Recording":
        """These grids, with the exposures of several samples, each beside its number of rows."""
        if all(own.exposure is None for own, _ in parts):
            return self
        each = [own.exposure or Exposure(floats([0, TAU]), np.ones((1, 1))) for own, _ in parts]
        edges = np.unique(np.concatenate([own.edges for own in each]))
        levels = np.vstack([own.levels[:, own.place((edges[1:] + edges[:-1]) / 2)] for own in each])
        firsts = np.cumsum([0, *(len(own.levels) for own in each[:-1])])
        strata = [
            first + (np.zeros(rows, np.intp) if own.strata is None else own.strata)
            for own, first, (_, rows) in zip(each, firsts, parts, strict=True)
        ]
        return replace(self, exposure=Exposure(edges, levels).for_rows(np.concatenate(strata)))

    def rounded(self, angles: Floats, origin: float, step: float, rng: np.random.Generator) -> Floats:
        """Exact angles as they would be written. The even grid has this step, and passes through `origin`."""
        angles, origin = np.mod(angles, TAU), origin % step if step else 0.0
        values = origin + step * np.round((angles - origin) / step) if step else angles.copy()
        chosen = np.searchsorted(np.cumsum([grid.share for grid in self.grids]), rng.random(angles.shape))
        for index, grid in enumerate(self.grids):
            values[chosen == index] = grid.marks[grid.place(angles[chosen == index])]
        return values

    def outcomes(self, origin: float, step: float) -> tuple[Floats, Floats]:
        """Every value that could be written, and 2π times its chance with no direction, by stratum."""
        grids = list(self.grids)
        if self.even_share:
            if step * MOST_CELLS < TAU - SAME:
                # Cells stand for many values each, and are moved a hair so that none is taken for a heap.
                origin, step = 100 * SAME, TAU / MOST_CELLS
            edges = (origin - step / 2) % step + step * np.arange(round(TAU / step) + 1)
            grids.append(Grid(edges, edges[1:] - step / 2, self.even_share))
        exposure = self.exposure or Exposure(floats([0, TAU]), np.ones((1, 1)))
        masses = np.hstack([own.share * exposure.within(own.edges[:-1], own.edges[1:]) for own in grids])
        values = np.mod(np.concatenate([own.marks for own in grids]) + SAME, TAU) - SAME
        order = np.argsort(values)
        starts = np.flatnonzero(np.diff(values[order], prepend=-1.0) > SAME)
        masses = np.add.reduceat(masses[:, order], starts, 1)
        return values[order][starts][masses.any(0)], masses[:, masses.any(0)]
