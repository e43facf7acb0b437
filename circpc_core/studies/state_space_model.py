"""The state-space model of the learning-rate paper (section 5.3), by quadrature.

Hidden states follow an AR(1) process in blocks of six, and each is seen with noise. A block's first and
last states, its anchors, are known, and their readings are trusted. The model gives the four readings
between them the same noise SD φ, with φ² ~ InvGamma(2, 1). Given the anchors, blocks are independent.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from circpc_core.angles import Floats, floats
from circpc_core.generalised.calibration import pooled_score, product_score, waic_score
from circpc_core.generalised.calibration.scores import log_predictive
from circpc_core.generalised.calibration.spline import basis
from circpc_core.special.sums import log_sum_exp
from circpc_core.studies.beta_loss import normal_beta_loss
from circpc_core.studies.replicates import condensed

PERSISTENCE, STEP_SD, HIDDEN = 0.5, 0.7, 4

_NEIGHBOURS = np.eye(HIDDEN, k=1) + np.eye(HIDDEN, k=-1)
# Of a block's hidden states, given its anchors.
COVARIANCE = STEP_SD**2 * np.linalg.inv((1 + PERSISTENCE**2) * np.eye(HIDDEN) - PERSISTENCE * _NEIGHBOURS)
_SPREADS, _DIRECTIONS = np.linalg.eigh(COVARIANCE)
# The β-loss is costly and smooth in φ², so it is splined from these, which span any posterior here.
_COARSE = np.geomspace(0.03, 30, 20)


@dataclass(frozen=True, eq=False)
class StateSpaceFit:
    """Surfaces take η, or η and b. New points are blocks, each given as its value of `squares`.

    `squares` is each block's sum of squared anchor errors, and `residuals` is (block, 4): the other readings
    less what the anchors predict. `most_scored` is the largest pooled set that the nodes must resolve.
    """

    squares: Floats
    residuals: Floats
    most_scored: int = 0

    def _variances(self, axes: Sequence[Floats]) -> Floats:
        low, high = (-8, 7) if len(axes) == 1 else np.log(_COARSE[[0, -1]])
        step = min(0.05, 1 / np.sqrt(3 * len(self.squares) + self.most_scored))
        return np.exp(np.arange(low, high, step))

    def _tempered(self, variances: Floats, etas: Floats) -> Floats:
        """log ∫ likelihood^η over the hidden states, less a constant."""
        eta, blocks = etas[:, None, None], len(self.residuals)
        totals = eta * _SPREADS + variances[:, None]
        squares = ((self.residuals @ _DIRECTIONS) ** 2).sum(0)
        return (
            blocks * ((1 - eta) * np.log(variances[:, None]) - np.log(totals)) - eta * squares / totals
        ).sum(-1) / 2

    @cached_property
    def _chain(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Nodes for a hidden state's departure, with the chain's first, middle and last steps on them."""
        reach = max(3.6, np.abs(self.residuals).max() + 0.6)
        states = np.arange(-reach, reach + 0.2, 0.2)
        first, middle, last = (
            np.exp(-((step / STEP_SD) ** 2) / 2)
            for step in (states, states - PERSISTENCE * states[:, None], PERSISTENCE * states)
        )
        return states, first, middle, last

    def _robust(self, etas: Floats, b: float) -> Floats:
        """log ∫ exp(−η × β-loss) over the hidden states, by the forward algorithm, as (η, coarse φ²)."""
        states, first, middle, last = self._chain
        losses = normal_beta_loss(self.residuals.T[:, None, :, None] - states, _COARSE[:, None, None], b)
        least = losses.min(-1, keepdims=True)
        excess, results = losses - least, []
        for eta in etas:
            factors = np.exp(np.maximum(-eta * excess, -150))
            forward = first * factors[0]
            for factor in factors[1:]:
                forward = forward @ middle * factor
            results.append(np.log(forward @ last).sum(1))
        return np.array(results) - np.outer(etas, least.sum((0, 2, 3)))

    def log_weights(self, *axes: Floats) -> tuple[Floats, Floats]:
        """The posterior of φ², unnormalised, on nodes that are evenly spaced in its log; and those nodes."""
        variances = self._variances(axes)
        anchors = -(2 + len(self.squares)) * np.log(variances) - (1 + self.squares.sum() / 2) / variances
        if len(axes) == 1:
            return anchors + self._tempered(variances, axes[0]), variances
        coarse = np.stack([self._robust(axes[0], b) for b in axes[1]], 1)
        return anchors + coarse @ basis(_COARSE, variances, 5).T, variances

    def _terms(self, squares: Floats, axes: Sequence[Floats]) -> tuple[Floats, Floats, Floats]:
        log_weights, variances = self.log_weights(*axes)
        nodes, counts = condensed(np.log1p(squares))
        return log_weights, _log_lik(np.expm1(nodes), variances), counts

    def product(self, points: Floats, /, *axes: Floats) -> Floats:
        return product_score(*self._terms(points, axes))

    def pooled(self, points: Floats, /, *axes: Floats) -> Floats:
        return pooled_score(*replace(self, most_scored=points.shape[-1])._terms(points, axes))

    def waic(self, *axes: Floats) -> Floats:
        return waic_score(*self._terms(self.squares, axes))

    def log_predictive(self, *axes: Floats) -> Floats:
        log_weights, variances = self.log_weights(*axes)
        squares = np.geomspace(1e-4, 300, 50)
        return log_predictive(log_weights, _log_lik(squares, variances) + np.log(squares))

    def _weights(self, point: Sequence[float]) -> tuple[Floats, Floats]:
        log_weights, variances = self.log_weights(*floats(point)[:, None])
        return np.exp(log_weights.ravel() - log_sum_exp(log_weights.ravel())), variances

    def noise_density(self, *point: float) -> pd.DataFrame:
        """The posterior density of φ at one η, or one η and b."""
        weights, variances = self._weights(point)
        sds = np.sqrt(variances)
        table = pd.DataFrame({"phi": sds, "density": weights / (sds * np.log(sds[1] / sds[0]))})
        return table[weights > 1e-7 * weights.max()].reset_index(drop=True)

    def summary(self, *point: float) -> dict[str, float]:
        weights, variances = self._weights(point)
        mean = float(weights @ np.sqrt(variances))
        return {"phi_mean": mean, "phi_sd": float(np.sqrt(weights @ variances - mean**2))}

    def hidden_states(self, *point: float) -> tuple[Floats, Floats]:
        """The second stage: the mean and SD of each hidden state's departure from its anchors' prediction."""
        weights, variances = self._weights(point)
        gains = _SPREADS / (_SPREADS + variances[:, None])
        means = (self.residuals @ _DIRECTIONS * gains[:, None]) @ _DIRECTIONS.T
        mean = np.tensordot(weights, means, 1)
        within = weights @ (gains * variances[:, None]) @ _DIRECTIONS.T**2
        return mean, np.sqrt(within + np.tensordot(weights, (means - mean) ** 2, 1))


def _log_lik(squares: Floats, variances: Floats) -> Floats:
    return -np.log(2 * np.pi * variances)[:, None] - squares / (2 * variances[:, None])
