"""The two-level posterior from Stan's draws. Leaving out a whole subject is too great a change for importance
sampling, so the scores come from quadrature, as the evidence does."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from circpc_core.angles import Floats, circular_mean, wrap
from circpc_core.data.dependence import count_of, crossed
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.marginals import SampledMarginal
from circpc_core.engines.posterior import Posterior
from circpc_core.engines.progress import Progress
from circpc_core.engines.scores import Scores
from circpc_core.engines.stan.build import PROGRAMS
from circpc_core.engines.stan.diagnostics import Chains
from circpc_core.engines.stan.programs import gain_inputs, prior_inputs
from circpc_core.engines.stan.recording import recording_inputs
from circpc_core.engines.stan.run import Sampling, run_nuts
from circpc_core.engines.subjects.cube import MU, W, Z
from circpc_core.engines.subjects.factors import W_LIMIT
from circpc_core.engines.subjects.posterior import SubjectsPosterior
from circpc_core.errors import InputError
from circpc_core.model.draws import Draws
from circpc_core.model.shapes import BETWEEN, CONCENTRATION, DIRECTION, Parameter

PROGRAM = PROGRAMS / "subjects.stan"
# Past these, Stan would not finish within its usual time limit.
MOST_SUBJECTS, MOST_ANGLES = 3000, 3000
_DEEPEST = 10


class SampledSubjects(SubjectsPosterior):
    engine = "stan"

    def __init__(self, exact: SubjectsPosterior, draws: Draws, run: Chains) -> None:
        super().__init__(exact.model, exact.together, exact.apart)
        self._exact, self._draws, self._run, self.chains = exact, draws, run, run.chains

    @property
    def without_noise(self) -> Posterior:
        return self._exact

    @cached_property
    def _marginals(self) -> dict[Parameter, Any]:
        given, whole = self._draws, self.with_boundary(self._draws, np.random.default_rng(0))
        each = {DIRECTION: wrap(given.mu), CONCENTRATION: whole.z, BETWEEN: given.of(BETWEEN)}
        return {parameter: SampledMarginal(values) for parameter, values in each.items()}

    @property
    def scores(self) -> Scores:
        return self._exact.scores

    @property
    def sampler_stats(self) -> dict[str, np.ndarray]:
        return self._run.steps

    @cached_property
    def diagnostics(self) -> dict[str, Any]:
        found = self._run.diagnostics(self._draws.seamless(self.parameters))
        return found | {"p_loo": self.scores.totals["p_loo"], "pareto_k_high": None}

    @property
    def sampling_warnings(self) -> list[str]:
        return self._run.warnings(self.diagnostics, "The exact engine has no such trouble.")

    def draws_given_direction(self, size: int | None, rng: np.random.Generator) -> Draws:
        return self._draws.resampled(size, rng)


def require_few_enough(likelihood: Likelihood) -> None:
    sample = likelihood.sample
    cells = 0 if likelihood.is_conjugate else count_of(crossed(sample.subject_codes, sample.places))
    if count_of(sample.subject_codes) > MOST_SUBJECTS or cells > MOST_ANGLES:
        raise InputError(
            f"Stan takes up to {MOST_SUBJECTS:,} subjects and, unless they are exact von Mises ones, {MOST_ANGLES:,} "
            "different angles among them. Use the exact engine, which gives the same posterior."
        )


def stan_inputs(exact: SubjectsPosterior) -> dict[str, Any]:
    """The program's data, with rough places and scales from the quadrature."""
    subjects, likelihood, between = exact.subjects, exact.likelihood, exact.model.prior_on(BETWEEN)
    tally, count = subjects.tally, len(subjects.labels)
    cells = slice(0 if likelihood.is_conjugate else tally.nnz)
    (low, z, high), (least, w, most) = (exact.together.marginal(own).ppf([0.16, 0.5, 0.84]) for own in (Z, W))
    vectors, mu = subjects.vectors(z := min(z, subjects.ceiling)), exact.together.marginal(MU)
    subjects.forget()
    return {
        **gain_inputs(exact.model, likelihood),
        **recording_inputs(likelihood, likelihood.sample.distinct[0][tally.indices[cells]]),
        **{f"between_{name}": value for name, value in prior_inputs(between).items()},
        "weights": tally.data[cells],
        "z_limit": likelihood.family.z_limit,
        "J": count,
        "sizes": subjects.sizes,
        "deficits": subjects.deficits,
        "means": subjects.means,
        "ends": tally.indptr[1:],
        "own_shares": subjects.strata,
        "w_limit": W_LIMIT,
        "z_centre": z,
        "z_scale": min(high - low, 10) / 2,
        "w_centre": w,
        "w_scale": (most - least) / 2,
        "mu_centre": circular_mean(mu.nodes, mu.weights),
        "pulls": np.abs(vectors) + 1e-9,
        "pull_means": np.angle(vectors),
    }


def sampled(exact: SubjectsPosterior, seed: int, sampling: Sampling, progress: Progress) -> SampledSubjects:
    # Smaller steps cope with the skew of a posterior that few subjects barely shape.
    is_vague = len(exact.subject_labels) < 8 or exact.evidence.log_bayes_factor < math.log(20)
    output = run_nuts(
        PROGRAM, stan_inputs(exact), seed, sampling, progress, 1.0, 0.95 if is_vague else 0.85, _DEEPEST
    )
    between: Floats = output["w"].reshape(-1, 1)
    draws = replace(Draws.single(exact.model.family, output["mu"], output["z"]), between=between)
    return SampledSubjects(exact, draws, Chains.of(output, _DEEPEST))
