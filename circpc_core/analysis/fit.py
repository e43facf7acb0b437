"""A fit, and solving for one. It is the same class for every model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from circpc_core.analysis import explanation, fit_fields, numbers
from circpc_core.analysis.fitted import Fitted
from circpc_core.analysis.inputs import Inputs
from circpc_core.analysis.ranking import Ranking
from circpc_core.analysis.sharing import Arrangement
from circpc_core.engines.choice import posteriors
from circpc_core.engines.progress import Progress, part_of, silent
from circpc_core.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Fitted):
    """Every result allows for subjects and for serial dependence. `independent()` gives the rest."""

    _independent: list["Fit"] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<Fit of {self.sample.size} angles: {'; '.join(filter(None, self.traits))}>"

    def as_fit(self) -> "Fit":
        return self

    def refit(self, progress: Progress = silent, **changes: Any) -> "Fit":
        """The fit with any of the choices that `fit` takes changed, such as `prior`, `eta` or `level`."""
        return solve([self.inputs.changed(**changes)], progress, self)[0]

    def at_level(self, level: float) -> "Fit":
        groups = {label: own.at_level(level) for label, own in self.groups.items()}
        same = level == self.settings.level
        return self if same else replace(self, settings=replace(self.settings, level=level), groups=groups)

    def independent(self, progress: Progress = silent) -> "Fit":
        """The fit that takes every row as independent, by the quickest engine. It is this one if this does so."""
        return independents([self], progress)[0]

    def explain(self, checked: bool = True) -> str:
        """What the fit means, in a few sentences. Unless `checked`, one sample's shape is taken on trust."""
        return explanation.explained(self, checked)

    @property
    def notice(self) -> str:
        return explanation.notice(self)

    @property
    def design_sentences(self) -> list[str]:
        return explanation.design_sentences(self)

    def to_dict(self, checked: bool = True) -> dict[str, Any]:
        """The fields of `circpc fit --json`, less those of the other analyses that it runs.

        Unless `checked`, one sample is not held against a smooth curve or its other columns, which takes longer.
        """
        return fit_fields.fields_of(self, self.independent(), checked)

    @property
    def table(self) -> pd.DataFrame:
        """One row of summaries in the data's unit, or one for each group."""
        return fit_fields.results_table(self)

    def draws_table(self) -> pd.DataFrame:
        """A row for each draw. Directions are in the data's unit, unwrapped about their mean."""
        return fit_fields.draws_table(self)

    def predict(self, values: Any) -> pd.DataFrame:
        """A regression's mean direction, concentration and arc for a `new` angle, at `values` by column.

        `values`: a mapping to single values or lists of one length, or a DataFrame. A column that is left out is
        at its first level or its mean. `outside` says where the data do not reach.

        >>> fit = cpc.fit(cpc.load_example("periwinkles"), mean="distance", engine="quick")
        >>> fit.predict({"distance": [10, 500]}).outside.isna().tolist()
        [True, False]
        """
        return self.stacked(lambda own: own.effects.predict(values))

    def summary(self) -> pd.DataFrame:
        """A row for each parameter. A direction is in the data's unit, on the arc from `lower` round to `upper`."""
        return self.stacked(lambda own: numbers.summary_table(own.posterior, self.settings.level))

    def to_arviz(self) -> Any:
        """An xarray DataTree for ArviZ, with `log_likelihood` while that stays a modest size."""
        return numbers.data_tree(self.posteriors, self.settings.seed)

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
