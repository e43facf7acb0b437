"""What the posteriors of several groups say side by side."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from circpc_core.analysis.contrasts import Contrast, Pair, traits_among
from circpc_core.analysis.difference import CLEAR, Difference, averaged, overall
from circpc_core.analysis.group_words import Finding, each_direction
from circpc_core.analysis.inputs import Inputs
from circpc_core.analysis.sharing import Sharing, arrangements
from circpc_core.analysis.sides import Side
from circpc_core.data.options import listed
from circpc_core.engines.posterior import Posterior
from circpc_core.engines.progress import Progress
from circpc_core.errors import InputError, choose

# With more groups than this, each is set against the largest: every pair would be too many to read.
ALL_PAIRS_UP_TO = 12
TINY = 5
_MOST_NAMED = 6


@dataclass(frozen=True, eq=False)
class SideBySide:
    inputs: Inputs
    posteriors: Mapping[str, Posterior]
    _contrasts: dict[tuple[str, str], Contrast] = field(default_factory=dict)
    _sharing: list[Sharing] = field(default_factory=list)

    @property
    def level(self) -> float:
        return self.inputs.settings.level

    @cached_property
    def largest(self) -> str:
        return max(self.posteriors, key=lambda label: self.posteriors[label].sample.n)

    @cached_property
    def sides(self) -> dict[str, Side]:
        leader, seed = self.posteriors[self.largest], self.inputs.settings.seed
        each = enumerate(self.posteriors.items())
        return {label: Side(label, own, leader, [seed, i]) for i, (label, own) in each}

    @cached_property
    def pairs(self) -> dict[tuple[str, str], Pair]:
        """Those that are reported, in the groups' order."""
        sides, is_few = self.sides, len(self.sides) <= ALL_PAIRS_UP_TO
        every = itertools.combinations(sides if self.inputs.model.parameters else (), 2)
        return {(a, b): Pair(sides[a], sides[b]) for a, b in every if is_few or self.largest in (a, b)}

    @cached_property
    def is_paired(self) -> bool:
        return any(pair.paired for pair in self.pairs.values())

    @cached_property
    def difference(self) -> Difference:
        """Whether the groups differ at all. Groups that share subjects have the mean of their pairs' evidence."""
        if not self.pairs:
            return Difference({})
        if not self.is_paired and len(self.pairs) > 1:
            return overall(traits_among(list(self.sides.values())))
        each = [pair.difference.by_ways for pair in self.pairs.values()]
        return Difference(averaged(each, [-math.log(len(each))] * len(each)))

    def _among_all(self, pair: Pair) -> Difference:
        return pair.difference.among(len(self.sides), self.difference)

    def contrast(self, first: str, second: str) -> Contrast:
        if (key := (first, second)) not in self._contrasts:
            pair = self.pairs.get(key) or Pair(*(choose(self.sides, label, "group") for label in key))
            self._contrasts[key] = pair.contrast(self._among_all(pair), self.level)
        return self._contrasts[key]

    @property
    def contrasts(self) -> list[Contrast]:
        return [self.contrast(*labels) for labels in self.pairs]

    @cached_property
    def verdict(self) -> str:
        """One sentence: whether the groups differ, which, and by how much."""
        if len(self.sides) < 2:
            return "There is only one group, so nothing to compare."
        if not self.pairs:
            return "The circular uniform has no parameters in which the groups could differ."
        pairs = {labels: self._among_all(pair) for labels, pair in self.pairs.items()}
        convention = self.inputs.sample.convention
        return Finding(self.sides, self.difference, pairs, self.contrast, convention, self.level).sentence

    def note(self, label: str) -> str:
        """What a reader should know before trusting this group's numbers."""
        own = self.posteriors[label]
        n, what = own.sample.n, "angle"
        if own.model.between:
            n, what = len(self.sides[label].subjects), "subject"
        notes = {
            f"only {n} {what}{'s' * (n > 1)}, so mostly the prior": n < (3 if own.model.between else TINY),
            f"no clear {'common ' * bool(own.model.between)}direction": not self.sides[label].is_directed,
            f"widened for {'serial ' * own.sample.is_series}dependence": own.model.loss
            != self.inputs.model.loss,
            f"its mode 2 matches mode 1 of {listed([self.largest])}": self.sides[label].is_renumbered,
        }
        return "; ".join(note for note, applies in notes.items() if applies)

    def to_dict(self) -> dict[str, Any]:
        found = self.difference
        whole = {"log_bayes_factor": found.log_bayes_factor, "differ": found.differ, "verdict": self.verdict}
        return {
            "difference": whole | {"ways": list(found.ways), "paired": self.is_paired},
            "contrasts": [own.to_dict(self.inputs.sample.convention) for own in self.contrasts],
        }

    def sharing(self, progress: Progress) -> Sharing:
        """With one angle left out, a tiny group has no parameters of its own."""
        groups = {label: own.posterior for label, own in self.sides.items() if own.posterior.sample.n >= TINY}
        if len(groups) < 2 or not self.inputs.model.parameters:
            raise InputError(
                f"Comparing shared with separate takes two groups of at least {TINY} angles each."
            )
        notes = []
        if left_out := [label for label in self.posteriors if label not in groups]:
            notes.append(f"Groups of fewer than {TINY} angles are left out: {listed(left_out)}.")
        if not self._sharing:
            scored = arrangements(self.inputs, groups, progress)
            self._sharing.append(Sharing(scored, tuple(notes), self.difference.differ))
        return self._sharing[0]

    def explain(self) -> str:
        return " ".join(
            [self.verdict, *each_direction(self.sides, self.inputs.sample.convention, self.level)]
        )

    @property
    def methods_sentences(self) -> list[str]:
        """How the groups were compared, for a methods paragraph."""
        if not self.pairs:
            return []
        count, model = len(self.sides), self.inputs.model
        sentences = {
            "Groups were compared by a Bayes factor: the mean evidence for each combination of their parameters' "
            "differing, against all being shared, worked out from the groups' own posteriors.": True,
            "The alternative gave equal weight to every group's having its own values, and to the groups' falling "
            "into two sets.": count > 2 and not self.is_paired,
            "The overall factor was the mean of the pairs' factors.": count > 2 and self.is_paired,
            "Groups that shared subjects were paired: each subject's own difference in mean direction was taken as "
            "one von Mises angle, with a uniform prior on the common difference and a PC prior, P(ψ > 0.5) = 0.5, on "
            "its concentration.": self.is_paired,
            "Differences in concentration within subjects allowed for its variation between them.": model.between,
            "Modes were matched across groups by their directions.": model.shape.peaks == 2,
            f"A difference was called clear at odds over {CLEAR:g} to 1"
            + f"; for a pair, after Westfall's prior correction for {count} groups" * (count > 2)
            + ".": True,
        }
        return [text for text, applies in sentences.items() if applies]


def by_label(messages: Mapping[str, list[str]]) -> list[str]:
    """Groups' messages, each said once with the groups that it is about. The label "" stands for no groups."""
    about: dict[str, list[str]] = {}
    for label, own in messages.items():
        for message in own:
            about.setdefault(message, []).append(label)
    found = [f"In {listed(labels)}: {message}" if labels[0] else message for message, labels in about.items()]
    rest = len(found) - 2 * _MOST_NAMED
    return found if rest < 2 else [*found[:-rest], f"There are {rest} more like these, about other groups."]
