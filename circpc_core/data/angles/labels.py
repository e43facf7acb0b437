"""Which cells are one label. Groups, subjects and filters all go by this."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from circpc_core.data.angles.ledger import Ledger, distinct
from circpc_core.data.dependence import crossed
from circpc_core.data.options import CHOICES, Question, ReadOptions, counted, listed
from circpc_core.data.tables.table import Column, Rows, Table, distinct_names

_NO_LABEL = frozenset({"", "NaN", "N/A", "n/a", "#N/A"})


def tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).split())


def _is_typing(forms: list[str]) -> bool:
    """Male, male and MALE are one word. AA and Aa, or AABB and AaBb, may well be two things."""
    words = [word for form in forms for word in re.findall(r"[^\W\d_]+", form)]
    is_word = any(len(word) > 2 and not re.fullmatch(r"(?:(.)\1)+", word.casefold()) for word in words)
    is_usual = all(word in (word.lower(), word.upper(), word.capitalize()) for word in words)
    # The words of "site A" and "site a" agree, and only a lone letter differs.
    differ = len({re.sub(r"(?<![^\W\d_])[^\W\d_]{1,2}(?![^\W\d_])", "", form) for form in forms}) > 1
    return is_word and is_usual and differ


def spellings(tidied: Iterable[str], letter_case: str | None, asking_of: str | None = None) -> dict[str, str]:
    """The first spelling of each label. A doubt about letter case keeps labels apart, or is asked about."""
    own, alike = {label: label for label in tidied}, defaultdict(list)
    for label in own if len(set(map(str.casefold, own))) < len(own) else ():
        alike[label.casefold()].append(label)
    for forms in (forms for forms in alike.values() if len(forms) > 1 and letter_case != "match"):
        if letter_case == "ignore" or _is_typing(forms):
            own |= dict.fromkeys(forms, forms[0])
        elif asking_of:
            raise Question(
                f"The labels {listed(forms)} in {listed([asking_of])} differ only in letter case.",
                "Give --letter-case match to keep them apart, or --letter-case ignore to make them one.",
                "letter_case",
                CHOICES["letter_case"],
            )
    return own


def _account_for_na(present: dict[str, int], name: str, ledger: Ledger) -> None:
    """Among codes such as EU and AS, NA may be one more."""
    found = f"{listed([name])} is “NA” in {counted(present['NA'], 'row')}."
    others = present.keys() - _NO_LABEL - {"NA"}
    if 2 * sum(bool(re.fullmatch("[A-Z]{2}", label)) for label in others) >= len(others):
        remedy = "Give --na label to keep them, or --na missing to drop them."
        raise Question(
            f"{found} That could be a label like the others, or no value.", remedy, "na", CHOICES["na"]
        )
    ledger.warnings.append(
        f"{found} They are dropped as having no label. If NA is a label, say so (--na label)."
    )


def label_codes(
    column: Column, options: ReadOptions, name: str | None = None, ledger: Ledger | None = None
) -> tuple[list[str], Rows]:
    """The labels, each under its commonest spelling, and each row's place among them, or −1 if it has none.

    With the column's `name` and a `ledger` for its rows, doubts are asked about and changes are told.
    """
    labels, codes = distinct(column)
    repeats = np.bincount(ledger.kept(codes) if ledger else codes, minlength=len(labels))
    tidied, blank = list(map(tidy, labels)), _NO_LABEL | (set() if options.na == "label" else {"NA"})
    present = {tidied[i]: int(repeats[i]) for i in np.argsort(-repeats, kind="stable") if repeats[i]}
    own = spellings((label for label in present if label not in blank), options.letter_case, name)
    if name and ledger and "NA" in present and not options.na:
        _account_for_na(present | {"NA": repeats[np.array(tidied, object) == "NA"].sum()}, name, ledger)
    if ledger and (changed := sorted({to for label, to in own.items() if label != to})):
        ledger.warnings.append(f"Labels that differ only in letter case are merged: {listed(changed)}.")
    places, found = pd.factorize(
        np.array([None if x in blank else own.get(x, x) for x in tidied], object), sort=True
    )
    return list(found), places.take(codes)


def labelled(
    column: Column, options: ReadOptions, name: str | None = None, ledger: Ledger | None = None
) -> pd.Categorical:
    labels, codes = label_codes(column, options, name, ledger)
    found = pd.Categorical.from_codes(codes, pd.Index(labels, dtype="str"))
    return found.reorder_categories(pd.Index(sorted(labels, key=_natural_order), dtype="str"))


def _natural_order(label: str) -> tuple[list[str], str]:
    return [
        part.zfill(20) if part.isdecimal() else part.casefold() for part in re.split(r"(\d+)", label)
    ], label


def _readable(name: str, labels: pd.Index) -> list[str]:
    """Among other columns' labels, a bare number or a yes needs its column's name."""
    is_bare = all(re.fullmatch(r"[-\d.,]+|.|yes|no|true|false", label.casefold()) for label in labels)
    return [f"{name} {label}" if is_bare else label for label in labels]


def read_groups(table: Table, columns: list[str], options: ReadOptions, ledger: Ledger) -> pd.Categorical:
    """Several columns cross: each combination that occurs is a group."""
    factors = [labelled(table.columns[name], options, name, ledger) for name in columns]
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
