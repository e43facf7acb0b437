"""Expectation propagation (Minka 2001) at the nodes where few angles are expected.

There the likelihood is a wall: it bounds the log density above, and leaves it free below. The curvature at the
mode, which rests against the wall, makes the posterior look far narrower than it is.
"""

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.curve.target import Target

_GRID = np.linspace(-5, 5, 41)
_SWEEPS, _DAMPING = 6, 0.5
# A node is a wall if it expects fewer angles than this.
_FEW = 3.0


class Walls:
    """With a free intercept the normaliser is a sum over the nodes, each of −expected × (exp d − 1 − d) for a
    change d in its log density. Each wall's term has a stand-in, `pulls` × d − `stiffnesses` × d² / 2.
    """

    def __init__(self, target: Target, at: Floats, gradient: Floats, curvature: Floats) -> None:
        expected = target.expected(at)
        is_wall = target.is_open & (expected < _FEW)
        centred = target.functions[is_wall] - expected @ target.functions / target.worth
        self.functions, self.expected = (
            np.pad(centred, ((0, 0), (0, 1)), constant_values=1),
            expected[is_wall],
        )
        self.stiffnesses, self.pulls = self.expected.copy(), np.zeros(len(centred))
        self._at, self._gradient, self._curvature = (
            np.append(at, 0),
            np.append(gradient, 0),
            np.pad(curvature, (0, 1)),
        )
        self._curvature[-1, -1] = target.worth

    def _whole(self) -> tuple[Floats, Floats]:
        extra = (self.functions.T * (self.stiffnesses - self.expected)) @ self.functions
        return self._gradient + self.pulls @ self.functions, self._curvature + extra

    def slopes(self, precisions: Floats) -> tuple[Floats, Floats]:
        """The stand-in's gradient at the mode and its curvature, after some sweeps under these normal priors."""
        precisions = np.append(precisions, 0)
        for _ in range(_SWEEPS):
            gradient, curvature = self._whole()
            spread = self.functions @ np.linalg.inv(curvature + np.diag(precisions))
            means = spread @ (gradient - precisions * self._at)
            variances = np.abs(np.einsum("ij,ij->i", spread, self.functions))
            d = means[:, None] + np.sqrt(variances)[:, None] * _GRID
            true = self.expected[:, None] * (d - np.expm1(np.minimum(d, 650)))
            heights = true - d * (self.pulls[:, None] - self.stiffnesses[:, None] * d / 2) - _GRID**2 / 2
            weights = np.exp(np.maximum(heights - heights.max(1, keepdims=True), -50))
            total, first, second = (weights @ np.vander(_GRID, 3, True)).T
            shift = first / total
            ratio = np.maximum(second / total - shift**2, 0.05)
            stiffer = np.maximum((1 / ratio - 1) / variances, -self.stiffnesses)
            self.pulls += _DAMPING * (
                stiffer * means + shift * np.sqrt(variances) * (1 / variances + stiffer)
            )
            self.stiffnesses += _DAMPING * stiffer
        gradient, curvature = self._whole()
        shared = curvature[-1, :-1] / curvature[-1, -1]
        return gradient[:-1] - shared * gradient[-1], curvature[:-1, :-1] - np.outer(
            shared, curvature[-1, :-1]
        )
