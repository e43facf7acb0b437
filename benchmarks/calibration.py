"""Simulation-based calibration: draw parameters from the prior and data from them, then rank the truth.

If the posterior is right, the ranks are uniform.
"""

import itertools
import math
import sys
from collections.abc import Callable

import numpy as np
from scipy.stats import kstest
from threadpoolctl import threadpool_limits

import circpc_core as cpc
from benchmarks import curve_calibration, regression_calibration
from benchmarks.data import on_subjects, recorded
from benchmarks.timing import print_row, table_head
from circpc_core.angles import Floats, wrap
from circpc_core.model.draws import Draws
from circpc_core.model.model import TITLES, USUAL_BETWEEN
from circpc_core.model.shapes import BETWEEN, MIXTURES, Shape
from circpc_core.priors.prior import Prior

N = 20
# Of the subjects in a two-level study.
SIZES = (1, 2, 3, 4, 5, 9)
WIDTHS = {"exact": 0.0, "16 compass points": math.pi / 8}
# Rates that keep κ and ρ within what a double can simulate.
PRIORS = [
    cpc.pc_prior(rate=3),
    cpc.pc_prior(base="point-mass"),
    cpc.pc_prior("wrapped-cauchy", rate=3),
    cpc.pc_prior("cardioid", alpha=0.25),
    cpc.pc_prior("cardioid", "cardioid"),
]
_MIXTURES = ("background", "opposed", "2", "2+background", "3")

# A rank needs far fewer draws than a summary does.
_BRIEF = cpc.Sampling(warmup=400, draws=250)


def ranks(prior: Prior, width: float, engine: str, replicates: int, seed: int = 0) -> tuple[Floats, Floats]:
    """Of the concentration, with ties at zero broken at random, and of the direction where there is one."""
    rng, concentrations, directions = np.random.default_rng(seed), [], []
    for replicate, z in enumerate(prior.coordinate_ppf(rng.random(replicates))):
        mu = rng.uniform(-math.pi, math.pi)
        sample = recorded(mu + prior.family.simulate(z, (N,), rng), width)
        posterior = cpc.fit(sample, prior, engine, replicate).posterior
        none = posterior.boundary_probability
        if z == -np.inf:
            concentrations.append(none * rng.random())
        else:
            concentrations.append(none + (1 - none) * float(posterior.z.cdf(z)))
            directions.append(float(posterior.mu.cdf(wrap(mu - sample.centre))))
    return np.array(concentrations), np.array(directions)


def _mixture_from_prior(modes: Shape, prior: Prior, rng: np.random.Generator) -> Draws:
    mu, z = (
        rng.uniform(-math.pi, math.pi, modes.components),
        prior.coordinate_ppf(rng.random(modes.components)),
    )
    mu[modes.directions :], z[modes.peaks :] = mu[0] + math.pi, -np.inf
    weight = rng.dirichlet(np.ones(modes.components))
    return Draws(prior.family, mu[None], z[None], weight[None], prior.family.z_limit)


def _label_free(draws: Draws, sample: cpc.Sample, centre: float, z_limit: float) -> Floats:
    """Quantities that do not depend on which mode is called the first, shaped (quantity, draw)."""
    return np.array(
        [
            draws.log_density(sample.angles - centre, sample.resolution).sum(1),
            draws.log_density(np.array([-centre]), 0.0)[:, 0],
            np.minimum(draws.z, z_limit).max(1),
            draws.weight.max(1),
        ]
    )


def mixture_ranks(
    modes: Shape, width: float, engine: str, replicates: int, seed: int = 0
) -> tuple[Floats, int]:
    """Of the data's likelihood, the density at angle 0, the largest κ and the largest weight; and Stan's runs."""
    rng, prior, found, in_stan = np.random.default_rng(seed), PRIORS[0], [], 0
    for replicate in range(replicates):
        truth = _mixture_from_prior(modes, prior, rng)
        sample = recorded(truth.simulate(N, rng)[0], width)
        if len(sample.distinct[0]) < 2:
            # Leaving a replicate out for its data alone biases no rank.
            continue
        posterior = cpc.fit(sample, prior, engine, replicate, modes=modes.name, sampling=_BRIEF).posterior
        draws, in_stan = posterior.draws(None, rng), in_stan + (posterior.engine == "stan")
        true = _label_free(truth, sample, 0.0, draws.z_limit)
        drawn = _label_free(draws, sample, sample.centre, draws.z_limit)
        found.append((drawn < true).mean(1) + rng.random(len(true)) * (drawn == true).mean(1))
    return np.array(found).T, in_stan


def subject_ranks(prior: Prior, width: float, engine: str, replicates: int, seed: int = 0) -> list[Floats]:
    """Of the concentration within subjects, that between them, and the common direction where there is one."""
    rng, within, between, directions = np.random.default_rng(seed), [], [], []
    codes = np.repeat(np.arange(len(SIZES)), SIZES)
    for replicate in range(replicates):
        z, w = (
            prior.coordinate_at(below := rng.random(), 1 - below),
            USUAL_BETWEEN.coordinate_ppf(rng.random()),
        )
        mu = rng.uniform(-math.pi, math.pi)
        own = rng.vonmises(mu, np.exp(w), len(SIZES))
        sample = on_subjects(recorded(own[codes] + prior.family.simulate(z, codes.shape, rng), width), codes)
        try:
            posterior = cpc.fit(sample, prior, engine, replicate, sampling=_BRIEF).posterior
        except cpc.InputError:
            # The prior's far tail is past the engine's limit. Leaving out a replicate for its data biases no rank.
            continue
        none = posterior.boundary_probability
        within.append(float(posterior.z.cdf(z)))
        if w == -np.inf:
            between.append(none * rng.random())
        else:
            between.append(none + (1 - none) * float(posterior.marginal(BETWEEN).cdf(w)))
            directions.append(float(posterior.mu.cdf(wrap(mu - sample.centre))))
    return [np.array(own) for own in (within, between, directions)]


def uniformity(found: Floats) -> float:
    """The Kolmogorov–Smirnov p-value."""
    return float(kstest(found, "uniform").pvalue)


def _one_mode_table() -> None:
    print(table_head("Prior", "Data", "Exact: concentration, direction", "Stan: concentration, direction"))
    for seed, (prior, kind) in enumerate(itertools.product(PRIORS, WIDTHS)):
        cells = [
            ", ".join(
                f"{uniformity(found):.2f}" for found in ranks(prior, WIDTHS[kind], engine, replicates, seed)
            )
            for engine, replicates in (("exact", 1000), ("stan", 200))
        ]
        print_row(f"{prior.family.title}, {prior.base.title} base", kind, *cells)


def _mixture_table(engine: str, replicates: int) -> None:
    print(
        table_head(
            "Mixture", "Data", "Likelihood", "Density at 0", "Largest κ", "Largest weight", "Stan's runs"
        )
    )
    for seed, (name, kind) in enumerate(itertools.product(_MIXTURES, WIDTHS)):
        found, in_stan = mixture_ranks(MIXTURES[name], WIDTHS[kind], engine, replicates, seed)
        print_row(TITLES[name], kind, *(f"{uniformity(row):.2f}" for row in found), str(in_stan))


def _subjects_table() -> None:
    print(
        table_head("Prior", "Data", "Exact: within, between, direction", "Stan: within, between, direction")
    )
    for seed, (prior, kind) in enumerate(itertools.product([PRIORS[0], *PRIORS[2:4]], WIDTHS)):
        each = (subject_ranks(prior, WIDTHS[kind], *run, seed) for run in (("exact", 500), ("stan", 100)))
        cells = [f"{', '.join(f'{uniformity(found):.2f}' for found in own)} ({len(own[0])})" for own in each]
        print_row(f"{prior.family.title}, {prior.base.title} base", kind, *cells)


if __name__ == "__main__":
    threadpool_limits(1)
    tables: dict[str, Callable[[], object]] = {
        "one-mode": _one_mode_table,
        "mixtures": lambda: _mixture_table("quick", 100),
        "mixtures-stan": lambda: _mixture_table("stan", 60),
        "subjects": _subjects_table,
        "curve": curve_calibration.PARTS["quick"],
        "curve-stan": curve_calibration.PARTS["stan"],
        "regression": regression_calibration.tables,
    }
    for name in sys.argv[1:] or tables:
        tables[name]()
        print()
