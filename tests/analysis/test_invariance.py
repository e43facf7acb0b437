"""Turning, mirroring, reordering, changing the unit or tallying the rows changes no result but the direction."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import circpc_core as cpc
from circpc_core.angles import PERIODS, wrap

UNITS = ("degrees", "radians", "gradians", "hours")


def through_a_file(turns, bins, unit, tallied):
    """Angles given as shares of a turn, written out in a unit and read back."""
    period, table = PERIODS[unit], pd.DataFrame({"x": turns % 1 * PERIODS[unit]})
    table = table.groupby("x").size().reset_index(name="seen") if tallied else table
    choices = {"count": "seen"} if tallied else {"series": "none"}
    content = table.to_csv(index=False).encode()
    return cpc.read(
        content, column="x", unit=unit, resolution=period / bins if bins else 0, zero="north", **choices
    )


def fit(first, second):
    found = cpc.fit(first, cpc.pc_prior(base="point-mass"), "exact")
    numbers = found.to_dict()
    in_unit = numbers["direction"]["mean"] / first.convention.period * 2 * np.pi
    return in_unit, [numbers["concentration"]["q50"], numbers["elpd_loo"], numbers["log_evidence"]]


def ranking(first, second):
    table = cpc.compare_models(first, engine="exact", modes=()).table
    return first.centre, [*table.elpd_loo, *table.log_evidence]


def robust_fit(first, second):
    found = cpc.fit(first, engine="exact", eta=0.7, beta=1.3)
    return found.direction.mean, [found.concentration.q50, found.direction.width]


def sensitivity(first, second):
    return first.centre, np.ravel(
        cpc.sensitivity_plane(first, cpc.pc_prior(), 4).values["resultant"]
    ).tolist()


def learned_rate(first, second):
    found = cpc.learn_rate(first)
    return found.fit.direction.mean, [found.calibration.mean["eta"]]


def two_sources(first, second):
    found = cpc.two_sources(first, second, 30)
    return found.fit.direction.mean, [found.calibration.mean["eta"], abs(found.fit.offset.mean)]


@pytest.mark.parametrize("analysis", [fit, ranking, robust_fit, sensitivity, learned_rate, two_sources])
@settings(max_examples=8, derandomize=True, deadline=None, database=None)
@given(
    seed=st.integers(0, 1000),
    bins=st.sampled_from([0, 24, 360]),
    turn=st.floats(0, 1),
    sign=st.sampled_from([-1, 1]),
    unit=st.sampled_from(UNITS),
    tallied=st.booleans(),
)
def test_only_the_direction_moves(analysis, seed, bins, turn, sign, unit, tallied):
    rng = np.random.default_rng(seed)
    turns = rng.vonmises(1, rng.uniform(2, 12), (2, 19)) / (2 * np.pi)
    turns = np.round(turns * bins) / bins if bins else turns
    direction, before = analysis(*(through_a_file(x, bins, "degrees", False) for x in turns))
    moved, after = analysis(
        *(through_a_file(sign * rng.permutation(x) + turn, bins, unit, tallied) for x in turns)
    )
    assert wrap(moved - sign * direction - 2 * np.pi * turn) == approx(0, abs=1e-3)
    assert after == approx(before, rel=1e-3, abs=1e-4)


def test_numpys_numbers_do_as_well_as_pythons(tmp_path):
    def everything(number):
        prior = cpc.pc_prior(base="point-mass", u=number(0.5), alpha=number(0.3))
        pooled = cpc.pool([prior, cpc.gamma_prior(number(2), number(0.1))])
        prior = prior.expecting(cpc.DirectionPrior(number(1), number(2)))
        fit = cpc.fit(cpc.load_example("ants"), prior, "exact", eta=number(0.5), beta=number(1.2))
        cpc.write_report(fit, tmp_path / "report.html")
        writers = (cpc.stan_code, cpc.brms_code, cpc.pymc_code, cpc.methods_paragraph)
        return fit.explain(), fit.to_dict(), [write(one) for write in writers for one in (prior, pooled)]

    assert everything(np.float64) == everything(float)
