"""Simulation-based calibration of the smooth curve, and how often its quick engine settles on awkward data.

python -m benchmarks.curve_calibration [quick] [stan] [patternless] [awkward]
"""

import math
import sys
import time
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
from scipy.stats import kstest
from threadpoolctl import threadpool_limits

import circpc_core as cpc
from benchmarks.data import on_subjects, recorded
from benchmarks.timing import duration, print_row, table_head
from circpc_core.angles import TAU, Floats, wrap
from circpc_core.engines.curve.posterior import quick_curve, stan_curve
from circpc_core.engines.importance.sampler import Unsettled
from circpc_core.engines.progress import silent
from circpc_core.model.curve import CurveDraws, prior_curves
from circpc_core.model.curve_basis import Basis
from circpc_core.model.model import Model
from circpc_core.model.shapes import CURVE

# The rate keeps κ within what the prior's basis resolves.
MODEL = Model(cpc.pc_prior(rate=3), CURVE)
_SAMPLERS = {"quick": quick_curve, "stan": partial(stan_curve, sampling=cpc.Sampling(2, 300, 200))}
# The number of angles, their bins' width, and the basis. With none, the fit chooses its own, as it does for users.
DESIGNS: dict[str, tuple[int, float, Basis | None]] = {
    "100 exact": (100, 0.0, None),
    "10 exact": (10, 0.0, None),
    "100 on 16 compass points": (100, TAU / 16, None),
    "100 exact, on a fixed stretch": (100, 0.0, Basis(((0.0, 0.1),))),
}


def _quantities(draws: CurveDraws, sample: cpc.Sample, centre: float) -> Floats:
    likelihood = draws.log_density(sample.angles - centre, sample.resolution).sum(1)
    at_zero, turn = (
        draws.log_density(np.array([-centre]), 0.0)[:, 0],
        wrap(draws.mu[:, 0] + centre - sample.centre),
    )
    return np.array([likelihood, at_zero, turn, draws.z[:, 0], draws.bends])


def ranks(design: str, engine: str, replicates: int, seed: int = 0) -> Floats:
    """Of the data's likelihood, the density at angle 0, the direction, the concentration and the bend."""
    (n, width, basis), rng, found = DESIGNS[design], np.random.default_rng(seed), []
    for replicate in range(replicates):
        truth = prior_curves(MODEL.prior, MODEL.bend, 1, rng, basis)
        sample = recorded(truth.simulate(n, rng)[0], width)
        turned = basis and replace(basis, lumps=tuple((at - sample.centre, size) for at, size in basis.lumps))
        posterior = _SAMPLERS[engine](sample, MODEL, replicate, progress=silent, basis=turned)  # type: ignore[operator]
        draws = cast(CurveDraws, posterior.draws(None, rng))
        found.append((_quantities(draws, sample, sample.centre) < _quantities(truth, sample, 0.0)).mean(1))
    return np.transpose(found)


def table(engine: str, replicates: int) -> None:
    print(table_head("Angles", "Likelihood", "Density at 0", "Direction", "Concentration", "Bend"))
    for seed, design in enumerate(DESIGNS):
        found = ranks(design, engine, replicates, seed)
        print_row(design, *(f"{kstest(row, 'uniform').pvalue:.2f}" for row in found))


def awkward(rng: np.random.Generator) -> cpc.Sample:
    """1 to 10,000 angles from up to four parts, each a peak or an even arc from 0.1° wide, and perhaps rounded."""
    n, parts = round(10 ** rng.uniform(0, 4)), rng.integers(1, 5)
    part = rng.choice(parts, n, p=rng.dirichlet(np.ones(parts)))
    places, widths = (
        rng.uniform(0, TAU, parts) * rng.choice([0.03, 1, 1]),
        10 ** rng.uniform(-2.75, 0.5, parts),
    )
    noise = np.where((rng.random(parts) < 0.75)[part], rng.normal(size=n), rng.uniform(-1, 1, n))
    return recorded(places[part] + widths[part] * noise, math.radians(rng.choice([0, 0, 0, 0.25, 1, 10, 45])))


def awkward_table(replicates: int, seed: int = 0) -> None:
    rng, model, seconds = np.random.default_rng(seed), Model(cpc.pc_prior(), CURVE), dict[str, list[float]]()
    for replicate in range(replicates):
        sample, start = awkward(rng), time.process_time()
        try:
            method = quick_curve(sample, model, replicate, silent).diagnostics["method"]
        except Unsettled:
            method = "handed to Stan"
        seconds.setdefault(method, []).append(time.process_time() - start)
    print(table_head("Settled by", "Samples", "Median time", "Longest"))
    for method, own in seconds.items():
        print_row(method, str(len(own)), duration(float(np.median(own))), duration(max(own)))


def _wandering(rng: np.random.Generator) -> cpc.Sample:
    return recorded(np.cumsum(rng.normal(0, 0.6, 300)), 0).as_series("rows")


def _with_subjects(rng: np.random.Generator) -> cpc.Sample:
    codes = np.repeat(np.arange(12), 20)
    return on_subjects(recorded(rng.vonmises(rng.uniform(0, TAU, 12)[codes], 8), 0), codes)


def _weighted(rng: np.random.Generator) -> cpc.Sample:
    return recorded(rng.uniform(0, TAU, 300), 0).with_weights(rng.lognormal(0, 1, 300))


# Studies whose angles are uniform in the long run.
_PATTERNLESS = {
    "60 independent angles": lambda rng: recorded(rng.uniform(0, TAU, 60), 0),
    "12 subjects of 20 angles, each with its own direction": _with_subjects,
    "A random walk of 300 steps with an SD of 34°": _wandering,
    "300 angles with log-normal weights": _weighted,
}


def patternless_table(replicates: int, seed: int = 0) -> None:
    print(table_head("Study", "A pattern is claimed"))
    for name, study in _PATTERNLESS.items():
        rng = np.random.default_rng(seed)
        fits = (cpc.fit(study(rng), engine="quick", modes="any") for _ in range(replicates))
        claims = sum(fit.posterior.evidence.log_bayes_factor > math.log(3) for fit in fits)
        print_row(name, f"{claims} of {replicates}")


PARTS = {
    "quick": partial(table, "quick", 500),
    "stan": partial(table, "stan", 50),
    "patternless": partial(patternless_table, 100),
    "awkward": partial(awkward_table, 100),
}

if __name__ == "__main__":
    threadpool_limits(1)
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
        print()
