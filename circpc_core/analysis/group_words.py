"""The sentence that says whether groups differ, which, and by how much."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass

import numpy as np

from circpc_core.analysis import words
from circpc_core.analysis.contrasts import Contrast, ways_in_words
from circpc_core.analysis.difference import CLEAR, SHAPE, Difference
from circpc_core.analysis.outline_words import brief, tail
from circpc_core.analysis.sides import AGREEMENT, SCATTER, TURN, WEIGHT, Side
from circpc_core.angles import Convention
from circpc_core.data.options import listed
from circpc_core.engines.marginals import DirectionSummary, Interval
from circpc_core.model.shapes import ANGLE, BETWEEN, POSITIVE, SHARE
from circpc_core.priors.numbers import percent

_MOST_PAIRS, _MOST_NAMED = 3, 6
# With odds this long against it, an interval that leaves out 0 lies close to it.
_STRONG = 20.0


def turn_text(turn: DirectionSummary, convention: Convention) -> tuple[str, ...]:
    """A difference in direction and the ends of its interval, to the decimals that it deserves."""
    step = 10.0 ** -convention.decimals(turn.width) / convention.width(1)
    return tuple(convention.format_width(np.round(angle / step) * step + 0.0) for angle in astuple(turn))


def odds_text(log_odds: float) -> str:
    return f"{words.odds(abs(log_odds))} to 1{' against' * (log_odds < 0)}"


def share_with_interval(share: Interval, level: float = 0.0) -> str:
    """A number from 0 to 1, or a difference between two. The level is named if it is given."""
    mean, low, high = (words.fixed(own) for own in (share.mean, share.lower, share.upper))
    return f"{mean} ({f'{percent(level)} interval ' * bool(level)}{low} to {high})"


def _peaks(side: Side) -> str:
    peaks, convention = side.described.peaks, side.posterior.sample.convention
    skew = tail(peaks[0], convention) if len(peaks) == 1 else ""
    return (
        f"{listed([side.label])} has {brief(side.described)}"
        + f", with a longer tail running {skew}" * bool(skew)
    )


def _told_apart(more: float, less: float) -> list[str]:
    """To two figures, or as many as it takes to show the gap between them."""
    figures = max(2, math.ceil(math.log10(2 * more / (more - less)))) if more > less else 2
    rounded = (float(f"{own:.{figures}g}") for own in (more, less))
    return [f"{own:,.12g}" if own == 0 or 1e-4 <= own < 1e7 else words.number(own) for own in rounded]


@dataclass(frozen=True)
class Finding:
    """`pairs` are those that are reported, and `contrast` gives the sizes for any two labels."""

    sides: Mapping[str, Side]
    difference: Difference
    pairs: Mapping[tuple[str, str], Difference]
    contrast: Callable[[str, str], Contrast]
    convention: Convention
    level: float

    def _turn(self, contrast: Contrast) -> str:
        turn = contrast.direction
        if turn.mean < 0:
            turn = DirectionSummary(-turn.mean, -turn.upper, -turn.lower)
        mean, low, high = turn_text(turn, self.convention)
        paired = f", paired within {contrast.paired_subjects:,} subjects" * contrast.paired
        names = " and ".join(listed([label]) for label in (contrast.first, contrast.second))
        return f"{names} are {mean} apart ({percent(self.level)} interval {low} to {high}{paired})"

    def _overlap(self, contrast: Contrast) -> str:
        """Two groups have their peaks named here, unless a parameter's size is. More have them once, afterwards."""
        if not contrast.overlap:
            return ""
        overlap = f"overlap by {share_with_interval(contrast.overlap, self.level)}"
        if len(self.sides) > 2 or len(contrast.difference.ways) > 1:
            return f"the curves of {listed([contrast.first])} and {listed([contrast.second])} {overlap}"
        return f"{'; '.join(map(_peaks, self.sides.values()))}; their curves {overlap}"

    def _value(self, way: str, side: Side) -> float:
        """The mean, as in the groups' table, or the median where there is none."""
        parameter = BETWEEN if way == AGREEMENT else side.parameter(SHARE if way == WEIGHT else POSITIVE)
        own = side.posterior.summary(parameter, self.level)
        return own.mean if math.isfinite(own.mean) and own.mean < own.upper else own.q50

    def _size(self, way: str, contrast: Contrast) -> str:
        if way == TURN:
            return self._turn(contrast) if contrast.direction.width >= 0 else ""
        sides = [self.sides[contrast.first], self.sides[contrast.second]]
        if way == SHAPE:
            return self._overlap(contrast)
        model = sides[0].posterior.model
        phrases = {
            SCATTER: (
                "{} is more concentrated" + " within subjects" * bool(model.between) + " than {}",
                model.family.symbol,
            ),
            AGREEMENT: ("subjects agree more in {} than in {}", "τ"),
            WEIGHT: ("the same mode is heavier in {} than in {}", "weight"),
        }
        if way not in phrases:
            each = (
                f"at {words.direction_text(own.summary(ANGLE, self.level, 1), self.convention)[0]} with κ "
                f"{words.number(own.summary(POSITIVE, self.level, 1).q50)} in {listed([own.label])}"
                for own in sides
            )
            return f"the second mode is {' but '.join(each)}"
        sides.sort(key=lambda own: -self._value(way, own))
        phrase, symbol = phrases[way]
        more, less = _told_apart(*(self._value(way, own) for own in sides))
        return (
            f"{phrase.format(*(listed([own.label]) for own in sides))} ({symbol} about {more} against {less})"
        )

    def _sizes(self, pair: tuple[str, str], ways: Sequence[str]) -> str:
        return ", and ".join(filter(None, (self._size(way, self.contrast(*pair)) for way in ways)))

    def _unclear(self, odds: str) -> str:
        odds += ", too even to rule one out" * (self.difference.log_odds > -math.log(CLEAR))
        if len(self.sides) > 2:
            return f"There is no clear difference between the {len(self.sides)} groups ({odds})."
        only = self.contrast(*next(iter(self.pairs)))
        hinted = ways_in_words(only.hints, words.noun(self.convention))
        how_much = (
            "only a hint of one" if self.difference.log_odds > -math.log(_STRONG) else "at most a slight one"
        )
        hint = f", {how_much} in {hinted}" * bool(hinted)
        sizes = self._sizes(
            (only.first, only.second), only.hints or [TURN] * only.has_turn + [SHAPE] * only.by_curve
        )
        return f"There is no clear difference between the groups ({odds}){hint}{f': {sizes}' * bool(sizes)}."

    def _which(self, clear: list[tuple[str, str]]) -> str:
        is_every_pair = len(self.pairs) == math.comb(len(self.sides), 2)
        if is_every_pair and 0 < len(clear) <= _MOST_PAIRS:
            named = "; ".join(self._sizes(pair, self.pairs[pair].ways) for pair in clear)
            return named + "; no other pair clearly differs" * (len(clear) < len(self.pairs))
        if clear:
            clearest = max(clear, key=lambda pair: self.pairs[pair].log_bayes_factor)
        else:
            clearest = max(
                self.pairs, key=lambda pair: self.pairs[pair].log_factor_for(self.difference.ways[0])
            )
        sizes = self._sizes(clearest, self.pairs[clearest].ways or self._way_of(clearest))
        split = "" if is_every_pair and clear else self._split
        found = [split, self._count(clear, is_every_pair) * (is_every_pair or not split)]
        return "; ".join(
            filter(None, [*found, sizes and f"{'most clearly' if clear else 'for example'}, {sizes}"])
        )

    def _way_of(self, pair: tuple[str, str]) -> Sequence[str]:
        return [SHAPE] if any(self.sides[label].by_curve for label in pair) else self.difference.ways[:1]

    @property
    def _split(self) -> str:
        odd = listed([list(self.sides)[place] for place in self.difference.odd], _MOST_NAMED)
        return odd and f"the likeliest split sets {odd} apart from the rest"

    def _count(self, clear: list[tuple[str, str]], is_every_pair: bool) -> str:
        if not clear:
            return f"no one pair{' with the largest group' * (not is_every_pair)} is clear by itself"
        among = clear if is_every_pair else self.pairs
        ((common, count),) = Counter(label for pair in among for label in pair).most_common(1)
        if count < len(clear):
            return f"{len(clear)} of the {len(self.pairs)} pairs differ"
        others = [label for pair in clear for label in pair if label != common]
        rest = "all the others" if len(others) == len(self.sides) - 1 else listed(others, _MOST_NAMED)
        return f"{listed([common])}{', the largest,' * (not is_every_pair)} differs from {rest}"

    @property
    def sentence(self) -> str:
        odds = f"odds {odds_text(self.difference.log_odds)}"
        if not self.difference.differ:
            return self._unclear(odds)
        clear = [pair for pair, own in self.pairs.items() if own.differ]
        named = [self.pairs[pair] for pair in clear] or [self.difference]
        sure = [own for own in named if own.is_sure_how]
        ways = list(dict.fromkeys(way for own in sure or named for way in own.ways))
        how = ways_in_words(ways, words.noun(self.convention), bool(sure))
        which = self._which(clear)
        return f"The groups differ in {how} ({odds}){f': {which}' * bool(which)}."


def each_direction(sides: Mapping[str, Side], convention: Convention, level: float) -> list[str]:
    what, found = words.noun(convention), []
    model = next(iter(sides.values())).shown.model
    if not model.parameters:
        return []
    curved = [own for own in sides.values() if own.by_curve]
    if len(curved) > _MOST_NAMED:
        found.append(
            f"{len(curved)} of the {len(sides)} groups are described by their peaks, and not by a mean."
        )
    elif curved and len(sides) != 2:
        found.append(f"By the smooth curve, {'; '.join(map(_peaks, curved))}.")
    plain = {label: own for label, own in sides.items() if not own.by_curve}
    directed = {label: own for label, own in plain.items() if own.is_directed}
    if 0 < len(directed) <= _MOST_NAMED:
        each = words.joined(
            [
                f"{words.with_interval(own.fitted_summary(ANGLE, level), convention)} in {listed([label])}"
                for label, own in directed.items()
            ]
        )
        mode = "matched" if any(own.is_renumbered for own in sides.values()) else "main"
        mean = f"{mode} mode's" if model.shape.is_mixture else "common" if model.between else "mean"
        found.append(f"With {percent(level)} intervals, the {mean} {what} is {each}.")
    elif directed:
        found.append(f"{len(directed)} of the {len(sides)} groups have a clear {what}.")
    if others := [label for label in plain if label not in directed]:
        lack = f"{'has' if len(others) == 1 else 'have'} no clear {'common ' * bool(model.between)}{what}"
        found.append(f"Taken alone, {listed(others, _MOST_NAMED)} {lack}.")
    return found
