"""Whatever leaves a fit is in the data's unit: hours for clock times, and half a circle for axes."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pytest import approx

import circpc_core as cpc

RNG = np.random.default_rng(0)
# The period, what `read` is told, and a mean beside the seam.
KINDS = {
    "clock": (24, {"unit": "hours"}, 23.75),
    "axial": (180, {"unit": "degrees", "axial": True}, 175.0),
    "week": (7, {"period": 7}, 6.9),
}
TURNS = RNG.vonmises(0, 8, 60) / (2 * np.pi)


@pytest.fixture(params=KINDS)
def case(request):
    period, choices, mean = KINDS[request.param]
    values = (mean + period * TURNS) % period
    return cpc.read(pd.DataFrame({"x": values}), resolution=0, **choices), values, period


def circular_mean(values, period):
    return np.angle(np.exp(2j * np.pi * values / period).sum()) * period / (2 * np.pi) % period


@pytest.mark.parametrize("engine", ["exact", "stan"])
def test_draws_and_netcdf(case, engine, tmp_path):
    sample, values, period = case
    fit = cpc.fit(sample, engine=engine)
    draws, row = fit.draws_table(), fit.summary().loc["direction"]
    assert [draws.direction.mean(), row["mean"]] == approx(
        [circular_mean(values, period)] * 2, abs=period / 1000
    )
    error = period * TURNS.std() / np.sqrt(len(TURNS))
    assert draws.direction.std() == approx(error, rel=0.1)
    fit.to_arviz().to_netcdf(tmp_path / "draws.nc", engine="h5netcdf")
    with xr.open_datatree(tmp_path / "draws.nc", engine="h5netcdf") as tree:
        direction, observed = tree["posterior"]["direction"], tree["observed_data"]["angle"]
        assert direction.to_numpy().ravel() == approx(draws.direction.to_numpy())
        assert observed.to_numpy() == approx(values)
        assert direction.units == observed.units == row.unit == sample.convention.name


def test_the_gap_and_each_rows_score(case):
    sample, values, period = case
    fit, ordered = cpc.fit(sample, engine="exact"), np.sort(values)
    gap = cpc.check(fit).table.loc["gap"]
    assert gap.observed == approx(np.diff(ordered, append=ordered[0] + period).max())
    assert gap.unit == sample.convention.name
    assert fit.scores.table.angle.to_numpy() == approx(values)
    assert np.sort(cpc.discounts(fit).angle) == approx(ordered)


def test_the_planes_thresholds(case):
    sample, _, period = case
    plane = cpc.sensitivity_plane(sample, cpc.pc_prior(scale="circular-sd"), 5)
    # The plane spans resultant lengths of 0.98 to 0.02.
    assert plane.u[[0, -1]] == approx(np.sqrt(-2 * np.log([0.98, 0.02])) * period / (2 * np.pi))
    stated = cpc.pc_prior(
        scale="circular-sd", u=plane.u[1], alpha=plane.alpha[2], convention=sample.convention
    )
    assert plane.values["mean"][2, 1] == approx(cpc.fit(sample, stated, "exact").concentration.mean, rel=1e-6)
