"""Times of day that have dates: thinning repeated records, and following the sun."""

from dataclasses import replace

import numpy as np

from circpc_core.angles import Floats
from circpc_core.data.angles import structure, times
from circpc_core.data.angles.labels import label_codes
from circpc_core.data.angles.ledger import Ledger
from circpc_core.data.angles.values import Values, holds_dates, read_values
from circpc_core.data.dependence import crossed
from circpc_core.data.options import NONE, Question, ReadOptions, listed
from circpc_core.data.tables.table import Table
from circpc_core.data.vocabulary import names


def date_columns(table: Table, parts: list[str]) -> list[str]:
    """Those beside the angles that could date them."""
    free = [name for name in table.columns if name not in parts and not names.is_bookkeeping(name)][:200]
    spread = names.date_columns(free)
    whole = [name for name in free if holds_dates(table.columns[name]) or names.is_date(name)]
    return whole + [",".join(spread)] * (len(spread) == 3)


def with_dates(
    table: Table, parts: list[str], values: Values, options: ReadOptions, ledger: Ledger
) -> Values:
    """Times of day, with the dates that their own cells or another column give. Rows with none are dropped."""
    days = values.days
    if options.date or days is None or np.isnan(days).all():
        found = [options.date] if options.date else date_columns(table, parts)
        if len(found) != 1:
            need = "Thinning" if options.thin else "Sunrise and sunset"
            problem = f"{need} cannot be worked out without the date of each record, and "
            if found:
                problem += f"several columns could give it: {listed(found)}."
            else:
                problem += "no column gives it. Add one to the file, or leave that choice out."
            raise Question(problem, "Name the column with --date.", "date", found)
        own = Ledger.of(ledger.used)
        plain = ReadOptions(unit="day-of-year", date_order=options.date_order, timezone=options.timezone)
        try:
            days = read_values(table, structure.columns_named(table, found[0], "date"), plain, own).days
        except Question as question:
            if question.option in ("date", "date_order"):
                raise
            days = None
        if days is None:
            raise Question(f"{listed(found)} does not hold full dates.", "Give another --date.", "date")
        days = np.where(own.used, days, np.nan)
        ledger.notes.append(f"The dates are from {listed(found)}.")
    ledger.drop("no date", np.isnan(days))
    return replace(values, days=days)


def hours_ahead(values: Values, options: ReadOptions) -> Floats | None:
    """Of UTC, for each row: by the user's zone, or else as its cell says."""
    assert values.days is not None
    if options.timezone:
        return times.offsets_in(options.timezone, values.days, values.numbers)
    return None if values.offsets is None or np.isnan(values.offsets).all() else values.offsets


def thinning_columns(table: Table, options: ReadOptions) -> list[str]:
    """Records thin each other only if they agree in these: the camera and the species."""
    if options.thin_by:
        is_declined = options.thin_by == NONE and NONE not in table.columns
        return [] if is_declined else structure.columns_named(table, options.thin_by, "thin_by")
    cameras = [name for says in names.CAMERAS for name in table.columns if says(name)]
    species = [name for name in table.columns if names.is_species(name)][:1]
    groups = structure.columns_named(table, options.by, "by") if options.by else []
    return list(dict.fromkeys(cameras[:1] + (species or groups)))


def thin(table: Table, values: Values, options: ReadOptions, ledger: Ledger) -> str:
    """Drop each record that follows another too soon, and say so. A burst keeps only its first."""
    assert values.days is not None
    assert options.thin is not None
    columns, rows = thinning_columns(table, options), np.flatnonzero(ledger.used)
    ahead = hours_ahead(values, options)
    hours = values.days * 24 + values.numbers - (0 if ahead is None else np.nan_to_num(ahead))
    seconds = np.round(hours[rows] * 3600)
    labels = (label_codes(table.columns[name], options)[1][rows] + 1 for name in columns)
    streams = crossed(np.zeros(len(rows), np.intp), *labels)
    assert streams is not None
    order = np.lexsort([seconds, streams])
    is_repeat = (np.diff(streams[order]) == 0) & (np.diff(seconds[order]) < 60 * options.thin)
    ledger.drop(
        f"thinned, under {options.thin:g} min after another record", np.sort(rows[order[1:][is_repeat]])
    )
    same = " with the same " + " and ".join(listed([name]) for name in columns) if columns else ""
    return (
        f"Records less than {options.thin:g} min after another{same} are thinned out: "
        f"{np.count_nonzero(is_repeat):,} of {len(rows):,}."
    )
