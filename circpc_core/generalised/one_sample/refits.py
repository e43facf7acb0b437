"""Scores of the two-level model, which is refitted at each η and β. Each held-out subject is a new one."""

from dataclasses import replace
from functools import cache

import numpy as np

from circpc_core.analysis.inputs import Inputs
from circpc_core.angles import Floats
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.subjects.factors import subjects_of
from circpc_core.engines.subjects.posterior import SubjectsPosterior
from circpc_core.errors import InputError
from circpc_core.generalised.calibration.scores import contributions, pooled_score, product_score
from circpc_core.generalised.one_sample.surfaces import Angles
from circpc_core.model.loss import Loss

_DRAWS = 2000


class Refits:
    """Scores like those of `Posteriors`. A loss that has no posterior scores −∞."""

    def __init__(self, inputs: Inputs, held_out: Angles, progress: Progress) -> None:
        self._inputs, self._progress = inputs, progress
        self._subjects = subjects_of(held_out.likelihood.sample, inputs.model)
        self._log_factors = cache(self._refit)

    def _refit(self, eta: float, beta: float) -> Floats:
        """Shaped (draw, held-out subject). Every refit takes the same random numbers, so scores are smooth."""
        self._progress("Scoring the held-out subjects", None)
        (sample, model, how), held_out = self._inputs, self._subjects.likelihood.sample
        try:
            posterior = SubjectsPosterior.of(sample, replace(model, loss=Loss(eta, beta)), silent)
        except InputError:
            if beta == 1:
                raise
            return np.full((1, len(self._subjects.labels)), -np.inf)
        draws = posterior.draws(_DRAWS, np.random.default_rng(how.seed))
        return self._subjects.log_factors_at(replace(draws, mu=draws.mu + sample.centre - held_out.centre))

    def _each(self, etas: Floats, betas: Floats) -> list[list[Floats]]:
        return [[self._log_factors(eta, beta) for beta in betas.tolist()] for eta in etas.tolist()]

    def product(self, held_out: Angles, etas: Floats, betas: Floats) -> Floats:
        return np.array(
            [[product_score(np.zeros(len(p)), p) for p in row] for row in self._each(etas, betas)]
        )

    def pooled(self, held_out: Angles, etas: Floats, betas: Floats) -> Floats:
        return np.array([[pooled_score(np.zeros(len(p)), p) for p in row] for row in self._each(etas, betas)])

    def parts(self, held_out: Angles, target: str, loss: Loss) -> tuple[Floats, Floats]:
        log_p = self._log_factors(loss.eta, loss.beta)
        counts = np.ones(log_p.shape[1])
        return contributions(np.zeros(len(log_p)), log_p, counts, target), counts
