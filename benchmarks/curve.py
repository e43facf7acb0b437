"""The smooth curve against itself in Stan, and on a million angles."""

import statistics
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

import circpc_core as cpc
from benchmarks.data import KINDS, degrees
from benchmarks.timing import Row, best_in_turns, best_of, faster, times
from circpc_core.analysis.fit import Fit

# Stan's usual warm-up, and only as many draws as are worth about 1,000 independent ones.
_STAN = cpc.Sampling(draws=250)


def _fit(sample: cpc.Sample, engine: str = "quick", is_scored: bool = True) -> Fit:
    fit = cpc.fit(replace(sample), engine=engine, modes="any", sampling=_STAN)
    if is_scored:
        assert fit.scores.totals
    return fit


def _against_stan(kind: str) -> Row:
    sample = cpc.read(pd.DataFrame({"direction_deg": degrees(kind, 300)}), series="none")
    effective = _fit(sample, "stan").posterior.diagnostics["ess_bulk"]
    # Any shortfall in Stan's effective draws is left in its favour.
    stan = statistics.median(best_of(1, partial(_fit, sample, "stan")) for _ in range(3))
    work = f"The curve with LOO on 300 {kind} angles, against Stan with {effective:,.0f} effective draws"
    return work, faster(best_of(10, partial(_fit, sample)), stan), "30×"


def _million(kind: str, folder: Path) -> list[float]:
    pd.DataFrame({"direction_deg": degrees(kind, 10**6)}).to_csv(path := folder / "angles.csv", index=False)
    sample = cpc.read(path, series="none")
    return best_in_turns(
        3, partial(pd.read_csv, path), *(partial(_fit, sample, is_scored=own) for own in (False, True))
    )


def run() -> list[Row]:
    rows = [_against_stan(kind) for kind in KINDS]
    with tempfile.TemporaryDirectory() as folder:
        timed = {kind: _million(kind, Path(folder)) for kind in KINDS}
    for place, what in ((1, "The curve"), (2, "The curve with LOO")):
        kind, seconds = max(timed.items(), key=lambda item: item[1][place] / item[1][0])
        work = f"{what} on a million angles, against read_csv (worst: {kind})"
        rows.append((work, times(seconds[place], seconds[0]), "5×"))
    return rows
