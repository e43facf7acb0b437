"""A column that clearly turns the direction, and is not in the model."""

import itertools
import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincc

from circpc_core.analysis import words
from circpc_core.analysis.effects.curves import shown_rows
from circpc_core.analysis.effects.summary import Effects
from circpc_core.analysis.inputs import Inputs
from circpc_core.angles import Floats
from circpc_core.data.covariates import Covariate
from circpc_core.data.dependence import coded, totals
from circpc_core.data.sample import Sample
from circpc_core.engines.posterior import Posterior
from circpc_core.errors import InputError
from circpc_core.model.columns import CYCLIC, FACTOR
from circpc_core.model.design import MOST_ROWS, TermDesign
from circpc_core.model.shapes import ONE_MODE
from circpc_core.model.terms import MEAN, SPREAD, USUAL, Term

# The chance of a false alarm, over all the candidates of one kind.
FALSE_ALARM = 0.01
# The share of the scatter that a column must explain to be worth a word.
_MATERIAL = 0.05
_MOST_TRIED, _MOST_LEVELS, _MOST_ROWS_TRIED, _FEWEST = 20, 12, 5000, 12


@dataclass(frozen=True)
class Omitted:
    """A term to add. `what` is the word for what it would move: a direction, a time or the concentration."""

    part: str
    columns: tuple[str, ...]
    what: str

    @property
    def column(self) -> str:
        return ":".join(self.columns)

    @property
    def offer(self) -> str:
        if len(self.columns) > 1:
            return f"Add {' × '.join(self.columns)}"
        return f"Let the {self.what} depend on {self.column}"

    @property
    def sentence(self) -> str:
        if len(self.columns) > 1:
            return (
                "The effect of {} appears to depend on {}, so each one's effect here is only an average over the "
                "other: add their interaction as a term.".format(*self.columns)
            )
        opening = f"The {self.what} appears to change with {self.column}, which this model leaves out."
        if self.part != MEAN:
            return f"{opening} That can move the effects and their intervals: add it as a term of the concentration."
        return f"{opening} That can look like extra scatter or a second peak: add it as a term."


def _features(column: Covariate, rows: np.ndarray) -> Floats:
    """Shaped (feature, row). A number enters by rank, so that no outlier decides."""
    values = column.values[rows]
    if column.kind == CYCLIC:
        return np.array([np.cos(values), np.sin(values)])
    codes = coded(values)
    if column.kind == FACTOR:
        return (codes == np.arange(1, codes.max() + 1)[:, None]) * 1.0
    return np.array([(np.cumsum(sizes := np.bincount(codes)) - sizes / 2)[codes]])


def _is_derived(column: Covariate, rows: np.ndarray, angles: Floats) -> bool:
    """Whether its classes tile the circle, as those of a sector or a wind's component do: it came from the angle."""
    values = column.values[rows]
    cuts = [values] if column.kind == FACTOR else [values > 0, values > np.median(values)]
    for labels in (coded(own.astype(np.intp)) for own in cuts):
        order = np.lexsort([labels, angles])
        gaps = np.diff(angles[order], append=angles.min() + 2 * np.pi)
        borders = gaps[labels[order] != np.roll(labels[order], -1)]
        if 0 < len(borders) <= labels.max() + 1 and borders.min() <= 10 * np.median(gaps[gaps > 0]):
            return True
    return False


def _regressed(x: Floats, y: Floats, count: float) -> tuple[float, Floats]:
    """The p-value of an F test, and the fitted values."""
    fitted = np.linalg.lstsq(x.T, y)[0] @ x
    share = np.clip(fitted @ fitted / (y @ y + 1e-300), 0, 1)
    return float(betaincc(len(x) / 2, (count - len(x)) / 2, share)) if count > len(x) + 1 else 1.0, fitted


def _chance(features: Floats, scores: Floats, sample: Sample, rows: np.ndarray) -> tuple[float, Floats]:
    """A score test's p-value, with its variance taken over independent units, and the scores' fitted values."""
    weights = sample.weights[rows]
    mean, roots = np.average(scores, weights=weights), np.sqrt(weights)
    x, y = (features - np.average(features, 1, weights)[:, None]) * roots, (scores - mean) * roots
    chance, fitted = _regressed(x, y, weights.sum() - 1)
    if fitted @ fitted <= _MATERIAL * (y @ y):
        chance = 1.0
    elif sample.units is None:
        # This second test allows for unequal spreads. It is cautious with few rows, so it need only nearly agree.
        chance = max(chance, _regressed(x * (scores - mean), roots, weights.sum())[0] / 3)
    else:
        each = totals(x * y, coded(sample.units[rows]))
        chance = _regressed(each, np.ones(each.shape[1]), each.shape[1])[0]
    return chance, mean + fitted / roots


def _chance_of(term: Omitted, residuals: Floats, sample: Sample, rows: np.ndarray) -> float:
    columns = [sample.columns[name] for name in term.columns]
    rows = rows[~np.any([own.missing[rows] for own in columns], 0)]
    size = math.prod(max(len(own.levels) - 1, 1) for own in columns)
    if sample.weights[rows].sum() < _FEWEST or size >= _MOST_LEVELS:
        return 1.0
    first, *others = (own - own.mean(1, keepdims=True) for own in (_features(own, rows) for own in columns))
    if not len(features := (first[:, None] * others[0]).reshape(-1, len(rows)) if others else first):
        return 1.0
    chance, heights = _chance(features, np.cos(residuals[rows]), sample, rows)
    if term.part == MEAN:
        # The cosine moves with the concentration, so it shows a turn only if some rows point the other way.
        reversal = chance / 0.1 if np.quantile(heights, 0.1) < -0.4 else 1.0
        chance = min(_chance(features, np.sin(residuals[rows]), sample, rows)[0] / 0.9, reversal)
    return 1.0 if chance > FALSE_ALARM or _is_derived(columns[0], rows, sample.angles[rows]) else chance


def _candidates(inputs: Inputs) -> list[list[Omitted]]:
    """In turn: other columns, interactions of the model's own, and those as terms of the concentration."""
    sample, terms, what = inputs.sample, inputs.model.terms, words.noun(inputs.sample.convention)
    held = {frozenset(own.columns) for own in terms if own.part == MEAN}
    used = [own.name for own in terms if own.part == MEAN and len(own.columns) == 1]
    kinds = [zip(sample.columns.usable), itertools.combinations(used, 2)]
    found = [[Omitted(MEAN, own, what) for own in kind if frozenset(own) not in held] for kind in kinds]
    if all(own.part == MEAN for own in terms):
        found.append([Omitted(SPREAD, (name,), "concentration") for name in used])
    return [own[:_MOST_TRIED] for own in found if own]


def omitted_column(inputs: Inputs, posterior: Posterior | None) -> Omitted | None:
    """The term that most clearly explains the residuals, among those that could be added. Groups have none."""
    sample, model, _ = inputs
    if posterior is None or model.shape != ONE_MODE or model.loss.beta != 1 or len(sample.angles) > MOST_ROWS:
        return None
    for candidates in _candidates(inputs):
        residuals = sample.angles - sample.centre
        residuals = Effects(inputs, posterior).posterior.mean_residuals if model.terms else residuals
        rows, chances = shown_rows(sample.weights, _MOST_ROWS_TRIED), {}
        for own in candidates:
            # A column that the model would refuse is no use to offer.
            with suppress(InputError):
                if (chance := _chance_of(own, residuals, sample, rows)) < FALSE_ALARM / len(candidates):
                    wider = inputs.changed(terms=[*model.terms, Term(own.part, own.columns, USUAL[own.part])])
                    TermDesign.of(wider.sample, wider.model.terms)
                    chances[own] = chance
        if chances:
            return min(chances, key=chances.__getitem__)
    return None
