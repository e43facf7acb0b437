"""Which angles are fitted, and which are held out to judge the fit."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from circpc_core.angles import TAU, Floats, floats
from circpc_core.data.dependence import is_sorted_by_angle
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError, choose

FEWEST = 8
SHARE = 1 / 3
# Steps of this share of the rows never bring a block back to where it was.
_GOLDEN = 0.618034


@dataclass(frozen=True, eq=False)
class Split:
    """`kind` is random, blocks, file or group. `whole` is both together, and `groups` has each group's own split."""

    kind: str
    training: Sample
    held_out: Sample
    whole: Sample
    description: str
    groups: tuple["Split", ...] = ()


def _held_count(sample: Sample, share: float) -> int:
    if not 0.05 <= share <= 0.8:
        raise InputError(f"The share to hold out must be from 0.05 to 0.8, not {share:g}.")
    if sample.n < FEWEST:
        raise InputError(
            f"There are too few angles to split: {sample.n}, where at least {FEWEST} are needed. "
            "Use ordinary Bayes, or give a second file to hold out."
        )
    return min(max(round(share * sample.n), 2), sample.n - 3)


def _tally(sample: Sample) -> tuple[Floats, NDArray[np.int64]]:
    """In an order that turning, mirroring, reordering or tallying the rows leaves as it is, and the split with it."""
    offsets, counts = sample.distinct
    sense = -1 if counts @ (offsets * np.abs(offsets)) < 0 else 1
    return (offsets[::sense] + sample.centre) % TAU, counts[::sense].astype(np.int64)


def _at_random(sample: Sample, share: float, seed: int, repeat: int) -> Split:
    count, rng = _held_count(sample, share), np.random.default_rng([seed, repeat])
    angles, counts = _tally(sample)
    if sample.n >= 10**9:
        raise InputError(
            "A tally of a billion angles or more cannot be split. Give a second file to hold out."
        )
    held = rng.multivariate_hypergeometric(counts, count)
    training, held_out = (
        replace(sample, angles=angles[part > 0], counts=floats(part[part > 0]), groups=None)
        for part in (counts - held, held)
    )
    description = f"{count:,} of the {sample.n:,} angles are held out at random (seed {seed})"
    return Split("random", training, held_out, sample, description)


def _in_blocks(sample: Sample, share: float, seed: int, repeat: int) -> Split:
    count, n = _held_count(sample, share), sample.n
    if sample.counts is not None or is_sorted_by_angle(sample.angles):
        raise InputError(
            f"The rows are {'sorted by angle' if sample.counts is None else 'a tally'}, not in time order, so "
            "a block of them is no fair test. Split at random instead."
        )
    start = round((1 - repeat * _GOLDEN % 1) * (n - count))
    held = (np.arange(n) >= start) & (np.arange(n) < start + count)
    where = f"Angles {start + 1:,} to {start + count:,}" if repeat else f"The last {count:,}"
    description = f"{where} of the {n:,} angles are held out as one block"
    return Split("blocks", sample.take(~held), sample.take(held), sample, description)


SPLITS = {"random": _at_random, "blocks": _in_blocks}


def default_split(sample: Sample) -> str:
    return "blocks" if sample.effective_rate < 1 else "random"


def divide(sample: Sample, kind: str, share: float = SHARE, seed: int = 1, repeat: int = 0) -> Split:
    """Each `repeat` is another split of the same kind."""
    return choose(SPLITS, kind, "split")(sample, share, seed, repeat)


def divide_groups(sample: Sample, kind: str, share: float, seed: int, repeat: int = 0) -> Split:
    """Each group on its own. One that is too small to split has no say."""
    labels = [label for label, rows in sample.group_rows.items() if sample.weights[rows].sum() >= FEWEST]
    if not labels:
        raise InputError(
            f"No group has the {FEWEST} angles that a split needs. Pool the groups, or use ordinary Bayes."
        )
    own = [divide(sample.group(label), kind, share, seed, repeat) for label in labels]
    training = Sample.joined(*(one.training for one in own))
    held_out = Sample.joined(*(one.held_out for one in own))
    how = f"at random (seed {seed})" if kind == "random" else "as a block"
    description = (
        f"{held_out.n:,} of the {sample.n:,} angles are held out, {how} from each of {len(own)} groups"
    )
    return Split(kind, training, held_out, sample, description, tuple(own))


def trusting_group(sample: Sample, label: str) -> Split:
    if sample.groups is None:
        raise InputError("The data have no groups. Say which column names them, or hold out a second file.")
    held_out = sample.group(label)
    if held_out.n == sample.n:
        raise InputError(
            f"Every angle is in the group {label}, which leaves none to fit. Split at random instead."
        )
    training = sample.take(np.asarray(sample.groups.astype(str)) != label)
    description = (
        f"The {held_out.n:,} angles of the group {label} are held out, and the other {training.n:,} fitted"
    )
    return Split("group", training, held_out, sample, description)


def trusting_file(sample: Sample, trusted: Sample) -> Split:
    def kind(one: Sample) -> str:
        convention = one.convention
        if convention.unit in ("degrees", "radians", "gradians"):
            return "axes" if convention.axial else "directions"
        kinds = {"hours": "times of day", "months": "dates", "day-of-year": "dates"}
        return kinds.get(convention.unit, f"of period {convention.period:g}") + ", axial" * convention.axial

    if kind(sample) != kind(trusted):
        raise InputError(
            f"The data are {kind(sample)} but the held-out data are {kind(trusted)}. Read both in the same way."
        )
    if sample.n > 1 and np.array_equal(sample.angles, trusted.angles):
        raise InputError(
            "The held-out data are the same as the data. Give another file, or let them be split."
        )
    both = (sample, trusted)
    whole = replace(
        sample.joined(trusted),
        # The step from one file to the next is no sign of a series.
        series=sample.series if min(one.effective_rate for one in both) < 1 else "none",
        # No one file can be read again to give this sample.
        provenance=replace(
            sample.provenance,
            source=f"{sample.provenance.source} and {trusted.provenance.source}",
            dropped={
                why: sum(one.provenance.dropped.get(why, 0) for one in both)
                for why in {**sample.provenance.dropped, **trusted.provenance.dropped}
            },
            file_name=None,
            typed=None,
        ),
    )
    description = (
        f"The {trusted.n:,} angles of {trusted.provenance.source} are held out, and the {sample.n:,} of "
        f"{sample.provenance.source} fitted"
    )
    return Split("file", sample, trusted, whole, description)
