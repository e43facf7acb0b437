"""The columns beside the angles: filters, groups and counts."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from circpc_core.angles import Floats
from circpc_core.data.angles.ledger import Ledger, distinct, is_text, some_cells
from circpc_core.data.angles.values import read_numbers, side_numbers
from circpc_core.data.dependence import crossed
from circpc_core.data.options import NONE, Question, ReadOptions, listed
from circpc_core.data.tables.table import Column, Table, distinct_names
from circpc_core.data.vocabulary import names

_GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2}([.,' ]\d{3})+")
_MOST_OBSERVATIONS = 1e12
NO_LABEL = frozenset({"", "NA", "NaN", "N/A", "n/a", "#N/A"})


def _same(cell: str) -> str | float:
    """A key under which 2, 2.0 and "Male", "male " are equal."""
    folded = " ".join(cell.casefold().split())
    return float(folded.replace(",", ".")) if re.fullmatch(r"-?\d{1,15}([.,]\d+)?", folded) else folded


def apply_filters(table: Table, options: ReadOptions, ledger: Ledger) -> None:
    """A row must match every filtered column, in any of the values given for it. `COLUMN!` excludes them."""
    wanted: dict[tuple[str, bool], list[str]] = {}
    for column, value in options.where:
        excludes = column.endswith("!") and column not in table.columns
        name = table.find(column[: -1 if excludes else None], "where")
        wanted.setdefault((name, excludes), []).append(value)
    for (name, excludes), values in wanted.items():
        labels, codes = distinct(table.columns[name])
        keys, present = set(map(_same, values)), list(map(_same, labels))
        if absent := [value for value in values if _same(value) not in present and not excludes]:
            raise Question(
                f"No row has {listed(absent)} in column {listed([name])}.",
                f"For --where, choose from: {listed(labels, 20)}.",
                "where",
            )
        matches = np.array([key in keys for key in present])[codes]
        ledger.drop(f"filtered out by {name}", matches if excludes else ~matches)


def split(table: Table, given: str) -> list[str]:
    """Names that were joined by commas. A comma that is part of a column's name stays in it."""
    pieces, found = given.split(","), []
    while pieces:
        ends = range(min(len(pieces), 9), 0, -1)
        size = next((end for end in ends if ",".join(pieces[:end]).strip() in table.columns), 1)
        found.append(",".join(pieces[:size]))
        del pieces[:size]
    return [given] if table.lookup(given) and not all(map(table.lookup, found)) else found


def columns_named(table: Table, given: str, option: str) -> list[str]:
    return list(dict.fromkeys(table.find(name, option) for name in split(table, given)))


def labelled(column: Column, ledger: Ledger | None = None) -> pd.Categorical:
    """Labels that differ only in case or spacing are one, under their commonest spelling."""
    labels, codes = distinct(column)
    repeats = np.bincount(ledger.kept(codes) if ledger else codes, minlength=len(labels))
    tidied = [" ".join(label.split()) for label in labels]
    spellings: dict[str, str] = {}
    for index in np.argsort(-repeats, kind="stable"):
        spellings.setdefault(tidied[index].casefold(), tidied[index])
    merged = [spellings[label.casefold()] for label in tidied]
    changed = sorted({merged[i] for i in np.flatnonzero(repeats) if merged[i] != labels[i].strip()})
    if changed and ledger:
        ledger.warnings.append(f"Group labels that differ only in letter case are merged: {listed(changed)}.")
    categories = pd.Index(sorted(set(merged) - NO_LABEL, key=_natural_order), dtype="str")
    return pd.Categorical.from_codes(categories.get_indexer(pd.Index(merged, dtype="str"))[codes], categories)


def _readable(name: str, labels: pd.Index) -> list[str]:
    """Among other columns' labels, a bare number or a yes needs its column's name."""
    is_bare = all(re.fullmatch(r"[-\d.,]+|.|yes|no|true|false", label.casefold()) for label in labels)
    return [f"{name} {label}" if is_bare else label for label in labels]


def read_groups(table: Table, columns: list[str], ledger: Ledger) -> pd.Categorical:
    """Several columns cross: each combination that occurs is a group."""
    factors = [labelled(table.columns[name], ledger) for name in columns]
    for name, factor in zip(columns, factors, strict=True):
        ledger.drop(f"no group in {name}", factor.codes < 0)
    if len(factors) == 1 or not ledger.used.any():
        return factors[0]
    rows, codes = np.flatnonzero(ledger.used), np.full(len(table), -1)
    codes[rows] = crossed(*(factor.codes[rows].astype(np.intp) for factor in factors))
    first = rows[np.unique(codes[rows], return_index=True)[1]]
    parts = [
        np.array(_readable(name, factor.categories), object)[factor.codes[first]]
        for name, factor in zip(columns, factors, strict=True)
    ]
    labels = distinct_names([" / ".join(own) for own in zip(*parts, strict=True)])
    return pd.Categorical.from_codes(codes, pd.Index(labels, dtype="str"))


def groups_in_use(groups: pd.Categorical, ledger: Ledger) -> pd.Categorical:
    if not ledger.dropped:
        return groups
    kept = groups[ledger.used]
    # Several times quicker than remove_unused_categories, which sorts.
    return kept.set_categories(kept.categories[np.bincount(kept.codes, minlength=len(kept.categories)) > 0])


def _natural_order(label: str) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part.casefold() for part in re.split(r"(\d+)", label)]


def _count_values(table: Table, name: str, ledger: Ledger) -> Floats:
    column = table.columns[name]
    seen = [cell.strip() for cell in some_cells(column, 2000) if cell.strip()] if is_text(column) else []
    # Among whole numbers, 1,250 and 1.250 are a thousand and more.
    is_grouped = [bool(_GROUPED_DIGITS.fullmatch(cell)) for cell in seen if not cell.isdecimal()]
    if is_grouped and all(is_grouped) and len(is_grouped) < len(seen):
        column = pc.replace_substring_regex(column, r"[.,' ](\d{3})", r"\1")
    own = Ledger(len(table))
    own.drop("unused", ~ledger.used)
    try:
        counts = read_numbers(column, name, ReadOptions(decimal=table.decimal), own)
    except Question as question:
        problem = f"The count column {listed([name])} holds text, such as {listed(question.answers[:3] or seen[:3])}."
        raise Question(problem, "Mend it, or choose another --count column.", "count") from None
    if len(counts.named):
        problem = f"The count column {listed([name])} holds text."
        raise Question(problem, "Choose another --count column.", "count")
    ledger.drop("no count", ~own.used)
    return counts.numbers


def _scaled_to(shares: Floats, total: int) -> Floats:
    """Whole counts with this total, as near to the shares as can be."""
    exact = shares / shares.sum() * total
    counts = np.floor(exact)
    counts[np.argsort(counts - exact, kind="stable")[: total - int(counts.sum())]] += 1
    return counts


def read_counts(table: Table, name: str, sample_size: int | None, ledger: Ledger) -> Floats:
    counts = _count_values(table, name, ledger)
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
            "Give the number of observations with --sample-size, or a column of whole counts.",
            "sample_size",
        )
    ledger.drop("count of 0", counts == 0)
    return np.rint(counts)


def with_other_roles(table: Table, options: ReadOptions) -> set[str | None]:
    """The columns that the user has named for anything but the angles."""
    given = (options.by, options.count, options.exposure, options.subject)
    return {table.lookup(name) for own in given if own for name in split(table, own)}


def count_column(
    table: Table, options: ReadOptions, parts: list[str], used: Floats, ledger: Ledger
) -> str | None:
    """The user's count column. A table that looks like a tally is never read as one angle a row unasked."""
    if options.count is not None:
        is_declined = options.count in ("", NONE) and options.count not in table.columns
        return None if is_declined else table.find(options.count, "count")
    if options.sample_size:
        raise Question("A sample size needs a column of shares.", "Name it with --count.", "count")
    taken = {*parts, *with_other_roles(table, options)}
    others = [name for name in table.columns if name not in taken]
    if not others or not 3 <= len(used) <= 10_000:
        return None
    points, repeats = np.unique(used, return_counts=True)
    gaps = np.diff(points)
    # Each value once, or once for each group, and in order or at even steps.
    is_even = len(points) >= 3 and np.mean(np.isclose(gaps, gaps.min(), rtol=0.05)) > 0.6
    is_tally = is_even and repeats.min() == repeats.max()
    likely = []
    for name in others:
        if not names.is_count(table.label(name)) and not (is_tally and len(others) <= 2 and len(points) >= 8):
            continue
        numbers = ledger.kept(side_numbers(table.columns[name]))
        is_index = len(numbers) > 3 and np.all(np.diff(numbers) == 1)
        if np.mean(numbers >= 0) > 0.9 and np.any(numbers != 1) and not is_index and not names.is_other(name):
            likely.append(name)
    if is_tally and (named := [name for name in likely if names.is_count(table.label(name))]):
        raise Question(
            f"This looks like a tally, with each angle listed once and its count in {listed(named)}.",
            f"Name it with --count, or give --count {NONE} if each row is one observation.",
            "count",
            [*named, NONE],
        )
    if likely:
        ledger.warnings.append(
            f"Each row is read as one observation. If {listed(likely)} says how often it occurred, "
            "make that the count column."
        )
    return None
