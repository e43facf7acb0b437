"""Mixed rounding: finding the coarser grids on which some angles were recorded, and their shares.

A cheap comparison of each grid's marks with their neighbours clears most files. For the rest, the grids and a smooth
density are fitted together, and grids are added while they raise the likelihood by more than chance would.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from circpc_core.angles import TAU, Floats, floats, wrap
from circpc_core.data.angles.ledger import glimpse
from circpc_core.data.recording import MOST_CELLS, SAME, Grid
from circpc_core.data.sample import Sample

_STEPS = {
    "degrees": (0.5, 1, 2, 5, 10, 15, 20, 22.5, 30, 45, 90),
    "gradians": (1, 5, 10, 25, 50, 100),
    "hours": tuple(minutes / 60 for minutes in (1, 5, 10, 15, 30, 60)),
}
_FEWEST, _SCREENED = 12, 10_000
# The screen's chance of passing one grid in error, and the excess over the neighbours that it overlooks.
_CHANCE, _OVERLOOKED = 1e-4, 1.15
# Where counts fall away from the marks more steeply than this, the marks are real peaks.
_STEEPEST = 2.5
# What a grid must add to the log likelihood, and the least share that it may have.
_GAIN, _LEAST_SHARE = 6.0, 0.03
# A lone spike, such as a code for calm, is taken for one if it fits this much better than any grid.
_LONE = 5.0


def _candidates(sample: Sample, values: Floats, counts: Floats) -> list[Grid]:
    convention, fine = sample.convention, sample.resolution
    grids = []
    for step in _STEPS.get(convention.unit, ()):
        width = step * TAU / convention.span
        if not 1.5 * fine < width <= TAU / 4 + SAME or abs(TAU / width - round(TAU / width)) > 1e-6:
            continue
        edges = width * (np.arange(round(TAU / width) + 1) - 0.5)
        marks = edges[1:] - width / 2
        if not fine or abs(width / fine - round(width / fine)) < 1e-6:
            grids.append(Grid(edges, marks))
        elif step == 22.5 and math.isclose(convention.width(fine), 1):
            # In whole degrees, 22.5 is written as 22 or as 23.
            exact = np.round(marks / fine, 6)
            ways = [Grid(edges, fine * own) for own in (np.ceil(exact), np.floor(exact), np.round(exact))]
            grids.append(max(ways, key=lambda way: float(counts @ way.bins(values)[2])))
    return grids


def _is_excess(on: float, off: float, odds: float) -> bool:
    """Whether more values lie on the marks than these odds allow."""
    return bool(on and betainc(on, off + 1, _OVERLOOKED * odds / (1 + _OVERLOOKED * odds)) < _CHANCE)


def _is_heaped(grid: Grid, values: Floats, counts: Floats, fine: float) -> bool:
    """Whether the marks hold more than two rings of neighbours, carried on to a sharp peak, would give them."""
    place, steps, size = grid.place(values), round(grid.widths[0] / fine), len(grid.marks)
    reach = max(1, int(min(TAU / 360 / fine, steps / 5) + 1e-6))
    away = wrap(values - grid.marks[place])
    ring = np.where(np.abs(away) < SAME, 0, np.clip(np.ceil(np.abs(away) / (reach * fine) - 1e-6), 1, 3))
    by_mark = np.bincount(4 * place + ring.astype(np.intp), counts, 4 * size).reshape(-1, 4)
    if steps < 4:
        # There is no second ring. But with one peak, no value between two marks is rarer than both.
        lower = np.minimum(by_mark[:, 0], np.roll(by_mark[:, 0], -1))
        between = np.bincount((place - (away < 0)) % size, counts * (ring > 0), size)
        return _is_excess(lower.sum(), between.sum(), 1 / (steps - 1))
    if by_mark[top := by_mark[:, 0].argmax(), 1:].sum() < 6:
        # Nothing shows the shape of the highest peak, so the other marks must speak.
        by_mark[top] = 0
    on, near, far, beyond = by_mark.sum(0)
    inner, outer = 2 * reach, min(2 * reach, steps - 1 - 2 * reach)
    slope = max(1.0, (near + 1) / (far * inner / outer + 1))
    is_broad = far + beyond > near or (slope < _STEEPEST and near > 6)
    return bool(is_broad) and _is_excess(on, near + far, slope / (inner + outer / slope))


@dataclass(frozen=True, eq=False)
class _Tally:
    """The values that lie on some grid one by one, and the rest by cell of the circle."""

    counts: Floats
    cells: np.ndarray
    loose: Floats
    # The even grid's step, in cells.
    fine: float
    # For each grid, which values lie on it, and how much of each cell their bins hold.
    bins: list[tuple[np.ndarray, Floats]]

    @classmethod
    def of(cls, grids: list[Grid], values: Floats, counts: Floats, fine: float) -> "_Tally":
        size = min(round(TAU / fine), MOST_CELLS)
        cell = TAU / size
        cells = np.rint(values / cell).astype(np.intp) % size
        found = [grid.bins(values) for grid in grids]
        marked, bins = np.any([on for _, _, on in found], 0), []
        for centres, widths, on in found:
            away = np.abs(wrap(cell * np.arange(size) - centres[on > 0, None]))
            bins.append((on[marked] > 0, np.clip((widths[0] / 2 - away) / cell + 0.5, 0, 1)))
        loose = floats(np.bincount(cells[~marked], counts[~marked], size))
        return cls(counts[marked], cells[marked], loose, fine / cell, bins)

    def chances(self, density: Floats) -> Floats:
        """Of each value, shaped (value, way): on the even grid, on each of the others, and as a lone spike."""
        found = np.zeros((len(self.counts), len(self.bins) + 2))
        found[:, 0] = self.fine * density[self.cells]
        for way, (on, overlaps) in enumerate(self.bins, 1):
            found[on, way] = overlaps @ density
        found[self.counts.argmax(), -1] = 1
        return found

    def shares(self, chances: Floats, start: Floats, steps: int) -> tuple[Floats, float]:
        """By expectation–maximisation, with the log likelihood that they reach."""
        shares, loose = start / start.sum(), self.loose.sum() + 0.5
        for _ in range(steps):
            shares = shares * ((self.counts / (chances @ shares)) @ chances)
            shares[0] += loose
            shares /= shares.sum()
        return shares, float(self.counts @ np.log(chances @ shares) + loose * math.log(shares[0]))

    def density(self, ways: Floats) -> Floats:
        """Each cell's chance, smoothed over a width that follows the narrowness of the peaks."""
        size, n = len(self.loose), self.loose.sum() + self.counts.sum()
        density, shares, away = np.full(size, 1 / size), ways, np.fft.fftfreq(size, 1 / size)
        for _ in range(30):
            chances = self.chances(density)
            shares = self.shares(chances, shares, 5)[0]
            pulls = self.counts / (chances @ shares)
            seen = shares[0] * self.fine * np.bincount(self.cells, pulls, size)
            for share, (on, overlaps) in zip(shares[1:-1], self.bins, strict=True):
                seen += share * (pulls[on] @ overlaps)
            spread = math.exp(-density @ np.log(density)) / math.sqrt(TAU * math.e)
            kernel = np.exp(-0.5 * (away / max(0.7 * spread * n**-0.2, 0.8)) ** 2)
            smooth = np.fft.irfft(np.fft.rfft(self.loose + density * seen) * np.fft.rfft(kernel), size)
            density = np.maximum(smooth / smooth.sum(), 1e-12)
        return density

    def chosen(self, density: Floats, costs: Floats) -> Floats:
        """The share of each way, which is 0 for those that add less than their cost to the log likelihood."""
        chances = self.chances(density)
        single = np.eye(chances.shape[1])
        shares, height = self.shares(chances, single[0], 1)
        while True:
            used = floats(shares > 0)
            # Adding a way, dropping one, or putting one in the place of another.
            moves = [used + single[way] for way in np.flatnonzero(used == 0) if chances[:, way].any()]
            moves += [own - single[way] for way in np.flatnonzero(used)[1:] for own in (used, *moves)]
            best, top = shares, height + 1e-3
            for move in filter(lambda move: move.min() >= 0, moves):
                tried, reached = self.shares(chances, move, 60)
                reached -= float(costs @ move)
                if reached > top and (tried[1:-1][move[1:-1] > 0] >= _LEAST_SHARE).all():
                    best, top = tried, reached
            if best is shares:
                return shares
            shares, height = best, top


def _distinct(angles: Floats, weights: Floats) -> tuple[Floats, Floats]:
    values, rows = np.unique(angles, return_inverse=True)
    return values, floats(np.bincount(rows, weights))


def heaps(sample: Sample) -> tuple[Grid, ...]:
    """The grids, coarser than the sample's resolution, on which a share of its angles were recorded."""
    if sample.convention.unit not in _STEPS or sample.n < _FEWEST:
        return ()
    rows, fine = glimpse(len(sample.angles), _SCREENED), sample.resolution or 10 * SAME
    values, counts = _distinct(sample.angles[rows], sample.weights[rows])
    grids = _candidates(sample, values, counts)
    if not any(suspected := [_is_heaped(grid, values, counts, fine) for grid in grids]):
        return ()
    tally = _Tally.of(grids, *_distinct(sample.angles, sample.weights), fine)
    # Where two grids would explain the same heap, the finer is the likelier.
    costs = floats([0, *(_GAIN + 2 * grid.widths[0] for grid in grids), _GAIN + _LONE])
    shares = np.ones(len(costs))
    for _ in range(2):
        shares = tally.chosen(tally.density(floats(shares > 0)), costs)
    # Real peaks that happen to lie on a coarse grid can raise suspicion of a finer one.
    if not shares[1 : 2 + np.flatnonzero(suspected)[-1]].any():
        return ()
    shares = shares[:-1] / shares[:-1].sum()
    return tuple(
        Grid(own.edges, own.marks, w) for own, w in zip(grids, shares[1:].tolist(), strict=True) if w
    )
