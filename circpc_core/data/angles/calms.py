"""Calms: rows with no speed, and directions of 0 that are a code for no wind."""

import re

import numpy as np

from circpc_core.angles import PERIODS, Convention, Floats
from circpc_core.data.angles.filters import numbers_in
from circpc_core.data.angles.ledger import Ledger, glimpse
from circpc_core.data.angles.values import TIME_UNITS, Values
from circpc_core.data.options import CHOICES, Question, ReadOptions, counted, listed
from circpc_core.data.tables.table import Mask, Table
from circpc_core.data.vocabulary import names

_CALM = "calm (direction 0)"
_WIND = re.compile(
    r"wind|\b(?:w ?(?:dir|spd|[ds])|ddd?|drct|f[fhx]|gusts?|gst|sknt|vane|vent|viento|beaufort|bft)\b"
)
_NO_DIRECTION = re.compile(r"\b(?:phases?|errors?|turn\w*|diff\w*|offset|deviation)\b")
_REMEDY = "Give --zero calm to drop them, or --zero north to keep them."


def _is_wind(name: str) -> bool:
    return bool(_WIND.search(names.words(name)))


def _speed_columns(table: Table, column: str) -> list[str]:
    """Those named most like the direction. The wind's speed says nothing of a wave's or a bird's direction."""
    own = set(names.words(column).split()) - {"wind"}
    is_bare = all(len(word) < 5 or re.match("dir|richt|deg", word) for word in own) and "wave" not in own
    of_wind = _is_wind(column) or (is_bare and any(word.startswith(("dir", "richt")) for word in own))
    found = [name for name in table.columns if name != column and names.is_speed(table.label(name))]
    shared = {
        name: len(own & set(names.words(name).split())) for name in found if of_wind or not _is_wind(name)
    }
    if _is_wind(column) and any(map(_is_wind, shared)):
        shared = {name: n for name, n in shared.items() if not re.search("current|ship|water", name.lower())}
    return [name for name in shared if shared[name] == max(shared.values())]


def _speeds(table: Table, name: str, rows: Mask) -> Floats:
    speeds = numbers_in(
        table.columns[name] if rows.all() else table.columns[name].filter(rows), table.decimal
    )
    # Codes such as 99.9 and −999 are not speeds.
    speeds[(speeds < 0) | np.isin(speeds, (99, 99.9, 999, 999.9, 9999))] = np.nan
    return speeds


def _zeros_look_coded(used: Floats, column: str, period: float) -> bool:
    """Whether 0 is far commoner than the directions beside it, or is kept apart from a north of 360."""
    seen = used[glimpse(len(used), 100_000)]
    zeros, others = np.count_nonzero(seen == 0), seen[seen != 0]
    if zeros < 3 or not len(others):
        return False
    distance = np.abs(others / period - np.rint(others / period)).round(12) * 360
    is_near = distance <= max(15, min(45, distance.min() * 1.01)) + 1e-9
    values, repeats = np.unique(others[is_near], return_counts=True)
    beside = repeats.max(initial=0)
    if period in values and (_is_wind(column) or zeros > beside + 2 * np.sqrt(beside)):
        return True
    # A sample that is concentrated on north has a peak there too, but little else.
    is_spread = np.count_nonzero(distance > 50 + 1e-9) >= 0.3 * len(others)
    return bool(is_spread and zeros > 3 * beside + 4)


def _ask_if_zeros_are_slowest(name: str, speeds: Floats, is_zero: Mask, options: ReadOptions) -> None:
    """Many anemometers never read 0, and their loggers write a direction of 0 at the lowest speed."""
    lowest = np.min(speeds, where=speeds > 0, initial=np.inf)
    slowest, faster = speeds == lowest, speeds > lowest
    spike = np.count_nonzero(is_zero & slowest)
    usual = np.count_nonzero(is_zero & faster) / max(1, int(faster.sum()))
    if faster.any() and spike > 3 * np.count_nonzero(slowest) * max(usual, 0.02) + 2:
        raise Question(
            f"The direction is 0 in {counted(spike, 'row')} at the lowest speed in {listed([name])}, {lowest:g}, "
            "far more often than at higher ones. That looks like a code for calm.",
            f'{_REMEDY} Or drop only that speed, with --where "{name}>{lowest:.10g}".',
            "zero",
            CHOICES["zero"],
            {
                f"Keep only speeds above {lowest:g}": {
                    "where": (*options.where, (f"{name}>", f"{lowest:.10g}"))
                }
            },
        )


def _by_speeds(table: Table, columns: list[str], is_zero: Mask, options: ReadOptions, ledger: Ledger) -> bool:
    """Drop the rows whose speeds are all zero. Says whether the speeds settle what a direction of 0 is."""
    first = _speeds(table, columns[0], np.ones(len(table), bool))
    doubtful = ledger.used & (is_zero | ~(first > 0))
    speeds = np.array([first[doubtful], *(_speeds(table, name, doubtful) for name in columns[1:])])
    still, moving = np.zeros((2, len(table)), bool)
    still[doubtful], moving[doubtful] = np.any(speeds == 0, axis=0), np.any(speeds > 0, axis=0)
    if options.still != "keep" and (calm := still & ~moving & ~is_zero).any():
        if not options.still and not np.any(ledger.used & (moving | ~doubtful)):
            problem = (
                f"No speed in {listed(columns)} is above 0, so every row is a calm or no speed was measured."
            )
            raise Question(problem, "Give --still keep to use the directions anyway.", "still", ["keep"])
        ledger.drop("calm (speed 0)", calm)
        ledger.notes.append(f"A row whose speed is 0 in {listed(columns)} is a calm, whatever its direction.")
    if options.zero or not np.any(is_zero & (still | moving)):
        return False
    if disputed := np.count_nonzero(is_zero & still & moving):
        problem = (
            f"The direction is 0 in {counted(is_zero.sum(), 'row')}, and in {disputed:,} of them the speed columns "
            f"{listed(columns)} disagree on whether it was calm."
        )
        raise Question(problem, _REMEDY, "zero", CHOICES["zero"])
    ledger.drop(_CALM, is_zero & still)
    if coded := np.count_nonzero(is_zero & still):
        ledger.drop("direction 0 with no speed recorded", is_zero & ~moving)
    if options.still != "keep":
        _ask_if_zeros_are_slowest(columns[0], ledger.kept(first), is_zero[ledger.used], options)
    ledger.notes.append(
        f"By {listed(columns)}, a direction of 0 is a calm in {counted(coded, 'row')} "
        f"and north in {np.count_nonzero(is_zero & moving):,}."
    )
    return True


def drop_calms(
    table: Table,
    column: str,
    values: Values,
    convention: Convention,
    options: ReadOptions,
    ledger: Ledger,
    tallied: bool,
) -> None:
    is_zero = (values.numbers == 0) & ledger.used
    is_zero[values.named] = False
    if options.zero == "calm":
        ledger.drop(_CALM, is_zero)
    is_angle = convention.unit not in TIME_UNITS and (
        convention.unit in PERIODS or names.is_direction(column)
    )
    is_direction = is_angle and not _NO_DIRECTION.search(names.words(column))
    speeds = _speed_columns(table, column) if is_direction else []
    if options.still == "drop" and not speeds:
        ledger.idle["still"] = f"No column holds the speeds that go with {listed([column])}."
    if (speeds and _by_speeds(table, speeds, is_zero, options, ledger)) or options.zero or not is_direction:
        return
    zeros, used = np.count_nonzero(is_zero), ledger.kept(values.numbers)
    can_be_code = zeros and not (convention.axial or tallied or convention.unit == "radians")
    is_stray = zeros and len(values.named) > 0 and len(values.named) + zeros == len(used)
    if is_stray or (can_be_code and _zeros_look_coded(used, column, convention.period)):
        problem = (
            f"The direction is exactly 0 in {counted(zeros, 'row')}. That looks like a code for calm "
            "or for no reading, and there is no speed column to decide by."
        )
        raise Question(problem, _REMEDY, "zero", CHOICES["zero"])
