"""Weights that are not counts, as the fractional counts that say how much the rows are worth."""

import numpy as np

from circpc_core.angles import Floats
from circpc_core.data.covariates import Covariate
from circpc_core.data.dependence import centred, turns_within, von_mises_scores

_MOST_LEVELS = 100


def with_total(weights: Floats, total: float) -> Floats:
    """Scaled to the nearest whole total, and a hair over, so that truncating their sum loses nothing."""
    return weights * (max(1, round(total)) * (1 + 1e-12) / weights.sum())


def effective_size(weights: Floats, scores: Floats) -> float:
    """The total at which a likelihood is as wide as the worst served of these scores' weighted sums.

    For a constant score this is Kish's size, which is never exceeded.
    """
    weights = weights / weights.max()
    squares = np.vstack([np.ones(len(weights)), centred(scores, None, weights) ** 2])
    squares = squares[squares @ weights**2 > 1e-24]
    return float(weights.sum() * (squares @ weights / (squares @ weights**2)).min())


def as_counts(angles: Floats, weights: Floats) -> Floats:
    """Where the heavy rows are also the far-flung ones, they are worth fewer than Kish's size says."""
    weights = weights / weights.max()
    return with_total(weights, effective_size(weights, von_mises_scores(turns_within(angles, None, weights))))


def size_for(weights: Floats, column: Covariate) -> float:
    """What the rows are worth to the effect of a column, which may rest on a few heavy ones."""
    if column.kind == "factor":
        design = column.values == np.arange(min(len(column.levels), _MOST_LEVELS))[:, None]
    else:
        design = (
            [np.cos(column.values), np.sin(column.values)] if column.kind == "cyclic" else [column.values]
        )
    scores = np.array(design, float)
    return effective_size(weights, scores / (np.abs(scores).max(1, keepdims=True) + 1e-300))
