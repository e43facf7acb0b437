"""How two groups differ, and by how much. Of a mixture, the sizes are those of the main mode."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from circpc_core.analysis.curve_ratio import log_curve_factor
from circpc_core.analysis.difference import CLEAR, SHAPE, Difference, all_apart, combined, log_mean, one_way
from circpc_core.analysis.overlap import overlap_draws
from circpc_core.analysis.pairing import PairedTurn, paired_turn, scatter_stretch
from circpc_core.analysis.sides import AGREEMENT, SCATTER, SECOND_MODE, TURN, WEIGHT, Side
from circpc_core.analysis.traits import Lattice, Trait
from circpc_core.analysis.words import joined
from circpc_core.angles import Convention, wrap
from circpc_core.engines.marginals import DirectionSummary, Interval, SampledMarginal, direction_summary
from circpc_core.model.shapes import POSITIVE

_NAMES = {
    AGREEMENT: "agreement between subjects",
    WEIGHT: "the modes' weights",
    SECOND_MODE: "the second mode",
}


def ways_in_words(ways: Sequence[str], noun: str, is_sure: bool = True) -> str:
    names = [noun if way == TURN else _NAMES.get(way, way) for way in ways]
    return joined(names) if is_sure else " or ".join(names)


@dataclass(frozen=True)
class Contrast:
    """The first group minus the second. `differ` allows for the number of groups.

    A pair that is compared `by_curve` has no difference in direction or concentration, and these are NaN.

    >>> pigeons = cpc.fit_groups(cpc.load_example("pigeons"), engine="exact")
    >>> pigeons.contrast("c", "on").verdict()
    'They differ in concentration.'
    """

    first: str
    second: str
    direction: DirectionSummary
    concentration: Interval
    first_more_concentrated: float
    # The area under both smooth curves, from 0 to 1, and the difference in their activity levels.
    overlap: Interval | None
    activity_level: Interval | None
    by_curve: bool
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
    """How much less sure their differences in concentration are than the model takes them to be."""
    if not sides[0].posterior.model.between:
        return math.sqrt(max(1.0, np.quantile([own.heaviness for own in sides], 0.9)))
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

    @property
    def by_curve(self) -> bool:
        return self.first.by_curve or self.second.by_curve

    @cached_property
    def _in_parameters(self) -> Difference:
        main, *others = all_apart([Lattice(own) for own in traits_among([self.first, self.second])])
        if self.paired:
            # The subjects' own differences speak for the direction, so the rest is judged with it left free.
            turned = frozenset([TURN])
            main = {ways - turned: value - main[turned] for ways, value in main.items() if TURN in ways}
            others.append(one_way(TURN, self.paired.log_bayes_factor))
        return Difference(combined([main, *others]))

    @property
    def _turn(self) -> float:
        """What lays one peak on the other, if they are clearly apart: a shape that is only turned is the same."""
        samples = [own.posterior.sample for own in (self.first, self.second)]
        can_turn = all(own.recording.is_plain for own in samples) and self.both_directed
        if not (can_turn and self._in_parameters.log_factor_for(TURN) > math.log(CLEAR)):
            return 0.0
        return self.first.median - self.second.median

    @property
    def both_directed(self) -> bool:
        return not self.by_curve and self.first.is_directed and self.second.is_directed

    @cached_property
    def log_shape_factor(self) -> float:
        """For a difference between the curves, beyond any that the model's parameters can describe."""
        sides, model = (self.first, self.second), self.first.outline.model
        samples = [own.posterior.sample for own in sides]
        if not self.by_curve:
            return log_curve_factor(samples, model, [own.log_density for own in sides], self._turn)
        # Subjects who each turn alike can show a difference that the groups' curves blur.
        paired = [self.paired.log_bayes_factor] if self.paired else []
        return log_mean([log_curve_factor(samples, model), *paired])

    @cached_property
    def difference(self) -> Difference:
        """As if these were the only two groups."""
        shape = one_way(SHAPE, self.log_shape_factor)
        return Difference(shape if self.by_curve else combined([self._in_parameters.by_ways, shape]))

    def _sizes(self, level: float) -> tuple[DirectionSummary, Interval, float]:
        first, second, paired = self.first, self.second, self.paired
        if self.by_curve:
            return DirectionSummary(*[math.nan] * 3), Interval(*[math.nan] * 7), math.nan
        stretch = stretch_among([first, second])
        gaps = first.concentrations(stretch)[:, None] - second.concentrations(stretch)
        ours, theirs = first.summary(POSITIVE, level), second.summary(POSITIVE, level)
        moments = {"mean": ours.mean - theirs.mean, "sd": stretch * math.hypot(ours.sd, theirs.sd)}
        turns = (
            paired.marginal
            if paired
            else SampledMarginal(wrap(first.directions[:, None] - second.directions))
        )
        concentration = replace(Interval.of_draws(gaps, level), **moments)
        return direction_summary(turns, 0.0, level), concentration, float((gaps > 0).mean())

    def contrast(self, difference: Difference, level: float) -> Contrast:
        ours, theirs, overlap, activity = self.first.outline, self.second.outline, None, None
        if not (ours.problem or theirs.problem):
            overlap = Interval.of_draws(overlap_draws(ours, theirs, self.difference.log_bayes_factor), level)
            activity = Interval.of_draws(ours.activity_draws - theirs.activity_draws[::-1], level)
        return Contrast(
            self.first.label,
            self.second.label,
            *self._sizes(level),
            overlap,
            activity,
            self.by_curve,
            self.both_directed,
            self.paired.subjects if self.paired else 0,
            difference,
        )
