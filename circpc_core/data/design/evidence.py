"""What a sample's columns and order show of its design."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from circpc_core.angles import Floats
from circpc_core.data import dependence, order
from circpc_core.data.angles.ledger import glimpse
from circpc_core.data.dependence import Codes, Timeline, coded, count_of, crossed, signs_of_likeness
from circpc_core.data.design.columns import LEAST_FILLED, Columns, Order
from circpc_core.data.options import listed
from circpc_core.data.sample import Sample
from circpc_core.data.tables.table import Rows

# The p-values under which a column speaks. One whose name says what it is needs less evidence.
NAMED, UNNAMED = 0.05, 0.001
# A level for fewer subjects than this costs much if it is not needed, so it takes more evidence.
_MANY_SUBJECTS, _FOR_FEW = 10, 0.015


@dataclass(frozen=True, eq=False)
class Stretch:
    """Enough rows to judge an order by: their positions in the sample, and their ranks in time."""

    rows: Rows
    times: Codes


@dataclass(frozen=True, eq=False)
class Evidence:
    """The `sample` has its groups, and nothing else of a design. `sources` are the columns of its angles."""

    sample: Sample
    columns: Columns
    sources: list[str]

    def stretch(self, by: Order) -> Stretch:
        if by.ranks is None:
            return Stretch(rows := order.windows(len(self.sample.angles)), rows)
        last = np.searchsorted(np.cumsum(np.bincount(by.ranks + 1)[1:]), order.ENOUGH)
        rows = np.flatnonzero((by.ranks >= 0) & (by.ranks <= max(int(last), 50)))
        return Stretch(rows, by.ranks[rows])

    def cells(self, rows: Rows, label: str | None) -> Codes | None:
        groups = self.sample.cells
        own = self.columns.labels(label, rows) + 1 if label else None
        return crossed(own, None if groups is None else groups[rows])

    def _series(self, stretch: Stretch, label: str | None) -> tuple[Timeline, Floats, int]:
        cells = self.cells(stretch.rows, label)
        scores = signs_of_likeness(self.sample.angles[stretch.rows], cells)
        return Timeline.of(len(stretch.rows), stretch.times, cells), scores, count_of(cells)

    def chance_of_series(self, stretch: Stretch, label: str | None) -> float:
        """The p-value for rows that are independent, given the own direction of each label and group."""
        line, scores, centres = self._series(stretch, label)
        return line.chance(scores, centres)

    def share_untied(self, stretch: Stretch, label: str | None) -> float:
        """Near 1 if each label has one row at a time."""
        line = Timeline.of(len(stretch.rows), stretch.times, self.cells(stretch.rows, label))
        return len(line.strands) / len(line.ticks) if line.follows.mean() > 0.5 else 0.0

    def stations(self, stretch: Stretch, is_timed: bool) -> list[str | None]:
        """The labels that may each have a series of their own, likeliest first. None is one series for all."""
        named, unnamed = self.columns.repeated_subjects, self.columns.unnamed_labels
        if not is_timed:
            return [None, *named, *(name for name in unnamed if self._takes_turns(name, stretch.rows))]
        if len(stretch.rows) < 3 or self.share_untied(stretch, None) > 0.9:
            return [None, *named]
        parting = [name for name in named + unnamed if self.share_untied(stretch, name) > 0.9]
        return [*parting[:2], None, *(name for name in named if name not in parting)]

    def _takes_turns(self, name: str, rows: Rows) -> bool:
        codes = self.columns.labels(name, rows[:2000])
        period = len(np.unique(codes))
        return 1 < period < len(codes) / 4 and bool(np.mean(codes[period:] == codes[:-period]) > 0.9)

    @cached_property
    def _signs(self) -> Floats:
        return signs_of_likeness(self.sample.angles, self.sample.cells, self.sample.counts)

    def chance_of_label(self, name: str, by: Order | None = None, rows: Rows | None = None) -> float:
        """The p-value for labels that do not differ beyond their groups, and their own series in this order."""
        # In a long table each of these takes as long as parsing it did, and both let other threads run.
        with ThreadPoolExecutor(1) as pool:
            found, signs = pool.submit(self.columns.labels, name, rows), self._signs
        labels, sample = found.result(), self.sample
        if np.mean(is_known := labels >= 0) < LEAST_FILLED:
            return 1.0
        known = slice(None) if is_known.all() else is_known
        codes, kept = coded(labels[known]), known if rows is None else rows[known]
        weights, scores = None if sample.counts is None else sample.counts[kept], signs[:, kept]
        size = len(codes) if weights is None else weights.sum()
        # Labels with hardly a second row, or whose rows are copies of one, are not subjects.
        if size < 1.2 * count_of(codes) or all(
            np.abs(dependence.centred(scores[:, :end], codes[:end])).max() < 1e-7 for end in (2000, None)
        ):
            return 1.0
        cells = codes if sample.cells is None else coded(codes * count_of(sample.cells) + sample.cells[kept])
        # Subjects who are in several groups may differ throughout, or only in how they respond to them.
        ways = [(cells, count_of(sample.cells))] * bool(count_of(cells) < size)
        ways += [(codes, 1)] * (count_of(cells) > count_of(codes))

        def chance_given(inflation: float) -> float:
            return len(ways) * min(
                dependence.chance_of_clusters(scores, *way, inflation, weights) for way in ways
            )

        chance = chance_given(1.0)
        if by is None or chance > NAMED:
            return chance
        line, within, own_centres = self._series(stretch := self.stretch(by), name)
        if line.chance(within, own_centres) > NAMED or (by.ranks is None and self.sorting(stretch, name)):
            return chance
        # The inflation is itself uncertain, so a station needs clearer evidence.
        return 10 * chance_given(line.inflation(within, own_centres))

    def subject(self, by: Order | None) -> str | None:
        """The named label that differs most clearly, or a coarser one if that differs beyond it."""
        is_tally = self.sample.counts is not None
        named = self.columns.named("subject") if is_tally else self.columns.repeated_subjects
        chances = {name: self.chance_of_label(name, by) for name in named}
        codes = {name: coded(self.columns.labels(name)) for name in chances if chances[name] < NAMED}
        clear = [
            name for name in codes if count_of(codes[name]) >= _MANY_SUBJECTS or chances[name] < _FOR_FEW
        ]
        if len(clear) < 2:
            return next(iter(clear), None)
        best = min(clear, key=lambda name: (chances[name], -codes[name].max()))
        for name in sorted(clear, key=lambda name: -codes[name].max()):
            finer, coarser = codes[best], codes[name]
            if coarser.max() < finer.max() == count_of(crossed(finer, coarser)) - 1:
                means = dependence.totals(self._signs, finer) / np.bincount(finer)
                outer = coarser[np.unique(finer, return_index=True)[1]]
                if dependence.chance_of_clusters(dependence.centred(means, None), outer) < _FOR_FEW:
                    best = name
        return best

    def differing_labels(self) -> Iterator[str]:
        rows = glimpse(len(self.sample.angles), order.ENOUGH)
        chances = {
            name: self.chance_of_label(name, None, np.unique(rows)) for name in self.columns.unnamed_labels
        }
        return (name for name in sorted(chances, key=chances.__getitem__) if chances[name] < UNNAMED)

    def sorting(self, stretch: Stretch, label: str | None) -> str | None:
        """What explains neighbours that are alike, other than time."""
        cells = self.cells(stretch.rows, label)
        in_turn = np.lexsort([stretch.times] + ([] if cells is None else [cells]))
        rows, cells = stretch.rows[in_turn], None if cells is None else cells[in_turn]
        angles = self.sample.angles[rows]
        blocks, sorted_by = cells, list[str]()
        labels = {
            name: self.columns.labels(name, rows) + 1 for name in self.columns.measured if name != label
        }
        # A column may be in order only within the blocks of a later one.
        for name in [*labels, *labels]:
            runs = crossed(blocks, np.append(0, np.cumsum(np.diff(labels[name]) != 0)))
            is_sorted = any(map(order.runs_one_way, self.columns.steps(name, rows)))
            is_blocked = is_sorted or count_of(runs) == count_of(crossed(blocks, labels[name]))
            if count_of(runs) > len(rows) / 3:
                if is_sorted and not self.columns.roles[name] and not self._counts_rows(name, rows):
                    return f"the rows are sorted by {listed([name])}"
            elif is_blocked and count_of(runs) > count_of(blocks):
                blocks, sorted_by = runs, [*sorted_by, name]
                if order.chance_of_order(angles, blocks) > order.CLEAR_ORDER:
                    return f"the rows are sorted by {listed(sorted_by)}"
        if any(order.runs_one_way(steps, 0.62) for steps in self.columns.steps(self.sources[0], rows)):
            return order.BY_ANGLE
        return order.sorting_in(angles, cells) or (order.sorting_in(angles, blocks) if sorted_by else None)

    def _counts_rows(self, name: str, rows: Rows) -> bool:
        """Even steps are a row number or a clock, whatever the column is called."""
        steps = next(self.columns.steps(name, rows))
        return len(steps) > 0 and bool(np.mean(np.isclose(steps, np.median(steps))) > 0.8)
