"""A von Mises sample with stray angles, under ordinary Bayes, a learning rate and the β-loss."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from circpc_core.analysis.fit import Fit, fit
from circpc_core.angles import DEGREES, TAU
from circpc_core.data.sample import Sample
from circpc_core.studies.replicates import check_sizes

N = 60
TRUE_DIRECTION, TRUE_KAPPA = math.radians(60), 8.0
STRAY_DIRECTION, STRAY_KAPPA = math.radians(180), 20.0
MOST_STRAYS = N // 4


@lru_cache(MOST_STRAYS + 1)
def contaminated(strays: int) -> Sample:
    """The same angles whatever the count, with that many, scattered through the rows, replaced by strays."""
    check_sizes(0, MOST_STRAYS, strays=strays)
    rng = np.random.default_rng(5)
    clean, stray = rng.vonmises(TRUE_DIRECTION, TRUE_KAPPA, N), rng.vonmises(STRAY_DIRECTION, STRAY_KAPPA, N)
    return Sample(np.where(rng.permutation(N) < strays, stray, clean) % TAU, convention=DEGREES)


@dataclass(frozen=True)
class Remedies:
    bayes: Fit
    tempered: Fit
    robust: Fit


@lru_cache(64)
def remedies(strays: int, rate: float) -> Remedies:
    """With η = `rate`, and with b = 1/β = `rate`. At a rate of 1, all three are Bayes."""
    sample = contaminated(strays)
    return Remedies(
        fit(sample, engine="exact"),
        fit(sample, engine="exact", eta=rate),
        fit(sample, engine="exact", beta=1 / rate),
    )
