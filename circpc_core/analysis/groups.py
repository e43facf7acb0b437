"""What the posteriors of several groups say side by side."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from circpc_core.analysis import words
from circpc_core.analysis.contrasts import Contrast, Side
from circpc_core.analysis.inputs import Inputs
from circpc_core.analysis.ranking import Ranking
from circpc_core.analysis.sharing import Arrangement, arrangements
from circpc_core.data.options import listed
from circpc_core.engines.choice import posteriors
from circpc_core.engines.posterior import Posterior
from circpc_core.engines.progress import Progress
from circpc_core.errors import InputError, choose
from circpc_core.model.shapes import ANGLE
from circpc_core.priors.numbers import percent

# With more groups than this, each is set against the largest: every pair would be too many to read.
ALL_PAIRS_UP_TO = 12
TINY = 5
_MOST_NAMED = 6


@dataclass(frozen=True, eq=False)
class SideBySide:
    inputs: Inputs
    posteriors: Mapping[str, Posterior]

    @property
    def level(self) -> float:
        return self.inputs.settings.level

    @cached_property
    def sides(self) -> dict[str, Side]:
        """Without noise where possible, so that no verdict turns on the engine."""
        each = enumerate(self.posteriors.items())
        return {
            label: Side(label, own.without_noise, [self.inputs.settings.seed, i]) for i, (label, own) in each
        }

    def contrast(self, first: str, second: str) -> Contrast:
        return choose(self.sides, first, "group").minus(choose(self.sides, second, "group"), self.level)

    @cached_property
    def contrasts(self) -> list[Contrast]:
        own = {label: one.sample.n for label, one in self.posteriors.items() if one.model.parameters}
        if len(own) <= ALL_PAIRS_UP_TO:
            return [self.contrast(*pair) for pair in itertools.combinations(own, 2)]
        largest = max(own, key=own.__getitem__)
        return [self.contrast(label, largest) for label in own if label != largest]

    def note(self, label: str) -> str:
        """What a reader should know before trusting this group's numbers."""
        n = self.posteriors[label].sample.n
        notes = {
            f"only {n} angle{'s' * (n > 1)}, so mostly the prior": n < TINY,
            "no clear direction": not self.sides[label].is_directed,
            "widened for serial dependence": self.posteriors[label].model.loss != self.inputs.model.loss,
        }
        return "; ".join(note for note, applies in notes.items() if applies)

    def to_dict(self) -> dict[str, Any]:
        return {"contrasts": [own.to_dict(self.inputs.sample.convention) for own in self.contrasts]}

    def sharing(self, progress: Progress) -> Ranking[Arrangement]:
        """With one angle left out, a tiny group has no parameters of its own."""
        sample, model, how = self.inputs
        labels = [label for label, own in self.posteriors.items() if own.sample.n >= TINY]
        if len(labels) < 2 or not model.parameters:
            raise InputError(
                f"Comparing shared with separate takes two groups of at least {TINY} angles each."
            )
        whole, engine = sample.of_groups(labels), self.inputs.quickest.settings.engine
        together, *separate = (
            posteriors(own, [model], engine, how.seed, how.sampling, progress)[0]
            for own in (whole, *map(sample.group, labels))
        )
        rows, notes = [whole.group_rows[label] for label in labels], []
        if left_out := [label for label in self.posteriors if label not in labels]:
            notes.append(f"Groups of fewer than {TINY} angles are left out: {listed(left_out)}.")
        return Ranking(arrangements(together, separate, rows, progress), tuple(notes))

    def explain(self) -> str:
        first = next(iter(self.posteriors.values()))
        convention, found = first.sample.convention, []
        what = words.noun(convention)
        directed = {label: own for label, own in self.posteriors.items() if self.sides[label].is_directed}
        if 0 < len(directed) <= _MOST_NAMED:
            each = "; ".join(
                f"{words.with_interval(own.summary(own.main(ANGLE), self.level), convention)} in {listed([label])}"
                for label, own in directed.items()
            )
            mean = "main mode's" if first.model.shape.is_mixture else "mean"
            found.append(f"With {percent(self.level)} intervals, the {mean} {what} is {each}.")
        elif directed:
            found.append(f"{len(directed)} of the {len(self.posteriors)} groups have a clear {what}.")
        if others := [label for label in self.posteriors if label not in directed]:
            found.append(f"There is no clear {what} in {listed(others, _MOST_NAMED)}.")
        return " ".join(found)


def by_label(messages: Mapping[str, list[str]]) -> list[str]:
    """Groups' messages, each said once with the groups that it is about. The label "" stands for no groups."""
    about: dict[str, list[str]] = {}
    for label, own in messages.items():
        for message in own:
            about.setdefault(message, []).append(label)
    found = [f"In {listed(labels)}: {message}" if labels[0] else message for message, labels in about.items()]
    rest = len(found) - 2 * _MOST_NAMED
    return found if rest < 2 else [*found[:-rest], f"There are {rest} more like these, about other groups."]
