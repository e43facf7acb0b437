"""The columns beside the angles: finding them by name, and reading counts."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from circpc_core.angles import Floats
from circpc_core.data.angles.ledger import Ledger, is_text, some_cells
from circpc_core.data.angles.values import read_numbers, side_numbers
from circpc_core.data.options import NONE, Question, ReadOptions, listed
from circpc_core.data.tables.table import Table
from circpc_core.data.vocabulary import names

_GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2}([.,' ]\d{3})+")
_MOST_OBSERVATIONS = 1e12


def split(table: Table, given: str) -> list[str]:
    """Names that were joined by commas. A comma that is part of a column's name stays in it."""
    pieces, found = given.split(","), []
    while pieces:
        ends = range(min(len(pieces), 9), 0, -1)
        size = next((end for end in ends if ",".join(pieces[:end]).strip() in table.columns), 1)
        found.append(",".join(pieces[:size]))
        del pieces[:size]
    return [given] if table.lookup(given) and not all(map(table.lookup, found)) else found


def columns_named(table: Table, given: str, option: str, angles: Sequence[str] = ()) -> list[str]:
    return list(dict.fromkeys(table.find(name, option, angles) for name in split(table, given)))


def _amounts(table: Table, name: str, option: str, ledger: Ledger) -> Floats:
    column = table.columns[name]
    seen = [cell.strip() for cell in some_cells(column, 2000) if cell.strip()] if is_text(column) else []
    # Among whole numbers, 1,250 and 1.250 are a thousand and more.
    is_grouped = [bool(_GROUPED_DIGITS.fullmatch(cell)) for cell in seen if not cell.isdecimal()]
    if option == "count" and is_grouped and all(is_grouped) and len(is_grouped) < len(seen):
        column = pc.replace_substring_regex(column, r"[.,' ](\d{3})", r"\1")
    own = Ledger.of(ledger.used)
    try:
        counts = read_numbers(column, name, ReadOptions(decimal=table.decimal), own)
    except Question as question:
        texts = listed(question.answers[:3] or seen[:3])
        problem = f"The {option} column {listed([name])} holds text, such as {texts}."
        raise Question(problem, f"Mend it, or choose another --{option} column.", option) from None
    if len(counts.named):
        problem = f"The {option} column {listed([name])} holds text."
        raise Question(problem, f"Choose another --{option} column.", option)
    ledger.drop(f"no {option}", ~own.used)
    return counts.numbers


def _scaled_to(shares: Floats, total: int) -> Floats:
    """Whole counts with this total, as near to the shares as can be."""
    exact = shares / shares.sum() * total
    counts = np.floor(exact)
    counts[np.argsort(counts - exact, kind="stable")[: total - int(counts.sum())]] += 1
    return counts


def read_counts(table: Table, name: str, sample_size: int | None, ledger: Ledger) -> Floats:
    counts = _amounts(table, name, "count", ledger)
    used = ledger.kept(counts)
    if np.any(used < 0) or not 0 < used.sum() <= _MOST_OBSERVATIONS:
        raise Question(
            f"The counts in {listed([name])} must be 0 or more, with a total between 1 and 10¹².",
            "Mend them, or choose another --count column.",
            "count",
        )
    has_percent_signs = any("%" in cell for cell in some_cells(table.columns[name]))
    is_percent = has_percent_signs or names.is_share(table.label(name))
    if sample_size:
        counts[ledger.used] = _scaled_to(used, sample_size)
        ledger.notes.append(f"The shares in {listed([name])} are scaled to {sample_size:,} observations.")
    elif is_percent or np.any(np.abs(used - np.rint(used)) > 1e-9):
        raise Question(
            f"Column {listed([name])} holds shares or weights that add up to {used.sum():.4g}, not whole counts, "
            "so the sample size is unknown.",
            f"Give the number of observations with --sample-size, or --weight {name} if each row is one.",
            "sample_size",
            instead={"Each row is one observation, with this weight": {"count": None, "weight": name}},
        )
    ledger.drop("count of 0", counts == 0)
    return np.rint(counts)


def read_weights(table: Table, options: ReadOptions, parts: list[str], ledger: Ledger) -> tuple[str, Floats]:
    name = table.find(str(options.weight), "weight", parts)
    weights = _amounts(table, name, "weight", ledger)
    ledger.drop(
        "weight marked as missing",
        np.isin(weights, side_numbers(pa.chunked_array([options.missing], pa.string()))),
    )
    if np.any(ledger.kept(weights) < 0):
        problem = (
            f"The weights in {listed([name])} must be 0 or more, and one is {ledger.kept(weights).min():g}."
        )
        raise Question(problem, "Give it as --missing if it is a code, or choose another --weight.", "weight")
    ledger.drop("weight of 0", weights == 0)
    return name, weights


def with_other_roles(table: Table, options: ReadOptions) -> set[str | None]:
    """The columns that the user has named for anything but the angles."""
    given = (options.by, options.count, options.weight, options.exposure, options.subject)
    return {table.lookup(name) for own in given if own for name in split(table, own)}


def count_column(
    table: Table, options: ReadOptions, parts: list[str], used: Floats, ledger: Ledger
) -> str | None:
    """The user's count column. A table that looks like a tally is never read as one angle a row unasked."""
    if options.count is not None:
        is_declined = options.count in ("", NONE) and options.count not in table.columns
        if options.weight and not is_declined:
            raise Question(
                "Rows can have counts or weights, but not both.", "Leave out --count or --weight.", "weight"
            )
        return None if is_declined else table.find(options.count, "count", parts if len(parts) == 1 else ())
    if options.sample_size:
        raise Question("A sample size needs a column of shares.", "Name it with --count.", "count")
    taken = {*parts, *with_other_roles(table, options)}
    others = [name for name in table.columns if name not in taken]
    if options.weight or not others or not 3 <= len(used) <= 10_000:
        return None
    points, repeats = np.unique(used, return_counts=True)
    gaps = np.diff(points)
    # Each value once, or once for each group, at even steps.
    is_even = len(points) >= 3 and np.mean(np.isclose(gaps, gaps.min(), rtol=0.05)) > 0.6
    is_tally = is_even and repeats.min() == repeats.max()
    is_grid = (
        is_tally and len(points) >= 8 and np.mean(np.isclose(abs(np.diff(used)), gaps.min(), 0.05)) > 0.8
    )
    shares, counts = [], []
    for name in others[:200]:
        label = table.label(name)
        is_named = names.is_count(label)
        if not (is_named or is_tally) or names.is_other(label) or (names.is_angular(label) and not is_named):
            continue
        numbers = ledger.kept(side_numbers(table.columns[name]))
        is_index = len(numbers) > 3 and np.all(np.diff(numbers) == 1)
        if np.mean(numbers >= 0) <= 0.9 or np.all(numbers == 1) or is_index:
            continue
        is_whole, total = not np.any(numbers % 1 > 0), np.nansum(numbers)
        # Shares add up to a whole, or to one for each group. A humidity in per cent does not.
        adds_up = np.isclose(total, np.outer([1, 100], [1, repeats.min()]), rtol=0.011).any()
        if names.is_share(label):
            shares += [name] * bool(adds_up or (is_tally and total <= 101 * repeats.min()))
        elif is_named or (is_grid and repeats.max() == 1 and not names.role_of(name)):
            counts += [name] * is_whole
            shares += [name] * bool((is_tally or adds_up) and not is_whole)
        elif adds_up and not is_whole:
            shares.append(name)
    if shares or (counts and is_tally):
        what = "share or count" if shares and counts else "share" if shares else "count"
        size = " (and, for shares, give the --sample-size)" * bool(shares)
        raise Question(
            f"This looks like a tally, with each angle listed beside its {what} in {listed(counts + shares)}.",
            f"Name it with --count{size}, or give --count {NONE} if each row is one observation.",
            "count",
            [*counts, *shares, NONE],
        )
    if counts:
        ledger.warnings.append(
            f"Each row is read as one observation. If {listed(counts)} says how often it occurred, "
            "make that the count column."
        )
    return None
