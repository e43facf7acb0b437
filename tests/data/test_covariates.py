import numpy as np
import pandas as pd
import pytest

import circpc_core as cpc
from circpc_core.data.options import Question

N = 550
RNG = np.random.default_rng(5)
STAMPS = pd.Timestamp("2001-01-01") + pd.to_timedelta(RNG.integers(0, 4000 * 1440, N), "min")
HEADINGS = RNG.integers(1, 360, N)


def beside(name, cells, **choices):
    content = pd.DataFrame({"heading": HEADINGS, name: np.resize(cells, N)}).to_csv(index=False).encode()
    return cpc.read(content, column="heading", series="none", subject="none", **choices)


@pytest.mark.parametrize(
    ("name", "cells", "kind", "first"),
    [
        ("mass", ["1,5", "2,25", "3"], "numeric", 1.5),
        ("k", [3, 1, 2], "numeric", 3),
        ("dose", [3, 1, 2], "numeric", 3),
        ("time", [30, 55, 400], "numeric", 30),
        ("slope_deg", [5, 20, 40], "numeric", 5),
        ("zone", [10, 1, 2], "factor", 2),
        ("sex", ["m", "f"], "factor", 1),
        ("side", ["N", "S"], "factor", 0),
        ("wind", ["E", "N", "SW", "W"], "cyclic", np.pi / 2),
        ("wind_dir", [90, 350, 200, 10], "cyclic", np.pi / 2),
        ("hour", [6, 23, 12], "cyclic", np.pi / 2),
        ("seen", ["6:00 pm", "7:30 am"], "cyclic", 1.5 * np.pi),
    ],
)
def test_a_column_takes_its_usual_meaning(name, cells, kind, first):
    sample = beside(name, cells)
    column = sample.columns[name.upper()]
    assert (column.name, column.kind, sample.columns.usable) == (name, kind, {name: kind})
    assert column.values[0] == pytest.approx(first)
    assert column.parse(column.format(column.values[0])) == pytest.approx(first)


@pytest.mark.parametrize(
    ("kind", "first"), [("factor", 2), ("numeric", 3), (12, np.pi / 2), ("hours", np.pi / 4)]
)
def test_the_user_overrules_the_kind(kind, first):
    assert beside("zone", [3, 1, 2], kinds={"zone": kind}).columns["zone"].values[0] == pytest.approx(first)


def test_a_date_is_a_season_a_trend_or_an_hour():
    columns = beside("seen", STAMPS.astype(str)).columns
    assert columns["seen.hour"].values == pytest.approx((STAMPS.hour + STAMPS.minute / 60) * np.pi / 12)
    assert columns["seen.year"].values == pytest.approx(STAMPS.year + STAMPS.day_of_year / 365.25, abs=0.005)
    assert np.cos(columns["seen.season"].values - STAMPS.day_of_year * 2 * np.pi / 365.25).min() > 0.9995
    assert "time of day" in columns["seen"].note
    weeks = beside("date", ["2024-05-01", "2024-05-21"]).columns["date"]
    assert (weeks.unit, np.ptp(weeks.values), weeks.format(weeks.values[0])) == ("day", 20, "2024-05-01")


def test_the_year_of_dates_is_that_of_their_season():
    seasons = np.repeat(np.arange(1990, 2020), 4)
    dates = pd.to_datetime([f"{year}-12-28" for year in seasons]) + pd.to_timedelta(
        RNG.integers(-20, 20, 120), "D"
    )
    sample = cpc.read(pd.DataFrame({"flowered": dates.astype(str)}))
    assert sample.columns.usable == {"year": "numeric"}
    assert sample.columns["year"].values.tolist() == seasons.tolist()


def test_rows_without_a_value_are_dropped_and_counted_once():
    sample = beside("depth", [1.5, "", 2, "NA", -999, 3, "lost", 2.5, 4, 1], missing="lost")
    complete = sample.complete_in(["depth"])
    assert (complete.n, complete.provenance.dropped) == (330, {"no value in depth": 220})
    assert complete is sample.complete_in(["Depth"]) is complete.complete_in(["depth"])
    assert complete.columns["depth"].values[:3].tolist() == [1.5, 2, 3]


def test_columns_follow_their_rows_through_filters_groups_and_joins():
    frame = pd.DataFrame({"heading": HEADINGS, "x": HEADINGS / 7, "g": np.resize(list("abc"), N)})
    sample = cpc.read(frame, column="heading", by="g", where="x>5")
    both = sample.group("c").joined(sample.group("a").take(np.array([3, 1])))
    assert both.columns["x"].values * 7 == pytest.approx(np.degrees(both.angles))
    assert both.columns["g"].levels == ("a", "c")


def test_columns_attach_to_an_array():
    sample = cpc.with_columns([0.1, 0.2, 0.3], {"x": [1, None, 3], "plot": pd.Categorical([7, 5, 7])})
    assert sample.columns["x"].missing.tolist() == [False, True, False]
    assert sample.columns["plot"].levels == ("5", "7")
    with pytest.raises(cpc.InputError, match="each of the 3 rows"):
        cpc.with_columns(sample, {"x": [1, 2]})


def test_bad_columns_are_refused_with_a_remedy():
    with pytest.raises(Question, match=r"“<5”.*--kind"):
        beside("x", [1, 2, 3, "<5"]).columns["x"]
    with pytest.raises(cpc.InputError, match=r"holds the angles.*“x”"):
        beside("x", [1, 2]).columns["heading"]
    with pytest.raises(cpc.InputError, match="no dates"):
        beside("x", [1, 2]).columns["x.year"]
    with pytest.raises(cpc.InputError, match="no column “y”"):
        beside("x", [1, 2], kinds="y=factor")
    with pytest.raises(cpc.InputError, match="No row has a value"):
        beside("x", [""]).complete_in(["x"])
    assert cpc.read(b"bearing\n10\n20\n200").columns.usable == {}
