"""The grid on which angles were recorded."""

import math

import numpy as np

from circpc_core.angles import Convention, Floats
from circpc_core.data.angles.ledger import glimpse

# Steps in one turn: grids that people use, from compass quarters to quarter degrees.
_SECTOR_STEPS = (4, 6, 8, 10, 12, 16, 18, 20, 24, 32, 36, 40, 48, 60, 64, 72, 80, 120, 144, 180)
_ANGLE_STEPS = (*_SECTOR_STEPS, 360, 720, 1440)
_CLOCK_STEPS = (4, 6, 8, 12, 24, 48, 72, 96, 144, 240, 288, 720, 1440)
# Rounding to these is so common that finding it needs less evidence.
_ROUND_STEPS = {"hours": (24, 48, 96, 288, 1440), "degrees": (8, 16, 36, 72), "gradians": (40, 80)}
_CHANCE = 1e-4
_MOST_DECIMALS = 6
_PIECE = 2**14


def _last_digit(values: Floats) -> float:
    """The place of the last digit that the values use, or 0 if they seem unrounded."""
    for decimals in range(_MOST_DECIMALS + 1):
        scaled = values * 10**decimals
        if np.abs(scaled - np.rint(scaled)).max() < 1e-7 * 4**decimals / 100 + 1e-9:
            return 10.0**-decimals
    return 0.0


def _misfit(values: Floats, step: float) -> float:
    """How far the values stray from a grid through the first of them."""
    # Short pieces stay in the processor's cache.
    pieces = ((values[start : start + _PIECE] - values[0]) / step for start in range(0, len(values), _PIECE))
    return max(float(np.abs(steps - np.rint(steps)).max()) for steps in pieces) * step


def _coarsest_grid(values: Floats, repeats: Floats, digit: float, convention: Convention) -> float:
    """The coarsest usual grid that the values would hardly fit by chance, or else `digit`."""
    period, round_steps = convention.period, _ROUND_STEPS.get(convention.unit, ())
    # Ties at the commonest value say nothing of the grid: concentrated data have them on any.
    witnesses = repeats.sum() - repeats.max()
    fine = max(digit, 1e-9 * period)
    for steps in _CLOCK_STEPS if convention.unit == "hours" else _ANGLE_STEPS:
        step = period / steps
        if step <= 1.5 * fine or step > convention.span / 2:
            continue
        misfit = _misfit(values, step)
        if misfit < 1e-7 * step:
            is_round = steps in round_steps and _misfit(np.append(0, values), step) < 1e-6
            # Two values make a grid of their own gap, and a few others fit twice their true step by chance.
            has_support = (len(values) > 2 or is_round) and (witnesses >= 8 or is_round)
            if has_support and witnesses * math.log(max(fine, period / 3600) / step) < math.log(_CHANCE):
                return step
        elif misfit <= 1.01 * fine and step > 4 * fine:
            # The grid's own values are rounded: 22.5 written as 23, or 10° as 0.175 radians.
            cells = len(np.unique(np.rint((values - values[0]) / step)))
            if cells == len(values) > 3 and (cells - 1) * math.log(3 * fine / step) < math.log(_CHANCE):
                return step
    return digit


def _infer(values: Floats, counts: Floats | None, convention: Convention, is_clock: bool) -> float:
    points, rows = np.unique(values, return_inverse=True)
    repeats = np.bincount(rows, counts).astype(float)
    if is_clock:
        digit = next((step for step in (1 / 60, 1 / 3600) if _misfit(np.append(0, points), step) < 1e-9), 0.0)
    else:
        digit = _last_digit(points)
    if convention.is_calendar or digit > convention.span / 4:
        return digit if digit <= convention.span / 4 else 0.0
    if counts is not None and len(points) >= 4:
        # The rows of a tally are its bins, whatever their number.
        step = float(np.diff(points).min())
        steps = convention.period / step
        is_regular = _misfit(points, step) < 1e-7 * step and np.median(np.diff(points)) < 1.5 * step
        if is_regular and abs(steps - round(steps)) < 1e-6:
            return step
    # More values than the finest grid has steps fit none.
    return digit if len(points) > 3000 else _coarsest_grid(points, repeats, digit, convention)


def infer_resolution(values: Floats, counts: Floats | None, convention: Convention, is_clock: bool) -> float:
    """The width of a bin in the data's unit: a grid if there is evidence of one, or else the last digit."""
    rows = glimpse(len(values), 10_000)
    step = _infer(values[rows], None if counts is None else counts[rows], convention, is_clock)
    # A grid wide enough to matter must hold for every row.
    if len(rows) < len(values) and step > convention.period / 1000 and _misfit(values, step) > 1e-7 * step:
        return _infer(values, counts, convention, is_clock)
    return step
