"""Weighing a proposal's points against a posterior until enough count, or giving up so that Stan can take over."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.importance.proposal import Proposal
from circpc_core.engines.posterior import DRAWS, Posterior
from circpc_core.engines.progress import Progress, silent
from circpc_core.special.pareto import PARETO_LIMIT, smoothed
from circpc_core.special.sums import log_sum_exp

EFFECTIVE = 1000
# While fewer than this share of its points count, a proposal is refitted before more are drawn from it.
_EFFICIENT = 0.2
_MOST_REFITS = 5
_MOST_POINTS = 60_000


@dataclass(frozen=True, eq=False)
class Weighed:
    """Points resampled to equal weights, in random order, with what their weights showed."""

    points: Floats
    log_evidence: float
    # Of the log evidence.
    se: float
    effective: float
    pareto_k: float
    proposed: int
    method: str = "importance sampling"

    engine = "quick"
    chains = Posterior.chains

    @property
    def steps(self) -> dict[str, np.ndarray]:
        return {}

    def diagnostics(self, parameters: Mapping[str, Floats]) -> dict[str, Any]:
        weights = {"ess_bulk": self.effective, "pareto_k": self.pareto_k}
        return {"method": self.method, "draws": len(self.points), "proposed": self.proposed} | weights

    def warnings(self, diagnostics: Mapping[str, Any], remedy: str) -> list[str]:
        return []

    def mcse(self, values: Floats) -> float:
        return float(values.std()) / math.sqrt(self.effective)


class Unsettled(Exception):
    """No proposal came close enough to the posterior for its weights to be trusted. `best` is the last try."""

    def __init__(self, best: Weighed) -> None:
        self.best = best


def _resampled(weights: Floats, size: int, rng: np.random.Generator) -> np.ndarray:
    """Systematically, which adds the least noise."""
    places = np.searchsorted(np.cumsum(weights), (np.arange(size) + rng.random()) / size)
    return rng.permutation(np.minimum(places, len(weights) - 1))


def importance_sample(
    log_joint: Callable[[Floats], Floats],
    proposal: Proposal,
    rng: np.random.Generator,
    progress: Progress = silent,
    batch: int = 2000,
    size: int = DRAWS,
) -> Weighed:
    """`size` points that are worth at least `EFFECTIVE` independent ones. `log_joint` is −∞ off its support."""
    points, ratios, refits, more = np.empty((0, 0)), np.empty(0), 0, batch
    while True:
        progress("Weighing draws", None)
        new = proposal.draw(more, rng)
        points = np.vstack([points, new]) if len(ratios) else new
        ratios = np.append(
            ratios, np.nan_to_num(log_joint(new) - proposal.log_density(new), nan=-1e100, neginf=-1e100)
        )
        (log_weights,), (k,) = smoothed(ratios[None])
        weights, count = np.exp(log_weights), len(ratios)
        share, chosen = 1 / (weights @ weights) / count, _resampled(weights, size, rng)
        # What is left after resampling: repeats of one point count once.
        effective = size**2 / float((np.bincount(chosen) ** 2).sum())
        mean, se = float(log_sum_exp(ratios)) - math.log(count), math.sqrt(max(1 / share - 1, 0) / count)
        found = Weighed(points[chosen], mean, se, effective, float(k), count)
        if k < PARETO_LIMIT and effective >= EFFECTIVE:
            return found
        if (share < _EFFICIENT or k >= PARETO_LIMIT) and refits < _MOST_REFITS:
            proposal, ratios, more = proposal.refitted(points, weights), np.empty(0), batch
            refits += 1
        elif count + (more := max(round(1.25 * EFFECTIVE / share) - count, count // 4)) > _MOST_POINTS:
            raise Unsettled(found)
