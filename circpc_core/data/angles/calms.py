"""Whether a direction of 0 is north, or a code for no wind."""

import numpy as np

from circpc_core.angles import Convention, Floats
from circpc_core.data.angles.ledger import Ledger, glimpse
from circpc_core.data.angles.values import TIME_UNITS, Values, side_numbers
from circpc_core.data.options import Question, counted, listed
from circpc_core.data.tables.table import Rows, Table
from circpc_core.data.vocabulary import names

_CALM = "calm (direction 0)"


def _ask(problem: str) -> Question:
    remedy = "Give --zero calm to drop them, or --zero north to keep them."
    return Question(problem, remedy, "zero", ["north", "calm"])


def _speeds(table: Table, column: str, rows: Rows) -> dict[str, Floats]:
    """The speed columns in these rows. Of several instruments', only those named most like the direction."""
    found = {}
    for name, cells in table.columns.items():
        if name != column and names.is_speed(table.label(name)):
            speeds = side_numbers(cells.take(rows))
            # Codes such as 99.9 and −999 are not speeds.
            speeds[(speeds < 0) | np.isin(speeds, (99, 99.9, 999, 999.9, 9999))] = np.nan
            if not np.isnan(speeds).all():
                found[name] = speeds
    own = set(names.words(column).split()) - {"wind"}
    shared = {name: len(own & set(names.words(name).split())) for name in found}
    return {name: speeds for name, speeds in found.items() if shared[name] == max(shared.values())}


def _zeros_look_coded(used: Floats, column: str, period: float) -> bool:
    """Whether 0 is far commoner than the directions beside it, or is kept apart from a north of 360."""
    seen = used[glimpse(len(used), 100_000)]
    zeros, others = np.count_nonzero(seen == 0), seen[seen != 0]
    if zeros < 3 or not len(others):
        return False
    values, repeats = np.unique(others, return_counts=True)
    distance = np.minimum(values % period, -values % period) / period * 360
    beside = repeats[distance <= max(15, min(45, distance.min() * 1.01))].max(initial=0)
    is_wind = "wind" in column.lower() or {"wind", "wdir", "wd", "dd"} & set(names.words(column).split())
    if period in values and (is_wind or zeros > beside + 2 * np.sqrt(beside)):
        return True
    # A sample that is concentrated on north has a peak there too, but little else.
    is_spread = repeats[distance > 50].sum() >= 0.3 * len(others)
    return is_spread and zeros > 3 * beside + 4


def drop_calms(
    table: Table,
    column: str,
    values: Values,
    convention: Convention,
    choice: str | None,
    ledger: Ledger,
    tallied: bool,
) -> None:
    if convention.unit in TIME_UNITS and choice != "calm":
        return
    is_zero = (values.numbers == 0) & ledger.used
    is_zero[values.named] = False
    zeros = np.flatnonzero(is_zero)
    if choice == "calm":
        ledger.drop(_CALM, zeros)
    if choice or not len(zeros):
        return
    speeds = _speeds(table, column, zeros)
    if not speeds:
        can_be_code = not (convention.axial or tallied or convention.unit == "radians")
        used = ledger.kept(values.numbers)
        is_stray = len(values.named) > 0 and len(values.named) + len(zeros) == len(used)
        if is_stray or (can_be_code and _zeros_look_coded(used, column, convention.period)):
            raise _ask(
                f"The direction is exactly 0 in {counted(len(zeros), 'row')}. That looks like a code for calm "
                "or for no reading, and there is no speed column to decide by."
            )
        return
    stacked = np.array(list(speeds.values()))
    still, moving = np.any(stacked == 0, axis=0), np.any(stacked > 0, axis=0)
    if disputed := np.count_nonzero(still & moving):
        raise _ask(
            f"The direction is 0 in {counted(len(zeros), 'row')}, and in {disputed:,} of them the speed columns "
            f"{listed(speeds)} disagree on whether it was calm."
        )
    ledger.drop(_CALM, zeros[still])
    if still.any():
        ledger.drop("direction 0 with no speed recorded", zeros[~moving])
    ledger.notes.append(
        f"By {listed(speeds)}, a direction of 0 is a calm in {counted(np.count_nonzero(still), 'row')} "
        f"and north in {np.count_nonzero(moving):,}."
    )
