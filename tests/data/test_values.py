import io
import math

import numpy as np
import pandas as pd
import pytest

from circpc_core.data.options import Question
from circpc_core.data.reader import read


def column(*cells, name="direction", **choices):
    return read("\n".join([name, *map(str, cells)]).encode(), **choices)


def values(sample):
    return pytest.approx(list(sample.convention.from_radians(sample.angles)), abs=1e-6)


def question(*cells, **choices):
    with pytest.raises(Question) as raised:
        column(*cells, **choices)
    return raised.value


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["10°", " 40 °", "355º", "20 deg"], [10, 40, 355, 20]),
        (["-170", "−20", "+30"], [-170, -20, 30]),
        (["10°30'", "10° 30′ 36″", "200d15m"], [10.5, 10.51, 200.25]),
        (["123:30", "200:15:36", "10:30"], [123.5, 200.26, 10.5]),
        (["10,5", "350,25", "20"], [10.5, 350.25, 20]),
        (["N30E", "S 45 W", "n10.5°w", "S20E"], [30, 225, 349.5, 160]),
        (["N", "nne", "South-West", "NbE", "westerly"], [0, 22.5, 225, 11.25, 270]),
        (["NO", "O", "SW", "Südost"], [45, 90, 225, 135]),
        (["ZO", "O", "NNO", "zuid"], [135, 90, 22.5, 180]),
        (["NO", "O", "SE", "sud-ouest"], [315, 270, 135, 225]),
        (["Noroeste", "Sureste", "norte", "Oeste", "Este"], [315, 135, 0, 270, 90]),
    ],
)
def test_degrees_as_people_write_them(cells, expected):
    sample = column(*cells)
    assert values(sample) == expected
    assert (sample.convention.unit, sample.convention.dial) == ("degrees", "compass")


def test_o_is_a_question_until_answered():
    assert question("N", "NO", "O", "S").answers == ("O",)
    assert values(column("N", "NO", "O", "S", labels={"O": "W"})) == [0, 315, 270, 180]
    assert values(column("N", "NO", "SO", labels=["O=90"])) == [0, 45, 135]


def test_unknown_labels_are_listed_and_then_mapped():
    cells = ["upstream", "downstream", "upstream", "lost", "NE"]
    assert question(*cells).answers == ("upstream", "downstream", "lost")
    sample = column(*cells, labels={"Upstream": 10, "downstream": "S"}, missing="lost")
    assert values(sample) == [10, 180, 10, 45]
    assert sample.provenance.dropped == {"marked as missing": 1}


def test_mixed_units_are_not_read_as_one():
    assert "mixes degrees and radians" in str(question("10°", "1.2 rad", "30°"))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["00:00", "17:15", "24:00", "6:30:36"], [0, 17.25, 0, 6.51]),
        (["12:00 AM", "12:30 pm", "5:15 p.m.", "7am", "noon"], [0, 12.5, 17.25, 7, 12]),
        (["17h15", "8.30 Uhr", "9h45"], [17.25, 8.5, 9.75]),
        (["2021-03-01 06:30", "2021-03-02T00:00:00", "2021-03-02 18:00:00.25"], [6.5, 0, 18]),
        (["01/02/2021 6:30 PM", "02/03/2021 07:00 AM"], [18.5, 7]),
        (["Mon, 1 Mar 2021 06:30:00 +0100", "Tue, 2 Mar 2021 07:00:00 +0100"], [6.5, 7]),
        (["630", "1715", "2359", "5"], [6.5, 17.25, 23 + 59 / 60, 5 / 60]),
    ],
)
def test_times_of_day(cells, expected):
    sample = column(*cells, name="time")
    assert values(sample) == expected
    assert sample.convention.dial == "clock"


def test_am_and_pm_in_their_own_column():
    assert values(read(b"time,half\n5:15,PM\n6:00,AM\n12:30,AM\n")) == [17.25, 6, 0.5]


@pytest.mark.parametrize("pattern", ["2021-{}-15T12:00:00Z", "15.{}.2021 14:00 +02:00"])
def test_a_time_zone_follows_daylight_saving(pattern):
    cells = [pattern.format(month) for month in ("01", "07")]
    assert values(column(*cells, name="seen", unit="hours", timezone="America/New_York")) == [7, 8]
    assert "as they are written" in column(*cells, name="seen", unit="hours").provenance.warnings[0]
    assert question(*cells, timezone="Mars/Olympus").option == "timezone"


@pytest.mark.parametrize(
    "cells",
    [
        ["2021-05-25", "2020-05-25", "2021-01-02"],
        ["25/05/2021", "25/5/20", "02/01/2021"],
        ["5/25/2021", "5/25/2020", "1/2/2021"],
        ["25 May 2021", '"May 25, 2020"', "2. Januar 2021"],
        ["25-May", "25 de mayo", "Jan 2nd"],
        ["20210525", "20200525", "20210102"],
        ["44341", "43976", "44198"],
    ],
)
def test_a_date_has_the_same_day_in_every_year(cells):
    sample = column(*cells, name="flowered", unit="day-of-year")
    assert values(sample) == [145, 145, 2]
    assert sample.convention.format(sample.angles[0]) == "25 May"
    assert sample.to_dict()["resolution"] == pytest.approx(1)


def test_an_ambiguous_date_order_is_a_question():
    assert question("01/02/2021", "03/04/2021", name="date").option == "date_order"
    assert values(column("01/02/2021", "03/04/2021", name="date", date_order="month-first")) == [2, 63]


def test_dates_and_times_in_several_columns():
    sample = read(b"day;month;year\n25;5;2021\n30;2;2021\n1;Dec;2021\n")
    assert values(sample) == [145, 335]
    assert sample.provenance.dropped == {"not a date": 1}
    assert values(read(b"hour,minute\n17,15\n0,30\n", column="hour,minute")) == [17.25, 0.5]


def test_months_by_name_and_number():
    assert values(column("Jan", "décembre", "März", "mei", name="when")) == [1, 12, 3, 5]
    assert column(12, 12, 11, 1, name="month").to_dict()["mean"] == pytest.approx(12, abs=0.01)


def test_other_units_and_periods():
    assert column(100, 300, name="azimuth (gon)").angles == pytest.approx([math.pi / 2, 3 * math.pi / 2])
    assert column("pi/2", "3π/4", "1").angles == pytest.approx([math.pi / 2, 3 * math.pi / 4, 1])
    assert column(1, 3.5, name="weekday", period=7).angles == pytest.approx([2 * math.pi / 7, math.pi])
    assert column("E", "S", unit="radians").angles == pytest.approx([math.pi / 2, math.pi])
    assert values(column(10, 30, 190, axial=True)) == [10, 30, 10]


def test_typed_columns_of_a_frame():
    stamps = pd.to_datetime(["2021-07-01 06:30", None, "2021-07-02 18:00"]).tz_localize("Asia/Kolkata")
    assert values(read(pd.DataFrame({"seen": stamps}))) == [6.5, 18]
    assert values(read(pd.DataFrame({"seen": stamps}), timezone="UTC")) == [1, 12.5]
    assert values(read(pd.Series(pd.to_timedelta(["6h", "90min"]), name="t"))) == [6, 1.5]
    assert values(read(pd.DataFrame({"dir": pd.Categorical(["N", None, "SE"])}))) == [0, 135]
    assert values(read(pd.DataFrame({"dir": [10, "NE", None, 20.5]}))) == [10, 45, 20.5]
    assert read(pd.DataFrame({"dir": np.float32([10.1, 200.3])})).to_dict()["resolution"] == pytest.approx(
        0.1
    )
    assert values(read(io.StringIO("dir\n10°\n200°\n"))) == [10, 200]
