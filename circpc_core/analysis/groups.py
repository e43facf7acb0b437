"""What the posteriors of several groups say side by side."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from circpc_core.analysis.contrasts import Contrast, Pair, traits_among
from circpc_core.analysis.difference import (
    CLEAR,
    SHAPE,
    Difference,
    averaged,
    combined,
    log_mean,
    one_way,
    overall,
)
from circpc_core.analysis.group_words import Finding, each_direction
from circpc_core.analysis.inputs import Inputs
from circpc_core.analysis.outline import Outline
from circpc_core.analysis.outline_words import brief
from circpc_core.analysis.sharing import Sharing, arrangements
from circpc_core.analysis.sides import Side
from circpc_core.data.options import listed
from circpc_core.engines.choice import posteriors
from circpc_core.engines.posterior import Posterior
from circpc_core.engines.progress import Progress, silent
from circpc_core.errors import InputError, choose
from circpc_core.model.shapes import CURVE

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

    def _compared(self) -> Mapping[str, Posterior]:
        """A curve's mean direction and concentration are weighed as one mode's. So are a regression's, whose own
        belong to each group's mean of the other columns, which no two groups share.
        """
        if self.inputs.model.shape != CURVE and not self.inputs.model.terms:
            return self.posteriors
        _, model, how = self.inputs.changed(modes=1, terms=())
        found, model = {}, replace(model, by_group=False)
        for label, own in self.posteriors.items():
            rated = replace(model, loss=Inputs(own.sample, model, how).loss)
            (found[label],) = posteriors(own.sample, [rated], "exact", how.seed, None, silent)
        return found

    @cached_property
    def sides(self) -> dict[str, Side]:
        found, compared = {}, self._compared()
        for label, own in self.posteriors.items():
            shown = compared[label] if own.model.terms else own
            outline = Outline(self.inputs._replace(sample=own.sample), own)
            found[label] = Side(label, compared[label], shown, compared[self.largest], outline)
        return found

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
        """Whether the groups differ at all.

        The mean of the pairs' evidence serves for the shape, for groups that only their curves describe, and for
        groups that share subjects.
        """
        pairs, plain = list(self.pairs.values()), [own for own in self.sides.values() if not own.by_curve]
        if not pairs:
            return Difference({})
        if self.is_paired or len(plain) < 3:
            each = [pair.difference.by_ways for pair in pairs]
            return Difference(averaged(each, [-math.log(len(each))] * len(each)))
        whole = overall(traits_among(plain))
        shape = log_mean([pair.log_shape_factor for pair in pairs if not pair.by_curve] or [0.0])
        others = [pair.difference.by_ways for pair in pairs if pair.by_curve]
        share = math.comb(len(plain), 2) / math.comb(len(self.sides), 2)
        weights = [math.log(share), *(math.log((1 - share) / len(others)) for _ in others)]
        found = Difference(averaged([combined([whole.by_ways, one_way(SHAPE, shape)]), *others], weights))
        # The split is by the model's parameters, so it is named only if those differ.
        odd = [list(self.sides).index(plain[place].label) for place in whole.odd]
        return replace(found, odd=tuple(odd) if whole.differ and not others else ())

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
        own, side = self.posteriors[label], self.sides[label]
        n, what = own.sample.n, "angle"
        if own.model.between:
            n, what = len(side.subjects), "subject"
        notes = {
            f"only {n} {what}{'s' * (n > 1)}, so mostly the prior": n < (3 if own.model.between else TINY),
            f"no clear {'common ' * bool(own.model.between)}direction": not (
                side.by_curve or side.is_directed
            ),
            brief(side.described) + ", not one mean" * (not own.model.shape.is_mixture): side.by_curve,
            f"widened for {'serial ' * own.sample.is_series}dependence": own.model.loss
            != self.inputs.model.loss,
            f"its mode 2 matches mode 1 of {listed([self.largest])}": side.is_renumbered,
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
        groups = {label: own.without_noise for label, own in self.posteriors.items() if own.sample.n >= TINY}
        if len(groups) < 2 or not self.inputs.model.parameters:
            raise InputError(
                f"Comparing shared with separate takes two groups of at least {TINY} angles each."
            )
        notes = []
        if left_out := [label for label in self.posteriors if label not in groups]:
            notes.append(f"Groups of fewer than {TINY} angles are left out: {listed(left_out)}.")
        if self._has_shapes and not any(self.sides[label].outline.problem for label in groups):
            groups = {label: self.sides[label].outline.posterior for label in groups}
            notes.append("These are smooth curves, since the model does not follow the groups' shapes.")
        if not self._sharing:
            scored = arrangements(self.inputs, groups, progress)
            self._sharing.append(Sharing(scored, tuple(notes), self.difference.differ))
        return self._sharing[0]

    @property
    def _has_shapes(self) -> bool:
        """Whether the model is too simple for what there is to compare."""
        model = self.inputs.model
        if model.shape == CURVE or model.shape.components > 2 or model.terms:
            return False
        return SHAPE in self.difference.ways or any(own.by_curve for own in self.sides.values())

    def explain(self) -> str:
        directions = each_direction(self.sides, self.inputs.sample.convention, self.level)
        return " ".join([self.verdict, *directions])

    @property
    def methods_sentences(self) -> list[str]:
        """How the groups were compared, for a methods paragraph."""
        if not self.pairs:
            return []
        count, model = len(self.sides), self.inputs.model
        sentences = {
            "Groups were compared by a Bayes factor: the mean evidence for each combination of their parameters' "
            "differing, against all being shared, worked out from the groups' own posteriors.": True,
            "A difference in shape was one more way to differ: the log ratio of two groups' densities was a sum of "
            "eight harmonics of the pooled ranks, under the smooth curve's prior on the bend, and its evidence came "
            "from Laplace's method on their logistic likelihood.": True,
            "Groups that the model's peaks did not describe were compared by that ratio alone.": any(
                own.by_curve for own in self.sides.values()
            ),
            "Overlap was the area under both groups' smooth curves, corrected for the noise that lowers it near 1, "
            "with a prior probability of 0.05 that the curves are the same.": True,
            "The groups were compared without the regression's terms.": model.terms,
            "The alternative gave equal weight to every group's having its own values, and to the groups' falling "
            "into two sets.": count > 2 and not self.is_paired,
            "The overall factor was the mean of the pairs' factors.": count > 2 and self.is_paired,
            "Groups that shared subjects were paired: each subject's own difference in mean direction was taken as "
            "one von Mises angle, with a uniform prior on the common difference and a PC prior, P(ψ > 0.5) = 0.5, on "
            "its concentration.": self.is_paired,
            "Differences in concentration within subjects allowed for its variation between them.": model.between,
            "Modes were matched across groups by their directions.": model.shape.peaks
            == model.shape.components
            == 2,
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
