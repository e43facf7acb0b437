"""What a fit holds: its inputs, and their posterior or a fit for each group. `Fit` adds all that takes more fits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
import pandas as pd

from circpc_core.analysis import meaning
from circpc_core.analysis.contrasts import Contrast
from circpc_core.analysis.effects.omitted import Omitted, omitted_column
from circpc_core.analysis.effects.summary import Effects
from circpc_core.analysis.groups import SideBySide, by_label
from circpc_core.analysis.inputs import ENGINES, Inputs, Settings
from circpc_core.analysis.outline import Adequacy, Outline
from circpc_core.angles import Floats
from circpc_core.data.options import listed
from circpc_core.data.sample import Sample
from circpc_core.engines.marginals import DirectionSummary, Interval
from circpc_core.engines.posterior import Posterior
from circpc_core.engines.progress import Progress, part_of, silent
from circpc_core.engines.scores import Scores
from circpc_core.errors import InputError
from circpc_core.model.loss import Loss
from circpc_core.model.model import Model
from circpc_core.model.shapes import ANGLE, POSITIVE

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    sample: Sample
    model: Model
    settings: Settings
    _posterior: Posterior | None = None
    groups: Mapping[str, Self] = field(default_factory=dict)
    # Groups that have no posterior, with the reason.
    refused: Mapping[str, str] = field(default_factory=dict)

    @property
    def inputs(self) -> Inputs:
        return Inputs(self.sample, self.model, self.settings)

    @property
    def parts(self) -> Mapping[str, Self]:
        """The groups' fits, or else this one under the label ""."""
        return self.groups or {"": self}

    @property
    def posteriors(self) -> dict[str, Posterior]:
        return {label: own.posterior for label, own in self.parts.items()}

    def each(self, analysis: Callable[[Self], T]) -> T | dict[str, T]:
        """The analysis of this fit, or of each of its groups by label."""
        return {label: analysis(own) for label, own in self.groups.items()} or analysis(self)

    def stacked(self, table: Callable[[Self], pd.DataFrame]) -> pd.DataFrame:
        """The table of this fit, or those of its groups one below another."""
        tables = {label: table(own) for label, own in self.groups.items()}
        return pd.concat(tables, names=["group"]) if tables else table(self)

    @property
    def posterior(self) -> Posterior:
        if self._posterior is None:
            raise InputError(
                f"Each group has a posterior of its own. Take one from `groups`: {listed(self.groups)}."
            )
        return self._posterior

    @property
    def direction(self) -> DirectionSummary:
        """The first mode's, in radians on the model's circle. `summary` has it in the data's unit."""
        return self.posterior.summary(self.posterior.main(ANGLE), self.settings.level)

    @property
    def concentration(self) -> Interval:
        return self.posterior.summary(self.posterior.main(POSITIVE), self.settings.level)

    def predictive(self, angles: Floats) -> Floats:
        """The density of a new angle from any group, per radian of the model's circle."""
        parts = self.posteriors.values()
        return np.average([own.predictive(angles) for own in parts], 0, [own.sample.n for own in parts])

    @property
    def losses(self) -> list[Loss]:
        """What each part was fitted under, with any allowance for dependent rows."""
        return [own.posterior.model.loss for own in self.parts.values()]

    @property
    def lowered_rates(self) -> dict[str, float]:
        """By label, for each part whose rows are worth less than the model says."""
        each = zip(self.parts, self.losses, strict=True)
        return {label: loss.eta for label, loss in each if loss != self.model.loss}

    @property
    def is_widened(self) -> bool:
        return bool(self.lowered_rates)

    @property
    def allows_for_design(self) -> bool:
        return self.is_widened or bool(self.model.between)

    @property
    def engine(self) -> str:
        """The one that ran, which is Stan if it took over from the quick one for any part."""
        return max((own.engine for own in self.posteriors.values()), key=list(ENGINES).index)

    @property
    def traits(self) -> tuple[str, ...]:
        model = self.model
        return (
            model.title,
            model.prior.label if model.parameters else "",
            "" if model.loss.is_ordinary else str(model.loss),
            "by group" * model.by_group,
            "widened" * self.is_widened,
            ENGINES[self.settings.engine] if model.parameters else "",
        )

    @cached_property
    def scores(self) -> Scores:
        if not self.groups:
            return self.posterior.scores
        whole = self.sample.of_groups(list(self.groups))
        parts = [(whole.group_rows[label], own.scores) for label, own in self.groups.items()]
        return Scores.joined(whole, parts)

    @property
    def log_evidence(self) -> float:
        return sum(
            own.evidence.log_evidence + own.likelihood.log_exposure for own in self.posteriors.values()
        )

    @cached_property
    def outline(self) -> Outline:
        """The smooth curve of these angles, with any groups pooled. It is fitted when first used."""
        return Outline(self.inputs, self._posterior)

    @property
    def is_outlined(self) -> bool:
        return all(own.outline.is_fitted for own in self.parts.values())

    def outlined(self, progress: Progress = silent) -> Self:
        """This fit, with each part's curve fitted now and with progress, rather than on first use."""
        for index, own in enumerate(self.parts.values()):
            own.outline.fitted(part_of(progress, index, len(self.parts), "Group"))
            _ = own.adequacy, own.omitted
        return self

    @property
    def adequacy(self) -> Adequacy:
        """Whether the curve predicts clearly better than this model."""
        return self.outline.judge(self.posterior)

    @cached_property
    def effects(self) -> Effects:
        """What each term of a regression does."""
        return Effects(self.inputs, self.posterior)

    @cached_property
    def omitted(self) -> Omitted | None:
        """A column that clearly turns the direction, and is not in the model."""
        return omitted_column(self.inputs, self._posterior)

    @property
    def left_out(self) -> list[str]:
        return [f"Group {label} is left out. {reason}" for label, reason in self.refused.items()]

    @cached_property
    def warnings(self) -> list[str]:
        own = {label: meaning.cautions(one, self.settings.level) for label, one in self.posteriors.items()}
        return self.left_out + by_label(own)

    @cached_property
    def side_by_side(self) -> SideBySide:
        if not self.groups:
            raise InputError("This fit has no groups. Read the data with `by`, and use fit_groups().")
        return SideBySide(self.inputs, self.posteriors)

    def note(self, label: str) -> str:
        return self.side_by_side.note(label)

    def contrast(self, first: str, second: str) -> Contrast:
        """The group labelled `first` minus the `second`."""
        return self.side_by_side.contrast(first, second)
