"""A column that clearly turns the direction, and is not in the model."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincc

from circpc_core.analysis import words
from circpc_core.analysis.effects.curves import shown_rows
from circpc_core.analysis.effects.summary import Effects
from circpc_core.analysis.effects.wording import senses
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
from circpc_core.model.terms import MEAN

# The chance of a false alarm, over all of a file's columns.
FALSE_ALARM = 0.01
# The share of the scatter that a column must explain to be worth a word.
_MATERIAL = 0.05
_MOST_COLUMNS, _MOST_LEVELS, _MOST_ROWS_TRIED, _FEWEST = 20, 12, 5000, 12


@dataclass(frozen=True)
class Omitted:
    """`action` is what adding it would let it do, such as "turn the direction"."""

    column: str
    action: str

    @property
    def sentence(self) -> str:
        return (
            f"The {self.action.split()[-1]} clearly changes with {self.column}, which this model leaves out. That "
            "can look like extra scatter or a second peak: add it as a term."
        )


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


def _chance_of(column: Covariate, residuals: Floats, sample: Sample, rows: np.ndarray) -> float:
    rows = rows[~column.missing[rows]]
    if (
        sample.weights[rows].sum() < _FEWEST
        or not 0 < len(features := _features(column, rows)) < _MOST_LEVELS
    ):
        return 1.0
    across, _ = _chance(features, np.sin(residuals[rows]), sample, rows)
    along, heights = _chance(features, np.cos(residuals[rows]), sample, rows)
    # The cosine also moves with the concentration, so it counts only if some rows point the other way.
    chance = min(across / 0.9, along / 0.1 if np.quantile(heights, 0.1) < -0.4 else 1.0)
    return 1.0 if chance > FALSE_ALARM or _is_derived(column, rows, sample.angles[rows]) else chance


def omitted_column(inputs: Inputs, posterior: Posterior | None) -> Omitted | None:
    """The column that most clearly explains the residuals, among those that could be added. Groups have none."""
    sample, model, _ = inputs
    if posterior is None or model.shape != ONE_MODE or model.loss.beta != 1 or len(sample.angles) > MOST_ROWS:
        return None
    used = [term.name for term in model.terms if term.part == MEAN]
    if not (names := [name for name in sample.columns.usable if name not in used][:_MOST_COLUMNS]):
        return None
    residuals = (
        Effects(inputs, posterior).posterior.mean_residuals if model.terms else sample.angles - sample.centre
    )
    rows, chances = shown_rows(sample.weights, _MOST_ROWS_TRIED), {}
    for name in names:
        try:
            if (chance := _chance_of(sample.columns[name], residuals, sample, rows)) < FALSE_ALARM / len(
                names
            ):
                wider = inputs.changed(mean=[*used, name])
                TermDesign.of(wider.sample, wider.model.terms)
                chances[name] = chance
        except InputError:
            continue
    verb = "shift" if "later" in senses(sample.convention) else "turn"
    action = f"{verb} the {words.noun(sample.convention)}"
    return Omitted(min(chances, key=chances.__getitem__), action) if chances else None
