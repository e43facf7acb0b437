"""Reading months, whole hours, exposure, windows of dates and mixed rounding."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import circpc_core as cpc
from circpc_core.analysis.sectors import Sectors
from circpc_core.analysis.uniformity import rayleigh_p
from circpc_core.angles import MONTHS, TAU
from circpc_core.figures.rose import rose

DAYS = pd.date_range("2022-01-01", "2024-06-30")
EVERY_DAY = pd.DataFrame({"date": DAYS.strftime("%Y-%m-%d"), "year": DAYS.year, "site": ["a", "b"] * 456})
BY_MONTH = DAYS.to_series().groupby([DAYS.year, DAYS.month]).size().rename_axis(["year", "month"])
BY_MONTH = BY_MONTH.reset_index(name="n")
TALLY = pd.DataFrame({"month": range(1, 13), "n": [0, 6, 30, 9, 3, 3, 6, 60, 3, 0, 9, 3]})
TALLY["effort"] = TALLY.n * 7


def read(table, **choices):
    return cpc.read(pd.DataFrame(table), series="none", subject="none", **choices)


def levels(sample, *months):
    exposure = sample.recording.exposure
    return exposure.of_rows(np.array([(month - 0.5) * TAU / 12 for month in months]))


def test_a_month_is_the_middle_of_its_own_days():
    values = np.arange(1, 13)
    assert MONTHS.from_radians(MONTHS.to_radians(values)) == approx(values)
    starts = [MONTHS.format(angle + 1e-6) for angle in MONTHS.to_radians(values - 0.5)]
    assert starts == [f"1 {day:%b}" for day in pd.date_range("2023-01-01", periods=12, freq="MS")]


@pytest.mark.parametrize(
    ("table", "choices"),
    [
        (EVERY_DAY, {"column": "date"}),
        (EVERY_DAY, {"column": "date", "unit": "months"}),
        (EVERY_DAY, {"column": "date", "observed": ("2022", "2024-06")}),
        (EVERY_DAY, {"column": "date", "by": "year"}),
        (EVERY_DAY[:150], {"column": "date", "observed": "01-01,05-30"}),
        ({"year": DAYS.year, "month": DAYS.month, "day": DAYS.day}, {"column": "year,month,day"}),
        (BY_MONTH, {"column": "month", "count": "n"}),
        ({"date": DAYS[DAYS.day == 1], "n": BY_MONTH.n}, {"column": "date", "count": "n"}),
        (TALLY, {"column": "month", "count": "n", "exposure": "effort"}),
    ],
)
def test_a_steady_rate_has_no_season_and_a_round_rose(table, choices):
    sample = read(table, **choices)
    assert rayleigh_p(sample) > 0.99
    radii = np.array(rose(sample).data[0].r)
    assert radii[radii > 0] == approx(radii.max(), rel=0.025)
    for part in cpc.fit(sample, engine="exact").parts.values():
        assert part.posterior.evidence.log_bayes_factor < -1


def test_only_dates_over_more_than_a_year_are_an_exposure():
    january, july = levels(read(EVERY_DAY, column="date"), 1, 7)
    assert january / july == approx(3 / 2)
    assert read(EVERY_DAY[100:465], column="date").recording.is_plain
    assert read(EVERY_DAY, column="date", observed="none").recording.is_plain


def test_groups_share_a_window_unless_they_follow_one_another():
    by_site, by_year = (read(EVERY_DAY, column="date", by=by) for by in ("site", "year"))
    assert levels(by_site.group("b"), 1, 7) == approx(levels(by_site, 1, 7))
    assert levels(by_year.group("2023"), 1, 7) == approx([1, 1])
    assert levels(by_year.group("2024"), 1, 8) == approx([365.25 / 181, 0])
    rejoined = by_year.group("2024").joined(by_year.group("2022"))
    assert rejoined.recording.exposure.of_rows(rejoined.angles)[[0, -1]] == approx([365.25 / 181, 1])


def test_a_row_that_counts_nothing_still_has_its_exposure():
    sample = read(TALLY.assign(effort=1), column="month", count="n", exposure="effort")
    edges = Sectors.suiting(sample).edges
    assert sample.recording.exposure.within(edges[:-1], edges[1:])[0] == approx(TAU / 12)


@pytest.mark.parametrize(
    ("table", "choices", "words"),
    [
        (TALLY.assign(effort=[1, 0] * 6), {"exposure": "effort"}, "is 0, in 5 rows"),
        (TALLY.assign(effort=[1, -1] * 6), {"exposure": "effort"}, "0 or more"),
        (TALLY.assign(effort=["1", "lots"] * 6), {"exposure": "effort"}, "must be a number"),
        (TALLY, {}, "--exposure none"),
        (TALLY, {"exposure": "n"}, "holds the angles or their counts"),
        (TALLY, {"exposure": "effort", "count": "none"}, "--count"),
        (TALLY, {"exposure": "effort", "observed": "2022,2023"}, "either --exposure or --observed"),
        (TALLY, {"observed": "03-01,12-31"}, "outside the dates observed"),
        (BY_MONTH, {"observed": "2022,2023"}, "in 6 rows"),
        (TALLY, {"observed": "2023,2022"}, "end before they begin"),
        (TALLY, {"observed": "2022-02-30,2023"}, "cannot be read"),
        (TALLY, {"observed": "2022"}, "cannot be read"),
        (TALLY, {"observed": "2022,2023", "unit": "hours"}, "only to times of year"),
        (TALLY, {"whole_hours": "end", "exposure": "none"}, "not whole hours"),
    ],
)
def test_what_cannot_be_right_is_refused(table, choices, words):
    with pytest.raises(cpc.InputError, match=words):
        read(table, **{"column": "month", "count": "n"} | choices)


@pytest.mark.parametrize(
    ("labels", "choices", "first"),
    [
        (range(24), {}, 0.5),
        (range(24), {"resolution": 1}, 0.5),
        (range(24), {"resolution": 0}, 0),
        (range(24), {"whole_hours": "nearest"}, 0),
        (range(1, 25), {}, 0.5),
        (range(1, 25), {"whole_hours": "begin"}, 1.5),
        (range(25), {}, 0),
        (range(0, 24, 3), {}, 1.5),
        (range(1, 24, 2), {}, 1),
        (np.arange(24) + 0.5, {}, 0.5),
        ([f"{hour}:00" for hour in range(24)], {}, 0.5),
    ],
)
def test_what_a_whole_hour_names(labels, choices, first):
    sample = read({"hour": labels, "n": 5}, column="hour", count="n", **choices)
    assert sample.convention.from_radians(sample.angles[0]) == approx(first)


def written(steps, kappa, n, mean=1.0):
    rng = np.random.default_rng(5)
    step = rng.choice(steps, n)
    return np.round(np.degrees(rng.vonmises(mean, kappa, n)) / step) * step % 360


def shares(values, **choices):
    sample = read({"bearing_deg": values}, zero="north", **choices)
    return {round(sample.convention.width(own.widths[0]), 1): own.share for own in sample.recording.grids}


def test_the_grids_and_their_shares_are_found():
    assert shares(written([1, 10, 45], 8, 3000)) == approx({10: 1 / 3, 45: 1 / 3}, abs=0.04)
    assert shares(written([1, 10, 45], 8, 3000), axial=True) == approx({10: 1 / 3, 45: 1 / 3}, abs=0.04)
    assert shares(np.floor(written([1, 22.5], 2, 3000) + 0.5)) == approx({22.5: 0.5}, abs=0.04)
    assert shares(written([1, 45], 8, 3000), resolution=1) == {}


@pytest.mark.parametrize("step", [0.1, 1, 5, 10])
@pytest.mark.parametrize("spread", [0.4, 1, 3, 20])
def test_a_real_peak_on_a_round_number_is_no_heap(step, spread):
    one = written([step], np.radians(spread * step) ** -2, 5000, np.pi / 2)
    assert shares(one) == shares(np.append(one, (one + 180) % 360)) == {}


def test_a_lone_spike_is_no_heap():
    assert shares(np.append(written([1], 0.5, 900), np.zeros(100))) == {}
