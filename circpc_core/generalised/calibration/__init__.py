"""Learning one or two hyperparameters s from held-out data, for any model. docs/calibration.md has examples.

A model is a few *surfaces*. A surface takes one 1-D array for each hyperparameter and returns its
values on the lattice that they span, shaped `(len(etas),)` or `(len(etas), len(bs))`. It is called a
few times, each time with many new points, and only inside the hyperparameters' ranges (never at 0).
"""

from circpc_core.generalised.calibration.hyperparameters import (
    Edge,
    Hyperparameter,
    influence,
    learning_rate,
    robustness,
)
from circpc_core.generalised.calibration.lattice import Lattice
from circpc_core.generalised.calibration.model import TARGETS, Calibration, Model, calibrate
from circpc_core.generalised.calibration.posterior import Hyperposterior, Marginal, hyperposterior, optimum
from circpc_core.generalised.calibration.risk import RiskRatio, risk_ratios
from circpc_core.generalised.calibration.scores import pooled_score, product_score, waic_score
from circpc_core.generalised.calibration.spline import Noisy, Surface

__all__ = [
    "TARGETS",
    "Calibration",
    "Edge",
    "Hyperparameter",
    "Hyperposterior",
    "Lattice",
    "Marginal",
    "Model",
    "Noisy",
    "RiskRatio",
    "Surface",
    "calibrate",
    "hyperposterior",
    "influence",
    "learning_rate",
    "optimum",
    "pooled_score",
    "product_score",
    "risk_ratios",
    "robustness",
    "waic_score",
]
