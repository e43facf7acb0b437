"""Options that can do nothing to a table. Typed, they are refused. Saved, they are left out, with a note."""

from collections.abc import Mapping
from typing import Any

from circpc_core.data.angles.ledger import Ledger, distinct
from circpc_core.data.angles.values import Values, holds_dates
from circpc_core.data.options import OF_EVENTS, ROWS, ReadOptions, listed
from circpc_core.data.sample import Sample
from circpc_core.data.tables.table import Table
from circpc_core.data.vocabulary import cells
from circpc_core.errors import InputError


def _has_label(table: Table, parts: list[str], options: ReadOptions) -> bool:
    """The meaning of O also settles NO and N30O."""
    present = {cells.fold(cell) for cell in distinct(table.columns[parts[0]])[0]} | {"o"}
    return len(parts) == 1 and any(cells.fold(label) in present for label, _ in options.labels)


def in_effect(
    options: ReadOptions, table: Table, parts: list[str], values: Values, sample: Sample, ledger: Ledger
) -> ReadOptions:
    """The options less the idle ones, which the ledger gains."""
    column = f"Column {listed(parts)}"
    reasons = {
        "timezone": not (values.is_time or sample.daylight) and f"{column} holds no timestamps.",
        "out_of_range": values.is_time and f"{column} holds {values.written}, which lie within one turn.",
        "clock": options.clock != "24-hour"
        and sample.convention.unit != "hours"
        and f"{column} holds no times of day.",
        "date_order": options.date_order
        and not (values.is_time or any(map(holds_dates, table.columns.values())))
        and "No column holds dates.",
        "labels": options.labels
        and not _has_label(table, parts, options)
        and f"{column} has none of these labels.",
        "kinds": (lost := [name for name, _ in options.kinds if table.lookup(name) in (None, *parts)])
        and f"There is no column {listed(lost)} beside the angles.",
        "series": options.series == ROWS and sample.is_tally and "The rows of a tally are not a series.",
    }
    if sample.convention.unit != "hours" or sample.convention.axial:
        reasons |= dict.fromkeys(OF_EVENTS, f"{column} holds no times of day.")
    elif not options.thin:
        reasons["thin_by"] = "No gap is given for thinning."
        reasons["date"] = not options.has_place and "Dates serve only thinning and sun time."
    ledger.idle |= {option: why for option, why in reasons.items() if why and getattr(options, option)}
    ledger.notes += [f"{why} The choice that cannot apply is left out." for why in ledger.idle.values()]
    return options.without(ledger.idle.keys() - {"where"})


def refuse(idle: Mapping[str, str], typed: Mapping[str, Any]) -> None:
    for option in (option for option in idle if typed.get(option)):
        flag = {"labels": "label", "kinds": "kind"}.get(option, option.replace("_", "-"))
        raise InputError(f"{idle[option]} So this --{flag} cannot apply. Change it, or leave it out.")
