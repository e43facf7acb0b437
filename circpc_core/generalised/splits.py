"""Which angles are fitted, and which are held out to judge the fit."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from circpc_core.angles import TAU, Floats, floats
from circpc_core.data.order import is_sorted_by_angle
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError, choose

FEWEST = 8
FEWEST_SUBJECTS = 4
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
    # Of each row of the whole, the share that is held out.
    held_shares: Callable[[], Floats]
    groups: tuple["Split", ...] = ()


def _held_count(sample: Sample, share: float) -> int:
    if sample.n < FEWEST:
        raise InputError(
            f"There are too few angles to split: {sample.n}, where at least {FEWEST} are needed. "
            "Use ordinary Bayes, or give a second file to hold out."
        )
    return min(max(round(share * sample.n), 2), sample.n - 3)


def _sense(sample: Sample) -> int:
    """A way round that turning, mirroring, reordering or tallying the rows leaves as it is, and the split with it."""
    offsets, counts = sample.distinct
    return -1 if counts @ (offsets * np.abs(offsets)) < 0 else 1


def _by_subject(sample: Sample, share: float, seed: int, repeat: int) -> Split:
    assert sample.subjects is not None
    if (total := sample.known_design.subjects) < FEWEST_SUBJECTS:
        raise InputError(
            f"There are too few subjects to split: {total}, where at least {FEWEST_SUBJECTS} are needed, since "
            "whole subjects are held out. Use ordinary Bayes, or give a second file to hold out."
        )
    labels = sorted(sample.subjects.unique(), key=str)
    count = min(max(round(share * total), 2), total - 2)
    chosen = np.random.default_rng([seed, repeat]).permutation(total)[:count]
    held = sample.subjects.isin([labels[index] for index in chosen])
    held_out = sample.take(held)
    size = f"{count:,} of the {total:,} subjects, with {held_out.size:,} angles"
    description = f"{size}, are held out at random (seed {seed})"
    return Split("random", sample.take(~held), held_out, sample, description, partial(floats, held))


def _spread(sample: Sample, held: Floats, seed: int) -> Floats:
    """Each row's share, given how many of each distinct angle are held out. Rows that tie take turns at random."""
    order = np.lexsort([np.random.default_rng(seed).random(len(sample.angles)), sample.places])
    places, weights, counts = sample.places[order], sample.weights[order], sample.distinct[1]
    before = np.cumsum(weights) - weights - (np.cumsum(counts) - counts)[places]
    shares = np.clip((held[places] - before) / np.maximum(weights, 1e-300), 0, 1) * (weights > 0)
    return shares[np.argsort(order)]


def _at_random(sample: Sample, share: float, seed: int, repeat: int) -> Split:
    if sample.subjects is not None:
        return _by_subject(sample, share, seed, repeat)
    # With the seed alone, every sample of one size would give up the same ranks, such as its most extreme angles.
    spread = zlib.crc32(f"{sample.deficit:.5e}".encode())
    count, rng = _held_count(sample, share), np.random.default_rng([seed, repeat, spread])
    if sample.weighted_by:
        count = round(count / sample.n * sample.size)
        is_held = rng.permutation(sample.size)[np.argsort(np.argsort(sample.places))] < count
        description = f"{count:,} of the {sample.size:,} angles are held out at random (seed {seed})"
        training, held_out = sample.take(~is_held), sample.take(is_held)
        return Split("random", training, held_out, sample, description, partial(floats, is_held))
    if sample.n >= 10**9:
        raise InputError(
            "A tally of a billion angles or more cannot be split. Give a second file to hold out."
        )
    (offsets, counts), sense = sample.distinct, _sense(sample)
    angles = (offsets + sample.centre) % TAU
    held = rng.multivariate_hypergeometric(counts[::sense].astype(np.int64), count)[::sense]
    training, held_out = (
        sample.tallied(angles[part > 0], floats(part[part > 0])) for part in (counts - held, held)
    )
    description = f"{count:,} of the {sample.size:,} angles are held out at random (seed {seed})"
    return Split(
        "random", training, held_out, sample, description, partial(_spread, sample, floats(held), seed)
    )


def _in_blocks(sample: Sample, share: float, seed: int, repeat: int) -> Split:
    count, n = _held_count(sample, share), sample.n
    if sample.subjects is not None:
        raise InputError(
            "With subjects, whole subjects are held out, and they have no order in time. Split at random, or "
            "read the data with no subjects (--subject none)."
        )
    if sample.recording.exposure:
        raise InputError(
            "The exposure describes the whole period, not a block of it. Split at random instead."
        )
    if sample.times is None and (sample.is_tally or is_sorted_by_angle(sample.angles)):
        raise InputError(
            f"The rows are {'a tally' if sample.is_tally else 'sorted by angle'}, not in time order, so "
            "a block of them is no fair test. Split at random instead."
        )
    # Every station gives up the same stretch of time, and rows at one time stay together.
    times, start = sample.timeline.times, round((1 - repeat * _GOLDEN % 1) * (n - count))
    sizes = np.bincount(times, sample.weights)
    middles = np.cumsum(sizes) - sizes / 2
    held = ((middles >= start) & (middles < start + count))[times]
    if not 2 <= sample.weights @ held <= n - 3:
        raise InputError(
            "The rows have too few different times to hold out a block. Split at random instead."
        )
    held_out = sample.take(held)
    where = f"Another {held_out.size:,}" if repeat else f"The last {held_out.size:,}"
    description = f"{where} of the {sample.size:,} angles, in time order, are held out as one block"
    return Split("blocks", sample.take(~held), held_out, sample, description, partial(floats, held))


SPLITS = {"random": _at_random, "blocks": _in_blocks}


def default_split(sample: Sample) -> str:
    is_plain = sample.subjects is None and not sample.recording.exposure
    return "blocks" if sample.is_series and is_plain else "random"


def divide(sample: Sample, kind: str, share: float = SHARE, seed: int = 1, repeat: int = 0) -> Split:
    """Each `repeat` is another split of the same kind."""
    if not 0.05 <= share <= 0.8:
        raise InputError(f"The share to hold out must be from 0.05 to 0.8, not {share:g}.")
    return choose(SPLITS, kind, "split")(sample, share, seed, repeat)


def divide_groups(sample: Sample, kind: str, share: float, seed: int, repeat: int = 0) -> Split:
    """Each group on its own. One that is too small to split has no say."""
    groups = [sample.group(label) for label in sample.group_rows]
    fewest, what = (FEWEST, "angles") if sample.subjects is None else (FEWEST_SUBJECTS, "subjects")
    own = [
        divide(group, kind, share, seed, repeat)
        for group in groups
        if (group.known_design.subjects or group.n) >= fewest
    ]
    if not own:
        raise InputError(
            f"No group has the {fewest} {what} that a split needs. Pool the groups, or use ordinary Bayes."
        )
    training = Sample.joined(*(one.training for one in own))
    held_out = Sample.joined(*(one.held_out for one in own))
    how = f"at random (seed {seed})" if kind == "random" else "as a block"
    how = f"as whole subjects, {how}" if what == "subjects" else how
    description = (
        f"{held_out.size:,} of the {sample.size:,} angles are held out, {how} from each of {len(own)} groups"
    )
    return Split(kind, training, held_out, sample, description, partial(np.empty, 0), tuple(own))


def trusting_group(sample: Sample, label: str) -> Split:
    if sample.groups is None:
        raise InputError("The data have no groups. Say which column names them, or hold out a second file.")
    held_out = sample.group(label)
    if held_out.n == sample.n:
        raise InputError(
            f"Every angle is in the group {label}, which leaves none to fit. Split at random instead."
        )
    held = np.asarray(sample.groups.astype(str)) == label
    training = sample.take(~held)
    description = (
        f"The {held_out.size:,} angles of the group {label} are held out, and {training.size:,} others fitted"
    )
    return Split("group", training, held_out, sample, description, partial(floats, held))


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
    if sample.subjects is not None and trusted.subjects is None:
        raise InputError(
            "The data have subjects but the held-out data have none, so they cannot be scored as new subjects. "
            "Name the subjects' column in both (--subject), or in neither (--subject none)."
        )
    both = (sample, trusted)
    whole = replace(
        sample.joined(trusted),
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
        f"The {trusted.size:,} angles of {trusted.provenance.source} are held out, and the {sample.size:,} of "
        f"{sample.provenance.source} fitted"
    )
    held = floats(np.arange(len(whole.angles)) >= len(sample.angles))
    return Split("file", sample, trusted, whole, description, lambda: held)
