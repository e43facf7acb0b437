"""How often learned rates give a true answer, on simulated studies.

`python -m benchmarks.rates advice|sources [REPLICATES [SEED]]` prints a table for the docs.
"""

import math
import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import circpc_core as cpc
from circpc_core.angles import TAU, Floats, wrap
from circpc_core.engines.marginals import DirectionSummary

Rng = np.random.Generator
TRUTH = 1.0


def _covers(arc: DirectionSummary) -> bool:
    return (TRUTH - arc.lower) % TAU <= arc.width


def _sample(angles: Floats) -> cpc.Sample:
    return cpc.Sample(angles % TAU, series="none")


def _strayed(rng: Rng, angles: Floats, share: float, at: float | None = None) -> Floats:
    strays = rng.uniform(0, TAU, len(angles)) if at is None else rng.vonmises(TRUTH + at, 20, len(angles))
    return np.where(rng.random(len(angles)) < share, strays, angles)


def _rows(n: int, kappa: float, share: float = 0.0, at: float | None = None) -> Callable[[Rng], cpc.Sample]:
    return lambda rng: _sample(_strayed(rng, rng.vonmises(TRUTH, kappa, n), share, at))


def _series(rng: Rng) -> cpc.Sample:
    drift = lfilter([math.sqrt(1 - 0.8**2)], [1, -0.8], rng.normal(size=400))[100:]
    return cpc.Sample((TRUTH + 0.5 * drift) % TAU, series="rows")


def _animals(rng: Rng, share: float) -> cpc.Sample:
    who = np.repeat(np.arange(12), 20)
    angles = _strayed(rng, rng.vonmises(TRUTH, 6, 12)[who] + rng.vonmises(0, 10, len(who)), share)
    return cpc.Sample(angles % TAU, subjects=pd.Categorical(who), series="none")


# Each study, and the losses that it is run with.
_BOTH = ("likelihood", "beta")
_STUDIES: dict[str, tuple[Callable[[Rng], cpc.Sample], tuple[str, ...]]] = {
    "Right model: 30 angles, κ = 2": (_rows(30, 2), _BOTH),
    "Right model: 100 angles, κ = 4": (_rows(100, 4), _BOTH),
    "Right model: 1,000 angles, κ = 20": (_rows(1000, 20), _BOTH),
    "15% uniform outliers: 100 angles, κ = 4": (_rows(100, 4, 0.15), _BOTH[:1]),
    "15% uniform outliers: 200 angles, κ = 8": (_rows(200, 8, 0.15), _BOTH),
    "15% outliers at 120°: 100 angles, κ = 8": (_rows(100, 8, 0.15, TAU / 3), _BOTH),
    "A series: 300 angles, AR(1) 0.8": (_series, _BOTH[:1]),
    "12 subjects × 20": (lambda rng: _animals(rng, 0), _BOTH[:1]),
    "12 subjects × 20, 15% outliers": (lambda rng: _animals(rng, 0.15), _BOTH[:1]),
}


def advice(replicates: int, rng: Rng) -> None:
    print("| Study | `--loss` | Leaves Bayes | Names outliers | Arc covers: advised | calibrated | Bayes |")
    for name, (simulate, losses) in _STUDIES.items():
        for loss in losses:
            rows = []
            for _ in range(replicates):
                found = cpc.learn_rate(simulate(rng), loss=loss)
                arcs = [_covers(fit.direction) for fit in (found.recommended, found.fit, found.bayes)]
                rows.append([found.recommended is not found.bayes, found.outliers is not None, *arcs])
            print(f"| {name} | {loss} |", *(f"{share:.0%} |" for share in np.mean(rows, 0)), flush=True)


def sources(replicates: int, rng: Rng) -> None:
    """The prior allows 5°. A multiple of None draws each offset from it."""
    limit = math.radians(5)
    kappa = cpc.DirectionPrior.within(0, 2 * limit).kappa
    print(
        "| Angles | Offset | Covers: learned | cut | Bayes | Width: learned | Bayes | Error: learned | Bayes |"
    )
    for few, many in ((20, 300), (60, 300), (200, 2000)):
        for multiple in (None, 0, 2, 4):
            rows = []
            for _ in range(replicates):
                offset = rng.vonmises(0, kappa) if multiple is None else multiple * limit
                pair = _sample(rng.vonmises(TRUTH, 8, few)), _sample(rng.vonmises(TRUTH + offset, 2.5, many))
                found = cpc.two_sources(*pair, kappa)
                arcs = [fit.direction for fit in (found.fit, found.cut, found.bayes)]
                rows.append([[_covers(arc), arc.width, float(wrap(arc.mean - TRUTH)) ** 2] for arc in arcs])
            covered, widths, squares = np.mean(rows, 0).T
            ratios = [*widths[::2] / widths[1], *np.sqrt(squares[::2] / squares[1])]
            cells = [*(f"{share:.0%}" for share in covered), *(f"{ratio:.2f}" for ratio in ratios)]
            offsets = "From the prior" if multiple is None else f"{5 * multiple}°"
            print(f"| {few} and {many:,} | {offsets} |", *(f"{cell} |" for cell in cells), flush=True)


if __name__ == "__main__":
    part, count, seed = [*sys.argv[1:], *["advice", "200", "1"][len(sys.argv) - 1 :]]
    {"advice": advice, "sources": sources}[part](int(count), np.random.default_rng(int(seed)))
