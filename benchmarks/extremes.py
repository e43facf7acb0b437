"""Generated pairs of data and prior, extremes included. Each must get a right answer or a clear refusal.

The exact engine's answer is held against importance sampling over the plain sum of the angles' terms,
which shares none of its meshes, searches or closed forms. Some are also held against their mirror image.
"""

import math
import sys
import warnings
from collections import Counter
from dataclasses import dataclass, replace
from multiprocessing import Pool

import numpy as np
from scipy.special import logsumexp
from scipy.stats import qmc
from threadpoolctl import threadpool_limits

import circpc_core as cpc
from benchmarks.data import recorded
from benchmarks.timing import print_row, table_head
from circpc_core.analysis.fit import Fit
from circpc_core.angles import TAU, Floats, floats, wrap
from circpc_core.families import FAMILIES, WRAPPED_CAUCHY
from circpc_core.priors.prior import Prior

RIGHT, REFUSED = "right", "refused"
_BASES = [(family.name, base) for family in FAMILIES.values() for base in family.bases]
_BINS = (0, 0, 0, 4, 8, 36, 360, 3600)
_MIRRORED_EVERY = 5
# Importance sampling is tried with more draws before a gap is believed.
_DRAWS = (2**14, 2**17)


@dataclass(frozen=True)
class Case:
    sample: cpc.Sample
    prior: Prior
    eta: float
    beta: float

    def fit(self) -> Fit:
        return cpc.fit(self.sample, self.prior, "exact", eta=self.eta, beta=self.beta)

    def mirrored(self, turn: float) -> "Case":
        sample, expected = self.sample, self.prior.direction
        return Case(
            replace(sample, angles=(turn - sample.angles) % TAU),
            self.prior.expecting(replace(expected, mean=turn - expected.mean)),
            self.eta,
            self.beta,
        )


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _sample(rng: np.random.Generator) -> cpc.Sample:
    n, kappa = int(_log_uniform(rng, 1, 400)), _log_uniform(rng, 0.01, rng.choice([20, 3e3, 1e9]))
    angles = rng.vonmises(rng.choice([rng.uniform(0, TAU), 0, math.pi]), kappa, n)
    match rng.integers(8):
        case 0 | 1:
            second = rng.vonmises(rng.uniform(0, TAU), _log_uniform(rng, 0.1, 1e7), n)
            angles = np.where(rng.random(n) < rng.uniform(0, 0.8), second, angles)
        case 2:
            angles[0] = rng.uniform(0, TAU)
        case 3:
            angles[: rng.integers(n + 1)] = angles[0]
        case 4 if rng.random() < 0.3:
            angles = angles[0] + np.arange(n) * TAU / n
    sample = recorded(angles, TAU / bins if (bins := rng.choice(_BINS)) else 0.0)
    # Counts reach a million observations without a million rows.
    tallied = rng.random() < 0.1
    return (
        replace(sample, counts=floats(rng.integers(1, int(_log_uniform(rng, 2, 1e4)), n)))
        if tallied
        else sample
    )


def _prior(rng: np.random.Generator) -> Prior:
    family, base = _BASES[rng.integers(len(_BASES))]
    first, second = (_log_uniform(rng, 0.1, 1e3) for _ in range(2))
    rate, boundary = math.exp(rng.normal(0, rng.choice([1, 4]))), str(rng.choice(["keep", "condition"]))
    prior: Prior = cpc.pc_prior(family, base, rate=rate, boundary=boundary)
    match rng.integers(16):
        case 0:
            prior = cpc.gamma_prior(first, second / 10)
        case 1:
            prior = cpc.lognormal_prior(rng.normal(0, 4), _log_uniform(rng, 0.01, 3))
        case 2:
            prior = cpc.beta_prior(first, second, family)
        case 3:
            prior = cpc.pool([prior, cpc.beta_prior(first, second, family)], [1, rng.uniform(0.01, 3)])
    expected = cpc.DirectionPrior(rng.uniform(0, TAU), _log_uniform(rng, 0.1, 1e4))
    return prior.expecting(expected) if rng.random() < 0.15 else prior


def generated(seed: int) -> Case:
    rng = np.random.default_rng(seed)
    sample, prior = _sample(rng), _prior(rng)
    eta, beta = (_log_uniform(rng, *ends) if rng.random() < 0.1 else 1.0 for ends in ((0.01, 3), (0.4, 3)))
    return Case(sample, prior, eta, beta)


def _proposed_z(fit: Fit, levels: Floats) -> tuple[Floats, Floats]:
    """Mostly from the engine's answer; the rest from the prior and from everywhere, to find what it missed."""
    prior, marginal, (low, high) = fit.model.prior, fit.posterior.z, (-10, fit.model.prior.family.z_limit)
    own, vague, anywhere = np.split(levels, [len(levels) // 2, 3 * len(levels) // 4])
    z = np.concatenate(
        [marginal.ppf(own), prior.coordinate_at(vague, 1 - vague), low + (high - low) * anywhere]
    )
    z = np.clip(z, -1e30, 1e30)
    even = ((low <= z) & (z <= high)) / (high - low)
    return z, marginal.pdf(z) / 2 + np.exp(prior.log_density(z)) / 4 + even / 4


def _proposed_mu(fit: Fit, z: Floats, levels: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """From the engine's answer, or near the angles and their bins' edges, as narrowly as z allows."""
    sample, family, marginal = fit.sample, fit.model.prior.family, fit.posterior.mu
    offsets, counts = sample.distinct
    spread = offsets[np.searchsorted(np.cumsum(counts), np.array([0.1, 0.3, 0.5, 0.7, 0.9]) * sample.n)]
    edges = offsets[counts.argmax()] + sample.resolution * np.array([-0.5, 0, 0.5])
    anchors = np.concatenate([spread, edges, [0, fit.model.prior.direction.mean - sample.centre]])
    sharpness = family.sharpening * np.logaddexp(0, z)[:, None] + np.array([-1, math.log(sample.n) / 2])
    sharpness = np.column_stack([sharpness, np.full(len(z), -30.0)])
    chosen = sharpness[np.arange(len(z)), rng.integers(3, size=len(z))]
    near = rng.choice(anchors, len(z)) + WRAPPED_CAUCHY.simulate(chosen, z.shape, rng)
    mu = wrap(np.where(np.arange(len(z)) % 2, near, marginal.ppf(levels)))
    nearness = WRAPPED_CAUCHY.log_density((mu[:, None] - anchors)[:, None], sharpness[..., None])
    return mu, (marginal.pdf(mu) + np.exp(nearness).mean((1, 2))) / 2


def _gap_from_sampling(fit: Fit, size: int, rng: np.random.Generator) -> float:
    """The worst gap in the evidence and in the mass below each median, in units of its allowance."""
    sample, prior, posterior = fit.sample, fit.model.prior, fit.posterior
    levels = np.clip(qmc.Sobol(2, rng=rng).random(size), 1e-12, 1 - 1e-12)[rng.permutation(size)]
    z, z_density = _proposed_z(fit, levels[:, 0])
    seen = np.clip(z, -40, prior.family.z_limit)
    mu, mu_density = _proposed_mu(fit, seen, levels[:, 1], rng)
    offsets, counts = sample.distinct
    likelihood, parts = posterior.likelihood, np.split(np.column_stack([seen, mu])[..., None], size // 256)
    log_likelihood = np.concatenate(
        [
            likelihood.log_factor(likelihood.log_density(offsets - m, c), likelihood.penalty(c, m)) @ counts
            for c, m in (part.swapaxes(0, 1) for part in parts)
        ]
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        log_weights = log_likelihood + prior.log_density(z) - np.log(z_density * mu_density)
    log_weights += prior.direction.log_density(mu + sample.centre)
    log_weights -= posterior.evidence.log_bayes_factor + posterior.likelihood.log_uniform
    log_weights = np.nan_to_num(log_weights, nan=-np.inf, posinf=-np.inf)
    if abs(log_ratio := logsumexp(log_weights) - math.log(size)) > 0.5:
        return abs(log_ratio) / 0.05
    weights, middle_z, middle_mu = np.exp(log_weights), posterior.z.ppf(0.5), posterior.mu.ppf(0.5)
    estimates = np.array([weights, 2 * weights * (z < middle_z), 2 * weights * (mu < middle_mu)])
    errors = estimates.std(1) / math.sqrt(size)
    return float((np.abs(estimates.mean(1) - 1) / np.minimum(3 * errors + 1e-3, 0.15)).max())


def _invariants(fit: Fit) -> Floats:
    found = fit.to_dict()
    return np.array(
        [found["log_evidence"], found["elpd_loo"], found["waic"], *fit.posterior.z.ppf([0.05, 0.95])]
    )


def outcome(seed: int) -> str:
    """`RIGHT`, `REFUSED`, or what went wrong."""
    rng = np.random.default_rng([seed, 1])
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)
            case = generated(seed)
            fit = case.fit()
            found, _ = _invariants(fit), fit.explain(checked=seed % 4 == 0)
    except cpc.InputError:
        return REFUSED
    except Exception as error:
        return f"raised {error!r}"
    if not np.isfinite(found[[0, 3, 4]]).all():
        return "not finite"
    if not np.isfinite(found).all() and not fit.warnings:
        return "an undefined score with no warning"
    if all(_gap_from_sampling(fit, size, rng) > 1 for size in _DRAWS):
        return "differs from importance sampling"
    if seed % _MIRRORED_EVERY == 0:
        mirrored = _invariants(case.mirrored(rng.uniform(0, TAU)).fit())
        if not np.allclose(found, mirrored, rtol=1e-4, atol=1e-4, equal_nan=True):
            return "differs from its mirror image"
    return RIGHT


if __name__ == "__main__":
    threadpool_limits(1)
    seeds, tally = range(*map(int, sys.argv[1:] or ["10000"])), Counter[str]()
    with Pool() as workers:
        for seed, result in zip(seeds, workers.imap(outcome, seeds, 10), strict=True):
            tally[result] += 1
            if result not in (RIGHT, REFUSED):
                print(f"Seed {seed}: {result}", file=sys.stderr, flush=True)
    print(table_head("Outcome", "Pairs"))
    for result, number in tally.most_common():
        print_row(result, f"{number:,}")
    sys.exit(bool(set(tally) - {RIGHT, REFUSED}))
