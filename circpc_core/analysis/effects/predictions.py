"""The mean direction, the concentration and the range of a new angle, at values that a user chooses."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from circpc_core.analysis.inputs import Inputs
from circpc_core.angles import TAU, Floats, wrap
from circpc_core.data.covariates import Covariate
from circpc_core.data.options import listed
from circpc_core.data.sample import Sample
from circpc_core.engines.marginals import DirectionSummary, Interval, SampledMarginal, direction_summary
from circpc_core.errors import InputError
from circpc_core.model.columns import CYCLIC, FACTOR
from circpc_core.model.design import TermDesign
from circpc_core.model.regression_draws import RegressionDraws
from circpc_core.special.bessel import kappa_of

# A part of a cycle this long with no rows in it was not studied.
_GAP = TAU / 6
_AVERAGE, _MOST_CROSSED = "average", 200


@dataclass(frozen=True)
class Prediction:
    """`at` has every column's value, as text. `outside` says why the data do not reach there, if they do not."""

    at: dict[str, str]
    direction: DirectionSummary
    concentration: Interval
    new: DirectionSummary
    outside: str

    def to_dict(self, sample: Sample) -> dict[str, Any]:
        own = {
            name: getattr(self, name).to_dict(sample.convention)
            for name in ("direction", "concentration", "new")
        }
        return {"at": self.at, **own, "outside": self.outside or None}


def asked_rows(values: Any) -> list[dict[str, Any]]:
    """From a table, a list of mappings, or one mapping whose lists have one length."""
    if isinstance(values, pd.DataFrame):
        values = values.to_dict("list")
    if isinstance(values, list | tuple) and all(isinstance(own, Mapping) for own in values):
        return [row for own in values for row in asked_rows(own)]
    if not isinstance(values, Mapping):
        raise InputError(
            'Give the values by column, as in predict({"distance": [10, 50]}), or as a DataFrame.'
        )
    lists = {str(name): list(own) if np.ndim(own) else [own] for name, own in values.items()}
    if len(sizes := set(map(len, lists.values())) - {1}) > 1:
        raise InputError(
            f"The lists of values have different lengths, {sorted(sizes)}. Give each one length."
        )
    return [{name: own[i % len(own)] for name, own in lists.items()} for i in range(max(sizes, default=1))]


def crossed(values: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Every combination of these columns' values."""
    if (count := math.prod(map(len, values.values()))) > _MOST_CROSSED:
        raise InputError(
            f"These values make {count:,} predictions, and the limit is {_MOST_CROSSED}. Choose fewer."
        )
    return [dict(zip(values, own, strict=True)) for own in itertools.product(*values.values())]


def _beyond(column: Covariate, seen: Floats, value: float) -> str:
    if column.kind == CYCLIC:
        ahead = np.mod(seen - value + 1e-9, TAU)
        if ahead.min() < 1e-6 or ahead.min() + TAU - ahead.max() < _GAP:
            return ""
        low, high = column.format(seen[ahead.argmax()]), column.format(seen[ahead.argmin()])
        return f"no row has {column.name} between {low} and {high}"
    low, high = column.format(seen.min()), column.format(seen.max())
    is_inside = seen.min() <= value <= seen.max() or column.format(value) in (low, high)
    return "" if is_inside else f"{column.name} runs only from {low} to {high}"


def _outside(design: TermDesign, sample: Sample, values: Mapping[str, float]) -> Iterator[str]:
    """Term by term, since the model needs only each term's own columns to have been seen together."""
    for term in design.terms:
        columns = [sample.columns[name] for name in term.columns if name in values]
        factors, rows = [own for own in columns if own.kind == FACTOR], sample.weights > 0
        for own in factors:
            rows = rows & (own.values == values[own.name])
        where = " and ".join(f"{own.name} is {listed([own.format(values[own.name])])}" for own in factors)
        if not rows.any():
            yield f"there is no row where {where}"
            continue
        for own in (own for own in columns if own.kind != FACTOR):
            if reason := _beyond(own, own.values[rows], values[own.name]):
                yield reason + f" where {where}" * bool(where)


def _parsed(design: TermDesign, sample: Sample, asked: Mapping[str, Any]) -> dict[str, float]:
    """A factor that is left out is at its first level, and a number at its mean. A cycle is left out too."""
    found = {n: c.codes[0] if c.codes else c.centre for n, c in design.columns.items() if c.kind != CYCLIC}
    for wanted, value in asked.items():
        if wanted not in sample.columns or (name := sample.columns.find(wanted)) not in design.columns:
            raise InputError(
                f"The model has no column {listed([wanted])} to predict at. Choose from {listed(design.columns)}."
            )
        found[name] = sample.columns[name].parse(value)
        if (codes := design.columns[name].codes) and found[name] not in codes:
            raise InputError(f"No angle was counted where {name} is {listed([value])}. Choose another level.")
    return found


def require_predictable(inputs: Inputs, asked: Sequence[Mapping[str, Any]]) -> None:
    """Refuses bad values before any fit is waited for."""
    if asked and not inputs.model.terms:
        raise InputError("This model has no columns to predict at. Name some with --mean or --concentration.")
    for own in asked:
        _parsed(TermDesign.of(inputs.sample, inputs.model.terms), inputs.sample, own)


def usable_values(inputs: Inputs, saved: Iterable[tuple[str, Sequence[str]]]) -> dict[str, Sequence[str]]:
    """Of a project's values by column, those whose column is in the model."""
    names = {name for term in inputs.model.terms for name in term.columns}
    return {name: values for name, values in saved if name in names and values}


def chosen_values(inputs: Inputs, saved: Iterable[tuple[str, Sequence[str]]]) -> list[dict[str, Any]]:
    """Every combination of the `usable_values`, or none if any has stopped making sense for these data."""
    try:
        asked = crossed(chosen) if (chosen := usable_values(inputs, saved)) else []
        require_predictable(inputs, asked)
    except InputError:
        return []
    return asked


def prediction(draws: RegressionDraws, sample: Sample, asked: Mapping[str, Any], level: float) -> Prediction:
    """With subjects, the direction is their common one, and the new angle is a new subject's."""
    design, rng = draws.design, np.random.default_rng(0)
    values = _parsed(design, sample, asked)
    rows = design.rows(values)
    mu, z = draws.directions(rows), draws.zs(rows)
    new = mu + draws.family.simulate(z, (len(draws), 4), rng)
    if draws.between is not None:
        new = new + rng.vonmises(0.0, kappa_of(draws.between), new.shape)
    direction, arc = (
        direction_summary(SampledMarginal(wrap(own)), sample.centre, level) for own in (mu, new)
    )
    at = {n: sample.columns[n].format(values[n]) if n in values else _AVERAGE for n in design.columns}
    concentration = Interval.of_draws(draws.family.concentration(np.minimum(z[:, 0], math.log(1e100))), level)
    return Prediction(
        at, direction, concentration, arc, "; ".join(dict.fromkeys(_outside(design, sample, values)))
    )
