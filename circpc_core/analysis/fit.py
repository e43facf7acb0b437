"""A fit: its inputs and their posterior, or one for each group. It is the same class for every model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from circpc_core.analysis import design_words, fit_tables, meaning, numbers, outline_words
from circpc_core.analysis.contrasts import Contrast
from circpc_core.analysis.groups import SideBySide, by_label
from circpc_core.analysis.inputs import ENGINES, Inputs, Settings
from circpc_core.analysis.outline import Adequacy, Outline
from circpc_core.analysis.ranking import Ranking
from circpc_core.analysis.sharing import Arrangement
from circpc_core.angles import Floats
from circpc_core.data.options import listed
from circpc_core.data.sample import Sample
from circpc_core.engines.choice import posteriors
from circpc_core.engines.marginals import DirectionSummary, Interval
from circpc_core.engines.posterior import Posterior
from circpc_core.engines.progress import Progress, part_of, silent
from circpc_core.engines.scores import Scores
from circpc_core.errors import InputError
from circpc_core.model.loss import Loss
from circpc_core.model.model import Model
from circpc_core.model.shapes import ANGLE, POSITIVE

T = TypeVar("T")
_WIDENED = ("direction", "concentration", "boundary_probability", "log_bayes_factor", "components")


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Every result allows for subjects and for serial dependence. `independent()` gives the rest."""

    sample: Sample
    model: Model
    settings: Settings
    _posterior: Posterior | None = None
    groups: Mapping[str, "Fit"] = field(default_factory=dict)
    # Groups that have no posterior, with the reason.
    refused: Mapping[str, str] = field(default_factory=dict)
    _independent: list["Fit"] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<Fit of {self.sample.n} angles: {'; '.join(filter(None, self.traits))}>"

    @property
    def inputs(self) -> Inputs:
        return Inputs(self.sample, self.model, self.settings)

    def as_fit(self) -> "Fit":
        return self

    def refit(self, progress: Progress = silent, **changes: Any) -> "Fit":
        """The fit with any of the choices that `fit` takes changed, such as `prior`, `eta` or `level`."""
        return solve([self.inputs.changed(**changes)], progress, self)[0]

    def at_level(self, level: float) -> "Fit":
        groups = {label: own.at_level(level) for label, own in self.groups.items()}
        same = level == self.settings.level
        return self if same else replace(self, settings=replace(self.settings, level=level), groups=groups)

    @property
    def parts(self) -> Mapping[str, "Fit"]:
        """The groups' fits, or else this one under the label ""."""
        return self.groups or {"": self}

    @property
    def posteriors(self) -> dict[str, Posterior]:
        return {label: own.posterior for label, own in self.parts.items()}

    def each(self, analysis: Callable[["Fit"], T]) -> T | dict[str, T]:
        """The analysis of this fit, or of each of its groups by label."""
        return {label: analysis(own) for label, own in self.groups.items()} or analysis(self)

    def stacked(self, table: Callable[["Fit"], pd.DataFrame]) -> pd.DataFrame:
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
    def _lowered_rates(self) -> dict[str, float]:
        return design_words.lowered_rates(self.inputs, self.posteriors)

    @property
    def is_widened(self) -> bool:
        return bool(self._lowered_rates)

    @property
    def allows_for_design(self) -> bool:
        return self.is_widened or bool(self.model.between)

    def independent(self, progress: Progress = silent) -> "Fit":
        """The fit that takes every row as independent, by the quickest engine. It is this one if this does so."""
        return independents([self], progress)[0]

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

    @property
    def notice(self) -> str:
        """Says that the intervals are widened, if they are."""
        return design_words.notice(self.inputs, self._lowered_rates)

    @property
    def design_sentences(self) -> list[str]:
        return design_words.design_sentences(self.inputs, self._lowered_rates)

    @cached_property
    def outline(self) -> Outline:
        """The smooth curve of these angles, with any groups pooled. It is fitted when first used."""
        return Outline(self.inputs, self._posterior)

    @property
    def is_outlined(self) -> bool:
        return all(own.outline.is_fitted for own in self.parts.values())

    def outlined(self, progress: Progress = silent) -> "Fit":
        """This fit, with each part's curve fitted now and with progress, rather than on first use."""
        for index, own in enumerate(self.parts.values()):
            own.outline.fitted(part_of(progress, index, len(self.parts), "Group"))
            _ = own.adequacy
        return self

    @property
    def adequacy(self) -> Adequacy:
        """Whether the curve predicts clearly better than this model."""
        return self.outline.judge(self.posterior)

    def _findings(self, outline: Outline | None) -> list[str]:
        if self.groups:
            unsuited = [label for label, own in self.groups.items() if not own.adequacy.is_adequate]
            return [outline_words.departure_of_groups(unsuited, self.model), self.side_by_side.explain()]
        found = meaning.meaning(self.posterior, self.settings.level, outline)
        return (
            [*outline_words.departure(outline, self.posterior), *found, outline.problem] if outline else found
        )

    def explain(self, checked: bool = True) -> str:
        """What the fit means, in a few sentences. Unless `checked`, one sample's shape is taken on trust."""
        found = self._findings(self.outline if checked else None)
        if not self.model.loss.is_ordinary:
            found.append(f"This is generalised Bayes, with {self.model.loss}.")
        if self.sample.groups is not None and not self.groups:
            found.append("The groups are pooled.")
        return " ".join(filter(None, [*found, self.notice]))

    @property
    def left_out(self) -> list[str]:
        return [f"Group {label} is left out. {reason}" for label, reason in self.refused.items()]

    @cached_property
    def warnings(self) -> list[str]:
        own = {label: meaning.cautions(one, self.settings.level) for label, one in self.posteriors.items()}
        return self.left_out + by_label(own)

    def summary(self) -> pd.DataFrame:
        """A row for each parameter. A direction is in the data's unit, on the arc from `lower` round to `upper`."""
        return self.stacked(lambda own: numbers.summary_table(own.posterior, self.settings.level))

    def draws_table(self) -> pd.DataFrame:
        """A row for each draw. Directions are in the data's unit, unwrapped about their mean."""
        return fit_tables.draws_table(self.posteriors, self.settings.seed)

    def to_arviz(self) -> Any:
        """An xarray DataTree for ArviZ, with `log_likelihood` while that stays a modest size."""
        return numbers.data_tree(self.posteriors, self.settings.seed)

    def _results(self) -> dict[str, Any]:
        own = {} if self.groups else numbers.result_fields(self.posterior, self.settings.level)
        scores = self.scores.totals | {"log_evidence": self.log_evidence}
        return {"engine": self.engine, **own, **scores}

    def _shape(self) -> dict[str, Any]:
        """With groups, the model is adequate if it is so in each."""
        each = [own.adequacy.to_dict() for own in self.parts.values()]
        verdicts = {own["model_adequate"] for own in each}
        whole = {"model_adequate": next(own for own in (False, None, True) if own in verdicts)}
        return self.outline.to_dict() | (whole if self.groups else each[0])

    def to_dict(self) -> dict[str, Any]:
        """The fields of `circpc fit --json`, less those of the other analyses that it runs."""
        sample, how = self.sample, self.settings
        found = {"data": sample.to_dict(), **self.model.to_dict(), "seed": how.seed, "level": how.level}
        found |= self._results() | {
            "explanation": self.explain(),
            "shape": self._shape(),
            "serial_dependence": None,
        }
        found["if_independent"] = self.independent()._results() if self.allows_for_design else None
        if self.groups:
            found["groups"] = {
                label: own.to_dict() | {"note": self.note(label)} for label, own in self.groups.items()
            }
            found |= self.side_by_side.to_dict() | {"refused": dict(self.refused)}
        else:
            found["bin_width"] = float(sample.convention.width(self.posterior.likelihood.resolution))
            found["diagnostics"] = self.posterior.diagnostics
            if self.is_widened and sample.is_series:
                eta = self.losses[0].eta
                worth = {"eta": eta, "effective_n": eta * sample.n, "notice": self.notice}
                found["serial_dependence"] = worth | {name: found[name] for name in _WIDENED if name in found}
        return found | {"warnings": [*sample.provenance.warnings, *self.warnings]}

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

    @property
    def table(self) -> pd.DataFrame:
        """One row of summaries in the data's unit, or one for each group."""
        return fit_tables.results_table(self.posteriors, self.settings.level, self.note)

    def sharing(self, progress: Progress = silent) -> Ranking[Arrangement]:
        """Shared against separate parameters."""
        return self.side_by_side.sharing(progress)


def fit_of(result: Any) -> Fit:
    """The fit that stands for any result, or the result's own reason why none does."""
    if not hasattr(result, "as_fit"):
        raise InputError(f"This takes a fit, not a {type(result).__name__}. Pass the data to fit() first.")
    return result.as_fit()


def _by_group(batch: Sequence[Inputs], progress: Progress, hands_over: bool) -> list[Fit]:
    """Of one sample. Each group is fitted under all the models at once, so that they can share its work."""
    sample = batch[0].sample
    fitted: list[dict[str, Fit]] = [{} for _ in batch]
    apart, refused = [own._replace(model=replace(own.model, by_group=False)) for own in batch], {}
    for index, label in enumerate(sample.group_rows):
        part, report = sample.group(label), part_of(progress, index, len(sample.group_rows), "Group")
        report("Fitting", 0.0)
        try:
            found = solve([own._replace(sample=part) for own in apart], report, None, hands_over)
        except InputError as error:
            refused[label] = str(error)
        else:
            for groups, fit in zip(fitted, found, strict=True):
                groups[label] = fit
    if not fitted[0]:
        raise InputError(next(iter(refused.values())))
    return [Fit(*inputs, None, groups, refused) for inputs, groups in zip(batch, fitted, strict=True)]


def solve(
    batch: Sequence[Inputs], progress: Progress = silent, known: Fit | None = None, hands_over: bool = True
) -> list[Fit]:
    """Fit each, in order. A `known` fit is used where only its level differs.

    Unless it `hands_over` to Stan, a quick fit that fails is refused.
    """
    found: dict[Inputs, Fit] = {}
    alike: dict[object, list[Inputs]] = {}
    for inputs in dict.fromkeys(batch):
        if known and (same := known.at_level(inputs.settings.level)).inputs == inputs:
            found[inputs] = same
        else:
            alike.setdefault((inputs.sample, inputs.model.by_group, inputs.settings), []).append(inputs)
    for own in alike.values():
        sample, model, how = own[0]
        if model.by_group:
            found |= zip(own, _by_group(own, progress, hands_over), strict=True)
        else:
            models = [replace(inputs.model, loss=inputs.loss) for inputs in own]
            sampling = how.sampling if hands_over or how.engine == "stan" else None
            solved = posteriors(sample, models, how.engine, how.seed, sampling, progress)
            found |= {inputs: Fit(*inputs, posterior) for inputs, posterior in zip(own, solved, strict=True)}
    return [found[inputs] for inputs in batch]


def labelled_like(fit: Fit, other: Fit) -> Fit:
    """With each mode in the row that it has in the other fit, whichever is the heavier here."""
    if fit.model.shape.peaks < 2 or list(fit.parts) != list(other.parts):
        return fit
    groups = {label: labelled_like(own, other.groups[label]) for label, own in fit.groups.items()}
    posterior = None if groups else fit.posterior.labelled_like(other.posterior)
    return Fit(*fit.inputs, posterior, groups, fit.refused)


def independents(fits: Sequence[Fit], progress: Progress = silent) -> list[Fit]:
    """Each fit's `independent()`, worked out together."""
    wanted = [fit for fit in fits if fit.allows_for_design and not fit._independent]
    samples = {fit.sample: fit.sample.as_independent() for fit in wanted}
    inputs = {fit: fit.inputs._replace(sample=samples[fit.sample]).changed().quickest for fit in wanted}
    whole = [fit for fit in wanted if not fit.groups]
    for fit, found in zip(whole, solve([inputs[fit] for fit in whole], progress), strict=True):
        fit._independent.append(labelled_like(found, fit))
    for fit in (fit for fit in wanted if fit.groups):
        groups = dict(zip(fit.groups, independents(list(fit.groups.values()), progress), strict=True))
        fit._independent.append(Fit(*inputs[fit], None, groups, fit.refused))
    return [fit._independent[0].at_level(fit.settings.level) if fit._independent else fit for fit in fits]
