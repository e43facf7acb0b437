"""Keeping the rows whose cells match some values, or lie beyond a bound."""

import operator
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from circpc_core.angles import Floats
from circpc_core.data.angles import labels, times
from circpc_core.data.angles.ledger import Ledger, as_text, distinct
from circpc_core.data.angles.numbers import plain_numbers
from circpc_core.data.angles.values import side_numbers
from circpc_core.data.options import Question, ReadOptions, listed
from circpc_core.data.tables.table import Column, Table

BOUNDS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


def column_and_sign(table: Table, key: str) -> tuple[str, str]:
    """The sign is "" to keep some values, "!" to drop them, or one of `BOUNDS`."""
    found = None if key in table.columns else re.fullmatch(r"(.*?)\s*(?:(!)=?|([<>]=?))", key)
    return (found[1], found[2] or found[3]) if found else (key, "")


def numbers_in(column: Column, decimal: str | None) -> Floats:
    """NaN where a cell holds none."""
    numbers = plain_numbers(column, decimal)
    if (is_odd := np.isnan(numbers)).any():
        numbers[is_odd] = side_numbers(column.filter(is_odd))
    return numbers


def _beside_bound(column: Column, bound: str, options: ReadOptions) -> tuple[Floats, float]:
    """Cells and a bound on one scale. A date is set against the cells' dates, and a clock time against their times."""
    alone = pa.chunked_array([[bound.strip()]])
    if np.isfinite(number := side_numbers(alone)[0]):
        return numbers_in(column, options.decimal), number
    limit = times.read_moments(alone, options, "day-of-year")
    unit = "hours" if np.isnan(limit.days[0]) else "day-of-year"
    own = times.read_moments(pc.utf8_trim_whitespace(as_text(column)), options, unit)
    if unit == "hours":
        return own.hours, limit.hours[0]
    if np.isnan(limit.hours[0]):
        return own.days, limit.days[0]
    return own.days * 24 + np.nan_to_num(own.hours), limit.days[0] * 24 + limit.hours[0]


def _keep_within(
    table: Table, name: str, sign: str, bound: str, options: ReadOptions, ledger: Ledger
) -> None:
    numbers, limit = _beside_bound(table.columns[name], bound, options)
    if np.isnan(limit) or np.isnan(numbers).all():
        problem = f"The cells of {listed([name])} cannot be compared with {listed([bound])}."
        raise Question(
            problem, f"In --where, {sign} takes a number, a date or a time, like the cells.", "where"
        )
    ledger.drop(f"no value in {name} to filter by", np.isnan(numbers))
    ledger.drop(f"failing the filter {name} {sign} {bound.strip()}", ~BOUNDS[sign](numbers, limit))


def _same(cell: str) -> str | float:
    """A key under which 2 and 2.0 are equal."""
    return float(cell.replace(",", ".")) if re.fullmatch(r"-?\d{1,15}([.,]\d+)?", cell) else cell


def _matching(value: str, cells: list[str], name: str, letter_case: str | None) -> list[bool]:
    """The cells that are this label. Its own letter case matters only where theirs does."""
    key = _same(value.casefold())
    alike = [cell for cell in cells if _same(cell.casefold()) == key]
    own = labels.spellings(alike, letter_case, name)
    if isinstance(key, str) and (letter_case == "match" or len(set(own.values())) > 1):
        own = {value: value}
    return [cell in own for cell in cells]


def apply_filters(table: Table, options: ReadOptions, ledger: Ledger) -> ReadOptions:
    """A row must pass every filter, matching any of the values given for a column. Returns the options that acted."""
    wanted: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for key, value in options.where:
        column, sign = column_and_sign(table, key)
        wanted.setdefault((table.find(column, "where"), sign), []).append((key, value))
    for (name, sign), pairs in wanted.items():
        if sign in BOUNDS:
            for _, bound in pairs:
                _keep_within(table, name, sign, bound, options, ledger)
            continue
        written, codes = distinct(table.columns[name])
        cells = list(map(labels.tidy, written))
        found = {pair: _matching(labels.tidy(pair[1]), cells, name, options.letter_case) for pair in pairs}
        if absent := [pair for pair in pairs if not any(found[pair])]:
            problem = f"No row has {listed(value for _, value in absent)} in column {listed([name])}."
            if not sign:
                raise Question(problem, f"For --where, choose from: {listed(written, 20)}.", "where")
            ledger.idle["where"] = f"{problem} It holds {listed(written, 20)}."
            options = replace(options, where=tuple(pair for pair in options.where if pair not in absent))
        matches = np.any(list(found.values()), axis=0)[codes]
        ledger.drop(f"filtered out by {name}", matches if sign else ~matches)
    return options
