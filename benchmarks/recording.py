"""Coverage and false alarms for calendars and mixed rounding, on simulated studies. docs/calendars.md has the results.

Run it as `python -m benchmarks.recording [REPLICATES] [SEED]`.
"""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import circpc_core as cpc
from circpc_core.angles import TAU, Floats, wrap

MEAN = 2.0
Study = Callable[[np.random.Generator], tuple[pd.DataFrame, dict[str, Any]]]


def _rounded(kappa: float, n: int, steps: list[float], unit: str = "degrees") -> Study:
    """Each step is as likely as the others."""

    def study(rng: np.random.Generator) -> tuple[pd.DataFrame, dict[str, Any]]:
        period, step = 360 if unit == "degrees" else 1440, rng.choice(steps, n)
        written = np.round(rng.vonmises(MEAN, kappa, n) * period / TAU / step) * step % period
        clock = [f"{minutes // 60:02.0f}:{minutes % 60:02.0f}" for minutes in written]
        return pd.DataFrame({"x": written if unit == "degrees" else clock}), {"unit": unit, "zero": "north"}

    return study


def _rate(day_of_year: Floats, kappa: float) -> Floats:
    return np.exp(kappa * np.cos(day_of_year * TAU / 365.25 - MEAN))


def _dated(kappa: float, n: int, first: str, last: str, is_stated: bool) -> Study:
    days = pd.date_range(first, last)
    rates = _rate(np.asarray(days.day_of_year - (days.is_leap_year & (days.month > 2)), float), kappa)
    choices = {"observed": (first, last)} if is_stated else {}
    return lambda rng: (pd.DataFrame({"date": rng.choice(days, n, p=rates / rates.sum())}), choices)


def _trapped(kappa: float) -> Study:
    """Daily catches, tallied against the days of trapping, which vary twentyfold between months."""
    months = pd.date_range("2023-01-01", "2023-12-31").month
    rates = pd.Series(_rate(np.arange(1.0, 366), kappa)).groupby(months).mean()

    def study(rng: np.random.Generator) -> tuple[pd.DataFrame, dict[str, Any]]:
        effort = rng.integers(3, 61, 12)
        table = pd.DataFrame({"month": rates.index, "n": rng.poisson(effort * rates), "effort": effort})
        return table, {"column": "month", "count": "n", "exposure": "effort"}

    return study


STUDIES: dict[str, tuple[float, Study]] = {
    "1°, 10° and 45°": (8, _rounded(8, 300, [1, 10, 45])),
    "1° and 45°, tight": (30, _rounded(30, 200, [1, 45])),
    "1° and 90°, broad": (2, _rounded(2, 1000, [1, 90])),
    "1° and 45°, 40 angles": (8, _rounded(8, 40, [1, 45])),
    "10° and 30°": (12, _rounded(12, 400, [10, 30])),
    "1, 15 and 60 minutes": (40, _rounded(40, 500, [1, 15, 60], "hours")),
    "1° alone, tight": (400, _rounded(400, 500, [1])),
    "months under uneven effort": (1, _trapped(1)),
    "no season under uneven effort": (0, _trapped(0)),
    "16 months of dates": (1, _dated(1, 500, "2022-01-01", "2023-04-30", False)),
    "no season in 16 months of dates": (0, _dated(0, 500, "2022-01-01", "2023-04-30", False)),
    "watched from April to September": (2, _dated(2, 400, "2023-04-01", "2023-09-30", True)),
}


def _verdicts(kappa: float, study: Study, rng: np.random.Generator) -> dict[str, float]:
    table, choices = study(rng)
    sample = cpc.read(table, series="none", subject="none", **choices)
    fit = cpc.fit(sample, engine="exact")
    if not kappa:
        return {"season claimed": fit.posterior.evidence.log_bayes_factor > math.log(3)}
    # The dial of months starts half a month before New Year, and that of days half a day.
    truth = MEAN + (TAU / 24 - math.pi / 365.25) * (sample.convention.unit == "months")
    levels = fit.posterior.z.cdf(math.log(kappa)), fit.posterior.mu.cdf(wrap(truth - sample.centre))
    covered = {name: abs(level - 0.5) < 0.45 for name, level in zip("κμ", levels, strict=True)}
    return {f"{name} covered": float(is_in) for name, is_in in covered.items()} | {
        "heaps": sample.recording.is_heaped
    }


def main(replicates: int = 200, seed: int = 1) -> None:
    rng = np.random.default_rng(seed)
    for name, (kappa, study) in STUDIES.items():
        rates = pd.DataFrame([_verdicts(kappa, study, rng) for _ in range(replicates)]).mean()
        print(f"{name}: " + ", ".join(f"{what} {rate:.0%}" for what, rate in rates.items()), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
