"""From the columns that a user names, and any priors for their effects, to a model's terms."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from circpc_core.data.options import listed
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError
from circpc_core.model.terms import MEAN, SPREAD, USUAL, Term
from circpc_core.priors.sizes import SizePrior, TurnPrior

# The choice that holds each part's priors.
PRIORS = {MEAN: "turn", SPREAD: "ratio"}


def _columns(name: str, sample: Sample) -> tuple[str, ...]:
    """Of "A" or "A:B", as the file spells them. A column's own name may hold a colon."""
    parts = [name] if name in sample.columns else name.split(":")
    return tuple(sample.columns[own.strip()].name for own in parts)


def _named(part: str, names: str | Iterable[Any], kept: Sequence[Term], sample: Sample) -> list[Term]:
    """An interaction brings its two columns with it. A term that the model already has keeps its prior."""
    if isinstance(names, str):
        names = [names] if names in sample.columns else filter(str.strip, names.split(","))
    priors = {frozenset(own.columns): own.prior for own in kept}
    named = [_columns(str(name), sample) for name in names]
    found = {frozenset(own): own for own in [*((name,) for pair in named for name in pair), *named]}
    return [Term(part, columns, priors.get(key, USUAL[part])) for key, columns in found.items()]


def size_prior(choice: str, prior: Any, sample: Sample) -> SizePrior:
    """What was given as the `turn`, `ratio` or `bend`, on the model's own scale."""
    if not isinstance(prior, SizePrior | TurnPrior if choice == "turn" else SizePrior):
        raise InputError(f"The {choice} must come from {choice}_prior(), not be a {type(prior).__name__}.")
    return prior.written_in(sample.convention)


def _under(terms: list[Term], choice: str, priors: Any, sample: Sample) -> list[Term]:
    """`priors` is one for all the terms, or a mapping from the names of some."""
    if isinstance(priors, Mapping):
        stated = {frozenset(_columns(name, sample)): own for name, own in priors.items()}
    else:
        stated = {frozenset(own.columns): priors for own in terms}
    stated = {key: size_prior(choice, own, sample) for key, own in stated.items()}
    if strays := stated.keys() - {frozenset(own.columns) for own in terms}:
        names = listed(":".join(sorted(own)) for own in strays)
        raise InputError(
            f"There is a {choice} prior for {names}, which is not such a term. Add it, or drop the prior."
        )
    return [replace(own, prior=stated.get(frozenset(own.columns), own.prior)) for own in terms]


def chosen_terms(terms: Sequence[Term], sample: Sample, given: Mapping[str, Any]) -> tuple[Term, ...]:
    """The `terms`, with any of the choices `mean`, `concentration`, `turn` and `ratio` that are `given`."""
    found = []
    for part, choice in PRIORS.items():
        own = [term for term in terms if term.part == part]
        own = _named(part, given[part], own, sample) if part in given else own
        found += _under(own, choice, given[choice], sample) if choice in given else own
    return tuple(found)
