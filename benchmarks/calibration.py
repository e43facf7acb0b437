"""Simulation-based calibration: draw parameters from the prior and data from them, then rank the truth.

If the posterior is right, the ranks are uniform.
"""

import itertools
import math

import numpy as np
from scipy.stats import kstest
from threadpoolctl import threadpool_limits

import circpc_core as cpc
from circpc_core.angles import Floats, wrap
from circpc_core.priors.prior import Prior

N = 20
WIDTHS = {"exact": 0.0, "16 compass points": math.pi / 8}
# Rates that keep κ and ρ within what a double can simulate.
PRIORS = [
    cpc.pc_prior(rate=3),
    cpc.pc_prior(base="point-mass"),
    cpc.pc_prior("wrapped-cauchy", rate=3),
    cpc.pc_prior("cardioid", alpha=0.25),
    cpc.pc_prior("cardioid", "cardioid"),
]


def ranks(prior: Prior, width: float, engine: str, replicates: int, seed: int = 0) -> tuple[Floats, Floats]:
    """Of the concentration, with ties at zero broken at random, and of the direction where there is one."""
    rng, concentrations, directions = np.random.default_rng(seed), [], []
    for replicate, z in enumerate(prior.coordinate_ppf(rng.random(replicates))):
        mu = rng.uniform(-math.pi, math.pi)
        angles = mu + prior.family.simulate(z, (N,), rng)
        sample = cpc.Sample.from_radians(np.round(angles / width) * width if width else angles, width)
        posterior = cpc.fit(sample, prior, engine, replicate).posterior
        none = posterior.boundary_probability
        if z == -np.inf:
            concentrations.append(none * rng.random())
        else:
            concentrations.append(none + (1 - none) * float(posterior.z.cdf(z)))
            directions.append(float(posterior.mu.cdf(wrap(mu - sample.centre))))
    return np.array(concentrations), np.array(directions)


def uniformity(found: Floats) -> float:
    """The Kolmogorov–Smirnov p-value."""
    return float(kstest(found, "uniform").pvalue)


if __name__ == "__main__":
    threadpool_limits(1)
    print(
        "| Prior | Data | Exact: concentration, direction | Stan: concentration, direction |\n|"
        + " --- |" * 4
    )
    for seed, (prior, kind) in enumerate(itertools.product(PRIORS, WIDTHS)):
        cells = [
            ", ".join(
                f"{uniformity(found):.2f}" for found in ranks(prior, WIDTHS[kind], engine, replicates, seed)
            )
            for engine, replicates in (("exact", 1000), ("stan", 200))
        ]
        print(f"| {prior.family.title}, {prior.base.title} base | {kind} | {' | '.join(cells)} |", flush=True)
