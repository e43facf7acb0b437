"""Is there a preferred direction at all?"""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from circpc_core.analysis import words
from circpc_core.analysis.fit import DEFAULT_SEED, as_sample
from circpc_core.analysis.fitted import Fitted
from circpc_core.angles import LOG_TAU, TAU, Floats
from circpc_core.data.angles.patterns import effective_rate
from circpc_core.data.sample import Sample
from circpc_core.engines.draws import Draws
from circpc_core.engines.pointwise import Scores
from circpc_core.engines.quadrature.posterior import exact_posteriors
from circpc_core.families import VON_MISES
from circpc_core.priors.direction import DirectionPrior
from circpc_core.priors.pc import pc_prior
from circpc_core.priors.prior import Prior

OPPOSED_MODES = (
    "Two opposed peaks cancel in these tests and can pass for no direction, so look at the rose too."
)


class UniformFit(Fitted):
    """The circular uniform, which has nothing to estimate."""

    title = "circular uniform"
    engine = "exact"

    def __init__(self, sample: Sample, seed: int = DEFAULT_SEED) -> None:
        self.sample, self.seed = sample, seed

    @cached_property
    def scores(self) -> Scores:
        counts = self.sample.distinct[1]
        return Scores(counts, *np.full((2, len(counts)), -LOG_TAU))

    @property
    def log_evidence(self) -> float:
        return -self.sample.n * LOG_TAU

    def draws(self, size: int | None, rng: np.random.Generator) -> Draws:
        return Draws.single(VON_MISES, np.zeros(size or 1), np.full(size or 1, -np.inf))

    def predictive(self, angles: Floats) -> Floats:
        return np.full(np.shape(angles), 1 / TAU)


def rayleigh_p(sample: Sample) -> float:
    """The Rayleigh test's p-value, by the usual approximation for finite n."""
    if sample.n == 1:
        return 1.0
    size, resultant = 1 + 2 * sample.n, 2 * sample.n * sample.mean_resultant_length
    return math.exp(-(resultant**2) / (size + math.sqrt(size**2 - resultant**2)))


@dataclass(frozen=True)
class DirectionTest:
    """Bayes factors set the prior given a positive concentration against the circular uniform."""

    log_bayes_factor: float
    # The posterior probability of no direction, if the prior gives that any.
    boundary_probability: float | None
    # With the prior's expected direction in place of any direction, if it has one.
    log_bayes_factor_expected: float | None
    # The classical test, which takes the rows as independent.
    rayleigh_p: float
    # Below 1 if the Bayes factors are tempered for serial dependence.
    eta: float
    verdict: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"caution": OPPOSED_MODES}


def direction_test(data: Sample | ArrayLike, prior: Prior | None = None) -> DirectionTest:
    sample, prior = as_sample(data), prior or pc_prior()
    versions = [prior.expecting(DirectionPrior()), *([prior] if prior.direction.kappa else [])]
    rate = effective_rate(sample)
    anywhere, *expected = exact_posteriors(sample, versions, rate)
    return DirectionTest(
        anywhere.evidence.log_bayes_factor,
        anywhere.boundary_probability if prior.boundary_mass else None,
        expected[0].evidence.log_bayes_factor if expected else None,
        rayleigh_p(sample),
        rate,
        words.direction_verdict(anywhere) + " This allows for the rows' serial dependence." * (rate < 1),
    )
