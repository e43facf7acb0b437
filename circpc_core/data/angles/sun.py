"""Sunrise and sunset for each record, and clock times stretched so that these stand still."""

from dataclasses import replace

import numpy as np

from circpc_core.angles import TAU, Floats, circular_mean
from circpc_core.data.angles.events import hours_ahead
from circpc_core.data.angles.filters import numbers_in
from circpc_core.data.angles.ledger import Ledger
from circpc_core.data.angles.values import Values
from circpc_core.data.daylight import Daylight
from circpc_core.data.options import Question, ReadOptions, counted, listed
from circpc_core.data.recording import Recording
from circpc_core.data.sample import Sample
from circpc_core.data.tables.table import Table
from circpc_core.data.vocabulary import cells

# The sun's centre at sunrise: its radius and the usual refraction below the horizon.
_ALTITUDE = np.radians(-0.833)
_JULIAN_EPOCH = 2440587.5
_HOUR = TAU / 24
# Rounding finer than this is lost in the stretching.
_FINE = _HOUR / 13


def noon_and_half_day(days: Floats, latitude: Floats, longitude: Floats) -> tuple[Floats, Floats]:
    """In hours, with noon in UTC. `days` since 1970 are the dates at that longitude."""
    from astral.julian import julianday_to_juliancentury
    from astral.sun import eq_of_time, sun_declination

    dates = np.unique(np.unique(days)[:, None] + np.arange(-1, 3))
    centuries = [julianday_to_juliancentury(date + _JULIAN_EPOCH) for date in dates]
    delays, declinations = (np.array(list(map(part, centuries))) for part in (eq_of_time, sun_declination))
    at = days + 0.5 - longitude / 360
    declination, north = np.radians(np.interp(at, dates, declinations)), np.radians(latitude)
    height = (np.sin(_ALTITUDE) - np.sin(north) * np.sin(declination)) / (np.cos(north) * np.cos(declination))
    return 12 - longitude / 15 - np.interp(at, dates, delays) / 60, np.arccos(np.clip(height, -1, 1)) / _HOUR


def _coordinate(table: Table, option: str, limit: float, options: ReadOptions, ledger: Ledger) -> Floats:
    """For each row, from a number or a column."""
    if not (given := getattr(options, option)):
        problem = "Sunrise and sunset need both a latitude and a longitude."
        raise Question(problem, f"Give --{option}, in degrees or as a column.", option)
    text = cells.fold(given)
    if given not in table.columns and (number := cells.number(text.rstrip("nsew "))):
        degrees = np.full(len(table), -abs(number[0]) if text[-1] in "sw" else number[0])
    else:
        name = table.find(given, option)
        degrees = numbers_in(table.columns[name], options.decimal)
        ledger.drop(f"no {option} in {name}", np.isnan(degrees))
    if not ledger.used.any() or np.any(np.abs(ledger.kept(degrees)) > limit):
        problem = f"A {option} is in degrees from −{limit} to {limit}, and {listed([given])} is not."
        raise Question(problem, f"Mend --{option}: south and west are negative.", option)
    return degrees


def placed(table: Table, values: Values, options: ReadOptions, ledger: Ledger) -> Floats:
    """Each row's latitude, longitude and hours ahead of UTC. Rows that lack any are dropped."""
    latitude = _coordinate(table, "latitude", 90, options, ledger)
    longitude = _coordinate(table, "longitude", 180, options, ledger)
    if (ahead := hours_ahead(values, options)) is None or np.isnan(ledger.kept(ahead)).any():
        raise Question(
            "Sunrise and sunset need the time zone that the clock was set to.",
            "Give --timezone, such as Europe/Paris, or +01:00 for a clock that kept one time all year.",
            "timezone",
        )
    gap = np.median(ledger.kept(np.abs((ahead - longitude / 15 + 12) % 24 - 12)))
    if gap > 3.5 and ledger.kept(ahead).any():
        ledger.warnings.append(
            f"The clock is {gap:.0f} hours from the sun at this longitude. Check the time zone, and that a "
            "longitude to the west is negative."
        )
    return np.array([latitude, longitude, ahead])


def _place_name(latitude: Floats, longitude: Floats) -> str:
    if np.ptp(latitude) or np.ptp(longitude):
        return "each record's own place"
    north, east = latitude[0], longitude[0]
    return f"{abs(north):g}° {'NS'[int(north < 0)]}, {abs(east):g}° {'EW'[int(east < 0)]}"


def in_daylight(sample: Sample, days: Floats, place: Floats, anchors: str | None) -> Sample:
    """With its `Daylight`, and in sun time unless `anchors` is "clock". `place` is as `placed` gives it."""
    (latitude, longitude, ahead), show = place, sample.convention.format
    solar_days = days + np.floor((sample.angles / _HOUR - ahead + longitude / 15) / 24)
    noon, half = (part * _HOUR for part in noon_and_half_day(solar_days, latitude, longitude))
    noon, where = noon + ahead * _HOUR, _place_name(latitude, longitude)
    middle, reach = circular_mean(noon, sample.weights), float(np.average(half, weights=sample.weights))
    is_polar = (half < 1e-9) | (half > np.pi - 1e-9)
    if is_polar.any() and (anchors != "clock" or not 1e-6 < reach < np.pi - 1e-6):
        first, last = (np.datetime64(int(end(days[is_polar])), "D") for end in (np.min, np.max))
        raise Question(
            f"At {where} the sun does not both rise and set on the dates of {counted(is_polar.sum(), 'record')}, "
            f"from {first} to {last}, so they have no sun time. Filter those dates out, or keep clock time.",
            "Leave out the place, or give --sun-time clock."
            if anchors != "clock"
            else "Leave out the place.",
            "sun_time",
            ["clock"] * (anchors != "clock"),
        )
    if anchors in (None, "equinox"):
        middle, reach = np.pi, np.pi / 2
    sunrise, sunset = (middle - reach) % TAU, (middle + reach) % TAU
    if anchors == "clock":
        sentence = (
            f"Times are by the clock. At {where}, the records' mean sunrise is {show(sunrise)} and sunset "
            f"{show(sunset)}."
        )
        return replace(sample, daylight=Daylight(sunrise, sunset, False, sentence))
    if sample.recording.exposure:
        problem = "An exposure by the clock cannot be carried into sun time."
        raise Question(problem, "Give --sun-time clock, or leave out --exposure.", "sun_time", ["clock"])
    since = (sample.angles - noon + half) % TAU
    by_night = 2 * reach + (since - 2 * half) * (np.pi - reach) / (np.pi - half)
    sentence = (
        f"Times are in sun time for {where}: every sunrise is {show(sunrise)} and every sunset {show(sunset)}"
        + ", their means over the records" * (anchors == "average")
    )
    return replace(
        sample,
        angles=(sunrise + np.where(since < 2 * half, since * reach / half, by_night)) % TAU,
        resolution=sample.resolution if sample.resolution > _FINE else 0.0,
        recording=Recording(),
        daylight=Daylight(sunrise, sunset, True, f"{sentence}."),
    )
