"""Angles whose rows may share a subject or follow each other in time, and what they are then worth."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from circpc_core.angles import Floats
from circpc_core.data import dependence, order
from circpc_core.data.dependence import Codes, Timeline
from circpc_core.data.options import NONE
from circpc_core.data.rows import ALIKE, STATED, Design
from circpc_core.data.summaries import Angles

if TYPE_CHECKING:
    import pandas as pd

# Rows that are worth this share of their number, or more, are left as they are.
_NEARLY_INDEPENDENT = 0.95


@dataclass(frozen=True, eq=False)
class LinkedAngles(Angles):
    """`series` is what the user said puts the rows in time order: a column, "rows" or "none".

    `times` rank the rows in time, and `strands` part them into separate series. `subjects` call for the
    two-level model.
    """

    groups: "pd.Categorical | None" = None
    series: str | None = None
    subjects: "pd.Categorical | None" = None
    times: Codes | None = None
    strands: Codes | None = None
    design: Design = field(default_factory=Design)

    @cached_property
    def subject_codes(self) -> Codes | None:
        return None if self.subjects is None else dependence.coded(self.subjects.codes.astype(np.intp))

    @cached_property
    def cells(self) -> Codes | None:
        """Rows that share a code share a mean direction: they are of one group and one subject."""
        groups = None if self.groups is None else self.groups.codes.astype(np.intp)
        return dependence.crossed(self.subject_codes, groups)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline.of(len(self.angles), self.times, dependence.crossed(self.strands, self.cells))

    @cached_property
    def time_order(self) -> Codes:
        """The rows' positions, strand after strand. Rows at one time go by angle, whatever the file's order."""
        return np.lexsort([self.angles, self.timeline.ticks])

    @cached_property
    def is_series(self) -> bool:
        """As the user or the reader said, or else as the order of the rows shows. A tally's shows nothing."""
        if self.series == NONE or (self.is_tally and self.times is None):
            return False
        if self.series or self.design.is_series is not None:
            return bool(self.series or self.design.is_series)
        return order.shows_a_series(self.angles, self.cells)

    @cached_property
    def known_design(self) -> Design:
        """The design, with what the reader left open filled in."""
        why = self.design.why_series or (STATED if self.series else ALIKE * self.is_series)
        count = 0 if self.subjects is None else dependence.count_of(self.subject_codes)
        return replace(self.design, is_series=self.is_series, why_series=why, subjects=count)

    @property
    def has_dependent_rows(self) -> bool:
        return self.subjects is not None or self.is_series

    def rate_of(self, scores: Floats, within_subjects: bool = False) -> float:
        """The effective sample size over n for the worst served of these scores, shaped (parameter, row)."""
        rate = 1.0
        if self.is_series and len(self.distinct[0]) > 1:
            centres = dependence.count_of(self.cells)
            about_means = dependence.centred(scores, self.cells, self.counts)
            rate = max(1 / self.timeline.inflation(about_means, centres, self.counts), 2 * centres / self.n)
        if self.subject_codes is not None and not within_subjects:
            rate = min(rate, dependence.cluster_rate(scores, self.subject_codes, self.weights))
        return float(rate) if rate < _NEARLY_INDEPENDENT else 1.0

    @cached_property
    def rates(self) -> dict[object, float]:
        """Where other models keep what `rate_of` gave for their scores."""
        return {}

    @cached_property
    def curves(self) -> dict[object, Any]:
        """Where the smooth curves of these rows are kept, so that each is fitted once."""
        return {}

    @cached_property
    def serial_rate(self) -> float:
        """What the rows of a series are worth to a von Mises, given each group's and subject's own direction."""
        if not self.is_series:
            return 1.0
        turns = dependence.turns_within(self.angles, self.cells, self.weights)
        return self.rate_of(dependence.von_mises_scores(turns), within_subjects=True)

    @cached_property
    def effective_rate(self) -> float:
        """The effective sample size over n for a von Mises with no level for subjects."""
        if self.subject_codes is None:
            return self.serial_rate
        scores = dependence.von_mises_scores(self.angles - self.centre)
        return min(self.serial_rate, self.rate_of(scores))

    @cached_property
    def units(self) -> Codes | None:
        """Each row's independent unit: its subject or its block of time. None if each angle is its own."""
        if self.subject_codes is not None and self.subject_codes.max():
            return self.subject_codes
        if self.is_series:
            return self.timeline.blocks(1 / self.serial_rate)
        return np.arange(len(self.angles)) if self.weighted_by else None
