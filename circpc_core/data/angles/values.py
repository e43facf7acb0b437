"""One column's cells as numbers, however they are written. A cell that holds none is dropped or asked about."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from circpc_core.angles import PERIODS, Floats
from circpc_core.data.angles import times
from circpc_core.data.angles.ledger import (
    Ledger,
    as_text,
    by_chunks,
    distinct,
    each_distinct,
    is_text,
    some_cells,
)
from circpc_core.data.angles.numbers import plain_numbers
from circpc_core.data.options import WRITTEN_UNITS, Question, ReadOptions, counted, listed
from circpc_core.data.tables.table import Column, Rows, Table
from circpc_core.data.vocabulary import cells, compass, names

TIME_UNITS = ("hours", "months", "day-of-year")
MOST_LABELS = 300
STRIKES, WITH_AM_PM = "strikes, each before its dip", "times with am or pm"
_COMPASS_STEPS = (90, 45, 22.5, 11.25)


@dataclass(frozen=True)
class Values:
    """A number for every row in use. `written` describes the cells, if they show their own `unit`.

    `named` are the rows written as words, which can be no code. `resolution` is the natural one, if any.
    """

    numbers: Floats
    unit: str | None = None
    written: str = ""
    resolution: float | None = None
    named: Rows = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    is_time: bool = False
    # Each row's date in days since 1970, where the cells give it.
    days: Floats | None = None
    # Its hours ahead of UTC as written, before any conversion.
    offsets: Floats | None = None


def _relabelled(column: Column, options: ReadOptions, ledger: Ledger) -> Column:
    """The column with the user's labels replaced by their meanings, and their text codes dropped."""
    codes = [code for code in options.missing if not cells.number(cells.fold(code))]
    if not options.labels and not (codes and is_text(column)):
        return column
    keys = pc.utf8_lower(pc.utf8_trim_whitespace(as_text(column)))

    def found_among(labels: list[str]) -> Column:
        return pc.index_in(keys, pc.utf8_lower(pa.array([label.strip() for label in labels], pa.string())))

    unwanted = [label for label, meaning in options.labels if cells.fold(meaning) in ("", "drop", "missing")]
    ledger.drop("marked as missing", pc.is_valid(found_among(codes + unwanted)).to_numpy())
    meanings = pa.array([meaning for _, meaning in options.labels], pa.string())
    positions = found_among([label for label, _ in options.labels])
    return pc.coalesce(pc.take(meanings, positions), as_text(column))


def _account_for(column: Column, rows: Rows, name: str, ledger: Ledger) -> None:
    """Drop the rows that hold a usual code for no value, and ask about any others."""
    if not len(rows):
        return
    labels, codes = distinct(column.take(rows))
    unknown: Counter[str] = Counter()
    reasons: dict[str, list[int]] = {}
    for code, (label, number) in enumerate(zip(labels, np.bincount(codes), strict=True)):
        folded = cells.fold(label)
        reason = "repeated header" if folded == cells.fold(name) else cells.absence(folded)
        if reason == "missing":
            reason = f"missing ({folded.upper()[:12]})"
        if reason or label.startswith("#"):
            reasons.setdefault(reason or "comment", []).append(code)
        else:
            unknown[label.strip()] += number
        if len(unknown) > MOST_LABELS:
            raise Question(
                f"Column {listed([name])} holds text that is not angles, such as {listed(list(unknown)[:3])}.",
                "Choose another --column.",
                "column",
            )
    if unknown:
        commonest = [label for label, _ in unknown.most_common()]
        raise Question(
            f"Column {listed([name])} has {counted(len(unknown), 'label')} that circpc cannot read as an angle, "
            f"in {counted(unknown.total(), 'row')}: {listed(commonest, 40)}.",
            "Say what each means with --label LABEL=ANGLE, or drop it with --missing LABEL.",
            "labels",
            commonest,
        )
    for reason, found in reasons.items():
        ledger.drop(reason, rows[np.isin(codes, found)])


def _bearing(folded: str, o: str) -> float | None:
    if not (parts := cells.quadrant(folded)):
        return None
    pole, angle, side = parts
    clockwise = (pole == "n") == (side.replace("o", o) == "e")
    return ((0 if pole == "n" else 180) + (angle if clockwise else -angle)) % 360


def _word_value(folded: str, o: str) -> tuple[float | None, str | None, str]:
    """The value, the unit, and how it is written."""
    if parsed := cells.number(folded):
        return *parsed, f"marked as {parsed[1]}" if parsed[1] else ""
    if (point := compass.degrees(folded, o)) is not None:
        return point, "degrees", "compass points"
    if (bearing := _bearing(folded, o)) is not None:
        return bearing, "degrees", "quadrant bearings"
    if month := cells.MONTHS.get(folded.rstrip(".")):
        return month, "months", "month names"
    if (angle := cells.sexagesimal(folded)) is not None:
        return angle, None, ""
    return None, None, ""


def _meaning_of_o(folded: list[str], options: ReadOptions) -> str:
    stated = {
        cells.fold(label): value
        for label, meaning in options.labels
        if (value := _word_value(cells.fold(meaning), "e")[0]) is not None
    }
    sides = [parts[0] + parts[2] for label in folded if (parts := cells.quadrant(label))]
    return compass.meaning_of_o([*folded, *sides], stated)


def read_numbers(column: Column, name: str, options: ReadOptions, ledger: Ledger) -> Values:
    numbers = plain_numbers(column, options.decimal)
    rows = np.flatnonzero(~np.isfinite(numbers) & ledger.used)
    if not len(rows):
        return Values(numbers)
    labels, codes = distinct(column if len(rows) == len(column) else column.take(rows))
    folded = [cells.fold(label[:200]) for label in labels]
    # 12/05 is a strike and a dip only beside others that can be no date.
    if has_dips := any(
        cells.strike(cell) and cells.kind(cell) == "number" and not cells.number(cell)
        for cell in folded[:200]
    ):
        folded = [cell if cells.number(cell) else cells.strike(cell) or cell for cell in folded]
    o = _meaning_of_o(folded[:5000], options)
    values, units, forms = zip(*(_word_value(label, o) for label in folded), strict=True)
    numbers[rows] = np.array(values, dtype=float)[codes]
    _account_for(column, rows[~np.isfinite(numbers[rows])], name, ledger)
    if len(marked := sorted(set(filter(None, units)))) > 1:
        examples = [labels[units.index(unit)] for unit in marked]
        raise Question(
            f"Column {listed([name])} mixes {' and '.join(marked)}: {listed(examples)}.",
            "Write every value in one unit, or say what these mean with --label LABEL=ANGLE.",
            "labels",
            examples,
        )
    if has_dips:
        return Values(numbers, marked[0] if marked else "degrees", STRIKES, named=rows)
    if not marked:
        return Values(numbers)
    is_word = np.array([bool(form) and not form.startswith("marked") for form in forms])
    named = rows[is_word[codes]]
    written, resolution = Counter(filter(None, forms)).most_common(1)[0][0], None
    points = {labels[i]: values[i] for i, form in enumerate(forms) if form == "compass points"}
    if points and np.count_nonzero(ledger.used) > 2 * len(named):
        ledger.warnings.append(
            f"Among the numbers, {counted(len(named), 'cell')} are read as compass points "
            f"({listed(points)}). If they are flags, mark them as missing."
        )
    elif points and "quadrant bearings" not in forms:
        resolution = next(step for step in _COMPASS_STEPS if all(p % step == 0 for p in points.values()))
    return Values(numbers, marked[0], written, resolution, named)


def holds_dates(column: Column) -> bool:
    seen = map(cells.fold, some_cells(column, 20))
    return any(cells.kind(cell) == "time" and cells.clock(cell) is None for cell in seen)


def _holds_times(column: Column, label: str, options: ReadOptions) -> bool:
    seen = [cell for cell in some_cells(column, 60) if cell] if is_text(column) else []
    if is_text(column) and len(seen) < 10:
        seen = some_cells(column.filter(pc.not_equal(column, "")), 60)
    kinds = Counter(map(cells.kind, seen))
    if kinds["time"] == 0 or kinds["time"] < kinds["number"]:
        return False
    # 123:30 is degrees and minutes, and so is 12:30 in a column of degrees.
    sexagesimal = [value for cell in seen if ":" in cell and (value := cells.sexagesimal(cell.strip()))]
    late, unit = np.mean(np.abs(sexagesimal or 0) >= 30), options.unit or names.unit_in(label)
    is_bearing = unit is None and names.is_direction(label) and "phase" not in names.words(label)
    if sexagesimal and not options.unit and ((unit == "hours" and late > 0.3) or (is_bearing and not late)):
        problem = f"Values such as {listed([max(seen, key=len)])} may be degrees and minutes, or hours."
        raise Question(problem, "Give --unit degrees or hours.", "unit", ["degrees", "hours"])
    return not (sexagesimal and (unit == "degrees" or is_bearing or late > 0.3))


def _time_values(
    moments: times.Moments, written: str, label: str, options: ReadOptions, ledger: Ledger
) -> Values:
    unit = options.unit or times.natural_unit(moments)
    if unit not in TIME_UNITS:
        raise Question(
            f"The column holds {written}, which cannot be read as {unit}.",
            "Give --unit hours, day-of-year or months, or choose another --column.",
            "unit",
            TIME_UNITS,
        )
    is_utc = bool({"utc", "gmt"} & set(names.words(label).split()))
    moments = times.localised(moments, options, is_utc, ledger)
    numbers = times.in_unit(moments, unit, ledger)
    step = None if unit == "hours" else 1.0
    return Values(numbers, unit, written, step, is_time=True, days=moments.days, offsets=moments.offsets)


def _read_times(column: Column, name: str, label: str, options: ReadOptions, ledger: Ledger) -> Values:
    text = by_chunks(pc.utf8_trim_whitespace, column)
    text = pc.if_else(pa.array(ledger.used), text, "") if ledger.dropped else text
    moments = times.read_moments(text, options, options.unit)
    _account_for(column, np.flatnonzero(~moments.readable & ledger.used), name, ledger)
    has_date, has_clock = (not np.isnan(part).all() for part in (moments.days, moments.hours))
    written = "timestamps" if has_date and has_clock else "dates" if has_date else "clock times"
    if any(re.search(r"\d ?[ap]\.? ?m", cell.lower()) for cell in some_cells(text, 20)):
        written = WITH_AM_PM
    return _time_values(moments, written, label, options, ledger)


def _joined(*columns: Column) -> Column:
    return pc.binary_join_element_wise(*(pc.utf8_trim_whitespace(as_text(column)) for column in columns), " ")


def _with_am_pm(table: Table, name: str, column: Column) -> Column:
    """Clock times, with the AM or PM that stands in the next column."""
    following = list(table.columns.values())[list(table.columns).index(name) + 1 :][:1]
    marks = {cells.fold(cell).replace(".", "") for after in following for cell in some_cells(after)} - {""}
    if marks and marks <= {"am", "pm"}:
        has_clock = pc.match_substring_regex(column, r":\d\d\s*$")
        return pc.if_else(has_clock, _joined(column, following[0]), column)
    return column


def _read_parts(table: Table, parts: list[str], options: ReadOptions, ledger: Ledger) -> Values:
    """A date or a time that is spread over several columns."""
    columns = [table.columns[name] for name in parts]
    if _holds_times(columns[0], parts[0], options):
        return _read_times(_joined(*columns), parts[0], " ".join(parts), options, ledger)
    numbers = [read_numbers(table.columns[name], name, options, ledger).numbers for name in parts]
    unit = options.unit or ("hours" if names.unit_in(parts[0]) == "hours" else "day-of-year")
    if unit in ("hours", "degrees") and len(parts) <= 3:
        size = sum(np.abs(part) / 60**place for place, part in enumerate(numbers))
        valid = np.all([(part >= 0) & (part < 60) for part in numbers[1:]], axis=0)
        ledger.drop("minutes or seconds out of range", ~valid)
        return Values(np.copysign(size, numbers[0]), unit, f"{unit} and minutes")
    if unit not in TIME_UNITS or len(parts) > 3:
        raise Question(
            f"The columns {listed(parts)} do not make one angle.",
            "Give --column one name, or YEAR,MONTH,DAY, or HOUR,MINUTE.",
            "column",
        )

    def part_called(words: set[str], otherwise: Floats) -> Floats:
        pairs = zip(parts, numbers, strict=True)
        return next((part for name, part in pairs if words & set(names.words(name).split())), otherwise)

    month, day = part_called(names.MONTH, numbers[-2]), part_called(names.DAY, numbers[-1])
    day_of_year = times.day_of_year(month, day)
    ledger.drop("not a date", np.isnan(day_of_year))
    days = (
        times.days_since_epoch(part_called(names.YEAR, numbers[0]), day_of_year) if len(parts) > 2 else None
    )
    return Values(month if unit == "months" else day_of_year, unit, "dates", 1.0, is_time=True, days=days)


def read_values(
    table: Table, parts: list[str], options: ReadOptions, ledger: Ledger, may_be_coded: bool = True
) -> Values:
    """`may_be_coded` lets plain numbers be times, such as 1730 or 20240131."""
    if len(parts) > 1:
        return _read_parts(table, parts, options, ledger)
    name, label = parts[0], table.label(parts[0])
    column = _relabelled(table.columns[name], options, ledger)
    if _holds_times(column, label, options):
        return _read_times(_with_am_pm(table, name, column), name, label, options, ledger)
    values = read_numbers(column, name, options, ledger)
    for code in options.missing:
        if parsed := cells.number(cells.fold(code)):
            is_code = values.numbers == parsed[0]
            is_code[values.named] = False
            ledger.drop(f"marked as missing ({code})", is_code)
    unit = options.unit or values.unit or names.unit_in(label)
    unit = unit or ("day-of-year" if names.is_date(label) and not names.is_direction(label) else None)
    if may_be_coded and unit in TIME_UNITS and not options.period and not values.unit:
        coded = times.coded_moments(np.where(ledger.used, values.numbers, np.nan), unit)
        if coded:
            ledger.drop("not a date or time", ~coded[0].readable)
            ledger.warnings.append(f"The numbers are read as {coded[1]}.")
            return _time_values(*coded, label, options, ledger)
    return values


def in_other_unit(values: Values, unit: str, period: float) -> Values:
    """Compass points and marked values, in the unit that the user asked for."""
    if values.unit is None or values.unit == unit:
        return values
    if (
        (values.unit in TIME_UNITS) != (unit in TIME_UNITS)
        or values.unit == "months"
        or unit in WRITTEN_UNITS
    ):
        raise Question(
            f"The values are {values.written}, which cannot be read as {unit}.",
            f"Give --unit {values.unit}, or choose another --column.",
            "unit",
            [values.unit],
        )
    scale = period / PERIODS[values.unit]
    resolution = values.resolution and values.resolution * scale
    return Values(values.numbers * scale, unit, values.written, resolution, values.named)


def side_numbers(column: Column) -> Floats:
    """The numbers of a column beside the angles, with NaN for anything else."""
    return each_distinct(column, lambda cell: (cells.number(cells.fold(cell)) or (None,))[0])
