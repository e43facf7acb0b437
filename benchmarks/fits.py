"""Fits with summaries, diagnostics, LOO and WAIC, against the tutorial's method."""

from dataclasses import replace
from functools import partial

import numpy as np

import circpc_core as cpc
from benchmarks.baseline import SIX, six_wind_fits, tutorial_fit
from benchmarks.timing import Row, best_of, faster, peak_memory


def _compare(sample: cpc.Sample, engine: str) -> None:
    # A fresh copy, so that nothing the sample has worked out is reused.
    cpc.compare(replace(sample), SIX, engine).to_dict()


def _fit(angles: np.ndarray, engine: str) -> None:
    cpc.fit(angles, SIX[0], engine).to_dict()


def run() -> list[Row]:
    wind, six = cpc.load_example("wind"), six_wind_fits()
    angles = np.random.default_rng().vonmises(1.0, 2.0, 10_000)
    large = best_of(1, lambda: tutorial_fit(angles, SIX[0]))
    stan_fit = "import numpy, circpc_core as cpc; cpc.fit(numpy.random.default_rng().vonmises(1, 2, 10000)).to_dict()"
    plane = best_of(5, lambda: cpc.sensitivity_plane(replace(wind), SIX[0]))
    return [
        ("Six wind fits, Stan", faster(best_of(3, partial(_compare, wind, "stan")), six), "4×"),
        ("Six wind fits, exact", faster(best_of(30, partial(_compare, wind, "exact")), six), "1,000×"),
        ("10,000 angles, Stan", faster(best_of(3, partial(_fit, angles, "stan")), large), "50×"),
        ("10,000 angles, Stan: memory", peak_memory(stan_fit), "under 500 MB"),
        ("10,000 angles, exact", faster(best_of(30, partial(_fit, angles, "exact")), large), "3,000×"),
        ("100 × 100 (U, α) plane, against one wind fit", faster(plane, six / 6), "1×"),
    ]
