"""The fitted model along one column, and the data beside it, reduced to what a figure can hold."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from circpc_core.analysis.effects.summary import Effects
from circpc_core.angles import TAU, Floats, wrap
from circpc_core.data.covariates import Covariate
from circpc_core.engines.marginals import ends
from circpc_core.model.columns import CYCLIC, FACTOR
from circpc_core.model.terms import MEAN

MOST_POINTS = 1000
_GRID, _DRAWS, _MOST_LINES, _BINS = 81, 1000, 6, 12


class Line(NamedTuple):
    """Directions are continuous offsets from the sample's centre, and concentrations are themselves."""

    label: str
    x: Floats
    middle: Floats
    lower: Floats
    upper: Floats


def shown_rows(weights: Floats, most: int = MOST_POINTS) -> np.ndarray:
    """Every row that holds an angle, or else a fair choice of them."""
    rows = np.flatnonzero(weights > 0)
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def _mean_directions(directions: Floats) -> Floats:
    return np.angle(np.exp(1j * directions).sum(0))


@dataclass(frozen=True, eq=False)
class Along:
    """One `part` of the model as the column `name` varies. Any column that is not drawn is at its reference."""

    effects: Effects
    part: str
    name: str

    @property
    def column(self) -> Covariate:
        return self.effects.sample.columns[self.name]

    @cached_property
    def others(self) -> list[str]:
        """The part's other columns, with those that this one interacts with first."""
        terms = [own for own in self.effects.draws.design.terms if own.part == self.part]
        terms.sort(key=lambda own: self.name not in own.columns)
        return list(dict.fromkeys(name for own in terms for name in own.columns if name != self.name))

    @cached_property
    def split(self) -> Covariate | None:
        """The column that gives several lines: one that interacts with this, or a factor with few levels."""
        design = self.effects.draws.design
        for name in self.others:
            own, pair = design.columns[name], {name, self.name}
            interacts = any(term.part == self.part and set(term.columns) == pair for term in design.terms)
            if len(own.levels) <= _MOST_LINES and (own.levels or interacts):
                return self.effects.sample.columns[name]
        return None

    @property
    def held(self) -> list[str]:
        return [name for name in self.others if not self.split or name != self.split.name]

    @cached_property
    def _split_values(self) -> Floats:
        """A factor's levels, or else three of the column's own values, from low to high."""
        if self.split is None:
            return np.zeros(1)
        codes = self.effects.draws.design.columns[self.split.name].codes
        return np.array(
            codes or np.unique(np.quantile(self.split.values, [1 / 6, 0.5, 5 / 6], method="nearest"))
        )

    @cached_property
    def line_of_rows(self) -> np.ndarray:
        """The place of the line that is nearest to each of the sample's rows."""
        if self.split is None:
            return np.zeros(len(self.column.values), int)
        gaps = self.split.values[:, None] - self._split_values
        return np.abs(wrap(gaps) if self.split.kind == CYCLIC else gaps).argmin(1)

    def _rows(self, x: Any, line: Any) -> Floats:
        values = {self.name: x} | ({self.split.name: self._split_values[line]} if self.split else {})
        return self.effects.draws.design.rows(values)

    def _grid(self, line: int) -> Floats:
        if self.column.kind == FACTOR:
            return np.array(self.effects.draws.design.columns[self.name].codes)
        if self.column.kind == CYCLIC:
            return np.linspace(0, TAU, _GRID)
        is_own = (self.line_of_rows == line) & (self.effects.sample.weights > 0)
        seen = self.column.values[is_own if is_own.any() else slice(None)]
        return np.linspace(seen.min(), seen.max(), _GRID)

    def _line(self, line: int) -> Line:
        draws, x = self.effects.draws, self._grid(line)
        draws, rows = draws[:: math.ceil(len(draws) / _DRAWS)], self._rows(x, line)
        label, bounds = (
            self.split.format(self._split_values[line]) if self.split else "",
            ends(self.effects.level),
        )
        if self.part != MEAN:
            return Line(label, x, *draws.family.concentration(np.quantile(draws.zs(rows), [0.5, *bounds], 0)))
        middle = _mean_directions(directions := draws.directions(rows))
        lower, upper = np.quantile(wrap(directions - middle), bounds, 0)
        if self.column.kind != FACTOR:
            middle = np.unwrap(middle)
            middle += wrap(middle.mean()) - middle.mean()
        return Line(label, x, middle, middle + lower, middle + upper)

    @cached_property
    def lines(self) -> list[Line]:
        return [self._line(line) for line in range(len(self._split_values))]

    def points(self, rows: np.ndarray) -> Floats:
        """These rows' angles within half a turn of their lines, less what the held columns and subjects add."""
        found, residuals = np.zeros(len(rows)), self.effects.posterior.mean_residuals[rows]
        for place, line in enumerate(self.lines):
            is_own = self.line_of_rows[rows] == place
            found[is_own] = np.interp(self.column.values[rows[is_own]], line.x, line.middle)
        return found + residuals


def residual_means(effects: Effects, name: str) -> tuple[Floats, Floats]:
    """Of all the rows: the mean residual at each level, or in each of a few slices of equal size."""
    column, weights = effects.sample.columns[name], effects.sample.weights
    slices = column.values
    if column.kind != FACTOR:
        count = int(np.clip(len(weights) // 8, 2, _BINS))
        slices = np.searchsorted(np.quantile(column.values, np.arange(1, count) / count), column.values)
    residuals = effects.posterior.mean_residuals
    parts = (1.0, column.values, np.sin(residuals), np.cos(residuals))
    size, x, sine, cosine = (np.bincount(slices, weights * own) for own in parts)
    return x[size > 0] / size[size > 0], np.arctan2(sine, cosine)[size > 0]


def density_of_rows(
    effects: Effects, rows: np.ndarray, of_residuals: bool = False
) -> Callable[[Floats], Floats]:
    """The fitted density of an angle from any of these rows, each at its own values and with its own subject."""
    weights, draws = effects.sample.weights[rows], effects.draws
    order = np.argsort(effects.posterior.fitted[rows])
    chosen = rows[
        order[np.searchsorted(np.cumsum(weights[order]), (np.arange(100) + 0.5) / 100 * weights.sum())]
    ]
    draws, matrix = draws[:: math.ceil(len(draws) / 40)], draws.design.matrix[chosen]
    mu, z = draws.directions(matrix), draws.zs(matrix)
    mu = 0 * mu if of_residuals else mu - _mean_directions(mu) + effects.posterior.fitted[chosen]
    return lambda angles: np.exp(draws.family.log_density(angles[:, None] - mu.ravel(), z.ravel())).mean(1)
