"""Signs that a sample is not what a one-peaked model of independent directions takes it for."""

import math

import numpy as np

from circpc_core.angles import TAU, circular_mean, wrap
from circpc_core.data.angles.ledger import glimpse
from circpc_core.data.sample import Sample
from circpc_core.data.vocabulary import names

# Notices look at this many rows, so that they cost a large file nothing.
_ENOUGH = 10_000
# In standard deviations. A dip is looked for in many places, so this is more than the usual two.
_DEEP = 3.2


def two_peaks(sample: Sample) -> tuple[float, float] | None:
    """The two peaks, higher first, if the dips on both sides of the second are too deep for chance."""
    heaps = [float(grid.widths[0]) for grid in sample.recording.grids if sample.recording.is_heaped]
    step = max([sample.resolution, *heaps])
    steps = round(TAU / step) if step else 0
    bins = steps if 4 <= steps <= 72 else 72
    width, origin = TAU / bins, 0.0 if heaps else float(sample.angles[0])
    index = np.rint((sample.angles - origin) / width).astype(np.intp) % bins
    counts = np.bincount(index, sample.counts, bins)
    # Narrow windows part close peaks, and wide ones find a weak second peak in a small sample.
    for window in dict.fromkeys(max(1, round(bins / parts)) for parts in (4, 6, 12)):
        totals = np.sum([np.roll(counts, -shift) for shift in range(window)], axis=0)
        top = int(np.argmax(totals))
        around = np.roll(totals, -top)
        before, after = np.minimum.accumulate(around), np.minimum.accumulate(around[::-1])[::-1]
        # The difference of Poisson counts' roots has a standard deviation of 1/√2.
        depths = math.sqrt(2) * (np.sqrt(around + 0.375) - np.sqrt(np.maximum(before, after) + 0.375))
        second = int(np.argmax(depths))
        is_sizeable = around[second] >= max(1.5 * before[second], 1.5 * after[second], 0.05 * sample.n)
        if is_sizeable and depths[second] > _DEEP:
            first, other = (start + np.arange(window) for start in (top, top + second))
            return (
                circular_mean(origin + first * width, counts[first % bins]),
                circular_mean(origin + other * width, counts[other % bins]),
            )
    return None


def _is_axial_in_shape(sample: Sample) -> bool:
    """Whether the doubled angles are more concentrated than one peak with this mean would make them."""
    offsets, counts = sample.distinct
    doubled = abs(counts @ np.exp(2j * offsets)) / sample.n
    length = sample.mean_resultant_length
    return bool(length < 0.6 and doubled > max(0.9 * length, 0.15) and sample.n * doubled**2 > 7)


def _is_between_few_subjects(sample: Sample) -> bool:
    """Whether one peak describes the angles within subjects, and the subjects' own means too."""
    if (codes := sample.subject_codes) is None:
        return False
    means = np.arctan2(
        *(np.bincount(codes, sample.weights * part(sample.angles)) for part in (np.sin, np.cos))
    )
    within = Sample((sample.angles - means[codes]) % TAU, sample.counts, sample.resolution)
    levels = within, Sample(means[np.unique(codes)] % TAU)
    return not any(two_peaks(level) or _is_axial_in_shape(level) for level in levels)


def _shape_notice(sample: Sample, is_open: bool) -> str | None:
    convention, peaks = sample.convention, two_peaks(sample)
    can_be_opposed = not convention.axial and convention.dial in ("compass", "maths")
    can_be_axial = is_open and can_be_opposed
    advice = (
        " If opposite directions mean the same, as for a strike or a fibre, read the data as axial."
        * can_be_axial
    )
    if not (peaks or _is_axial_in_shape(sample)) or _is_between_few_subjects(sample):
        is_named = can_be_axial and names.is_axis(sample.provenance.column or "")
        return f"The column's name suggests axes, but it is read as directions.{advice}" if is_named else None
    if not peaks:
        return f"The data seem to have two opposed peaks, so one mean misleads.{advice}"
    where = " and ".join(convention.format(peak) for peak in peaks)
    if abs(float(wrap(peaks[0] - peaks[1]))) > math.radians(150) and can_be_opposed:
        return f"The data have two opposed peaks, near {where}, so one mean direction misleads.{advice}"
    return f"The data have two peaks, near {where}. A model with one peak will describe them poorly."


def _unit_notice(sample: Sample) -> str | None:
    convention = sample.convention
    values = np.abs(convention.from_radians(sample.angles))
    largest = float(values.max())
    if sample.n < 5 or np.ptp(values) == 0:
        return None
    smaller = (("fractions of a turn", 1.0), ("radians", 6.3), ("months or hours", 12.0), ("hours", 24.0))
    for unit, period in smaller:
        if largest <= period < convention.period / 8:
            return (
                f"Every value lies within {largest:.3g}{convention.suffix} of zero, a sliver of the circle. "
                f"The unit is probably wrong: they could be {unit}."
            )
    return None


def notices(sample: Sample, is_open: bool = True) -> list[str]:
    """What a user should know before fitting. `is_open`: they have not said whether the angles are axes."""
    spread = sample
    if len(sample.angles) > _ENOUGH and not sample.is_tally:
        spread = sample.take(glimpse(len(sample.angles), _ENOUGH))
    found = [_unit_notice(spread), _shape_notice(spread.levelled, is_open)]
    if sample.is_series and not (sample.series or sample.design.time):
        found.append(
            "Neighbouring rows are alike (serial dependence), so they carry less information than their number "
            "suggests. Fits widen their intervals to match."
        )
    return [notice for notice in found if notice]
