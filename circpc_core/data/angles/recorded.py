"""What a table says of how its angles were recorded: months, whole hours, exposure and mixed rounding."""

from dataclasses import replace

import numpy as np
import pandas as pd

from circpc_core.angles import Floats
from circpc_core.data.angles import effort
from circpc_core.data.angles.heaping import heaps
from circpc_core.data.angles.ledger import Ledger
from circpc_core.data.angles.values import Values
from circpc_core.data.options import NONE, Question, ReadOptions, listed
from circpc_core.data.recording import Exposure, Grid, Recording
from circpc_core.data.sample import Sample
from circpc_core.data.tables.table import Table

_HOURS = {
    "begin": (0.5, "that begins then"),
    "nearest": (0.0, "centred on it"),
    "end": (-0.5, "that ends then"),
}


def _month_grid(sample: Sample, value: float) -> Grid | None:
    """Bins of whole months, one of which this value names."""
    convention, step = sample.convention, round(float(sample.convention.width(sample.resolution)), 9)
    if not convention.has_true_months or step not in (1, 2, 3, 4):
        return None
    values = value + step * np.arange(12 / step + 1)
    return Grid(np.unwrap(convention.to_radians(values - step / 2)), convention.to_radians(values[:-1]))


def has_whole_hours(sample: Sample) -> bool:
    """Whether the times are in bins of one whole hour or several."""
    step = round(float(sample.convention.width(sample.resolution)), 9)
    return sample.convention.unit == "hours" and step >= 1 and step % 1 == 0


def _hour_shift(sample: Sample, hours: Floats, stated: str | None) -> tuple[float, str]:
    """From each label to the middle of its bin, in hours, and that in words."""
    step = round(float(sample.convention.width(sample.resolution)))
    # Labels such as 0.5, or 1, 3, 5 in steps of two, are already the middles.
    if not has_whole_hours(sample) or np.abs(hours - np.rint(hours)).max() > 1e-9:
        if stated:
            raise Question("These values are not whole hours.", "Leave out --whole-hours.", "whole_hours")
        return 0.0, ""
    usual = "nearest" if hours[0] % step else "begin"
    if hours.max() == 24 and hours.min() <= step:
        usual = "end" if hours.min() else "nearest"
    share, meaning = _HOURS[stated or usual]
    label = float(sample.convention.to_radians(14 // step * step + hours[0] % step))
    at, start, stop = (
        sample.convention.format(label + sample.resolution * t) for t in (0, share - 0.5, share + 0.5)
    )
    why = {"end": "The hours run to 24 with no 0. "}.get(usual, "") * (not stated)
    what = "hour" if step == 1 else f"block of {step} hours"
    return share * step, f"{why}A whole hour names the {what} {meaning}, so {at} is {start} to {stop}."


def _mixed_rounding(sample: Sample, recording: Recording) -> str:
    ways = [(grid.share, float(grid.widths[0])) for grid in reversed(recording.grids)]
    ways += [(recording.even_share, sample.resolution)] * (recording.even_share >= 0.005)
    parts = [
        f"{share:.0%} to the nearest {sample.convention.format_width(width)}"
        if width
        else f"{share:.0%} exact"
        for share, width in ways
    ]
    shares = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    return f"The rounding is mixed, with about {shares}, and the model allows for that."


def _exposure(
    listing: effort.Listing,
    values: Values,
    options: ReadOptions,
    labels: tuple[pd.Categorical | None, pd.Categorical | None],
    months: Grid | None,
) -> tuple[Exposure | None, str]:
    """The exposure, if it is uneven, and how it is known. `labels` are the groups and the subjects."""
    convention, observed = listing.sample.convention, None if options.observed == NONE else options.observed
    has_dates = convention.is_calendar and not convention.axial
    if observed and not has_dates:
        problem = (
            f"The dates observed apply only to times of year, and these values are in {convention.name}."
        )
        raise Question(problem, "Leave out --observed, or give --unit day-of-year or months.", "observed")
    if options.exposure and (options.exposure != NONE or NONE in listing.table.columns):
        if observed:
            problem = "An exposure column already says how long each row was observed."
            raise Question(problem, "Give either --exposure or --observed.", "observed")
        name = listing.table.find(options.exposure, "exposure")
        if name in (
            listing.sample.provenance.column,
            options.count and listing.table.find(options.count, "count"),
        ):
            problem = f"Column {listed([name])} holds the angles or their counts."
            raise Question(problem, "Give another for --exposure.", "exposure")
        exposure = effort.from_column(listing, name, listing.codes(*labels), months)
        return (
            exposure,
            f"Counts are set against the exposure in {listed([name])}, so the pattern is that of the rate.",
        )
    if not has_dates or options.observed == NONE:
        return None, ""
    if not (found := effort.from_window(listing, values, observed, listing.codes(labels[0]), months)):
        return None, ""
    exposure, span = found
    known = f"Events could be seen from {span}."
    if not observed:
        known = f"Recording is taken to have run steadily from the first date to the last, {span}."
    if exposure.is_even:
        return None, f"{known} That covers the year evenly."
    uneven = "covers more often" if exposure.levels.all() else "leaves out"
    return exposure, f"{known} The model allows for the times of year that this {uneven}."


def as_recorded(
    sample: Sample,
    table: Table,
    values: Values,
    options: ReadOptions,
    ledger: Ledger,
    groups: pd.Categorical | None,
    subjects: pd.Categorical | None,
) -> Sample:
    """The sample with its `Recording`. The labels cover all the table's rows."""
    convention, recording, sentences = sample.convention, Recording(), []
    if not (options.exposure or options.observed):
        effort.ask_about_effort(table, sample, ledger.used)
    is_stated = options.exposure or options.observed or options.whole_hours
    if is_stated or convention.is_calendar or has_whole_hours(sample):
        rows = np.append(np.flatnonzero(ledger.used), ledger.dropped.get("count of 0", np.empty(0, np.intp)))
        numbers = values.numbers[rows]
        shift, of_hours = _hour_shift(sample, numbers, options.whole_hours)
        angles = convention.to_radians(numbers + shift)
        sample = replace(sample, angles=angles[: len(sample.angles)])
        months, listing = _month_grid(sample, numbers[0]), effort.Listing(table, rows, angles, sample)
        exposure, of_exposure = _exposure(listing, values, options, (groups, subjects), months)
        recording = Recording((months,) if months else (), exposure)
        sentences = [of_hours, "Each month is a bin of its true length." * bool(months), of_exposure]
    if recording.is_plain and options.resolution is None and (grids := heaps(sample)):
        recording = Recording(grids)
        sentences.append(_mixed_rounding(sample, recording))
    if not (sentences := list(filter(None, sentences))):
        return sample
    return replace(sample, recording=replace(recording, sentences=tuple(sentences)))


def with_sentences(sample: Sample, first: list[str], ledger: Ledger) -> Sample:
    """With all that a methods section must say of how the rows became these angles."""
    sentences = [
        *first,
        *sample.recording.sentences,
        *([sample.daylight.sentence] if sample.daylight else []),
    ]
    if sample.weighted_by:
        sentences.append(
            f"Rows are weighted by {listed([sample.weighted_by])}, and scaled to what unequal weights leave them "
            f"worth: {sample.n:,} equal rows in place of {sample.size:,}."
            + " Each group is scaled on its own."
            * (sample.groups is not None)
        )
    ledger.notes.extend(sentences)
    return (
        replace(sample, recording=replace(sample.recording, sentences=tuple(sentences)))
        if sentences
        else sample
    )
