"""What a term is worth for prediction: the fit without it, scored on the same rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from circpc_core.analysis import words
from circpc_core.analysis.fit import Fit, fit_of, solve
from circpc_core.analysis.ranking import MATERIAL_ELPD, clear_at_se
from circpc_core.analysis.words import joined
from circpc_core.data.options import listed
from circpc_core.engines.progress import Progress, part_of, silent
from circpc_core.errors import InputError
from circpc_core.model.model import Model
from circpc_core.model.terms import MEAN, Term


def going_with(term: Term, terms: Sequence[Term]) -> list[Term]:
    """The term and any interactions of it, which mean nothing without it."""
    return [own for own in terms if own.part == term.part and set(term.columns) <= set(own.columns)]


def title_of(term: Term) -> str:
    return " × ".join(term.columns) + " (concentration)" * (term.part != MEAN)


@dataclass(frozen=True)
class Drop:
    """`elpd_diff` is the score without the `terms` less that with them, and `se` its paired standard error."""

    terms: tuple[Term, ...]
    elpd_diff: float
    se: float
    clear_at_se: float

    @property
    def title(self) -> str:
        return joined([title_of(own) for own in self.terms])

    @property
    def verdict(self) -> str:
        if not math.isfinite(self.elpd_diff):
            return "in a way that cannot be scored"
        if abs(self.elpd_diff) < MATERIAL_ELPD:
            return "about as well"
        side, is_clear = (
            "worse" if self.elpd_diff < 0 else "better",
            abs(self.elpd_diff) >= self.clear_at_se * self.se,
        )
        return f"clearly {side}" if is_clear else f"{side}, but within {self.clear_at_se:.2g} SE"

    @property
    def sentence(self) -> str:
        return (
            f"Without {self.title}, the model predicts {self.verdict}: on the same rows its ELPD changes by "
            f"{'+' * (self.elpd_diff >= 0.05)}{words.fixed(self.elpd_diff, 1)} (paired SE {words.fixed(self.se, 1)})."
        )

    def to_dict(self) -> dict[str, Any]:
        named = {
            "part": self.terms[0].part,
            "term": self.terms[0].name,
            "with": [t.name for t in self.terms[1:]],
        }
        return named | {"elpd_diff": self.elpd_diff, "elpd_diff_se": self.se, "verdict": self.verdict}


def dropped(fit: Fit, terms: Sequence[Term], progress: Progress = silent) -> list[Drop]:
    """Each in turn. The fit's own sample is kept, so rows that lack a dropped column do not come back."""
    found = []
    for index, term in enumerate(terms):
        gone = sorted(going_with(term, fit.model.terms), key=lambda own: own != term)
        inputs = fit.inputs.changed(terms=[own for own in fit.model.terms if own not in gone]).quickest
        (without,) = solve([inputs], part_of(progress, index, len(terms), "Term"))
        if list(without.parts) != list(fit.parts):
            raise InputError(
                "Some groups cannot be fitted with these terms, so no scores can be paired. Filter them out."
            )
        found.append(Drop(tuple(gone), *without.scores.minus(fit.scores, "loo"), clear_at_se(fit.sample)))
    return found


def terms_named(model: Model, names: str | Sequence[str] | None) -> list[Term]:
    """A name stands for its term in each part. None stands for every term."""
    if not (terms := model.terms):
        raise InputError("This model has no terms to drop. Name some with --mean or --concentration.")
    if names is None:
        return list(terms)
    spelled = {
        term: [":".join(own).casefold() for own in (term.columns, term.columns[::-1])] for term in terms
    }
    known = {name for own in spelled.values() for name in own}
    if isinstance(names, str):
        names = [names] if names.casefold() in known else names.split(",")
    wanted = {name.strip().casefold(): name for name in names}
    if strays := [name for key, name in wanted.items() if key not in known]:
        choices = listed(dict.fromkeys(own.name for own in terms))
        raise InputError(f"The model has no term {listed(strays)} to drop. Choose from {choices}.")
    return [term for term in terms if wanted.keys() & spelled[term]]


def drop_terms(
    fit: Any, names: str | Sequence[str] | None = None, progress: Progress = silent
) -> pd.DataFrame:
    """Refit without each term of a `fit` in turn, or only those in `names`, and give the paired LOO difference.

    `elpd_diff` is negative if the term helps. A column takes its interactions with it. `progress`: as for `fit`.

    >>> fit = cpc.fit(cpc.load_example("periwinkles"), mean="distance", engine="quick")
    >>> bool(cpc.drop_terms(fit).elpd_diff[0] < 0)
    True
    """
    fit = fit_of(fit)
    return pd.DataFrame(own.to_dict() for own in dropped(fit, terms_named(fit.model, names), progress))
