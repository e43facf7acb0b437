"""How often 90% intervals cover the weighted population's values: `python -m benchmarks.weights [STUDIES]`."""

import sys

import numpy as np
from scipy.optimize import brentq
from scipy.special import i0e, i1e

import circpc_core as cpc
from circpc_core.angles import Floats, wrap

DESIGNS = ("even lengths", "lognormal lengths", "power-law lengths", "long ones align", "long ones scatter")


def _study(design: str, n: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Angles about 0, and their weights."""
    lengths = rng.uniform(1, 3, n) if design == DESIGNS[0] else rng.lognormal(0, 1, n)
    lengths = 1 + rng.pareto(2, n) if design == DESIGNS[2] else lengths
    power = {"long ones align": 0.7, "long ones scatter": -0.7}.get(design, 0)
    return rng.vonmises(0, 3 * lengths**power), lengths


def coverage(design: str, n: int, studies: int, seed: int) -> tuple[float, float, float]:
    """For the direction and for κ, and the median effective size."""
    rng = np.random.default_rng(seed)
    angles, lengths = _study(design, 500_000, rng)
    length = np.average(np.cos(angles), weights=lengths)
    kappa, found = brentq(lambda k: i1e(k) / i0e(k) - length, 1e-3, 1e3), []
    for _ in range(studies):
        angles, lengths = _study(design, n, rng)
        sample = cpc.Sample.from_radians(angles).as_independent().with_weights(lengths)
        fit = cpc.fit(sample, engine="exact")
        arc, spread = fit.direction, fit.concentration
        found.append(
            (wrap(arc.lower) <= 0 <= wrap(arc.upper), spread.lower <= kappa <= spread.upper, sample.n)
        )
    hits, held, sizes = np.array(found, float).T
    return float(hits.mean()), float(held.mean()), float(np.median(sizes))


if __name__ == "__main__":
    for design in DESIGNS:
        for n in (50, 500):
            direction, concentration, size = coverage(design, n, int((sys.argv[1:] or ["300"])[0]), seed=n)
            print(f"{design}, {n} rows, worth {size:.0f}: direction {direction:.0%}, κ {concentration:.0%}")
