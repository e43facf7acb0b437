"""Whether groups differ: one Bayes factor, from every way in which they could."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from circpc_core.analysis.traits import ByWays, Lattice, Pool, Trait
from circpc_core.angles import TAU
from circpc_core.special.sums import log_sum_exp

# The odds at which a difference is called clear.
CLEAR = 3.0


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
        return _log_mean([value for ways, value in self.by_ways.items() if ways] or [0.0])

    @property
    def log_odds(self) -> float:
        return self.log_bayes_factor + self.allowance

    @property
    def differ(self) -> bool:
        return self.log_odds > math.log(CLEAR)

    def log_factor_for(self, way: str) -> float:
        """For a difference in this way, whatever the others do."""
        among = ([v for ways, v in self.by_ways.items() if (way in ways) == has] for has in (True, False))
        return _log_mean(next(among)) - _log_mean(next(among))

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
        least = margin - self.allowance if self.is_sure_how else max(self._support.values()) - margin
        return tuple(way for way, support in self._support.items() if support > least)

    def among(self, groups: int, whole: "Difference") -> "Difference":
        """A pair's, under Westfall's prior odds. Two groups cannot be likelier to differ than the `whole` set."""
        westfall = math.log(2 ** (2 / groups) - 1)
        return replace(self, allowance=min(westfall, whole.log_bayes_factor - self.log_bayes_factor))


def _log_mean(values: Sequence[float]) -> float:
    return float(log_sum_exp(np.array(values))) - math.log(len(values))


def combined(parts: Sequence[ByWays]) -> ByWays:
    """From independent parts of the model, each with ways of its own."""
    choices = itertools.product(*(part.items() for part in parts))
    return {frozenset[str]().union(*(w for w, _ in own)): sum(value for _, value in own) for own in choices}


def averaged(alternatives: Sequence[ByWays], log_weights: Sequence[float]) -> ByWays:
    table = np.array([[own[ways] for own in alternatives] for ways in alternatives[0]])
    return dict(zip(alternatives[0], log_sum_exp(table + log_weights).tolist(), strict=True)) | {
        frozenset(): 0.0
    }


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
