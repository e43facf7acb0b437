"""Clock times, dates and timestamps, as a time of day or a time of year."""

import datetime
import math
import re
import zoneinfo
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from circpc_core.angles import Floats
from circpc_core.data.angles.ledger import Ledger, distinct, each_distinct, glimpse, iso_seconds
from circpc_core.data.options import Question, ReadOptions, counted, listed
from circpc_core.data.tables.table import Column, Mask
from circpc_core.data.vocabulary import cells

_DAYS_BEFORE = np.cumsum([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30])
_MONTH_LENGTHS = np.array([31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
_SPREADSHEET_EPOCH = 25569


@dataclass(frozen=True)
class Moments:
    """Days since 1970, hours since midnight and hours ahead of UTC, each NaN where it is not written."""

    days: Floats
    hours: Floats
    offsets: Floats

    @property
    def readable(self) -> Mask:
        return ~(np.isnan(self.days) & np.isnan(self.hours))


def day_of_year(months: Floats, days: Floats) -> Floats:
    """A date has the same number in every year, so 29 February is 59.5. NaN if there is no such date."""
    is_month = np.isin(months, np.arange(1, 13))
    index = np.where(is_month, months, 1).astype(int) - 1
    exists = is_month & (days >= 1) & (days <= _MONTH_LENGTHS[index])
    return np.where(exists, _DAYS_BEFORE[index] + days - 0.5 * ((months == 2) & (days == 29)), np.nan)


def days_since_epoch(years: Floats, days_of_year: Floats) -> Floats:
    """NaN unless the year is written in full."""
    is_year = (years >= 1000) & (years <= 2500) & (years % 1 == 0)
    whole = np.where(is_year, years - 1970, 0).astype("datetime64[Y]")
    start, end = (own.astype("datetime64[D]").astype(float) for own in (whole, whole + 1))
    is_after_leap_day = (end - start > 365) & (days_of_year >= 60)
    return np.where(
        is_year, np.minimum(start + np.ceil(days_of_year) - 1 + is_after_leap_day, end - 1), np.nan
    )


def months_of(days: Floats) -> np.ndarray:
    return days.astype("datetime64[D]").astype("datetime64[M]")


def are_first_days(days: Floats) -> bool:
    """Whether every date is the first of its month, which is how programs write a month."""
    return all((months_of(part) > months_of(part - 1)).all() for part in (days[:50], days))


def _offset(zone: str) -> float | None:
    if not re.fullmatch(cells.ZONE, zone := zone.strip().lower()):
        return None
    match = re.search(r"([+-])(\d\d?):?(\d\d)?$", zone)
    return int(match[1] + "1") * (int(match[2]) + int(match[3] or 0) / 60) if match else 0.0


def _dates(column: Column, order: str | None, order_matters: bool) -> Floats:
    labels, codes = distinct(column)
    parts = [cells.date_parts(cells.fold(label)) if len(label) < 60 else None for label in labels]
    day_first = np.array([cells.day_number(*part[:3]) if part else math.nan for part in parts])
    swapped = [(part[0], part[2], part[1]) if part and part[3] else part for part in parts]
    month_first = np.array([cells.day_number(*part[:3]) if part else math.nan for part in swapped])
    if order is None and not order_matters:
        return np.fmax(day_first, month_first)[codes]
    if order is None:
        only_day = np.any(np.isnan(month_first) & ~np.isnan(day_first))
        only_month = np.any(np.isnan(day_first) & ~np.isnan(month_first))
        differing = [labels[i] for i in np.flatnonzero(np.abs(day_first - month_first) > 0)]
        # Nobody writes the month first with dots.
        if only_day == only_month and any("." not in label for label in differing):
            raise Question(
                f"The date {listed(differing[:1])} could have its day or its month first.",
                "Give --date-order day-first or --date-order month-first.",
                "date_order",
                ["day-first", "month-first"],
            )
        order = "month-first" if only_month and not only_day else "day-first"
    return (day_first if order == "day-first" else month_first)[codes]


def _iso_moments(text: Column) -> Moments | None:
    """The usual way to write a timestamp, which Arrow reads ten times faster than the others."""
    lengths = pc.binary_length(text)
    if pc.any(pc.and_(pc.greater(lengths, 0), pc.less(lengths, 16))).as_py():
        return None
    raw = text.cast(pa.binary())
    try:
        if pc.min_max(lengths).as_py() == {"min": 19, "max": 19}:
            # With no zones and no blanks there is nothing to cut off, and cutting is most of the work.
            return from_seconds(iso_seconds(text), np.full(len(text), np.nan))
        local = pc.if_else(pc.equal(lengths, 0), None, pc.binary_slice(raw, 0, 19)).cast(pa.string())
        seconds = iso_seconds(local)
        zones = pc.ascii_ltrim(pc.binary_slice(raw, 19, 99).cast(pa.string()), ".0123456789")
    except pa.ArrowInvalid:
        return None
    labels, codes = distinct(zones)
    if any(label and _offset(label) is None for label in labels):
        return None
    return from_seconds(seconds, np.array([_offset(label) for label in labels], dtype=float)[codes])


def from_seconds(seconds: Floats, offsets: Floats) -> Moments:
    days = np.floor(seconds / 86400)
    return Moments(days, (seconds - days * 86400) / 3600, offsets)


def read_moments(text: Column, options: ReadOptions, unit: str | None) -> Moments:
    if iso := _iso_moments(text):
        return iso
    text = pc.utf8_lower(pc.replace_substring_regex(text, r"[\s\x{a0}\x{202f}]+", " "))
    stamps = pc.extract_regex(text, cells.TIMESTAMP)
    date, clock = (pc.coalesce(pc.struct_field(stamps, part), text) for part in ("date", "clock"))
    hours = each_distinct(clock, lambda cell: cells.clock(cells.fold(cell)))
    offsets = each_distinct(pc.fill_null(pc.struct_field(stamps, "zone"), ""), _offset)
    wants_date = unit in ("day-of-year", "months") or (unit is None and not _varies(hours))
    converts = bool(options.timezone) and not np.isnan(offsets).all()
    days = _dates(date, options.date_order, wants_date or converts)
    # Half a timestamp is not read: the whole cell goes to the user.
    broken = pc.is_valid(stamps).to_numpy() & (np.isnan(days) | np.isnan(hours))
    return Moments(np.where(broken, np.nan, days), np.where(broken, np.nan, hours), offsets)


def coded_moments(values: Floats, unit: str) -> tuple[Moments, str] | None:
    """Times kept as one number, with the name of the code, if nearly all the values follow one."""
    if not len(present := values[np.isfinite(values)]):
        return None
    low, high = np.quantile(some := present[glimpse(len(present), 5000)], [0.1, 0.9], method="nearest")
    nothing = np.full(len(values), np.nan)
    if low > 1e7 and high < 2.2e7:
        days = each_distinct(
            pa.chunked_array([np.where(np.abs(values) < 1e8, values, 0).astype(np.int64)]),
            lambda cell: cells.day_number(int(cell) // 10000, int(cell) // 100 % 100, int(cell) % 100),
        )
        return Moments(days, nothing, nothing), "dates written YYYYMMDD"
    for scale in (1, 1000):
        if low > 3e8 * scale and high < 4e9 * scale:
            seconds = np.where((values > 1e7 * scale) & (values < 9e9 * scale), values / scale, np.nan)
            return from_seconds(seconds, np.zeros(len(values))), "Unix times"
    if low > 20_000 and high < 60_000 and (unit != "hours" or np.any(some % 1)):
        serials = np.where((values > 10_000) & (values < 90_000), values, np.nan)
        return from_seconds(np.round((serials - _SPREADSHEET_EPOCH) * 86400), nothing), "spreadsheet dates"
    if unit != "hours" or low < 0:
        return None
    for scale, name, applies in ((1, "HHMM", 100 <= high <= 2400), (100, "HH.MM", high <= 24)):
        # A few rows rule out most files.
        is_likely = applies and np.median(some) * scale > 24 and _written_clock(some, scale) is not None
        if is_likely and (hours := _written_clock(values, scale)) is not None:
            return Moments(nothing, hours, nothing), f"clock times written {name}"
    return None


def _written_clock(values: Floats, scale: int) -> Floats | None:
    """Hours, if the values times `scale` are HHMM."""
    digits = np.round(np.where(np.isfinite(values), values, np.nan) * scale, 6)
    valid = (digits % 1 == 0) & (digits % 100 < 60) & (digits >= 0) & (digits <= 2400)
    has_strays = np.any(~valid & (values > 0) & (values * scale < 2400) & (values != 999))
    # Decimal hours would put two in five of their fractions at .60 or above.
    if has_strays or (scale > 1 and len(np.unique(digits[valid & (digits % 50 > 0)])) < 15):
        return None
    return np.where(valid, digits // 100 % 24 + digits % 100 / 60, np.nan)


def _varies(hours: Floats) -> bool:
    return bool(np.fmax.reduce(hours) > np.fmin.reduce(hours))


def natural_unit(moments: Moments) -> str:
    if _varies(moments.hours) or not len(days := moments.days[np.isfinite(moments.days)]):
        return "hours"
    return "months" if are_first_days(days) and len(np.unique(days)) > 2 else "day-of-year"


def zone_named(name: str) -> datetime.tzinfo:
    if (offset := _offset(name)) is not None and abs(offset) < 24:
        return datetime.timezone(datetime.timedelta(hours=offset))
    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        wanted = name.lower().replace(" ", "_")
        known = [z for z in zoneinfo.available_timezones() if wanted in (z.lower(), z.lower().split("/")[-1])]
    if not known:
        remedy = "Give one such as Europe/Paris, UTC or +05:30."
        raise Question(f"Unknown time zone {listed([name])}.", remedy, "timezone")
    return zoneinfo.ZoneInfo(min(known))


def offsets_in(timezone: str, days: Floats, hours: Floats) -> Floats:
    """Hours ahead of UTC for times on a zone's clock. An hour that it repeats or skips is read as the later."""
    local = pd.DatetimeIndex(np.round(np.nan_to_num(days * 24 + hours) * 3600).astype("datetime64[s]"))
    is_summer = np.zeros(len(local), bool)
    placed = local.tz_localize(zone_named(timezone), ambiguous=is_summer, nonexistent="shift_forward")
    return np.asarray((placed.tz_localize(None) - placed.tz_convert(None)).total_seconds()) / 3600


def localised(moments: Moments, options: ReadOptions, is_utc: bool, ledger: Ledger) -> Moments:
    """Timestamps that state their offset move to the user's zone. Others stay as they are written."""
    offsets = np.nan_to_num(moments.offsets) if is_utc else moments.offsets
    zoned = ledger.used & np.isfinite(offsets + moments.days + moments.hours)
    if (timezone := options.timezone) is None:
        if len(written := np.unique(offsets[zoned])) and (
            not options.has_place or options.sun_time == "clock"
        ):
            zones = ", ".join(f"UTC{offset:+g}" if offset else "UTC" for offset in written[:6])
            ledger.warnings.append(
                f"Times are read as they are written, in {zones}. Give a time zone to convert them to local time."
            )
        return Moments(moments.days, moments.hours, offsets)
    zone = zone_named(timezone)
    if (unzoned := np.count_nonzero(ledger.used & ~zoned)) and not options.has_place:
        ledger.warnings.append(
            f"The time zone changes nothing in {counted(unzoned, 'row')} with no date or no offset from UTC: "
            f"such times are taken to be in {timezone} already."
        )
    seconds = np.round((moments.days * 24 + moments.hours - offsets)[zoned] * 3600).astype("datetime64[s]")
    local = pd.DatetimeIndex(seconds).tz_localize("UTC").tz_convert(zone).tz_localize(None)
    moved = from_seconds(local.to_numpy().astype("datetime64[s]").astype(float), offsets)
    days, hours = moments.days.copy(), moments.hours.copy()
    days[zoned], hours[zoned] = moved.days, moved.hours
    if zoned.any():
        ledger.notes.append(f"Times are converted to {timezone}.")
    return Moments(days, hours, offsets)


def in_unit(moments: Moments, unit: str, ledger: Ledger) -> Floats:
    part, lacking = (moments.hours, "time of day") if unit == "hours" else (moments.days, "date")
    absent = ledger.used & np.isnan(part)
    if absent.any() and np.array_equal(absent, ledger.used):
        raise Question(f"The column has no {lacking}.", "Choose another --unit or --column.", "unit")
    if unit == "hours" and absent.any() and not np.any(part == 0):
        ledger.warnings.append(
            f"Midnight is assumed for {counted(np.count_nonzero(absent), 'date')} with no time, "
            "since programs often leave 00:00 out."
        )
        return np.where(absent, 0.0, part)
    ledger.drop(f"no {lacking}", absent)
    return part if unit == "hours" else time_of_year(part, unit)


def time_of_year(days: Floats, unit: str) -> Floats:
    dates = np.nan_to_num(days).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    month = months.astype(float) % 12 + 1
    return month if unit == "months" else day_of_year(month, (dates - months).astype(float) + 1)
