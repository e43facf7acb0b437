"""From a file to a sample of angles, in two steps: `load_table`, and then `interpret`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from circpc_core.angles import PERIODS, TAU, Convention, Dial, Floats, unit_convention
from circpc_core.data.angles import circles, events, filters, idle, labels, patterns, ranges, structure, sun
from circpc_core.data.angles.beside import Beside
from circpc_core.data.angles.calms import drop_calms
from circpc_core.data.angles.choosing import choose_column
from circpc_core.data.angles.ledger import Ledger
from circpc_core.data.angles.recorded import as_recorded, with_sentences
from circpc_core.data.angles.resolution import infer_resolution
from circpc_core.data.angles.times import zone_named
from circpc_core.data.angles.values import STRIKES, WITH_AM_PM, Values, in_other_unit, read_values
from circpc_core.data.covariates import Columns
from circpc_core.data.design.deciding import with_design
from circpc_core.data.options import HALF_DAYS, WRITTEN_UNITS, Question, ReadOptions, listed
from circpc_core.data.sample import Provenance, Sample
from circpc_core.data.tables.containers import parse
from circpc_core.data.tables.table import MAX_BYTES, Rows, Table, check_size
from circpc_core.data.tables.typed_table import parse_frame
from circpc_core.data.vocabulary import names
from circpc_core.errors import InputError

CUSTOM_UNIT = "custom"
# What is named like this was never a file of the user's.
PASTED, SIMULATED = "Pasted values", "Simulated, "


@dataclass(frozen=True, eq=False)
class Reading:
    """A sample, with the positions in its table of the rows dropped for each reason."""

    sample: Sample
    columns: list[str]
    dropped_rows: Mapping[str, Rows]
    # Why each of the options that were left out can do nothing.
    idle: Mapping[str, str]


def read(
    source: Any, *, name: str | None = None, saved: Mapping[str, Any] | None = None, **choices: Any
) -> Sample:
    """The angles in a `source`: a path, a file object, bytes, a DataFrame or a Series.

    The `choices` are the fields of `ReadOptions`, named as on the command line. `name` labels the source.
    `saved` are choices made earlier, perhaps for another file: those that mean nothing here are left out.
    Where the file can be read in several ways, this raises a `Question`, which is an `InputError`.

    >>> cpc.read(b"bearing\\n350\\n10\\n25", unit="degrees").n
    3
    """
    options = ReadOptions.from_dict({**(saved or {}), **choices})
    table = load_table(source, options, name)
    table.refuse_unused(choices)
    reading = interpret(table, options)
    idle.refuse(reading.idle, choices)
    return with_typed(reading.sample, source) if isinstance(source, bytes) else reading.sample


def with_columns(data: Any, columns: Any, kinds: Mapping[str, Any] | None = None) -> Sample:
    """The `data`, a sample or an array of radians, with these `columns` for a model to draw on.

    `columns` is a DataFrame, or a mapping from names to arrays, with a row for each angle. `kinds` overrules
    how any is read: "numeric", "factor", a unit such as "hours", or the length of its cycle.

    >>> cpc.with_columns([0.1, 0.4, 0.2], {"dose": [1.5, 3.0, 2.0]}).columns["dose"].kind
    'numeric'
    """
    sample = data if isinstance(data, Sample) else Sample.from_radians(data)
    try:
        frame = pd.DataFrame({name: pd.Series(own).reset_index(drop=True) for name, own in columns.items()})
        lengths = {len(own) for _, own in columns.items()}
    except (AttributeError, TypeError, ValueError):
        raise InputError(
            "Give the columns as a DataFrame, or as a mapping from names to flat arrays."
        ) from None
    if lengths != {len(sample.angles)}:
        raise InputError(
            f"Each column needs one value for each of the {len(sample.angles):,} rows of angles."
        )
    labels = {str(name): "factor" for name in frame if frame[name].dtype in ("category", bool)}
    table, options = parse_frame(frame), ReadOptions.from_dict({"kinds": labels | dict(kinds or {})})
    for name, _ in options.kinds:
        table.find(name, "kind")
    source = Beside(table, np.ones(len(table), bool), options, convention=sample.convention)
    # No file holds both the angles and these columns.
    return replace(sample, columns=Columns(source), provenance=replace(sample.provenance, file_name=None))


def with_typed(sample: Sample, content: bytes) -> Sample:
    """Keep content that has no file, so that a report's script can read it again."""
    has_file = not sample.provenance.source.startswith((PASTED, SIMULATED))
    return sample if has_file else replace(sample, provenance=replace(sample.provenance, typed=content))


def load_table(source: Any, options: ReadOptions, name: str | None = None) -> Table:
    if isinstance(source, pd.DataFrame | pd.Series):
        return replace(parse_frame(pd.DataFrame(source)), source=name or "DataFrame")
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        try:
            check_size(size := path.stat().st_size)
            with path.open("rb") as file:
                return parse(file.read() if size else file.read(MAX_BYTES + 1), options, name or path.name)
        except OSError as error:
            raise InputError(f"Cannot open {listed([source])}: {error.strerror}. Check the path.") from None
    if hasattr(source, "read"):
        name = name or Path(str(getattr(source, "name", "data"))).name
        # The bytes under a text file, whose encoding was only Python's default.
        is_unread = hasattr(source, "buffer") and source.seekable() and source.tell() == 0
        source = (source.buffer if is_unread else source).read(MAX_BYTES + 1)
        if isinstance(source, str):
            source, options = source.removeprefix("\ufeff").encode(), replace(options, encoding="utf-8")
    if not isinstance(source, bytes | bytearray | memoryview):
        raise InputError(
            f"Cannot read a {type(source).__name__}. Give a path, a file object, bytes or a DataFrame."
        )
    return parse(bytes(source), options, name or "data")


def _in_use(values: Floats, column: str, ledger: Ledger) -> Floats:
    if not len(used := ledger.kept(values)):
        reasons = "; ".join(f"{len(rows):,} {reason}" for reason, rows in ledger.dropped.items())
        raise Question(
            f"There are no angles left in column {listed([column])}: every row is dropped ({reasons}).",
            "Choose another --column or --unit, or loosen the filters.",
            "column",
        )
    return used


def _unit(values: Values, used: Floats, label: str, options: ReadOptions, ledger: Ledger) -> str:
    unit, period = options.unit, options.period
    if period:
        turns = PERIODS | {name: turn for name, (_, turn) in WRITTEN_UNITS.items() if name == unit}
        alike = [name for name, turn in turns.items() if abs(turn - period) < 1e-4 * turn]
        if unit and unit not in alike and not (unit == "day-of-year" and 365 <= period <= 366):
            problem = f"One turn in {unit} is {turns[unit]:g}, not {period:g}."
            raise Question(problem, "Give either --unit or --period.", "unit")
        return unit or next((name for name in alike if name != "months"), CUSTOM_UNIT)
    if unit is None:
        written = f"the values are {values.written}"
        unit, why = (values.unit, written) if values.unit else circles.choose_unit(used, label)
        ledger.notes.append(f"The unit is {unit.replace('-', ' ')}, because {why}.")
    return unit


def _on_circle(values: Values, unit: str, options: ReadOptions, ledger: Ledger) -> tuple[Values, Convention]:
    """The values in the unit of the results, less those that are out of range."""
    base, turn = WRITTEN_UNITS.get(unit, (unit, None))
    usual = unit_convention(base, bool(options.axial), None if turn or unit == "radians" else options.period)
    is_compass = len(values.named) > 0 and values.unit == "degrees"
    convention = replace(usual, dial=cast(Dial, options.dial or ("compass" if is_compass else usual.dial)))
    values = in_other_unit(values, unit, convention.period)
    written = replace(convention, period=turn or convention.period)
    if not values.is_time and ranges.screen(values.numbers, written, options.out_of_range, ledger):
        convention = replace(convention, start=-convention.span / 2)
    if turn and ledger.used.any():
        scale = convention.period / turn
        step = infer_resolution(ledger.kept(values.numbers), None, written, is_clock=False)
        values = replace(values, numbers=np.round(values.numbers * scale, 12), resolution=step * scale)
    if base == "hours" and (start := HALF_DAYS.get(options.clock or "")) is not None:
        if values.written == WITH_AM_PM or np.any(ledger.kept(values.numbers) >= 13):
            raise Question(
                "These times already show the half of the day.", "Leave out --clock.", "clock", ["24-hour"]
            )
        values = replace(values, numbers=((values.numbers - start) % 12 + start) % 24)
    return values, convention


def _resolution(
    values: Values, used: Floats, counts: Floats | None, convention: Convention, stated: float | None
) -> float:
    if stated is not None and stated > convention.span / 2:
        raise Question(
            f"A resolution of {stated:g} is over half of the circle, which is {convention.span:g} here.",
            "Give --resolution in the data's own unit.",
            "resolution",
        )
    width = values.resolution if stated is None else stated
    if width is None:
        is_clock = convention.unit == "hours" and bool(values.unit)
        width = infer_resolution(used, counts, convention, is_clock)
    return width * TAU / convention.span


def interpret(table: Table, options: ReadOptions) -> Reading:
    """The sample that these choices make of a table."""
    options = replace(options, **cast(Any, dict.fromkeys(table.unused)))
    options = replace(options, decimal=options.decimal or table.decimal, count=options.count or table.count)
    if options.timezone:
        zone_named(options.timezone)
    ledger = Ledger(len(table))
    for reason, rows in table.unusable.items():
        ledger.drop(reason, rows)
    options = filters.apply_filters(table, options, ledger)
    parts, why = choose_column(table, options)
    column = ",".join(parts)
    if why and len(table.columns) > 1:
        ledger.notes.append(f"The column is {listed([column])}, because {why}.")
    values = read_values(table, parts, options, ledger)
    used = _in_use(values.numbers, column, ledger)
    unit = _unit(values, used, table.label(column), options, ledger)
    values, convention = _on_circle(values, unit, options, ledger)
    by = (
        structure.columns_named(table, options.by, "by", parts if len(parts) == 1 else ())
        if options.by
        else []
    )
    groups = labels.read_groups(table, by, options, ledger) if by else None
    used = _in_use(values.numbers, column, ledger)
    count = structure.count_column(table, options, parts, used, ledger)
    drop_calms(table, column, values, convention, options, ledger, tallied=count is not None)
    _in_use(values.numbers, column, ledger)
    tally = structure.read_counts(table, count, options.sample_size, ledger) if count else None
    weights = structure.read_weights(table, options, parts, ledger) if options.weight else None
    place, sentences = None, []
    if (options.thin or options.has_place) and convention.unit == "hours" and not convention.axial:
        values = events.with_dates(table, parts, values, options, ledger)
        _in_use(values.numbers, column, ledger)
        sentences += [events.thin(table, values, options, ledger)] if options.thin else []
        place = sun.placed(table, values, options, ledger) if options.has_place else None
    used, counts = _in_use(values.numbers, column, ledger), None if tally is None else ledger.kept(tally)
    if convention.unit == "hours" and not (options.clock or options.axial or values.written == WITH_AM_PM):
        circles.ask_about_clock(used, counts)
    if options.axial is None and convention.unit in ("degrees", "radians", "gradians"):
        is_named = values.written == STRIKES or names.is_axis(table.label(column))
        circles.ask_about_axes(used, counts, convention, is_named)
    sample = Sample(
        convention.to_radians(used),
        counts,
        _resolution(values, used, counts, convention, options.resolution),
        convention,
        None if groups is None else labels.groups_in_use(groups, ledger),
        options.series,
        provenance=Provenance(column=column),
    )
    sample = with_design(sample, table, options, parts, ledger)
    subjects = labels.labelled(table.columns[who], options) if (who := sample.design.subject) else None
    sample = as_recorded(sample, table, values, options, ledger, groups, subjects)
    if place is not None and values.days is not None:
        sample = sun.in_daylight(sample, ledger.kept(values.days), place[:, ledger.used], options.sun_time)
    if weights:
        sample = sample.with_weights(ledger.kept(weights[1]), weights[0])
    sample = with_sentences(sample, sentences, ledger)
    options = idle.in_effect(options, table, parts, values, sample, ledger)
    provenance = Provenance(
        source=table.source if table.sheet is None else f"{table.source} ({table.sheet})",
        column=column,
        dropped={reason: len(rows) for reason, rows in ledger.dropped.items()},
        warnings=(
            *table.warnings,
            *ledger.warnings,
            *_lost_rows(table),
            *patterns.notices(sample, options.axial is None),
        ),
        notes=(*table.notes, *ledger.notes),
        file_name=table.source,
        choices=options.to_dict(),
    )
    taken = (*parts, *filter(None, [count]))
    has_more = len(table.columns) > len(taken) or values.days is not None
    beside = Beside(table, ledger.used, options, taken, convention, values.days, sample.design.subject)
    columns = Columns(beside if has_more else None)
    return Reading(
        replace(sample, provenance=provenance, columns=columns), parts, ledger.dropped, ledger.idle
    )


def _lost_rows(table: Table) -> list[str]:
    ragged = [rows for reason, rows in table.unusable.items() if "cells than" in reason and len(rows)]
    if not ragged:
        return []
    lost = np.concatenate(ragged)
    return [
        f"{len(lost):,} of the rows, starting at row {lost.min() + table.first_row}, do not line up with "
        "the header and are dropped. Check the separator, and put quotation marks round cells that contain it."
    ]
