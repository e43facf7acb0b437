"""Which circle the numbers lie on: their unit, a 12-hour clock, or axes.

One score serves them all: how much better one peak fits the numbers on a smaller circle. Concentrated
numbers fit every circle alike, so only those that run off one end and back in at the other are asked about.
"""

import math

import numpy as np

from circpc_core.angles import PERIODS, TAU, Convention, Floats
from circpc_core.data.angles.ledger import glimpse
from circpc_core.data.angles.ranges import looks_like_code
from circpc_core.data.options import CHOICES, Question
from circpc_core.data.vocabulary import names

# Radians rounded to one decimal reach 6.3.
_RADIAN_RANGE = TAU + 0.02
# The smaller circles that each unit is mistaken for, and where they end.
_SMALLER = {
    "degrees": {"turns": 1.0, "radians": _RADIAN_RANGE, "hours": 24.0, "tens-of-degrees": 36.0},
    "radians": {"turns": 1.0},
    "hours": {"day-fraction": 1.0, "radians": _RADIAN_RANGE},
}
_KAPPAS = np.geomspace(0.01, 500, 200)
_LOG_SCALES = np.log(np.i0(_KAPPAS))
# In log likelihood.
_BETTER = 3.0
_ENOUGH = 10_000


def _fit(values: Floats, counts: Floats, period: float) -> float:
    """The log likelihood, against an even spread, of the von Mises peak that fits best on this circle."""
    length = abs(counts @ np.exp(1j * TAU / period * values))
    return float(np.max(_KAPPAS * length - counts.sum() * _LOG_SCALES))


def _fill_and_stop(values: Floats, counts: Floats, start: float, end: float, period: float) -> bool:
    """Whether the values lie on a circle from `start` to `end`, sooner than on the one of this `period`."""
    n, span = counts.sum(), end - start
    if n < 10 or values.min() < start - 1e-9 or values.max() > end + 1e-9:
        return False
    ends = counts @ (values <= start + span / 6), counts @ (values >= end - span / 6)
    # A peak too sharp for `_KAPPAS` is as good as normal.
    spread = math.sqrt(counts @ (values - counts @ values / n) ** 2 / n) * TAU / period
    as_is = max(_fit(values, counts, period), n * math.log(math.sqrt(TAU / math.e) / max(spread, 1e-9)))
    # Three values, such as north, east and south, fill nothing.
    return len(np.unique(values)) > 3 and bool(
        min(ends) >= max(2, 0.05 * n)
        and _fit(values, counts, span) + n * math.log(period / span) > as_is + _BETTER
    )


def _ask_unit(problem: str, *likely: str) -> Question:
    remedy = f"Give --unit {', '.join(likely)} or another unit, or the --period of one turn."
    return Question(problem, remedy, "unit", likely)


def _guess(seen: Floats, size: float, span: str, label: str) -> tuple[str, str]:
    """The unit by the heading or else by the range, and why. `size` is the largest value, but for slips."""
    named, is_direction, is_whole = names.unit_in(label), names.is_direction(label), not np.any(seen % 1)
    unclear = f"The unit is unclear: the values {span}."
    is_fraction = size <= 1 and not is_whole and seen.min() >= 0
    if is_fraction and named in (None, "hours", "months", "day-of-year"):
        raise _ask_unit(unclear, "turns", "day-fraction", named or "radians")
    could_be_radians = size <= _RADIAN_RANGE and not is_whole
    if names.is_bare_time(label) and (could_be_radians or size > 48):
        problem = f"The heading says time, but the values {span}, which is far from one day in hours."
        raise _ask_unit(problem, "radians" if could_be_radians else "degrees", "hours")
    if named == "radians" and is_whole and size > 24:
        raise _ask_unit(f"The heading says radians, but the values are whole and {span}.", "degrees", named)
    if named == "tens-of-degrees" and size > 36:
        return "degrees", f"the values {span}"
    if named == "grad":
        if len(np.unique(seen[(seen > 360) & (seen <= 400)])) > 1:
            return "gradians", f"the heading says grad, and the values {span}"
        if not any(word in label.lower() for word in ("richtung", "winkel", "kurs", "streichen", "azimut ")):
            raise _ask_unit("“Grad” means degrees in German, and gradians in English.", "degrees", "gradians")
        return "degrees", "the heading says so, in German"
    if named:
        return named, "the column's heading says so"
    if names.is_date(label) and not is_direction:
        problem = f"The heading says date, but the values {span}. Serial numbers must have no thousands mark."
        raise _ask_unit(problem, "day-of-year", "radians" if could_be_radians else "degrees")
    if could_be_radians:
        return "radians", f"the values {span}, within one turn of 2π"
    # Many small values under the name of a direction may be the numbers of sectors.
    if size <= 24 and not (is_direction and size > (16 if len(seen) >= 20 else _RADIAN_RANGE)):
        raise _ask_unit(unclear, *["months"] * (size <= 12 and is_whole), "hours", "degrees")
    if is_direction and is_whole and len(seen) >= 10 and 24 <= np.ptp(seen) <= seen.max() <= 36:
        raise _ask_unit(f"The values {span}: they may be tens of degrees.", "tens-of-degrees", "degrees")
    is_late = size <= 30 or (size <= 36 and seen.min() >= 12)
    if is_late and seen.min() >= 0 and len(seen) >= 5 and (not is_direction or "phase" in names.words(label)):
        raise _ask_unit(f"The values {span}: they may be hours that run past midnight.", "hours", "degrees")
    beyond = np.unique(seen[np.abs(seen) > 360])
    if size > 360 and len(beyond) > 1 and not (is_direction and size > 400):
        other = "day-of-year" if size <= 366 else "gradians" if size <= 400 else "radians"
        raise _ask_unit(unclear, "degrees", other)
    return "degrees", f"the values {span}"


def choose_unit(used: Floats, label: str) -> tuple[str, str]:
    """The unit of the plain numbers in use, and why."""
    seen = used[glimpse(len(used), _ENOUGH)]
    # 99 is an angle in degrees, but a code among radians or tens of degrees.
    small = seen[np.abs(seen) <= 36]
    is_small = len(small) >= 0.7 * len(seen) and (np.any(small % 1) or not np.any((seen > 36) & (seen < 88)))
    is_code = looks_like_code(seen, 36 if is_small and len(small) > 3 else 400)
    seen = seen[~is_code] if not is_code.all() else seen
    # One slip of the pen does not decide the unit.
    size = float(np.quantile(np.abs(seen), 0.98, method="higher"))
    span = f"run from {seen.min():.4g} to {seen.max():.4g}"
    unit, why = _guess(seen, size, span, label)
    for other, end in _SMALLER.get(unit, {}).items():
        # Hours are whole at times, and radians and fractions never.
        if (end > 7 or np.any(seen % 1)) and _fill_and_stop(seen, np.ones(len(seen)), 0, end, PERIODS[unit]):
            problem = f"The values {span}: a small part of a turn in {unit}, but a whole one in"
            raise _ask_unit(f"{problem} {other.replace('-', ' ')}.", other, unit)
    return unit, why


def _some(used: Floats, counts: Floats | None) -> tuple[Floats, Floats]:
    rows = glimpse(len(used), _ENOUGH)
    return used[rows], np.ones(len(rows)) if counts is None else counts[rows]


def ask_about_clock(used: Floats, counts: Floats | None) -> None:
    if 1 <= used.min() < 2 and 12 <= used.max() < 13 and _fill_and_stop(*_some(used, counts), 1, 13, 24):
        raise Question(
            "The times fill 01:00 to 12:59 and stop there, as on a 12-hour clock with no am or pm. "
            "If they can be at any hour, add am and pm to the file.",
            "Otherwise give --clock 24-hour, am, pm, day (06:00 to 18:00) or night.",
            "clock",
            CHOICES["clock"],
        )


def ask_about_axes(used: Floats, counts: Floats | None, convention: Convention, is_named: bool) -> None:
    """`is_named` says that the heading or the cells speak of strikes or the like."""
    values, weights = _some(used, counts)
    period, half = convention.period, convention.period / 2
    # The slack admits π as it is usually rounded.
    slack = 0.01 * (convention.unit == "radians")
    if any(
        _fill_and_stop(values, weights, low - slack, low + half + slack, period) for low in (0, -half / 2)
    ):
        sign = "The values fill half of the circle and stop there"
    elif is_named and _fit(values, weights, half) > _fit(values, weights, period) + _BETTER:
        sign = "The column has opposed peaks, and seems to hold strikes or orientations"
    else:
        return
    raise Question(
        f"{sign}. They may be axes, for which opposite directions mean the same.",
        "Give --axial if they are axes, or --directions if they are not.",
        "axial",
        ("axes", "directions"),
    )
