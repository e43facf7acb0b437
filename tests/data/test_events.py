import datetime
import zoneinfo

import numpy as np
import pandas as pd
import pytest
from astral import Observer
from astral.sun import sunrise, sunset

import circpc_core as cpc
from circpc_core.data.options import Question

EDINBURGH = {"latitude": 55.95, "longitude": -3.19, "timezone": "Europe/London"}


def hours(sample):
    return sample.convention.from_radians(sample.angles)


def read(stamps, **choices):
    return cpc.read(pd.DataFrame({"time": stamps}), unit="hours", **choices)


@pytest.mark.parametrize(
    ("latitude", "longitude", "zone"),
    [
        (55.95, -3.19, "Europe/London"),
        (-43.5, 172.6, "Pacific/Auckland"),
        (1.9, -157.4, "Pacific/Kiritimati"),
    ],
)
@pytest.mark.parametrize("has_offsets", [False, True])
def test_every_sunrise_is_six_and_every_sunset_eighteen(latitude, longitude, zone, has_offsets):
    here, clock = Observer(latitude, longitude), zoneinfo.ZoneInfo(zone)
    dates = [datetime.date(2023, 1, 1) + datetime.timedelta(days) for days in range(0, 365, 12)]
    events = [event(here, date, clock) for date in dates for event in (sunrise, sunset)]
    stamps = [own.isoformat(timespec="seconds")[: None if has_offsets else 19] for own in events]
    sample = read(stamps, latitude=latitude, longitude=longitude, timezone=None if has_offsets else zone)
    assert hours(sample) == pytest.approx([6, 18] * len(dates), abs=2 / 60)
    assert sample.to_dict()["daylight"]["sun_time"]


def test_day_and_night_are_stretched_evenly_to_either_anchor():
    # Almanac times for Edinburgh: 04:26 to 22:03 on 21 June, and 08:42 to 15:40 on 21 December.
    stamps = ["2023-06-21 08:50", "2023-06-21 23:39", "2023-12-21 15:40", "2023-12-21 00:11"]
    assert hours(read(stamps, **EDINBURGH)) % 23.9 == pytest.approx([9, 21, 18, 0.05], abs=0.06)
    average, clock = (read(stamps, sun_time=own, **EDINBURGH) for own in ("average", "clock"))
    assert hours(average)[2] == pytest.approx(18.86, abs=0.03)
    assert hours(clock)[0] == pytest.approx(8 + 50 / 60)
    assert clock.to_dict()["daylight"]["sunrise"] == pytest.approx(6.57, abs=0.03)


def test_dates_and_places_may_be_columns():
    frame = pd.DataFrame(
        {"date": ["2023-06-21", "2023-12-21", "", "2023-06-21"], "hour": [4.44, 15.67, 9.01, 12.5]}
    ).assign(lat=[55.95, 55.95, 55.95, None])
    sample = cpc.read(frame, column="hour", **EDINBURGH | {"latitude": "lat", "longitude": "3.19 W"})
    assert hours(sample) == pytest.approx([6, 18], abs=0.04)
    assert sample.provenance.dropped == {"no date": 1, "no latitude in lat": 1}


@pytest.mark.parametrize(
    ("stamps", "changes", "option", "words"),
    [
        (["2023-06-21 01:00", "2023-03-21 09:30"], {"latitude": 78}, "sun_time", "1 record, from 2023-06-21"),
        (["01:00", "09:30"], {}, "date", "no column gives it"),
        (["2023-06-21 01:00"], {"timezone": None}, "timezone", "time zone"),
        (["2023-06-21 01:00"], {"longitude": None}, "longitude", "both"),
        (["2023-06-21 01:00"], {"latitude": 120}, "latitude", "−90 to 90"),
    ],
)
def test_what_sun_time_lacks_is_asked_for(stamps, changes, option, words):
    with pytest.raises(Question, match=words) as asked:
        read(stamps, **EDINBURGH | changes)
    assert asked.value.option == option


def test_a_place_cannot_apply_to_directions():
    with pytest.raises(cpc.InputError, match="no times of day"):
        cpc.read(b"bearing\n10\n200\n30", latitude=50, longitude=0)


def test_thinning_agrees_with_pandas_in_any_order_of_rows():
    rng = np.random.default_rng(0)
    stamps = pd.Timestamp("2023-05-01") + pd.to_timedelta(rng.integers(0, 3000, 400), "min")
    frame = pd.DataFrame(
        {"camera": rng.choice(list("ABC"), 400), "species": rng.choice(["fox", "deer"], 400)}
    )
    gaps = frame.assign(t=stamps).sort_values("t").groupby(["camera", "species"]).t.diff()
    kept = stamps[gaps.index[~(gaps < pd.Timedelta("30min"))]]
    frame = frame.assign(date=stamps.strftime("%Y-%m-%d"), time=stamps.strftime("%H:%M"))
    sample = cpc.read(frame, column="time", thin=30, subject="none")
    assert sorted(hours(sample)) == pytest.approx(sorted(kept.hour + kept.minute / 60))
    assert list(sample.provenance.dropped.values()) == [400 - len(kept)]
    assert cpc.read(frame, column="time", thin=30, thin_by="camera", subject="none").n < sample.n
