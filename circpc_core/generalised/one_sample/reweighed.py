"""Scores of a curve or a regression, which have too many parameters for one rate's draws to serve for another.

Each rate has a quick fit of its own to the whole sample, in which the held-out rows have no weight.
"""

from functools import cache

import numpy as np

from circpc_core.analysis.inputs import Inputs
from circpc_core.angles import Floats
from circpc_core.engines.choice import posteriors
from circpc_core.engines.progress import Progress
from circpc_core.generalised.calibration.scores import contributions
from circpc_core.generalised.one_sample.surfaces import Angles
from circpc_core.generalised.splits import Split
from circpc_core.model.loss import Loss

_DRAWS = 1000
# Log densities held at once.
_BLOCK = 2**22


class Reweighed:
    """Scores like those of `Posteriors`, shaped (η, 1)."""

    def __init__(self, split: Split, inputs: Inputs, progress: Progress) -> None:
        how, sample, self._progress = inputs.settings, split.whole, progress
        (self._whole,) = posteriors(sample, [inputs.model], "quick", how.seed, how.sampling, progress)
        self._held, self._seed = split.held_shares(), how.seed
        self._rows = np.flatnonzero(self._held)
        self._fitted = cache(self._fit)

    def _fit(self, eta: float, held_power: float) -> tuple[Floats, float]:
        """What each held-out row adds to the product score, or to the pooled one if it is fitted too; the evidence."""
        self._progress("Scoring the held-out angles", None)
        whole, rows = self._whole, self._rows
        draws, log_evidence = whole.under_powers(eta + (held_power - eta) * self._held, self._seed)
        draws, sample, terms = draws[:_DRAWS], whole.sample, np.zeros(len(self._held))
        codes = sample.subject_codes if whole.model.between else None
        units = rows if codes is None else codes[rows]
        for block in np.array_split(np.unique(units), 1 + len(rows) * _DRAWS // _BLOCK):
            if not len(own := rows[np.isin(units, block)]):
                continue
            # A subject is scored whole, at its first row, and any other row for one observation.
            places = own if codes is None else own[np.unique(codes[own], return_index=True)[1]]
            log_p = whole.log_p_held_out(draws, own) / (sample.weights[own] if codes is None else 1)
            level, counts = np.zeros(len(draws)), np.zeros(len(places))
            terms[places] = contributions(level, log_p, counts, "pooled" if held_power else "product")
        return terms, log_evidence

    def _counts(self) -> Floats:
        return self._held * (1 if self._whole.model.between else self._whole.sample.weights)

    def product(self, held_out: Angles, etas: Floats, betas: Floats) -> Floats:
        return np.array([[self._fitted(eta, 0.0)[0] @ self._counts()] for eta in etas.tolist()])

    def pooled(self, held_out: Angles, etas: Floats, betas: Floats) -> Floats:
        return np.array([[self._fitted(eta, 1.0)[1] - self._fitted(eta, 0.0)[1]] for eta in etas.tolist()])

    def parts(self, held_out: Angles, target: str, loss: Loss) -> tuple[Floats, Floats]:
        terms, counts = self._fitted(loss.eta, float(target == "pooled"))[0], self._counts()
        if (units := self._whole.sample.units) is None:
            return terms[self._rows], counts[self._rows]
        totals = np.bincount(units, terms * counts)[np.unique(units[self._rows])]
        return np.asarray(totals, float), np.ones(len(totals))
