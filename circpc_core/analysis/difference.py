"""Whether groups differ: one Bayes factor, from every way in which they could."""

import itertools
import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from circpc_core.analysis.traits import ByWays, Lattice, Pool, Trait
from circpc_core.angles import TAU
from circpc_core.special.sums import log_sum_exp

# The odds at which a difference is called clear.
CLEAR = 3.0
# The one way to differ that is no parameter's, and the prior share of all the combinations that have it.
SHAPE, _SHAPE_SHARE = "shape", 0.25


@dataclass(frozen=True)
class Difference:
    """The log Bayes factor for each set of ways to differ, against none."""

    by_ways: ByWays
    # What allowing for the other comparisons adds to a log Bayes factor.
    allowance: float = 0.0
    # Of the groups at large: the places of the few that stand apart, if that is likelier than all differing.
    odd: tuple[int, ...] = ()

    @cached_property
    def log_bayes_factor(self) -> float:
        terms = [self.by_ways[ways] + share for ways, share in _log_shares(self.by_ways).items()]
        return float(log_sum_exp(np.array(terms or [0.0])))

    @property
    def log_odds(self) -> float:
        return self.log_bayes_factor + self.allowance

    @property
    def differ(self) -> bool:
        return self.log_odds > math.log(CLEAR)

    def log_factor_for(self, way: str) -> float:
        """For a difference in this way, whatever the others do."""
        some, rest = (
            [v for ways, v in self.by_ways.items() if (way in ways) == has] for has in (True, False)
        )
        return log_mean(some) - log_mean(rest) if some else -math.inf

    @cached_property
    def _support(self) -> dict[str, float]:
        each = {way: self.log_factor_for(way) for way in sorted(frozenset[str]().union(*self.by_ways))}
        return dict(sorted(each.items(), key=lambda item: -item[1]))

    @property
    def is_sure_how(self) -> bool:
        """Whether some way is clear by itself. One stray angle could be another direction or more scatter."""
        return max(self._support.values(), default=0.0) + self.allowance > math.log(CLEAR)

    @property
    def ways(self) -> tuple[str, ...]:
        """Those that are clear, the best supported first, or else those that could each be the reason."""
        if not self.differ:
            return ()
        margin = math.log(CLEAR)
        if self.is_sure_how:
            return tuple(way for way, support in self._support.items() if support + self.allowance > margin)
        best, most = next(iter(self._support.items()))
        return tuple(
            w for w, own in self._support.items() if own > most - margin and (w != SHAPE or w == best)
        )

    def among(self, groups: int, whole: "Difference") -> "Difference":
        """A pair's, under Westfall's prior odds. Two groups cannot be likelier to differ than the `whole` set."""
        westfall = math.log(2 ** (2 / groups) - 1)
        return replace(self, allowance=min(westfall, whole.log_bayes_factor - self.log_bayes_factor))


def log_mean(values: Sequence[float]) -> float:
    return float(log_sum_exp(np.array(values))) - math.log(len(values))


def _log_shares(every: Collection[frozenset[str]]) -> ByWays:
    """The prior probability of each combination of ways, given that there is a difference."""
    kinds = {ways: _SHAPE_SHARE if SHAPE in ways else 1 - _SHAPE_SHARE for ways in every if ways}
    counts = Counter(kinds.values())
    return {ways: math.log(kind / counts[kind] / sum(counts)) for ways, kind in kinds.items()}


def combined(parts: Sequence[ByWays]) -> ByWays:
    """From independent parts of the model, each with ways of its own."""
    choices = itertools.product(*(part.items() for part in parts))
    return {frozenset[str]().union(*(w for w, _ in own)): sum(value for _, value in own) for own in choices}


def averaged(alternatives: Sequence[ByWays], log_weights: Sequence[float]) -> ByWays:
    """One that has fewer ways to differ shares its weight among those that it has."""
    shares = _log_shares(dict.fromkeys(ways for own in alternatives for ways in own))
    each = [{ways: own[ways] + share for ways, share in _log_shares(own).items()} for own in alternatives]
    table = np.array([[own.get(ways, -math.inf) - share for own in each] for ways, share in shares.items()])
    return {frozenset(): 0.0} | dict(zip(shares, log_sum_exp(table + log_weights).tolist(), strict=True))


def one_way(way: str, log_bayes_factor: float) -> ByWays:
    return {frozenset(): 0.0, frozenset([way]): log_bayes_factor}


def all_apart(lattices: Sequence[Lattice]) -> list[ByWays]:
    return [own.evidence(own.pools) for own in lattices]


def _orders(traits: Sequence[Trait]) -> Iterator[list[int]]:
    """By the parameter, and by the direction round from the widest gap."""
    yield np.argsort([own.likeliest for own in traits]).tolist()
    if traits[0].turn:
        angles = np.angle([own.pull(np.array([own.likeliest]))[0] for own in traits])
        order = np.argsort(angles)
        yield np.roll(order, -1 - int(np.diff(angles[order], append=angles.min() + TAU).argmax())).tolist()


def _splits(lattices: Sequence[Lattice], order: list[int]) -> Iterator[tuple[list[int], list[list[Pool]]]]:
    """The groups before each cut of this order, then each group alone, with each lattice's two pools."""
    alone = [[own.pools[place] for place in order] for own in lattices]
    before = [list(itertools.accumulate(pools)) for pools in alone]
    after = [list(itertools.accumulate(pools[::-1]))[::-1] for pools in alone]
    for cut in range(1, len(order)):
        yield order[:cut], [[b[cut - 1], a[cut]] for b, a in zip(before, after, strict=True)]
    for at in range(1, len(order) - 1):
        each = zip(alone, before, after, strict=True)
        yield [order[at]], [[own[at], b[at - 1] + a[at + 1]] for own, b, a in each]


def overall(traits: Sequence[Sequence[Trait]]) -> Difference:
    """Of groups that are independent of each other. Each of `traits` has an entry for every group.

    Half of the prior is on every group's having its own values, and half on the groups' falling into two sets.
    Without the sets, one odd group among many would be lost in the cost of the others' parameters. Each size of
    the smaller set is as likely. Sets that mingle in every parameter add next to nothing, and are not summed.
    """
    lattices, count = [Lattice(own) for own in traits], len(traits[0])
    apart = combined(all_apart(lattices))
    if count == 2:
        return Difference(apart)
    splits: dict[tuple[int, ...], ByWays] = {}
    for order in (order for own in traits for order in _orders(own)):
        for some, pools in _splits(lattices, order):
            few = min(sorted(some), sorted(set(order) - set(some)), key=lambda own: (len(own), own))
            if tuple(few) not in splits:
                each = zip(lattices, pools, strict=True)
                splits[tuple(few)] = combined([lattice.evidence(two) for lattice, two in each])
    # Two halves are one split, whichever is named.
    chances = [
        -math.log(count // 2 * math.comb(count, len(few)) / (1 + (2 * len(few) == count))) for few in splits
    ]
    support = np.add([Difference(own).log_bayes_factor for own in splits.values()], chances)
    odd = list(splits)[support.argmax()] if support.max() > Difference(apart).log_bayes_factor else ()
    halved = [chance - math.log(2) for chance in (0.0, *chances)]
    return Difference(averaged([apart, *splits.values()], halved), odd=odd)
