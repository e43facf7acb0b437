"""Families, groups and a million angles."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import circpc_core as cpc
from benchmarks.baseline import six_wind_fits
from benchmarks.data import KINDS, degrees
from benchmarks.timing import Row, best_of, faster, peak_memory, times

_RNG = np.random.default_rng()


def _fit(sample: cpc.Sample, family: str) -> None:
    cpc.fit(replace(sample), cpc.pc_prior(family), "exact").to_dict(checked=False)


def _million(folder: Path) -> list[Row]:
    """Each family's worst case among the kinds of data."""
    worst: dict[str, tuple[float, float, str]] = {}
    for kind in KINDS:
        path = folder / f"{kind}.csv"
        pd.DataFrame({"direction_deg": degrees(kind, 10**6)}).to_csv(path, index=False)
        reading, sample = best_of(3, partial(pd.read_csv, path)), cpc.read(path)
        for family in ("von-mises", "wrapped-cauchy", "cardioid"):
            seconds = best_of(3, partial(_fit, sample, family))
            if family not in worst or seconds / reading > worst[family][0] / worst[family][1]:
                worst[family] = (seconds, reading, kind)
    rows = [
        (
            f"A million angles, {family}, against read_csv (worst: {kind})",
            times(*pair),
            "3×" if family == "von-mises" else "20×",
        )
        for family, (*pair, kind) in worst.items()
    ]
    sample_code = f"cpc.read({str(folder / 'diffuse.csv')!r})"
    code = f"import circpc_core as cpc; cpc.compare_models({sample_code}, engine='exact', modes=()).table"
    return [*rows, ("A million angles, read and three families: memory", peak_memory(code), "under 1 GB")]


def _groups(number: int) -> float:
    angles = _RNG.vonmises(np.repeat(_RNG.normal(0, 0.5, number), 40), 3)
    sample = replace(cpc.Sample.from_radians(angles), groups=pd.Categorical(np.repeat(np.arange(number), 40)))

    def work() -> None:
        grouped = cpc.fit_groups(sample, engine="exact")
        grouped.to_dict()
        grouped.sharing()

    return best_of(2, work)


def run() -> list[Row]:
    # Independent rows, as in the baseline.
    wind = cpc.load_example("wind").as_series("none")
    families = best_of(10, lambda: cpc.compare_models(replace(wind), engine="exact", modes=()).table)
    with tempfile.TemporaryDirectory() as folder:
        million = _million(Path(folder))
    return [
        ("Three families on the wind, against one wind fit", faster(families, six_wind_fits() / 6), "10×"),
        *million,
        ("200 groups, against 20", times(_groups(200), _groups(20)), "10×"),
    ]
