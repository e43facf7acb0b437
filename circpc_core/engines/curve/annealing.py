"""Sequential Monte Carlo from the curve's proposal to its posterior, for when one weighing cannot bridge them.

Where the circle is empty, the data bound the log density above but not below, and no Gaussian fits that. So the
weights come in by degrees, and the points move between one degree and the next.
"""

import math

import numpy as np
from scipy.optimize import brentq

from circpc_core.angles import Floats
from circpc_core.engines.curve.proposal import CurveProposal
from circpc_core.engines.curve.target import Target, coefficients_at
from circpc_core.engines.importance.sampler import EFFECTIVE, Unsettled, Weighed
from circpc_core.engines.posterior import DRAWS
from circpc_core.engines.progress import Progress
from circpc_core.special.pareto import PARETO_LIMIT, smoothed
from circpc_core.special.sums import log_sum_exp

_POINTS = 500
# Each weighing leaves this share of the points effective.
_KEPT = 0.6
# Points have moved enough once they are no more correlated than this with where they were.
_MIXED = (DRAWS - EFFECTIVE) / (DRAWS + EFFECTIVE)
_MOST_LEAPS, _MOST_MOVES = 25, 120


class _Swarm:
    """Points as outer parts and standard values, whose density is the proposal's times weight ** `power`."""

    def __init__(self, target: Target, proposal: CurveProposal, rng: np.random.Generator) -> None:
        self.target, self.proposal, self.rng = target, proposal, rng
        self.outer = proposal.outer.draw(_POINTS, rng)
        self.standard = rng.standard_normal((_POINTS, target.basis.size - 2))
        self.ratios = self._ratios(self.outer, self.standard)
        self.power, self.step, self.stride, self.moves = 0.0, 0.3, 0.5, 0

    def _ratios(self, outer: Floats, standard: Floats) -> Floats:
        points, log_q = self.proposal.placed(outer, standard)
        return np.fmax(self.target.log_joint(points) - log_q, -1e100)

    def _try(self, outer: Floats, standard: Floats, log_odds: Floats | float) -> float:
        """Metropolis's rule, given the odds apart from the weights. The share that moved."""
        ratios = self._ratios(outer, standard)
        moved = np.log(self.rng.random(_POINTS)) < log_odds + self.power * (ratios - self.ratios)
        self.outer[moved], self.standard[moved], self.ratios[moved] = (
            outer[moved],
            standard[moved],
            ratios[moved],
        )
        return float(moved.mean())

    def _move_harmonics(self) -> None:
        """Hamiltonian Monte Carlo, scaled to the swarm's own covariance."""
        normals, points = self.proposal.normals(self.outer), np.hstack([self.outer, self.standard])
        coefficients, precisions = coefficients_at(points), self.outer[:, :1] ** -6
        values, vectors = np.linalg.eigh(np.cov(self.standard.T))
        # Variances near 1 are the proposal's, and only noise sets them apart.
        factor = vectors * np.sqrt(np.where(np.abs(np.log(np.abs(values) + 1e-9)) < 1, 1, values + 1e-4))

        def force(standard: Floats) -> Floats:
            coefficients[:, 2:] = normals.means + normals.scaled(standard)
            slopes = self.target.gradients(coefficients)[:, 2:] - precisions * coefficients[:, 2:]
            return (self.power * normals.scaled(slopes) - (1 - self.power) * standard) @ factor

        steps = self.step * self.rng.uniform(0.4, 1.4, (_POINTS, 1))
        at, first = self.standard, self.rng.standard_normal(self.standard.shape)
        speed = first + steps / 2 * force(at)
        for left in reversed(range(min(math.ceil(1.4 / self.step), _MOST_LEAPS))):
            at = at + steps * speed @ factor.T
            speed += steps * force(at) / (1 if left else 2)
        log_odds = (self.standard**2 + first**2 - at**2 - speed**2).sum(1) / 2
        self.step *= math.exp(self._try(self.outer, at, log_odds) - 0.7)

    def _move_outer(self) -> None:
        """A fresh draw, and a step along the difference between two other points."""
        mixture = self.proposal.outer
        self._try(mixture.draw(_POINTS, self.rng), self.standard, 0.0)
        one, other = self.outer[self.rng.integers(_POINTS, size=(2, _POINTS))]
        outer = self.outer + self.stride * self.rng.standard_normal((_POINTS, 1)) * (one - other)
        log_odds = mixture.log_density(outer) - mixture.log_density(self.outer)
        self.stride *= math.exp(self._try(outer, self.standard, log_odds) - 0.35)

    def mix(self) -> float:
        """Move until the weights and σ have forgotten where they were. The correlation that is left."""
        before = self.ratios.copy(), self.outer[:, 0].copy()
        while True:
            self._move_harmonics()
            self._move_outer()
            self._move_outer()
            self.moves += 1
            pairs = zip(before, (self.ratios, self.outer[:, 0]), strict=True)
            left = max(float(np.corrcoef(np.argsort(pair).argsort()).min()) for pair in pairs)
            if left < _MIXED or self.moves > _MOST_MOVES:
                return left


def _share(log_weights: Floats) -> float:
    weights = np.exp(log_weights - log_weights.max())
    return float(weights.mean() ** 2 / (weights**2).mean())


def annealed(
    target: Target, proposal: CurveProposal, rng: np.random.Generator, progress: Progress
) -> Weighed:
    with np.errstate(all="ignore"):
        swarm, log_evidence, variance = _Swarm(target, proposal, rng), 0.0, 0.0
        while swarm.power < 1:
            progress("Weighing draws", swarm.power)
            rise, is_possible = 1 - swarm.power, swarm.ratios > -1e100
            ratios = swarm.ratios[is_possible]
            if _share(rise * ratios) < _KEPT and swarm.moves <= _MOST_MOVES:
                rise = math.exp(
                    brentq(lambda own, x=ratios: _share(math.exp(own) * x) - _KEPT, -250, math.log(rise))
                )
            k = float(smoothed(rise * ratios[None])[1][0])
            # The tail's shape falls with the rise, and the last weighing's is the one that is judged.
            if k >= PARETO_LIMIT and swarm.moves <= _MOST_MOVES:
                rise /= 2
            log_weights = np.where(is_possible, rise * swarm.ratios, -1e300)
            total = float(log_sum_exp(log_weights))
            log_evidence += total - math.log(_POINTS)
            variance += (1 / _share(log_weights) - 1) / _POINTS
            kept = rng.choice(_POINTS, _POINTS, p=np.exp(log_weights - total))
            swarm.outer, swarm.standard, swarm.ratios = (
                swarm.outer[kept],
                swarm.standard[kept],
                swarm.ratios[kept],
            )
            swarm.power = 1.0 if rise == 1 - swarm.power else swarm.power + rise
            swarm.mix()
        points, left = [], []
        for _ in range(DRAWS // _POINTS):
            left.append(max(swarm.mix(), 0))
            points.append(proposal.placed(swarm.outer, swarm.standard)[0])
    effective = DRAWS * (1 - np.mean(left)) / (1 + np.mean(left))
    # Points that are still correlated make each weighing's error larger.
    se = math.sqrt(variance * DRAWS / effective) if effective > 0 else math.inf
    found = Weighed(
        rng.permutation(np.vstack(points)),
        log_evidence,
        se,
        float(effective),
        k,
        swarm.moves * _POINTS,
        "sequential Monte Carlo",
    )
    if swarm.moves > _MOST_MOVES:
        raise Unsettled(found)
    return found
