"""A regression's replicates. Each angle is seen with its row's effects taken out, as if at the reference row."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from circpc_core.analysis.replicates import Replicator
from circpc_core.angles import TAU, Floats, wrap
from circpc_core.data.dependence import Codes, coded, count_of, totals
from circpc_core.data.recording import Recording
from circpc_core.data.sample import Sample
from circpc_core.model.columns import FACTOR
from circpc_core.model.design import TermDesign
from circpc_core.model.draws import Draws
from circpc_core.model.regression_draws import RegressionDraws
from circpc_core.model.terms import SPREAD

_MOST_BINS, _FEWEST_IN_A_BIN = 8, 8


@dataclass(frozen=True, eq=False)
class ResidualReplicator(Replicator):
    @cached_property
    def _design(self) -> TermDesign:
        return TermDesign.of(self.posterior.sample, self.posterior.model.terms)

    @cached_property
    def _rows(self) -> Floats:
        return self._design.rows_of(self.sample)

    @cached_property
    def observed(self) -> Floats:
        posterior, found = self.posterior, self.posterior.draws_given_direction(200, np.random.default_rng(0))
        # A lowered rate shrinks the effects, and what it left would pass for a pattern.
        if posterior.model.loss.eta < 1:
            found = posterior.under_powers(np.ones(len(posterior.sample.angles)), 0)[0][:200]
        draws = cast(RegressionDraws, found)
        turns = np.angle(np.exp(1j * (draws.directions(self._rows) - draws.mu)).mean(0))
        return wrap(self.sample.angles - self.posterior.sample.centre - turns)

    @cached_property
    def shown(self) -> Sample:
        angles = (self.observed + self.posterior.sample.centre) % TAU
        return replace(self.sample, angles=angles, resolution=0.0, recording=Recording())

    def _at(self, rows: np.ndarray, mu: Floats, draws: Draws, rng: np.random.Generator) -> Floats:
        """One for each draw and each of these rows, about the mean directions `mu` at the reference row."""
        own, matrix = cast(RegressionDraws, draws), self._rows[rows]
        turns = own.directions(matrix) - own.mu
        each = Draws.single(own.family, mu + turns, own.zs(matrix))
        return wrap(self.posterior.likelihood.simulate(each, 1, rng).reshape(turns.shape) - turns)

    def _by_row(self, draws: Draws, rng: np.random.Generator) -> Floats:
        return self._at(np.arange(len(self._rows)), draws.own_directions(self.subjects, rng), draws, rng)

    def _pool(self, draws: Draws, mu: Floats, depth: int, rng: np.random.Generator) -> Floats:
        rows = rng.integers(len(self._rows), size=mu.shape[1] * depth)
        return self._at(rows, np.repeat(mu, depth, 1), draws, rng).reshape(*mu.shape, depth)

    @cached_property
    def _bins(self) -> dict[str, Codes]:
        """Of each column in the model: its levels, or runs of about equal count."""
        count = int(np.clip(len(self._rows) // _FEWEST_IN_A_BIN, 2, _MOST_BINS))
        found = {}
        for name, own in self._design.columns.items():
            values = self.sample.columns[name].values
            cuts = np.quantile(values, np.arange(1, count) / count)
            found[name] = coded(values if own.kind == FACTOR else np.searchsorted(cuts, values))
        return found

    def patterns(self, offsets: Floats) -> dict[str, dict[str, Floats]]:
        unit = np.exp(1j * offsets)
        found = {"turn": (unit * np.exp(-1j * np.angle(unit.mean(-1, keepdims=True)))).imag}
        # A series' replicates do not keep each row's own concentration.
        if not (self.sample.is_series and any(own.part == SPREAD for own in self._design.terms)):
            unit = np.exp(1j * self.within(offsets))
            found["spread"] = (unit * np.exp(-1j * np.angle(unit.mean(-1, keepdims=True)))).real
        return {
            name: {column: _unevenness(values, bins) for column, bins in self._bins.items()}
            for name, values in found.items()
        }


def _unevenness(values: Floats, bins: Codes) -> Floats:
    """χ² between the bins for each row of `values`, in standard deviations above its mean."""
    values = np.atleast_2d(values - values.mean(-1, keepdims=True))
    squares = (totals(values, bins) ** 2 / np.bincount(bins)).sum(1) / (values.var(1) + 1e-300)
    freedom = max(count_of(bins) - 1, 1)
    return (squares - freedom) / np.sqrt(2 * freedom)
