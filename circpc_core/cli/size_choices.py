"""The options that state the priors on effects, and on the smooth curve's bend."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from circpc_core.analysis.inputs import Inputs
from circpc_core.angles import Convention
from circpc_core.cli.prior_choices import option
from circpc_core.errors import InputError
from circpc_core.model.model import Model
from circpc_core.model.shapes import CURVE
from circpc_core.model.terms import Term
from circpc_core.priors.numbers import parse_number
from circpc_core.priors.sizes import Kind, SizePrior
from circpc_core.project.choices import ModelChoices
from circpc_core.project.sizes import KINDS, Columns

_NEEDS = {"bend": "--modes any", "turn": "--mean COLUMN", "ratio": "--concentration COLUMN"}


@dataclass(frozen=True)
class _Typed:
    """One option, such as --turn-u distance=30. With no `term`, it is for all of its kind."""

    kind: Kind
    field: str
    term: str
    text: str

    @property
    def option(self) -> str:
        return f"--{self.kind}-{self.field}"

    def reaches(self, kind: Kind, columns: Columns) -> bool:
        names = ("", *(":".join(order).casefold() for order in (columns, columns[::-1])))
        return kind == self.kind and self.term.casefold() in names


@dataclass(frozen=True)
class SizeChoices:
    """The options as typed, with those that name a term last. What was left out comes from a project."""

    given: tuple[_Typed, ...]

    @property
    def typed(self) -> str:
        """The options that were given, by name."""
        return ", ".join(dict.fromkeys(own.option for own in self.given))

    def prior(self, saved: ModelChoices, kind: Kind, columns: Columns, convention: Convention) -> SizePrior:
        size = saved.size(kind, columns, convention)
        for own in (own for own in self.given if own.reaches(kind, columns)):
            value = parse_number(own.text, own.option)
            try:
                size = size.at(value, convention) if own.field == "u" else replace(size, alpha=value)
            except InputError as error:
                raise InputError(f"In {own.option}: {error}") from None
        return size.prior(convention)

    def terms(self, saved: ModelChoices, terms: Sequence[Term], convention: Convention) -> list[Term]:
        return [
            replace(own, prior=self.prior(saved, KINDS[own.part], own.columns, convention)) for own in terms
        ]

    def applied(self, inputs: Inputs, saved: ModelChoices) -> Inputs:
        """With the stated priors on whichever terms and shape the other options have left."""
        convention = inputs.sample.convention
        bend, terms = self.prior(saved, "bend", (), convention), inputs.model.terms
        return inputs.changed(bend=bend, terms=self.terms(saved, terms, convention))

    def refuse_idle(self, *models: Model) -> None:
        """Every option must reach something in one of the models."""
        held: list[tuple[Kind, Columns]] = [("bend", ()) for model in models if model.shape == CURVE]
        held += [(KINDS[term.part], term.columns) for model in models for term in model.terms]
        for own in self.given:
            if any(own.reaches(*pair) for pair in held):
                continue
            if names := dict.fromkeys(":".join(columns) for kind, columns in held if kind == own.kind):
                remedy = (
                    f"Choose one of: {', '.join(names)}." if own.kind != "bend" else "Give only a number."
                )
                raise InputError(f"{own.option} names {own.term!r}, which is not one of its terms. {remedy}")
            raise InputError(f"{own.option} has nothing to act on. Add {_NEEDS[own.kind]}, or drop it.")


def size_options(
    turn_u: Annotated[
        list[str] | None,
        option("[TERM=]ANGLE", "U in P(an effect's turn > U) = alpha, in the data's unit; 45° by default."),
    ] = None,
    turn_alpha: Annotated[
        list[str] | None, option("[TERM=]P", "Its alpha; 0.5 by default. Repeat either for each term.")
    ] = None,
    ratio_u: Annotated[
        list[str] | None,
        option(
            "[TERM=]RATIO", "As --turn-u, for an effect on the concentration; 2 (double or half) by default."
        ),
    ] = None,
    ratio_alpha: Annotated[list[str] | None, option("[TERM=]P", "Its alpha; 0.5 by default.")] = None,
    bend_u: Annotated[
        str | None, option("VALUE", "U in P(the smooth curve's bend > U) = alpha; 1 by default.")
    ] = None,
    bend_alpha: Annotated[str | None, option("P", "Its alpha; 0.5 by default.")] = None,
) -> SizeChoices:
    options: list[tuple[Kind, str, Sequence[str | None] | None]] = [
        ("turn", "u", turn_u),
        ("turn", "alpha", turn_alpha),
        ("ratio", "u", ratio_u),
        ("ratio", "alpha", ratio_alpha),
        ("bend", "u", [bend_u]),
        ("bend", "alpha", [bend_alpha]),
    ]
    given = [
        _Typed(kind, field, *(part.strip() for part in text.rpartition("=")[::2]))
        for kind, field, texts in options
        for text in texts or ()
        if text is not None
    ]
    return SizeChoices(tuple(sorted(given, key=lambda own: bool(own.term))))
