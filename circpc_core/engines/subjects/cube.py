"""The integral over the concentration z within subjects, their agreement w and the common direction μ."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.pointwise import Pointwise
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.subjects.axis import Axis, Tabulated
from circpc_core.engines.subjects.factors import Subjects
from circpc_core.errors import InputError
from circpc_core.special.sums import log_sum_exp

Z, W, MU = range(3)
_MOST_PASSES, _MOST_NODES, _MOST_ALONG_Z = 40, 1_500_000, 300
# By then the axes are where the posterior is, if not yet fine enough.
_FIRST_PASSES = 4
# Leaving out a subject that sways the posterior by more nats than this may move it off the axes.
_SWAYING, _MOST_REFITS = 0.3, 12
_MANY = 200

LogPriors = Sequence[Callable[[Floats], Floats]]


@dataclass(frozen=True, eq=False)
class Cube:
    """`log_shares` is each node's share of the posterior, shaped (z, w, μ)."""

    subjects: Subjects
    log_priors: LogPriors
    axes: Sequence[Axis]
    log_shares: Floats
    log_evidence: float

    @cached_property
    def masses(self) -> list[Floats]:
        shares = np.exp(self.log_shares)
        return [shares.sum(others) for others in ((W, MU), (Z, MU), (Z, W))]

    @property
    def error(self) -> float:
        return max(axis.error(own) for axis, own in zip(self.axes, self.masses, strict=True)) ** 2

    def marginal(self, along: int) -> Tabulated:
        return self.axes[along].marginal(self.masses[along])

    def drawn(self, size: int, rng: np.random.Generator) -> list[Floats]:
        """Draws of z, w and μ."""
        running = np.cumsum(np.exp(self.log_shares))
        chosen = np.searchsorted(running, rng.random(size) * running[-1])
        each = zip(self.axes, self.masses, np.unravel_index(chosen, self.log_shares.shape), strict=True)
        return [
            axis.drawn(own, cells, rng) if len(own) > 1 else axis.nodes[cells] for axis, own, cells in each
        ]

    def pointwise(self, predicted: Subjects) -> Pointwise:
        """By subject. `predicted` has the same subjects under the ordinary likelihood."""
        # Among many subjects none has much say, so every other node serves to average what one predicts.
        kept = slice(None, None, 1 + (len(self.subjects.labels) > _MANY))
        nodes, shares = [axis.nodes[kept] for axis in self.axes], self.log_shares[kept, kept, kept]
        by_z, parts = shares.reshape(len(shares), -1) - log_sum_exp(shares.ravel()), []
        along_z, pairs = log_sum_exp(by_z), _pairs(nodes[W], nodes[MU])
        for z, log_shares in zip(nodes[Z].tolist(), by_z - along_z[:, None], strict=True):
            log_f = self.subjects.log_factors(z, *pairs).T
            log_p = log_f if predicted is self.subjects else predicted.log_factors(z, *pairs).T
            parts.append([*Pointwise.average(log_p, log_shares, log_f), np.exp(log_shares) @ log_f])
        *averages, mean_log_f = np.stack(parts, 1)
        found = Pointwise(*averages).mix(along_z)
        sway = found.log_removed + np.exp(along_z) @ mean_log_f
        for index in np.argsort(-sway)[:_MOST_REFITS].tolist():
            if len(sway) == 1:
                found.log_removed[index] = -self.log_evidence
            elif sway[index] > _SWAYING:
                try:
                    others = integrated(self.subjects, self.log_priors, self.axes, without=index).log_evidence
                except InputError:
                    others = math.nan
                found.log_removed[index] = others - self.log_evidence
        return found


def _pairs(w: Floats, mu: Floats) -> list[Floats]:
    return [own.ravel() for own in np.meshgrid(w, mu, indexing="ij")]


def integrated(
    subjects: Subjects,
    log_priors: LogPriors,
    axes: Sequence[Axis],
    progress: Progress = silent,
    without: int | None = None,
) -> Cube:
    """On axes that start as these, and move until they resolve the posterior."""
    counted = (np.arange(len(subjects.labels)) != without).astype(float)
    for passes in range(_MOST_PASSES):
        z, w, mu = (axis.nodes for axis in axes)
        if len(z) * len(w) * len(mu) > _MOST_NODES or len(z) > _MOST_ALONG_Z:
            break
        slices, pairs = [], _pairs(w, mu)
        for node in z.tolist():
            progress("Fitting", None)
            slices.append((counted @ subjects.log_factors(node, *pairs)).reshape(len(w), len(mu)))
        each = zip(axes, log_priors, strict=True)
        on_z, on_w, on_mu = (
            np.maximum(prior(axis.nodes), -1e30) + np.log(axis.weights) for axis, prior in each
        )
        log_masses = np.array(slices) + on_z[:, None, None] + on_w[:, None] + on_mu
        log_total = float(log_sum_exp(log_masses.ravel()))
        cube = Cube(subjects, log_priors, axes, log_masses - log_total, log_total)
        better = [axis.refined(own) for axis, own in zip(axes, cube.masses, strict=True)]
        is_cut_off = cube.masses[Z][z > subjects.ceiling - 0.5].sum() > 1e-4 and not subjects.has_known_tail
        if is_cut_off and (passes >= _FIRST_PASSES or not any(better)):
            break
        if not any(better):
            return cube
        axes = [new or old for new, old in zip(better, axes, strict=True)]
    if subjects.likelihood.beta > 1:
        raise InputError(
            "With so few different angles in each subject, the β-loss rewards an ever sharper peak on one of them. "
            "Use a β nearer to 1."
        )
    raise InputError(
        "The angles within each subject are too alike for the two-level model to be computed. If a subject's rows "
        "only repeat one measurement, keep one of them. Otherwise check the unit and the resolution."
    )
