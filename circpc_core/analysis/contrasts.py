"""How two groups differ, and by how much. Of a mixture, the sizes are those of the main mode."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from circpc_core.analysis.difference import Difference, all_apart, combined
from circpc_core.analysis.pairing import PairedTurn, paired_turn, scatter_stretch
from circpc_core.analysis.sides import AGREEMENT, SCATTER, SECOND_MODE, TURN, WEIGHT, Side
from circpc_core.analysis.traits import Lattice, Trait
from circpc_core.angles import Convention, wrap
from circpc_core.engines.marginals import DirectionSummary, Interval, SampledMarginal, direction_summary
from circpc_core.model.shapes import POSITIVE

_NAMES = {
    AGREEMENT: "agreement between subjects",
    WEIGHT: "the modes' weights",
    SECOND_MODE: "the second mode",
}


def joined(names: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def ways_in_words(ways: Sequence[str], noun: str, is_sure: bool = True) -> str:
    return joined([noun if way == TURN else _NAMES.get(way, way) for way in ways], "and" if is_sure else "or")


@dataclass(frozen=True)
class Contrast:
    """The first group minus the second. `differ` allows for the number of groups.

    >>> pigeons = cpc.fit_groups(cpc.load_example("pigeons"), engine="exact")
    >>> pigeons.contrast("c", "on").verdict()
    'They differ in concentration.'
    """

    first: str
    second: str
    direction: DirectionSummary
    concentration: Interval
    first_more_concentrated: float
    # The area under both densities, from 0 to 1. For times of day only.
    overlap: Interval | None
    # Whether each group by itself clearly has a direction.
    both_directed: bool
    # How many subjects are in both groups, if the contrast is paired, and otherwise 0.
    paired_subjects: int
    difference: Difference

    @property
    def differ(self) -> bool:
        return self.difference.differ

    @property
    def paired(self) -> bool:
        return self.paired_subjects > 0

    @property
    def has_turn(self) -> bool:
        """Whether the difference in direction means anything."""
        is_known = self.both_directed or TURN in self.difference.ways
        return (is_known or (self.paired and self.direction.width < math.pi)) and self.direction.width >= 0

    @property
    def hints(self) -> list[str]:
        """The ways whose intervals leave out 0, though the evidence does not establish them."""
        sizes: dict[str, DirectionSummary | Interval] = {TURN: self.direction} if self.has_turn else {}
        apart = (
            way for way, own in (sizes | {SCATTER: self.concentration}).items() if own.lower * own.upper > 0
        )
        return [way for way in apart if way not in self.difference.ways]

    def verdict(self, noun: str = "direction") -> str:
        clear = ways_in_words(self.difference.ways, noun, self.difference.is_sure_how)
        hinted = ways_in_words(self.hints, noun)
        found = f"They differ in {clear}." if self.differ else "No clear difference."
        return found + f" Only a hint in {hinted}." * bool(hinted)

    def to_dict(self, convention: Convention) -> dict[str, Any]:
        found, evidence = asdict(self), self.difference
        del found["difference"]
        return found | {
            "direction": {name: float(convention.width(value)) for name, value in found["direction"].items()},
            "paired": self.paired,
            "log_bayes_factor": evidence.log_bayes_factor,
            "log_odds": evidence.log_odds,
            "differ": self.differ,
            "ways": list(evidence.ways),
            "verdict": self.verdict(),
        }


def stretch_among(sides: Sequence[Side]) -> float:
    if not sides[0].posterior.model.between:
        return 1.0
    rate = float(np.mean([own.posterior.model.loss.eta for own in sides]))
    return scatter_stretch([own.subjects for own in sides], rate)


def traits_among(sides: Sequence[Side]) -> list[tuple[Trait, ...]]:
    """Each trait, for every group."""
    stretch = stretch_among(sides)
    return list(zip(*(own.traits(stretch) for own in sides), strict=True))


@dataclass(frozen=True, eq=False)
class Pair:
    first: Side
    second: Side

    @cached_property
    def paired(self) -> PairedTurn | None:
        """Not of mixtures, where a subject's mean direction is that of neither mode."""
        own = self.first.posterior
        can_pair = own.sample.subjects is not None and not own.model.shape.is_mixture
        return paired_turn(self.first.subjects, self.second.subjects) if can_pair else None

    @cached_property
    def difference(self) -> Difference:
        """As if these were the only two groups."""
        main, *others = all_apart([Lattice(own) for own in traits_among([self.first, self.second])])
        if self.paired:
            # The subjects' own differences speak for the direction, so the rest is judged with it left free.
            none, turned = frozenset[str](), frozenset([TURN])
            main = {ways - turned: value - main[turned] for ways, value in main.items() if TURN in ways}
            others.append({none: 0.0, turned: self.paired.log_bayes_factor})
        return Difference(combined([main, *others]))

    def contrast(self, difference: Difference, level: float) -> Contrast:
        first, second, paired = self.first, self.second, self.paired
        stretch = stretch_among([first, second])
        gaps = first.concentrations(stretch)[:, None] - second.concentrations(stretch)
        ours, theirs = first.summary(POSITIVE, level), second.summary(POSITIVE, level)
        moments = {"mean": ours.mean - theirs.mean, "sd": stretch * math.hypot(ours.sd, theirs.sd)}
        overlap = None
        if first.posterior.sample.convention.unit == "hours":
            shared = np.minimum(first.daily_shares, second.daily_shares).sum(1, dtype=float)
            overlap = Interval.of_draws(shared, level)
        turns = (
            paired.marginal
            if paired
            else SampledMarginal(wrap(first.directions[:, None] - second.directions))
        )
        return Contrast(
            first.label,
            second.label,
            direction_summary(turns, 0.0, level),
            replace(Interval.of_draws(gaps, level), **moments),
            float((gaps > 0).mean()),
            overlap,
            first.is_directed and second.is_directed,
            paired.subjects if paired else 0,
            difference,
        )
