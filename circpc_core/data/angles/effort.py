"""Uneven effort: a column of denominators, or a window of dates that covers some of the year more often."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from circpc_core.angles import TAU, Convention, Floats, floats
from circpc_core.data.angles import times
from circpc_core.data.angles.filters import numbers_in
from circpc_core.data.angles.numbers import plain_numbers
from circpc_core.data.angles.values import Values
from circpc_core.data.options import NONE, Question, counted, listed
from circpc_core.data.recording import Exposure, Grid, Places
from circpc_core.data.sample import Sample
from circpc_core.data.tables.table import Rows, Table
from circpc_core.data.vocabulary import names

_MOST_BINS = 1500
_EFFORT = re.compile(
    r"\b(effort|exposure|denominator|at risk|(trap|camera|net|person|survey|observation) (night|day|hour|year)s?"
    r"|(nights|days|hours) (watched|observed|surveyed|trapped))\b"
)
_DATED = re.compile(r"\d{4}(-\d\d(-\d\d)?)?(?=$|[ T]\d\d:)")
_HOW = "Write --observed as 2022-01-01,2024-06-30, or as 04-01,09-30 for the same days of every year."


@dataclass(frozen=True, eq=False)
class Listing:
    """The rows of a table that say what was watched: those in use, and then those that counted nothing."""

    table: Table
    rows: Rows
    angles: Floats
    # The sample that the first of them make.
    sample: Sample

    @property
    def used(self) -> slice:
        return slice(len(self.sample.angles))

    def codes(self, *labels: pd.Categorical | None) -> Places:
        """One for each combination of labels."""
        codes = np.zeros(len(self.rows), np.intp)
        for own in (own for own in labels if own is not None):
            codes = pd.factorize(codes * (len(own.categories) + 1) + own.codes[self.rows])[0]
        return codes

    def which(self, wrong: np.ndarray) -> str:
        first = self.rows[: len(wrong)][wrong].min() + self.table.first_row
        return f"{counted(np.count_nonzero(wrong), 'row')}, starting at row {first}"


def ask_about_effort(table: Table, sample: Sample, rows: np.ndarray) -> None:
    """A tally beside an uneven column of effort shows a pattern that depends on whether that is allowed for."""
    for name, column in table.columns.items():
        if sample.counts is None or not _EFFORT.search(names.words(table.label(name))):
            continue
        amounts = plain_numbers(column, table.decimal)[rows]
        if amounts.min() >= 0 and amounts.max() > 1.01 * amounts.min() and (amounts != sample.counts).any():
            raise Question(
                f"Column {listed([name])} seems to say how much effort went into each count, and it is uneven.",
                f"Name it with --exposure to study the rate, or give --exposure {NONE} to study the counts.",
                "exposure",
                [name, NONE],
            )


def from_column(listing: Listing, name: str, strata: Places, months: Grid | None) -> Exposure:
    """Each bin's exposure is the sum over its rows. A bin with no row was not watched."""
    sample, column, title = listing.sample, listing.table.columns[name], listed([name])
    if sample.counts is None:
        problem = f"An exposure is the denominator of a count, and no column of counts goes with {title}."
        raise Question(problem, "Name one with --count, or leave out --exposure.", "exposure")
    amounts = numbers_in(column, listing.table.decimal)[listing.rows]
    if (wrong := ~((amounts >= 0) & (amounts < 1e100))).any():
        problem = (
            f"The exposure in {title} must be a number, 0 or more, and is not in {listing.which(wrong)}."
        )
        raise Question(problem, "Mend it, or choose another --exposure column.", "exposure")
    if (wrong := amounts[listing.used] == 0).any():
        problem = f"Events are counted where the exposure in {title} is 0, in {listing.which(wrong)}."
        raise Question(problem, "Mend the count or the exposure, or choose another --exposure.", "exposure")
    if not sample.resolution or len(np.unique(listing.angles)) > _MOST_BINS:
        problem = f"An exposure needs a tally of up to {_MOST_BINS:,} bins, such as months, days or hours."
        raise Question(
            problem, "Give the bins' width with --resolution, or leave out --exposure.", "exposure"
        )
    centres, widths = months.bins(listing.angles)[:2] if months else (listing.angles, sample.resolution)
    whole = Exposure.of_arcs(centres - widths / 2, centres + widths / 2, amounts, strata)
    return whole.for_rows(strata[listing.used])


def dates_of(listing: Listing, values: Values) -> tuple[Floats, Floats] | None:
    """The first and last day that each row may stand for, in days since 1970, if the years are known."""
    table, numbers = listing.table, values.numbers[listing.rows]
    is_months = listing.sample.convention.unit == "months"
    if values.days is not None:
        days = values.days[listing.rows]
    elif named := [name for name in table.columns if names.words(table.label(name)).strip() in names.YEAR]:
        years = plain_numbers(table.columns[named[0]], table.decimal)[listing.rows]
        days = times.days_since_epoch(years, times.day_of_year(numbers, floats(1)) if is_months else numbers)
    else:
        return None
    if np.isnan(days).any():
        return None
    if is_months and times.are_first_days(days):
        return days, floats((times.months_of(days) + 1).astype("datetime64[D]").astype(float)) - 1
    return days, days


def _angle_of_dawn(days: Floats, convention: Convention) -> Floats:
    """Where each day begins, with a whole turn for each year."""
    months = times.months_of(days)
    starts, ends = (own.astype("datetime64[D]").astype(float) for own in (months, months + 1))
    years, month = np.divmod(months.astype(float), 12)
    value = times.day_of_year(month + 1, days - starts + 1) - 0.5
    if convention.unit == "months":
        value = month + 0.5 + (days - starts) / (ends - starts)
    new_year = convention.to_radians(0.5)
    return TAU * years + new_year + np.mod(convention.to_radians(value) - new_year, TAU)


def _windows(first: Floats, last: Floats, convention: Convention, months: Grid | None) -> Exposure:
    """A stratum for each window of whole days."""
    lower, upper = _angle_of_dawn(first, convention), _angle_of_dawn(last + 1, convention)
    exposure = Exposure.of_arcs(lower, upper, upper - lower, np.arange(len(first)))
    if months is None:
        return exposure
    # A month's events are not told apart by day, so neither is its exposure.
    amounts = exposure.within(months.edges[:-1], months.edges[1:])
    strata, bins = np.indices(amounts.shape).reshape(2, -1)
    return Exposure.of_arcs(months.edges[bins], months.edges[bins + 1], amounts.ravel(), strata)


def _cut_by_group(
    window: tuple[float, float], dates: tuple[Floats, Floats] | None, groups: Places
) -> tuple[Floats, Floats, Places]:
    """Groups share the window, unless they follow one another as years do. Then each has its own part."""
    if dates and groups.any():
        first, last = pd.Series(dates[0]).groupby(groups).min(), pd.Series(dates[1]).groupby(groups).max()
        order = np.argsort(first.to_numpy())
        before, after = last.to_numpy()[order[:-1]], first.to_numpy()[order[1:]]
        if (before < after).all() and window[0] <= before[0] and after[-1] <= window[1]:
            new_year = (
                after.astype("datetime64[D]").astype("datetime64[Y]").astype("datetime64[D]").astype(float)
            )
            cuts = np.where(new_year > before, new_year, np.ceil((before + after) / 2))
            return np.append(window[0], cuts), np.append(cuts - 1, window[1]), np.argsort(order)[groups]
    return floats(window[:1]), floats(window[1:]), 0 * groups


def _stated(observed: str) -> tuple[float, float, bool]:
    """The first and last days, and whether they are dates of particular years."""
    ends = [end.strip() for end in observed.split(",")]
    is_dated = not all(re.fullmatch(r"\d\d-\d\d", end) for end in ends)
    if not is_dated and len(ends) == 2:
        # Years without a leap day between them.
        ends = [f"2001-{ends[0]}", f"{2001 + (ends[1] < ends[0])}-{ends[1]}"]
    try:
        found = [_DATED.match(end.replace("/", "-")) for end in ends]
        start, stop = (np.datetime64(match[0] if match else "unreadable") for match in found)
    except ValueError:
        raise Question(
            f"The dates observed cannot be read from {listed([observed])}.", _HOW, "observed"
        ) from None
    first, after = (float(end.astype("datetime64[D]").astype(float)) for end in (start, stop + 1))
    if after <= first:
        raise Question(f"The dates observed, {listed([observed])}, end before they begin.", _HOW, "observed")
    return first, after - 1, is_dated


def _in_words(day: float, is_dated: bool) -> str:
    date = pd.Timestamp(np.datetime64(int(day), "D"))
    return f"{date.day} {date.month_name()[:3]}" + f" {date.year}" * is_dated


def from_window(
    listing: Listing, values: Values, observed: str | None, groups: Places, months: Grid | None
) -> tuple[Exposure, str] | None:
    """With its dates in words. If none is stated, dates that span more than a year make their own window."""
    sample, dates, is_dated = listing.sample, dates_of(listing, values), True
    if observed:
        first, last, is_dated = _stated(observed)
    elif dates and dates[1].max() - dates[0].min() >= 366:
        first, last = float(dates[0].min()), float(dates[1].max())
    else:
        return None
    dates = dates if is_dated else None
    starts, stops, strata = _cut_by_group((first, last), dates, groups)
    exposure = _windows(starts, stops, sample.convention, months).for_rows(strata[listing.used])
    span = f"{_in_words(first, is_dated)} to {_in_words(last, is_dated)}" + " of each year" * (not is_dated)
    if observed:
        outside = (dates[1] < first) | (dates[0] > last) if dates else exposure.of_rows(sample.angles) == 0
        if outside[listing.used].any():
            problem = (
                f"Events fall outside the dates observed, {span}, in {listing.which(outside[listing.used])}."
            )
            raise Question(problem, "Widen --observed, or filter those rows out.", "observed")
    return exposure, span + ", in each group for its own part of that time" * (len(starts) > 1)
