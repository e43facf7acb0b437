"""Fits with summaries, diagnostics, LOO and WAIC, against the tutorial's method.

That takes the rows as independent and fits no curve, so the targets are for `series="none"` and `checked=False`.
The defaults, which test the rows for serial dependence and fit the smooth curve as well, are timed too.
"""

from dataclasses import replace
from functools import partial

import numpy as np

import circpc_core as cpc
from benchmarks.baseline import SIX, six_wind_fits, tutorial_fit
from benchmarks.timing import Row, best_of, faster, peak_memory

_REPEATS = {"Stan": 3, "exact": 30}


def _compare(sample: cpc.Sample, engine: str, series: str | None, checked: bool) -> None:
    # A fresh copy, so that nothing the sample has worked out is reused.
    cpc.compare(replace(sample), SIX, engine, series=series).to_dict(checked)


def _fit(angles: np.ndarray, engine: str, series: str | None, checked: bool) -> None:
    cpc.fit(angles, SIX[0], engine, series=series).to_dict(checked)


def run() -> list[Row]:
    wind, six = cpc.load_example("wind"), six_wind_fits()
    angles = np.random.default_rng().vonmises(1.0, 2.0, 10_000)
    large = best_of(1, lambda: tutorial_fit(angles, SIX[0]))
    stan_fit = "import numpy, circpc_core as cpc; cpc.fit(numpy.random.default_rng().vonmises(1, 2, 10000)).to_dict()"
    plane = best_of(5, lambda: cpc.sensitivity_plane(replace(wind, series="none"), SIX[0]))
    rows = []
    for title, work, baseline, targets in (
        ("Six wind fits", partial(_compare, wind), six, ("4×", "1,000×")),
        ("10,000 angles", partial(_fit, angles), large, ("50×", "3,000×")),
    ):
        for (engine, repeats), target in zip(_REPEATS.items(), targets, strict=True):
            alike, widened, default = (
                best_of(repeats, partial(work, engine.lower(), *own))
                for own in (("none", False), (None, False), (None, True))
            )
            rows.append((f"{title}, {engine}", faster(alike, baseline), target))
            rows.append((f"{title}, {engine}, allowing for serial dependence", faster(widened, baseline), ""))
            rows.append(
                (f"{title}, {engine}, and held against the smooth curve", faster(default, baseline), "")
            )
    return [
        *rows,
        ("10,000 angles, Stan: memory", peak_memory(stan_fit), "under 500 MB"),
        ("100 × 100 (U, α) plane, against one wind fit", faster(plane, six / 6), "1×"),
    ]
