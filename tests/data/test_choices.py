import json

import numpy as np
import pytest

from circpc_core.data.options import Question, ReadOptions
from circpc_core.data.reader import read
from circpc_core.errors import InputError


def asked(text, **choices):
    with pytest.raises(Question) as raised:
        read(text.encode(), **choices)
    return raised.value


@pytest.mark.parametrize(
    ("text", "column", "unit"),
    [
        (",x\n1,176\n2,162\n3,49\n", "x", "degrees"),
        ('"x"\n"1" 0.5\n"2" 6.1\n"3" 2.2\n', "x", "radians"),
        ("time,Temp (°C),WindDir\n10:00,12,230\n11:00,13,240\n", "WindDir", "degrees"),
        ("a b c\n- m/s degT\n4 2.0 10\n9 3.0 12\n", "c", "degrees"),
        ("id,age,arrival\n7,55,11:00\n3,61,17:00\n", "arrival", "hours"),
        ("Vogel;Richtung (Grad)\nA;10\nB;12\n", "Richtung (Grad)", "degrees"),
        ("mass,from\n3,N\n4,SW\n5,E\n", "from", "degrees"),
    ],
)
def test_proposals_come_with_reasons(text, column, unit):
    sample = read(text.encode())
    assert (sample.provenance.column, sample.convention.unit) == (column, unit)
    assert any(note.startswith(f"The unit is {unit}, because") for note in sample.provenance.notes)


def test_what_is_unclear_is_asked():
    assert asked("wind_dir,wave_dir,t\n10,20,3\n200,210,4\n").answers == ("wind_dir", "wave_dir")
    assert asked("x\n1\n2\n3\n4\n").option == "column"
    assert asked("x\n3\n11\n7\n").option == "unit"
    assert asked("x\n10\n380\n395\n200\n").answers == ("degrees", "gradians")
    assert asked("dir_rad\n10\n200\n310\n").option == "unit"
    assert asked("10,5\n350,25\n").option == "decimal"
    assert "“bearing”" in str(asked("bearing\n10\n", column="baering"))


def test_names_match_whatever_their_case_or_spacing():
    assert read(b"a, Wind Dir \n1,100\n5,200\n", column="wind_dir").n == 2
    assert read(b"dir,dir\n10,100\n50,200\n", column="dir (2)").to_dict()["mean"] == pytest.approx(150)


def test_counts_equal_repeated_rows():
    tally = read(b"dir,n\n10,2\n30,0\n50,1\n70,3\n", count="n")
    rows = read(b"dir\n10\n10\n50\n70\n70\n70\n")
    assert (tally.n, tally.mean) == (6, pytest.approx(rows.mean))
    assert read(b'dir,n\n10,"1,200"\n30,5\n', count="n").n == 1205
    assert asked("dir,n\n10,-2\n30,5\n", count="n").option == "count"


def test_a_tally_is_not_read_as_rows_unasked():
    text = "dir,count\nN,5\nE,20\nS,3\nW,1\n"
    assert asked(text).answers == ("count", "none")
    assert read(text.encode(), count="none").n == 4


@pytest.mark.parametrize("text", ["dir,w\n0,0.5\n90,0.3\n180,0.2\n", "dir,w\n0,50%\n90,30%\n180,20%\n"])
def test_shares_need_a_sample_size(text):
    assert asked(text, count="w").option == "sample_size"
    assert list(read(text.encode(), count="w", sample_size=41).counts) == [21, 12, 8]


def test_filters_and_groups():
    text = b"site,year,dir\nA,2020,100\na ,2021,110\nB,2021.0,200\nC,2021,odd\n,2021,50\n"
    sample = read(text, where=["year=2021", "site!=C"], by="site")
    assert list(sample.groups) == ["a", "B"]
    assert sample.provenance.dropped == {
        "filtered out by year": 1,
        "filtered out by site": 1,
        "no group in site": 1,
    }
    assert read(text, where={"site": ["a", "B"]}, letter_case="ignore").n == 3
    assert "“B”" in str(asked(text.decode(), where="site=Z"))


def resolution(values, name="dir_deg", **choices):
    return read("\n".join([name, *map(str, values)]).encode(), zero="north", **choices).to_dict()[
        "resolution"
    ]


@pytest.mark.parametrize("step", [0.1, 1, 5, 10, 22.5, 45])
def test_the_recording_grid_is_found(step):
    degrees = np.degrees(np.random.default_rng(1).vonmises(2, 3, 200)) % 360
    rounded = (degrees / step).round() * step
    assert resolution(rounded.round(6)) == pytest.approx(step)
    if step > 5:
        assert resolution(rounded.round()) == pytest.approx(step)
        assert resolution(np.radians(rounded).round(4), "rad") == pytest.approx(np.radians(step))
        assert resolution(np.radians(rounded), "rad") == pytest.approx(np.radians(step))


def test_a_grid_needs_evidence():
    assert resolution([200, 230, 260]) == pytest.approx(1)
    assert resolution([9] * 7) == pytest.approx(1)
    assert resolution([9] * 7, resolution=0) == 0
    assert resolution(np.random.default_rng(1).uniform(0, 360, 50)) == 0
    assert resolution([*range(0, 360, 10)] * 1000 + [7]) == pytest.approx(1)
    assert resolution(["N", "NE", "E"]) == pytest.approx(45)
    assert resolution([f"{h}:{m}" for h in range(9) for m in (15, 30)], "time") == pytest.approx(0.25)


def test_choices_survive_json():
    options = ReadOptions(
        column=["y", "m", "d"], where={"a": "b=c"}, labels={"x=y": 10}, missing=99, resolution=0
    )
    assert ReadOptions.from_dict(json.loads(json.dumps(options.to_dict()))) == options


@pytest.mark.parametrize(
    "choices",
    [
        {"unit": "furlongs"},
        {"period": 0},
        {"period": "7"},
        {"resolution": float("nan")},
        {"resolution": 300},
        {"where": "x"},
        {"colour": 1},
        {"header_row": 99},
        {"encoding": "klingon"},
        {"unit": "hours", "period": 7},
        {"by": "dir"},
        {"sample_size": 5},
        {"axial": "no"},
    ],
)
def test_bad_choices_are_refused(choices):
    with pytest.raises(InputError):
        read(b"dir\n100\n200\n", **choices)
