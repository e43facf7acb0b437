"""LOO and WAIC of a regression, by row or by subject, without ever holding a rows × draws matrix."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.pointwise import Pointwise
from circpc_core.engines.regression.target import Target
from circpc_core.engines.regression.weighing import Approximation
from circpc_core.special.pareto import PARETO_LIMIT, smoothed
from circpc_core.special.sums import log_sum_exp

_BLOCK = 200_000
# Weights whose log varies less than this need no smoothing. Past the second, they may fail without showing it.
_STEADY, _WILD = 0.02, 2.0
# Nanoseconds for refits, each of which takes about this many points, and some time of its own.
_PATIENCE, _POINTS, _OVERHEAD = 2e10, 2500, 4e7


class LeftOut(NamedTuple):
    """Each unit's averages and Pareto k, and each draw's influence on the LOO total."""

    averages: Pointwise
    pareto_k: Floats
    influence: Floats


def _units(target: Target, points: Floats) -> Iterable[tuple[Floats, Floats, Floats]]:
    """Some units at a time: their log density and their factor in the posterior by draw, and their counts."""
    likelihood, counts, eta = target.likelihood, target.sample.weights, target.model.loss.eta
    if likelihood.subjects is not None:
        log_f = likelihood.by_unit(points)
        log_p = log_f if eta == 1 else replace(likelihood, weights=counts).by_unit(points)
        yield log_p, log_f, np.ones(log_p.shape[1])
        return
    for first in range(0, len(counts), size := max(_BLOCK // len(points), 1)):
        log_p = likelihood.by_row(points, rows := slice(first, first + size))
        yield log_p, log_p * (eta * np.minimum(counts[rows], 1)), counts[rows]


def _weighed(target: Target, points: Floats) -> LeftOut:
    equal, influence, parts = np.full(len(points), -np.log(len(points))), np.zeros(len(points)), []
    for log_p, log_f, counts in _units(target, points):
        own, k = Pointwise.average(log_p, equal, log_f), np.zeros(len(counts))
        if (varies := log_f.var(0) > _STEADY).any():
            log_weights, k[varies] = smoothed(-log_f.T[varies])
            loo = log_sum_exp(log_weights + log_p.T[varies])
            own.log_removed[varies] = own.log_replaced[varies] - loo
        influence += (np.exp(-log_f - log_sum_exp(-log_f, 0)) * len(points) - 1) @ counts
        parts.append([*own, np.where(log_f.var(0) > _WILD, np.maximum(k, 1), k)])
    *averages, k = np.concatenate(parts, 1)
    return LeftOut(Pointwise(*averages), k, influence)


def left_out(fitted: Approximation, points: Floats, log_evidence: Callable[[], float]) -> LeftOut:
    """From whole `points` of the posterior. Where their weights fail, the model is fitted again without the unit.

    A unit that was refitted has a k of 0. If time runs out, the worst have been dealt with first.
    """
    target, rng = fitted.target, np.random.default_rng(0)
    found, likelihood = _weighed(target, points), target.likelihood
    most = int(_PATIENCE / (_POINTS * target.work / 4 + _OVERHEAD))
    failed = np.flatnonzero(found.pareto_k > PARETO_LIMIT)
    for unit in failed[np.argsort(-found.pareto_k[failed])[:most]]:
        weights = likelihood.weights.copy()
        if likelihood.subjects is None:
            weights[unit] = max(weights[unit] - target.model.loss.eta, 0)
        else:
            weights[likelihood.subjects == unit] = 0
        without = fitted.evidence_of(target.weighted(weights), log_evidence(), rng)[0]
        found.averages.log_removed[unit], found.pareto_k[unit] = without - log_evidence(), 0
    return found
