"""Values beyond one turn: codes for a missing value, which are dropped, or phases, which are wrapped."""

import numpy as np

from circpc_core.angles import Convention, Floats
from circpc_core.data.angles.ledger import Ledger
from circpc_core.data.tables.table import Mask

_NINES = [float("9" * digits + tail) for digits in range(1, 9) for tail in ("", ".9", ".99", ".999")]
_CODES = np.array(
    [*_NINES, 88, 888, 8888, 777, 7777, 990, 997, 998, 9990, 9998, 6999, 7999, 32767, 32768, 65535]
)
_NEGATIVE_CODES = (-1, -9, -9.9, -9.99, -88, -99, -99.9, -99.99)


def looks_like_code(values: Floats, limit: float) -> Mask:
    size = np.abs(values)
    return (size > limit) & (np.isin(size, _CODES) | (size > 1e9))


def _codes_among(outside: Floats, repeats: Floats, total: int, period: float) -> Mask:
    """Which of these sorted, distinct values beyond one turn are codes. Phases have neighbours."""
    is_code = looks_like_code(outside, period)
    others = outside[~is_code]
    near = np.abs(others) < 1.25 * period
    unwrapped = len(others) >= 2 and (repeats[~is_code].sum() >= 0.1 * total or np.count_nonzero(near) >= 3)
    if not unwrapped:
        return np.ones(len(outside), dtype=bool)
    line = np.sort(np.concatenate([[-np.inf, -period, period, np.inf], others]))
    below = line[np.searchsorted(line, outside, "left") - 1]
    above = line[np.searchsorted(line, outside, "right")]
    gap = np.minimum(outside - below, above - outside)
    usual_gap = float(np.median(np.diff(others)))
    is_common = repeats > 5 * np.median(repeats[~is_code]) + 3
    return np.where(is_code, (gap > period / 2) | is_common, gap > max(3 * period, 20 * usual_gap))


def _drop_values(values: Floats, codes: Floats, ledger: Ledger) -> None:
    if len(codes) > 5:
        ledger.drop("out of range", np.isin(values, codes))
        return
    for code in codes:
        ledger.drop(f"out of range ({code:.8g})", values == code)


def screen(values: Floats, convention: Convention, choice: str | None, ledger: Ledger) -> bool:
    """Drop the codes, and say whether the rest are signed, as in −180° to 180°."""
    period, used = convention.period, ledger.kept(values)
    # The slack admits 2π as it is usually rounded, and the end of a leap year.
    limit = {"radians": 6.3, "day-of-year": 367.0, "months": 12.999}.get(convention.unit, period)
    low, high = used.min(), used.max()
    # A late evening may run on past 24 h.
    if convention.unit == "hours" and high > limit and np.any((used > 0.9 * limit) & (used <= limit)):
        limit *= 1.25
    if convention.is_calendar and low <= 0 and choice != "wrap" and not np.any(used % 1):
        _drop_values(values, np.unique(used[used <= 0]), ledger)
    if max(-low, high) > limit:
        outside, repeats = np.unique(used[np.abs(used) > limit], return_counts=True)
        is_code = np.full(len(outside), choice == "drop")
        if choice is None:
            is_code = _codes_among(outside, repeats.astype(float), len(used), period)
        _drop_values(values, outside[is_code], ledger)
        if wrapped := int(repeats[~is_code].sum()):
            ledger.warnings.append(
                f"{wrapped:,} of the values lie beyond one turn of {period:.4g}{convention.suffix}, out to "
                f"{np.abs(outside[~is_code]).max():.6g}. They are taken as unwrapped phases, and wrapped. "
                "If they are not, check the unit."
            )
        elif len(strays := outside[~looks_like_code(outside, period)]):
            ledger.warnings.append(
                f"Values beyond one turn, such as {strays[0]:.8g}, are dropped. "
                "If they are real angles, choose to wrap values that are out of range."
            )
    if low >= 0 or convention.is_calendar:
        return False
    used = ledger.kept(values)
    if not len(negative := used[used < 0]):
        return False
    if choice != "wrap" and negative.min() == negative.max() and (code := negative[0]) in _NEGATIVE_CODES:
        positive = used[used >= 0]
        # Signed angles end at half a turn. A lone −99 among fewer is a code only if it is far from them all.
        is_unsigned = np.count_nonzero(positive > 0.51 * period) > 0
        is_apart = len(positive) >= 10 and code < -period / 4 and positive.min() - code > period / 4
        if is_unsigned or is_apart:
            _drop_values(values, negative[:1], ledger)
            return False
    return convention.unit != "hours" and np.abs(used).max() <= 0.51 * period
