"""What the learning-rate studies share: a model from two fits, and risk ratios over replicated data."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.polynomial.chebyshev import chebvander

from circpc_core.angles import Floats
from circpc_core.engines.progress import Progress
from circpc_core.errors import InputError, choose
from circpc_core.generalised.calibration import (
    Calibration,
    Hyperparameter,
    Lattice,
    Model,
    calibrate,
    risk_ratios,
)
from circpc_core.special.chebyshev import rule

ESTIMATORS = {name: name for name in ("estimate", "mean", "mode", "waic", "kl", "harmonic")}
_CONDENSED = 33


class Scorer(Protocol):
    """A fit that scores new trusted points at a lattice. Rows of a 2-D array are separate sets."""

    def product(self, points: Floats, /, *axes: Floats) -> Floats: ...
    def pooled(self, points: Floats, /, *axes: Floats) -> Floats: ...


def check_sizes(least: int = 1, most: int = 1_000_000, /, **sizes: int) -> None:
    for name, size in sizes.items():
        if not (isinstance(size, int | np.integer) and least <= size <= most):
            raise InputError(f"`{name}` cannot be {size}. Give a whole number from {least} to {most:,}.")


def generator(seed: int) -> np.random.Generator:
    check_sizes(0, 2**63, seed=seed)
    return np.random.default_rng(seed)


def condensed(points: Floats) -> tuple[Floats, Floats]:
    """A few nodes and counts, as (node) or (node, set), that sum any smooth function as the points do."""
    low, high = points.min(), points.max() + 1e-3
    chebyshev = rule(_CONDENSED)
    moments = chebvander(2 * (points - low) / (high - low) - 1, _CONDENSED - 1).sum(-2)
    return low + (high - low) * (chebyshev.points + 1) / 2, chebyshev.to_series @ moments.T


def held_out_model(
    hyperparameters: Sequence[Hyperparameter], training: Scorer, held_out: Floats, **optional: Any
) -> Model[Any]:
    scores = partial(training.product, held_out), partial(training.pooled, held_out)
    return Model(tuple(hyperparameters), *scores, **optional)


def each_replicate(count: int, seed: int, progress: Progress) -> Iterator[np.random.Generator]:
    """A generator for each, so that a longer study starts with the replicates of a shorter one."""
    check_sizes(1, 100_000, replicates=count)
    parent = generator(seed)
    for index in range(count):
        progress(f"Replicate {index + 1} of {count}", index / count)
        yield parent.spawn(1)[0]
    progress("Finished", 1.0)


@dataclass(frozen=True)
class Replicate:
    """One data set: its model, the fit to its training and held-out parts together, and test sets."""

    model: Model[Any]
    whole: Scorer
    tests: Floats
    lattice: Lattice | None = None


def risk_table(
    replicates: Iterator[Replicate], targets: Sequence[str], estimators: Sequence[str]
) -> pd.DataFrame:
    """A row for each replicate, target and estimator that has a value, with its risk ratios.

    `ratio_bayes` is the mean over test sets of the predictive ratio against Bayes, and `gain_bayes` the mean
    of its log. The same go for the cut.
    """
    rows = []
    for index, replicate in enumerate(replicates):
        for target in targets:
            result = calibrate(replicate.model, target, replicate.lattice)
            test_score = _remembered(partial(getattr(replicate.whole, target), replicate.tests))
            for estimator in estimators:
                if point := getattr(result, choose(ESTIMATORS, estimator, "estimator")):
                    row = {"replicate": index, "target": target, "estimator": estimator, **point}
                    for label, risk in risk_ratios(test_score, point).items():
                        row |= {f"ratio_{label}": risk.ratio, f"gain_{label}": risk.mean_log}
                    rows.append(row)
    return pd.DataFrame(rows)


def _remembered(score: Callable[..., Floats]) -> Callable[..., Floats]:
    """Every estimator is set against the same references, which need scoring only once."""
    at_point = cache(lambda *point: score(*np.array(point)[:, None]))
    return lambda *axes: at_point(*np.concatenate(axes))


def summarise_risks(table: pd.DataFrame) -> pd.DataFrame:
    """Over replicates: median estimates and ratios, and mean gains with their standard errors."""
    groups = table.drop(columns="replicate").groupby(["target", "estimator"], sort=False)
    gains = [column for column in table if column.startswith("gain_")]
    parts = [groups.size().rename("replicates"), groups.median().drop(columns=gains)]
    return pd.concat([*parts, groups[gains].mean(), groups[gains].sem().add_suffix("_se")], axis=1)


def posterior_table(results: Mapping[tuple[str, int], Calibration[Any]]) -> pd.DataFrame:
    """A row for each target, held-out size and hyperparameter."""
    return pd.DataFrame(
        {"target": target, "held_out": size, "hyperparameter": name, **summary}
        for (target, size), result in results.items()
        for name, summary in result.posterior.summary().items()
    )


def as_held_out_grows(
    model: Callable[[int], Model[Any]], sizes: Sequence[int], progress: Progress
) -> dict[tuple[str, int], Calibration[Any]]:
    results: dict[tuple[str, int], Calibration[Any]] = {}
    for index, size in enumerate(sizes):
        progress(f"Holding out {size:,}", index / len(sizes))
        own = model(size)
        results |= {(target, size): calibrate(own, target) for target in ("product", "pooled")}
    return results
