"""Units, clocks and axes: what is asked, what is not, and the value that each answer gives."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import circmean

from circpc_core.data.examples import load_example
from circpc_core.data.options import Question
from circpc_core.data.reader import read
from circpc_core.project.file import Project, load_project

TENS = [35, 36, 1, 2, 34, 33, 3, 36, 32, 4, 35, 1, 30, 6, 34, 2]
BEDTIMES = [22.5, 23.2, 24.4, 25.1, 23.9, 26.0, 22.8, 24.7, 23.5, 25.6]
NIGHT = np.random.default_rng(1).vonmises(-0.5, 2, 40) % (2 * np.pi)


def column(name, cells, **choices):
    return read("\n".join([name, *map(str, cells)]).encode(), **choices)


def asked(name, cells, **choices):
    with pytest.raises(Question) as raised:
        column(name, cells, **choices)
    return raised.value


def values(sample):
    return pytest.approx(list(sample.convention.from_radians(sample.angles)), abs=1e-6)


@pytest.mark.parametrize("name", ["Wind Dir (10s deg)", "Dir. du vent (10s deg)", "dir_tens_of_degrees"])
def test_tens_of_degrees_are_reported_in_degrees(name):
    sample = column(name, [*TENS, 99])
    assert values(sample) == [10 * tens % 360 for tens in TENS]
    assert (sample.convention.unit, sample.to_dict()["resolution"]) == ("degrees", pytest.approx(10))
    assert sample.provenance.dropped == {"out of range (99)": 1}


def test_a_mean_over_ten_seconds_is_not_in_tens():
    assert values(column("dir_10s_deg", [200, 35, 310])) == [200, 35, 310]


@pytest.mark.parametrize(
    ("name", "cells", "answer", "turn", "unit"),
    [
        ("direction", TENS, "tens-of-degrees", 36, "degrees"),
        ("dir", [24, 25, 22, 27, 4, 23, 31, 26, 19, 24], "tens-of-degrees", 36, "degrees"),
        ("time", NIGHT, "radians", 2 * np.pi, "radians"),
        ("bearing_deg", NIGHT, "radians", 2 * np.pi, "radians"),
        ("time", np.degrees(NIGHT), "degrees", 360, "degrees"),
        ("sleep_onset", BEDTIMES, "hours", 24, "hours"),
        ("acrophase", [*BEDTIMES[:3], 21.5, 22.1], "hours", 24, "hours"),
        ("phase", NIGHT / (2 * np.pi), "turns", 1, "degrees"),
        ("time", NIGHT / (2 * np.pi), "day-fraction", 1, "hours"),
        ("day", NIGHT / (2 * np.pi), "day-fraction", 1, "hours"),
    ],
)
def test_an_unclear_unit_is_asked_and_its_answer_reads_every_row(name, cells, answer, turn, unit):
    assert answer in asked(name, cells).answers
    sample = column(name, cells, unit=answer)
    assert (sample.n, sample.convention.unit) == (len(cells), unit)
    assert sample.mean % (2 * np.pi) == pytest.approx(circmean(cells, turn) * 2 * np.pi / turn)


def test_a_stated_unit_stands_where_the_values_are_only_concentrated():
    rng = np.random.default_rng(2)
    assert column("time_hours", rng.normal(4.5, 0.5, 60)).convention.unit == "hours"
    assert column("bearing_deg", rng.normal(18, 5, 60).round()).convention.unit == "degrees"


def test_cells_that_show_their_unit_are_not_scaled():
    assert asked("dir", ["N", "E"], unit="tens-of-degrees").answers == ("degrees",)
    assert asked("dir", TENS, unit="turns", period=7).option == "unit"


def test_clock_times_run_on_past_midnight():
    assert values(column("onset", ["23:30", "24:30", "25:15"])) == [23.5, 0.5, 1.25]


def test_long_durations_are_degrees_or_a_question():
    cells = ["95:30:00", "101:15:00", "12:45:00"]
    assert values(column("x", cells)) == [95.5, 101.25, 12.75]
    assert values(column("time", cells, unit="degrees")) == [95.5, 101.25, 12.75]
    assert values(column("bearing", ["5:00:00"] * 5 + cells[:1])) == [5] * 5 + [95.5]
    assert (
        asked("hours", cells).answers
        == asked("bearing", ["12:45:00", "5:00:00"]).answers
        == ("degrees", "hours")
    )


def test_a_twelve_hour_clock_is_asked_about():
    minutes = np.random.default_rng(3).integers(8 * 60, 17 * 60, 60)
    cells = [f"{(minute // 60 - 1) % 12 + 1}:{minute % 60:02d}" for minute in minutes]
    assert "day" in asked("time", cells).answers
    assert values(column("time", cells, clock="day")) == list(minutes / 60)
    assert values(column("time", cells, clock="night")) == list((minutes / 60 + 12) % 24)
    assert values(column("time", cells, clock="24-hour")) == list((minutes / 60 - 1) % 12 + 1)
    assert asked("time", ["9:00", "17:00"], clock="pm").option == "clock"


def test_axes_are_asked_about_until_either_answer_is_given():
    rng = np.random.default_rng(4)
    half = np.degrees(rng.vonmises(0.3, 1, 60)) / 2
    signed = (half + 170) % 180 - 90
    opposed = (np.degrees(rng.vonmises(1, 20, 30)) + 180 * rng.integers(0, 2, 30)) % 360
    for name, cells in [("dir", signed), ("dir", half % 180), ("strike", opposed), ("orientation", opposed)]:
        assert asked(name, cells).answers == ("axes", "directions")
        assert column(name, cells, axial=True).convention.axial
        directions = column(name, cells, axial=False)
        assert not directions.convention.axial
        assert "axial" not in " ".join(directions.provenance.warnings)
    assert column("heading", opposed).n == 30
    with pytest.raises(Question, match="half of the circle"):
        load_example("feldspar", axial=None)


@pytest.mark.parametrize("n", [12, 40, 400])
def test_concentrated_directions_within_half_a_turn_are_not_asked_about(n):
    rng = np.random.default_rng(5)
    for mean, sd in [(90, 30), (90, 5), (30, 10), (150, 10), (0, 25)] * 4:
        assert read(pd.DataFrame({"orientation_deg": rng.normal(mean, sd, n)})).n == n


def test_a_project_from_before_the_question_is_not_stopped_by_it():
    saved = json.loads(Project().to_json()) | {"version": 2, "data_name": "a.csv"}
    axes = pd.DataFrame({"dir": np.random.default_rng(6).uniform(0, 180, 80)})
    assert not load_project(json.dumps(saved).encode()).read(axes).convention.axial


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["N30E/45SE", "S28W/60NW", "N 10° W / 5° E"], [30, 28, 170]),
        (["030/45", "12/05", "210/90"], [30, 12, 30]),
    ],
)
def test_the_strike_is_taken_from_beside_its_dip(cells, expected):
    assert values(column("plane", cells, axial=True)) == expected


def test_days_and_months_are_not_strikes():
    assert asked("seen", ["12/05", "25/05"]).option == "labels"


def test_serials_under_date_are_dates():
    sample = read(b"species,date\ntoad,45010\ntoad,45022\n")
    assert [sample.convention.format(angle) for angle in sample.angles] == ["25 Mar", "6 Apr"]
    assert read(b"species,date\n,45010\n,45022\n").mean == sample.mean
    assert "thousands" in str(asked("species;date", ["toad;45.010", "toad;45.022"]))


@pytest.mark.parametrize("winds", [["NW", "cv", "SE", "NE"], ["cv", "NW", "cv", "cv", "SE", "cv", "NE"]])
def test_a_compass_column_with_an_unknown_label_is_chosen(winds):
    rows = [f"2024-03-{13 + day},{wind}" for day, wind in enumerate(winds)]
    assert asked("date,cbwd", rows).answers == ("cv",)
    assert values(column("date,cbwd", rows, missing="cv")) == [315, 135, 45]


def test_a_constant_column_is_never_chosen():
    assert column("home_deg,bearing", ["40,10", "40,80", "40,55"]).provenance.column == "bearing"
    assert "same value" in str(asked("home_deg,x", ["40,10", "40,80", "40,55"]))


def test_one_stray_subject_is_not_a_second_peak():
    rng = np.random.default_rng(7)
    means = np.repeat([*rng.normal(90, 8, 7), 200], 30)
    frame = pd.DataFrame({"bird": np.repeat(list("abcdefgh"), 30), "dir": rng.normal(means, 10)})
    assert "two peaks" in " ".join(read(frame, subject="none", series="none").provenance.warnings)
    assert "peaks" not in " ".join(read(frame, subject="bird").provenance.warnings)
    frame["dir"] += 110 * (rng.random(240) < 0.4)
    assert "peaks" in " ".join(read(frame, subject="bird").provenance.warnings)
