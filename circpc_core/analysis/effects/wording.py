"""Each effect as a sentence that can stand alone in a paper."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from circpc_core.analysis import words
from circpc_core.analysis.effects.estimates import Effect, Side, step_of
from circpc_core.analysis.words import joined
from circpc_core.angles import Convention, unit_convention
from circpc_core.data.covariates import Covariate
from circpc_core.data.options import listed
from circpc_core.data.sample import Sample
from circpc_core.engines.marginals import Interval, ends
from circpc_core.families import Family
from circpc_core.model.columns import CYCLIC, FACTOR, NUMERIC, Coding
from circpc_core.model.design import TermDesign
from circpc_core.model.terms import MEAN, Term
from circpc_core.priors.numbers import percent

EVIDENT = math.log(3)
_SENSES = {"compass": ("anticlockwise", "clockwise"), "maths": ("clockwise", "anticlockwise")}
_IN_TIME = ("earlier", "later")
_A_YEAR = "a year"
_MOST_NAMED = 4
# A total that is this far from what the slope at the mean would give is worth saying.
_CURVED = 0.15


def senses(convention: Convention) -> tuple[str, str]:
    """The words for a negative and a positive turn."""
    is_time = convention.is_calendar or convention.unit == "hours"
    return _IN_TIME if is_time else _SENSES.get(convention.dial, _IN_TIME)


def _in_days(convention: Convention) -> Convention:
    """A part of a year is told in days, even if the data are in months."""
    return unit_convention("day-of-year", convention.axial) if convention.is_calendar else convention


def turn_text(radians: float, convention: Convention) -> str:
    return _in_days(convention).format_width(radians)


def _turn_texts(radians: Sequence[float], convention: Convention) -> list[str]:
    """A mean and two ends, in one unit and to the digits that the interval deserves."""
    values, suffix = _in_days(convention).width(radians), _in_days(convention).suffix
    for smaller in (" min", " s") if convention.unit == "hours" else ():
        if np.abs(values).max() < 1.5:
            values, suffix = 60 * values, smaller
    decimals = 1 - math.floor(math.log10(max((values[2] - values[1]) / 2, 1e-12)))
    return [words.fixed(round(value, decimals), max(decimals, 0)) + suffix for value in values]


def _rounded(value: float, side: Coding, column: Covariate) -> str:
    """A column's mean, or the like, to a hundredth or so of its SD."""
    decimals = 1 if column.unit == "year" else 2 - math.floor(math.log10(side.scale))
    return column.format(value if column.is_date else round(value, decimals))


def _per(side: Side) -> str:
    step, unit = step_of(side), side.column.unit
    if unit == "year":
        return _A_YEAR
    size = f"{step:,.{max(0, -round(math.log10(step)))}f} " if 1e-7 < step < 1e10 else f"{step:g} "
    return (
        f"per {size}{unit or 'unit'}s of {side.name}" if step != 1 else f"per {unit or 'unit'} of {side.name}"
    )


def _levels(side: Side, word: str = "to") -> str:
    return f"{listed(side.coding.levels[:1])} {word} {listed([side.coding.levels[side.level]])}"


@dataclass(frozen=True)
class Wording:
    sample: Sample
    design: TermDesign
    family: Family
    level: float

    @property
    def _is_time(self) -> bool:
        return senses(self.sample.convention) == _IN_TIME

    @property
    def multiplied(self) -> str:
        """The quantity whose logarithm is z."""
        if self.family.is_unbounded:
            return self.family.symbol
        share = "2" * (self.family.limit != 1) + self.family.symbol
        return f"{share}/(1 − {share})"

    def target(self, part: str) -> str:
        return f"the mean {words.noun(self.sample.convention)}" if part == MEAN else "the concentration"

    def _reference(self, name: str) -> str:
        own = self.design.columns[name]
        if own.kind == FACTOR:
            return f"{name} is {listed(own.levels[:1])}"
        if own.kind == CYCLIC:
            return f"{name} is averaged over"
        return f"{name} is at its mean of {_rounded(own.centre, own, self.sample.columns[name])}"

    def where(self, names: Iterable[str]) -> str:
        """These columns at their reference, as a clause."""
        if len(names := list(dict.fromkeys(names))) > _MOST_NAMED:
            return "where each factor is at its first level and any other column at its mean"
        return f"where {joined([self._reference(name) for name in names])}" if names else ""

    def baseline(self, part: str) -> str:
        return self.where(name for term in self.design.terms if term.part == part for name in term.columns)

    def condition(self, term: Term) -> str:
        """A main effect holds only at the reference of the columns that it interacts with."""
        crossing = [
            own for own in self.design.terms if own.part == term.part and term.columns[0] in own.columns
        ]
        partners = (name for own in crossing for name in own.columns if name not in term.columns)
        return self.where(partners) if len(term.columns) == 1 else ""

    def verdict(self, term: Term, log_factor: float) -> str:
        target, (first, *second) = self.target(term.part), term.columns
        verb = "changes" if term.part != MEAN else "shifts" if self._is_time else "turns"
        claim, effect = f"{first} {verb} {target}", f"an effect of {first} on {target}"
        if second:
            claim = f"the effect of {first} on {target} depends on {second[0]}"
            effect = f"an interaction of {first} and {second[0]} in {target}"
        finding = f"give {words.strength(log_factor)} evidence "
        finding += f"that {claim}" if log_factor > 0 else f"against {effect} as large as the prior expects"
        finding = finding if abs(log_factor) > EVIDENT else f"cannot tell whether {claim}"
        factor = f"(Bayes factor {words.odds(log_factor)} for an effect against none)"
        opening = words.capitalised(", ".join(filter(None, [self.condition(term), "the data"])))
        return f"{opening} {finding} {factor}"

    def figures(self, size: Interval, is_turn: bool, step: float = 1.0) -> list[str]:
        """The mean and the two ends, as signed turns or as ratios."""
        values = [step * size.mean, step * size.lower, step * size.upper]
        if is_turn:
            return _turn_texts(values, self.sample.convention)
        ratios = [math.exp(min(value, 700)) for value in values]
        return [words.number(ratio, min(ratios[2] - ratios[1], ratio / 2)) for ratio in ratios]

    def _amount(
        self, size: Interval, is_turn: bool, step: float = 1.0, per: str = "", signed: bool = True
    ) -> str:
        mean, low, high = (text.lstrip("−") for text in self.figures(size, is_turn, step))
        if per == _A_YEAR:
            mean, per = f"{mean} {per}", ""
        if is_turn and signed:
            back, on = senses(self.sample.convention)
            mean += f" {on if size.mean > 0 else back}"
            if size.lower < 0 < size.upper:
                low, high = f"{low} {back}", f"{high} {on}"
            elif size.upper <= 0:
                low, high = high, low
        return f"{mean}{f' {per}' * bool(per)} ({percent(self.level)} interval {low} to {high})"

    def _cycle(self, effect: Effect, is_evident: bool) -> str:
        own, *others = effect.sides
        what = "it" if effect.is_turn else self.multiplied
        if others:
            other, what = others[0], f"the {'difference' if effect.is_turn else f'ratio of {what}'} between "
            if other.kind == FACTOR:
                what += _levels(other, "and")
            elif other.kind == NUMERIC:
                what += f"{other.name} of {joined([_rounded(end, other.coding, other.column) for end in other.ends()])}"
            else:
                what += f"opposite points of {other.name}"
        varies = "swings by" if effect.is_turn else "varies by a factor of"
        opening = f"over the cycle of {own.name}, {what} {varies}"
        if not is_evident:
            most = self.figures(effect.size, effect.is_turn)[2]
            return f"{opening} at most {most}, with {percent(ends(self.level)[1])} probability"
        amount = self._amount(effect.size, effect.is_turn, signed=False)
        if effect.peak is None or own.column.convention is None:
            return f"{opening} up to {amount}"
        furthest = "latest" if self._is_time else f"furthest {senses(self.sample.convention)[1]}"
        place, arc = words.direction_text(effect.peak, own.column.convention)
        return f"{opening} {amount}, and is {furthest if effect.is_turn else 'highest'} at {place} ({arc})"

    def _interaction(self, effect: Effect, hedge: str) -> str:
        own, other = effect.sides
        kind = ("shift" if self._is_time else "turn") if effect.is_turn else f"ratio of {self.multiplied}"
        what = f"the {kind} {_per(own) if own.kind == NUMERIC else f'from {_levels(own)}'}"
        cause = _per(other) if other.kind == NUMERIC else f"from {_levels(other)}"
        amount = self._amount(effect.size, effect.is_turn, step_of(own) * step_of(other))
        found = f"{cause}, {what} {'changes' if effect.is_turn else 'is multiplied'} by {hedge}{amount}"
        if effect.within is None:
            return f"{found}, near their means"
        return f"{found}, and becomes {self._amount(effect.within, effect.is_turn, step_of(own))}"

    def _slope(self, effect: Effect, opening: str) -> str:
        (own,) = effect.sides
        found = f"{opening}{self._amount(effect.size, effect.is_turn, step_of(own), _per(own))}"
        if not effect.is_turn or effect.overall is None:
            return found
        least, most = own.column.values.min(), own.column.values.max()
        centre = _rounded(own.coding.centre, own.coding, own.column)
        found += f" around {centre}" if own.column.unit == "year" else f" near its mean of {centre}"
        if abs(effect.size.mean) * (most - least) <= (1 + _CURVED) * abs(effect.overall.mean):
            return found
        span = f"from {own.column.format(least)} to {own.column.format(most)}"
        return f"{found}, and {span} by {self._amount(effect.overall, True)} in all"

    def estimate(self, effect: Effect, log_factor: float) -> str:
        """The clause that follows the `verdict`."""
        hedge = "an estimated " * (log_factor <= EVIDENT)
        if effect.is_cycle:
            return self._cycle(effect, not hedge)
        if len(effect.sides) > 1:
            return self._interaction(effect, hedge)
        moves = f"it {'moves' if self._is_time else 'turns'} "
        opening = (moves if effect.is_turn else f"{self.multiplied} is multiplied by ") + hedge
        if effect.sides[0].kind == NUMERIC:
            return self._slope(effect, opening)
        return f"from {_levels(effect.sides[0])}, {opening}{self._amount(effect.size, effect.is_turn)}"

    def label(self, effect: Effect) -> str:
        """For a table."""

        def of(side: Side) -> str:
            if side.kind == NUMERIC:
                return (
                    f"{side.name}, {_per(side).removesuffix(f' of {side.name}').replace(_A_YEAR, 'per year')}"
                )
            return f"{side.name}, {_levels(side) if side.kind == FACTOR else 'trough to peak'}"

        if effect.is_cycle and effect.sides[-1].kind == NUMERIC:
            return f"{of(effect.sides[0])} × 2 SDs of {effect.sides[1].name}"
        return " × ".join(map(of, effect.sides))

    def cell(self, effect: Effect) -> str:
        step = 1.0 if effect.is_cycle else math.prod(map(step_of, effect.sides))
        return "×" * (not effect.is_turn) + "{} ({} to {})".format(
            *self.figures(effect.size, effect.is_turn, step)
        )
