import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import circpc_core as cpc
from benchmarks.design import STUDIES, logged, persistent, repeated, stamps, table
from circpc_core.data.options import Question
from circpc_core.data.vocabulary.names import role_of

ANIMALS = repeated([12] * 8, 3)
POINTS = np.array(["N", "NE", "E", "SE", "S", "SW", "W", "NW"])


@pytest.fixture
def rng():
    return np.random.default_rng(4)


def read(frame, **choices):
    return cpc.read(frame, **{"column": frame.columns[-1]} | choices)


def design(frame, **choices):
    found = read(frame, **choices).to_dict()["design"]
    return found["subject"], found["series"], found["station"]


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.sampled_from([name for name in STUDIES if "column" not in name]), st.integers(0, 10**6))
def test_shuffling_or_sorting_changes_nothing(name, seed):
    frame = STUDIES[name](rng := np.random.default_rng(seed))
    first = read(frame)
    for other in (frame.sample(frac=1, random_state=rng), *map(frame.sort_values, frame.columns)):
        sample = read(other)
        assert sample.known_design == first.known_design
        assert sample.serial_rate == pytest.approx(first.serial_rate)
        assert sample.effective_rate == pytest.approx(first.effective_rate)


def test_shuffling_changes_no_result(rng):
    frame = logged(40, 0.8, 2)(rng)
    first, second = (
        cpc.fit(read(own), engine="exact") for own in (frame, frame.sample(frac=1, random_state=1))
    )
    assert first.explain() == second.explain()
    assert first.scores.totals == pytest.approx(second.scores.totals)
    pd.testing.assert_frame_equal(cpc.check(first).table, cpc.check(second).table)


def test_columns_show_the_design(rng):
    assert design(ANIMALS(rng)) == ("animal", None, None)
    assert design(repeated([40] * 10, 1, 20, 0.6)(rng)) == ("animal", "trial", None)
    assert design(logged(100, 0.9, 3)(rng)) == (None, "time", "station")
    assert design(logged(100, 0.9, 3)(rng).rename(columns={"station": "who"})) == (None, "time", "who")
    assert design(logged(20, 0.95)(rng)) == (None, "time", None)


def test_a_time_may_be_spread_over_columns_or_written_day_first(rng):
    frame = logged(200, 0.8)(rng).sample(frac=1, random_state=1)
    when, angles = pd.to_datetime(frame.time).dt, {"bearing_rad": frame.bearing_rad}
    for columns in (
        {"Date": when.strftime("%d/%m/%Y"), "Time": when.strftime("%H:%M")},
        {"YY": when.year, "MM": when.month, "DD": when.day, "hh": when.hour, "mm": when.minute},
        {"time_s": 3600 * (24 * when.day + when.hour)},
    ):
        sample = read(pd.DataFrame(columns | angles))
        assert sample.design.time == ",".join(columns)
        assert sample.effective_rate == pytest.approx(read(frame).effective_rate)


def test_sorting_is_no_series(rng):
    turns, distance = rng.vonmises(0, 1, 240), rng.normal(size=240)
    points = POINTS[np.round(turns * 4 / np.pi).astype(int) % 8]
    stacked = turns / 2 + np.repeat([0, 1.5, 0.7], 80)
    for frame in (
        table(np.sort(turns.reshape(-1, 6)).ravel()),
        table(np.append(turns[:150], np.sort(turns[150:]))),
        pd.DataFrame({"bearing": sorted(f"{value:.1f}" for value in np.degrees(turns) % 360)}),
        pd.DataFrame({"direction": np.sort(points.reshape(3, -1)).ravel()}),
        table(turns / 2 + distance / 2, distance=distance).sort_values("distance"),
        table(stacked),
        table(stacked, kind=np.repeat(list("pqr"), 80)),
    ):
        assert "alike only because" in read(frame).known_design.explain()
        assert read(frame).effective_rate == 1


def test_events_in_time_order_are_no_series(rng):
    hours = 24 * rng.integers(0, 80, 900) + (12 + rng.vonmises(0, 1, 900) * 12 / np.pi)
    when = pd.to_datetime(stamps(np.sort(hours)))
    clock = {"time": when.strftime("%H:%M")}
    for columns in ({"seen": when.astype(str)}, {"date": when.strftime("%Y-%m-%d")} | clock, clock):
        assert design(pd.DataFrame(columns)) == (None, None, None)


def test_the_boar_keep_their_daily_pattern():
    boar = cpc.load_example("kerinci", by=None, where="species=boar")
    assert cpc.direction_test(boar) == cpc.direction_test(boar, series="none")
    assert cpc.direction_test(boar).log_bayes_factor > 7


def test_an_unnamed_label_is_a_question_or_a_hint(rng):
    frame = ANIMALS(rng).drop(columns="trial").rename(columns={"animal": "batch"})
    with pytest.raises(Question, match="--subject batch") as asked:
        read(frame)
    assert [design(frame, subject=answer)[0] for answer in asked.value.answers] == ["batch", None]
    assert design(frame, by="batch") == (None, None, None)
    for hinted in (frame[frame.batch < "a4"], frame.rename(columns={"batch": "species"})):
        assert "--by" in " ".join(read(hinted).provenance.warnings)


def test_row_order_is_a_question_only_if_a_verdict_turns_on_it(rng):
    assert design(table(persistent(rng, np.arange(300.0), 0.7))) == (None, "rows", None)
    weak = table(persistent(rng, np.arange(300.0), 0.9, 0.5))
    with pytest.raises(Question, match="--series rows") as asked:
        read(weak)
    wide, narrow = (cpc.direction_test(read(weak, series=answer)) for answer in asked.value.answers)
    assert wide.log_bayes_factor < np.log(3) < narrow.log_bayes_factor


def test_what_the_user_says_comes_first(rng):
    frame = logged(100, 0.9, 3)(rng)
    assert design(frame, series="none", subject="none") == (None, None, None)
    assert design(frame, series="rows", subject="none") == (None, "rows", None)
    assert design(frame, subject="station") == ("station", "time", None)
    assert design(frame.rename(columns={"time": "x"}), series="x") == (None, "x", "station")


@pytest.mark.parametrize(
    ("labels", "lack"), [(range(30), "one row for each"), ([7] * 30, "only one subject")]
)
def test_a_subject_column_may_leave_no_second_level(rng, labels, lack):
    sample = read(table(rng.vonmises(0, 3, 30), animal=labels), subject="animal")
    assert sample.subjects is None
    assert lack in sample.known_design.explain()


def test_rows_with_no_subject_or_time_are_counted(rng):
    frame = ANIMALS(rng)
    frame.loc[:2, "animal"] = ""
    assert (read(frame).n, read(frame).provenance.dropped) == (93, {"no subject in animal": 3})
    frame = logged(100, 0.8)(rng)
    frame.loc[[5, 50], "time"] = ""
    assert read(frame).n == 100
    assert "no time for 2 rows" in " ".join(read(frame).provenance.warnings)


@pytest.mark.parametrize(
    "choices",
    [
        {"series": "nope"},
        {"subject": "nope"},
        {"subject": "bearing_rad"},
        {"series": "blank"},
        {"subject": "blank"},
    ],
    ids=str,
)
def test_a_bad_choice_names_its_option(rng, choices):
    with pytest.raises(Question, match=f"--{next(iter(choices))}"):
        read(table(rng.vonmises(0, 3, 30), blank=["NA"] * 30), **choices)


def test_several_group_columns_cross(rng):
    frame = table(
        rng.vonmises(0, 3, 6), **{"dose": [10, 10, 2, 2, 2, None], "sex, said": ["male", "female"] * 3}
    )
    for by in (["dose", "sex, said"], "dose,sex, said"):
        sample = read(frame, by=by)
        sizes = {label: len(rows) for label, rows in sample.group_rows.items()}
        assert sizes == {"dose 2 / female": 1, "dose 2 / male": 2, "dose 10 / female": 1, "dose 10 / male": 1}
        assert sample.provenance.dropped == {"no group in dose": 1}


def test_names_give_roles():
    roles = {
        "subject": ["BirdID", "ring no", "id", "Participant", "deploymentID", "tag_id", "field site"],
        "sequence": ["trial", "Trial #", "step"],
        "clock": ["time (s)", "Timestamp UTC"],
        None: ["reaction time", "bird age", "HourlyStationPressure", "eventID", "species_id", "treatment"],
    }
    assert {name: role_of(name) for own in roles.values() for name in own} == {
        name: role for role, own in roles.items() for name in own
    }
