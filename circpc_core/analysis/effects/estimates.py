"""The size of each effect: a level against the first, a slope, or the swing of a cycle."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from circpc_core.angles import TAU, Floats, circular_mean, wrap
from circpc_core.data.covariates import Covariate
from circpc_core.data.sample import Sample
from circpc_core.engines.marginals import DirectionSummary, Interval, SampledMarginal, direction_summary
from circpc_core.model.columns import CYCLIC, FACTOR, NUMERIC, Coding
from circpc_core.model.regression_draws import RegressionDraws
from circpc_core.model.terms import MEAN, Term

_CYCLE = np.arange(72) * TAU / 72
# A column's own effect is told first, and the other column is what changes it.
_TOLD_FIRST = (CYCLIC, NUMERIC, FACTOR)


@dataclass(frozen=True, eq=False)
class Side:
    """One column of an effect. For a factor, `level` is the place of the level that is set against the first."""

    coding: Coding
    column: Covariate
    level: int = 0

    @property
    def name(self) -> str:
        return self.coding.name

    @property
    def kind(self) -> str:
        return self.coding.kind

    @property
    def label(self) -> str:
        return f"{self.name}={self.coding.levels[self.level]}" if self.level else self.name

    def ends(self, reach: float = 1.0) -> tuple[Any, Any]:
        """Two values to compare: levels, `reach` SDs each side of the mean, or opposite points of a cycle."""
        own = self.coding
        if own.kind == FACTOR:
            return own.codes[0], own.codes[self.level]
        if own.kind == CYCLIC:
            return _CYCLE[:36:6, None], _CYCLE[36::6, None]
        return own.centre - reach * own.scale, own.centre + reach * own.scale


@dataclass(frozen=True, eq=False)
class Effect:
    """Sizes are in radians of the model's circle, or in z, and per unit of any numeric column.

    A cycle's `size` is from its trough to its `peak`. `within` is the first column's whole effect at the second's
    level, and `overall` a numeric column's from its least value to its greatest.
    """

    name: str
    term: Term
    sides: tuple[Side, ...]
    size: Interval
    peak: DirectionSummary | None = None
    within: Interval | None = None
    overall: Interval | None = None

    @property
    def is_turn(self) -> bool:
        return self.term.part == MEAN

    @property
    def is_cycle(self) -> bool:
        return self.sides[0].kind == CYCLIC


def added(draws: RegressionDraws, part: str, values: Mapping[str, Any]) -> Floats:
    """What these values add to μ or to z, shaped (draw, value). Other columns are at their reference."""
    design = draws.design
    return (design.turns if part == MEAN else design.shifts)(draws.coefficients, design.rows(values))


def _cycle(draws: RegressionDraws, part: str, sides: tuple[Side, ...], level: float) -> dict[str, Any]:
    own, *others = sides
    if others:
        low, high = (added(draws, part, {own.name: _CYCLE, others[0].name: end}) for end in others[0].ends())
        curves = high - low
    else:
        curves = added(draws, part, {own.name: _CYCLE})
    curves = curves.reshape(len(draws), -1, len(_CYCLE))
    size = Interval.of_draws(np.ptp(curves, axis=2).max(1), level)
    if curves.shape[1] > 1:
        return {"size": size}
    phases = np.angle(curves[:, 0] @ np.exp(1j * _CYCLE))
    return {"size": size, "peak": direction_summary(SampledMarginal(phases), 0.0, level)}


def _straight(draws: RegressionDraws, part: str, sides: tuple[Side, ...], level: float) -> dict[str, Any]:
    own, *others = sides
    if not others and own.kind == NUMERIC:
        ends = [own.column.values.min(), own.column.values.max()]
        return {"overall": Interval.of_draws(np.diff(added(draws, part, {own.name: ends}))[:, 0], level)}
    if not others or others[0].kind != FACTOR:
        return {}
    low, high = own.ends(1e-3)
    change = np.diff(added(draws, part, {own.name: [low, high], others[0].name: others[0].ends()[1]}))[:, 0]
    if own.kind == NUMERIC:
        change = change / (high - low)
    elif part == MEAN:
        change = (mean := circular_mean(change)) + wrap(change - mean)
    return {"within": Interval.of_draws(change, level)}


def effects_of(draws: RegressionDraws, sample: Sample, term: Term, level: float) -> Iterator[Effect]:
    design = draws.design
    codings = [design.columns[name] for name in term.columns]
    each = [
        [Side(own, sample.columns[own.name], place) for place in range(1, len(own.levels)) or [0]]
        for own in codings
    ]
    by_name = {own.name: own for own in design.coefficients if own.term == term}
    for named in itertools.product(*each):
        name = ":".join(side.label for side in named)
        sides = tuple(sorted(named, key=lambda side: _TOLD_FIRST.index(side.kind)))
        if sides[0].kind == CYCLIC:
            yield Effect(name, term, sides, **_cycle(draws, term.part, sides, level))
        else:
            size = Interval.of_draws(draws.of(by_name[name].parameter), level)
            yield Effect(name, term, sides, size, **_straight(draws, term.part, sides, level))


def step_of(side: Side) -> float:
    """How many units of a numeric column a sentence speaks of: one, unless that is tiny or huge beside its SD."""
    scale = side.coding.scale
    if side.kind != NUMERIC or side.column.unit == "year" or 1 <= scale < 100:
        return 1.0
    return 10.0 ** math.floor(math.log10(scale))
