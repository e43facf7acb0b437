"""Comparing groups with the subject as the unit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import i0e

from circpc_core.analysis.traits import Pool, kappa_near
from circpc_core.angles import LOG_TAU, Floats, circular_mean, versine
from circpc_core.data.sample import Sample
from circpc_core.data.subject_means import subject_means, subject_sums
from circpc_core.engines.quadrature import measure
from circpc_core.engines.search import adapt, relative
from circpc_core.priors.pc import pc_prior
from circpc_core.special.bessel import log_i0e
from circpc_core.special.chebyshev import Curve
from circpc_core.special.sums import log_sum_exp

# On how closely subjects' own differences agree. Its tail is nearly level in log κ, as a t-test's would be.
RESPONSE_PRIOR = pc_prior()
_Z_RANGE = (-8.0, 26.0)
_LEAST_VARIANCE = 1e-10


def by_subject(sample: Sample) -> pd.DataFrame:
    """Each subject's number of angles, its mean `direction`, and the variance of that as `noise`.

    `excess` is its scatter less its share of the whole, and `variance` what that would have if all were alike.
    """
    (labels, n, means, deficits), rows = subject_means(sample), sample.subject_codes
    direction, repeats = means + sample.centre, max(n[n > 1].sum(), 1)
    # One angle has no scatter about its own mean, and a few have too little.
    boost = (n / np.maximum(n - 1, 1) * (n > 1))[rows]
    scatter = versine(sample.angles - direction[rows]) * boost
    shortfall = min(float(sample.weights @ scatter / repeats), 0.99)
    # Angles that are equal only as recorded must not pass for perfect agreement.
    within = max(1 / float(kappa_near(shortfall)), sample.resolution**2 / 12, _LEAST_VARIANCE)
    excess = (scatter / shortfall - (boost > 0)) / repeats if shortfall > _LEAST_VARIANCE else 0 * scatter
    columns = {"n": n, "direction": direction, "noise": within / (n - deficits + 1e-3)}
    columns |= {"excess": subject_sums(sample, excess), "variance": subject_sums(sample, excess**2 * boost)}
    return pd.DataFrame(columns, index=labels)[n > 0]


def scatter_stretch(tables: Sequence[pd.DataFrame], rate: float) -> float:
    """How much less sure groups' differences in concentration are, since subjects have concentrations of their own.

    What a subject brings to every group cancels. `rate` is what the fits already allow for.
    """
    excess = pd.concat([own.excess * math.sqrt(len(own) / max(len(own) - 1, 1)) for own in tables])
    seen = (excess**2).sum() - (excess.groupby(level=0).sum() ** 2).sum() / len(tables)
    foreseen = sum(own.variance.sum() for own in tables) * (1 - 1 / len(tables))
    return math.sqrt(max(1.0, rate * seen / foreseen)) if foreseen else 1.0


@dataclass(frozen=True)
class PairedTurn:
    """The common difference in direction, and the evidence that it is not 0."""

    subjects: int
    marginal: Curve
    log_bayes_factor: float


def _pool(angles: pd.Series, noise: pd.Series, z: Floats) -> Pool:
    """Of angles that scatter with concentration exp(z), each blurred by its own noise. Like noises go together."""
    pools = []
    for rung, own in angles.groupby(np.round(4 * np.log(noise))):
        mean, kappa = circular_mean(own), 1 / (np.exp(-z) + math.exp(rung / 4))
        deficit = float(versine(own - mean).sum())
        pull = kappa * (len(own) - deficit) * np.exp(1j * mean)
        pools.append(Pool(-len(own) * log_i0e(np.log(kappa)) - kappa * deficit, pull))
    return sum(pools[1:], pools[0])


def paired_turn(first: pd.DataFrame, second: pd.DataFrame) -> PairedTurn | None:
    """Each subject's own difference is one von Mises angle. None unless two subjects are in both groups.

    Subjects who are in only one of the groups add the difference between their mean directions.
    """
    both = first.index.intersection(second.index)
    if len(both) < 2:
        return None
    z = np.append(np.arange(*_Z_RANGE, min(0.2, 1 / math.sqrt(len(first) + len(second)))), _Z_RANGE[1])
    log_masses = measure.log_masses(RESPONSE_PRIOR, z, np.gradient(z), (True, True))
    ours, theirs = first.loc[both], second.loc[both]
    paired = _pool(ours.direction - theirs.direction, ours.noise + theirs.noise, z)
    others = [own.drop(both) for own in (first, second)]
    apart = [_pool(own.direction, own.noise, z) for own in others] if all(map(len, others)) else []

    def log_likelihood(turns: Floats) -> Floats:
        fall = np.abs(paired.pull) * versine(turns[:, None] - np.angle(paired.pull))
        found = log_sum_exp(log_masses + paired.log_peak - fall)
        if apart:
            joint = apart[0] + Pool(apart[1].log_peak, apart[1].pull * np.exp(1j * turns[:, None]))
            found += log_sum_exp(log_masses + joint.log_peak + np.log(i0e(np.abs(joint.pull))))
        return found[None]

    guesses = [paired.pull[-1], *([apart[0].pull[-1] * apart[1].pull[-1].conj()] if apart else [])]
    trials = np.unique(np.append(np.linspace(-math.pi, math.pi, 13), np.angle(guesses)))
    mesh, (values,) = adapt(log_likelihood, trials, 1e-5, math.pi)
    log_evidence = float(log_sum_exp(values + np.log(mesh.weights))) - LOG_TAU
    return PairedTurn(
        len(both), Curve(mesh, relative(values)), log_evidence - log_likelihood(np.zeros(1)).item()
    )
