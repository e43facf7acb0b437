"""Learning one or two hyperparameters s from held-out data, for any model.

A model is a few *surfaces*. A surface takes one 1-D array for each hyperparameter and returns its
values on the lattice that they span, shaped `(len(etas),)` or `(len(etas), len(bs))`. It is called a
few times, each time with many new points, and only inside the hyperparameters' ranges (never at 0).
A surface that is a Monte Carlo estimate returns `Noisy(values, errors)`, and is smoothed.

    model = Model(
        (learning_rate(), robustness().bounded(lower=0.4, why="the posterior is improper below it")),
        product=lambda etas, bs: ...,  # Σⱼ countⱼ log p_s(yⱼ | x)
        pooled=lambda etas, bs: ...,  # log p_s(y | x)
        waic=lambda etas, bs: ...,  # optional: WAIC's estimate of the ELPD, so higher is better
        log_predictive=lambda etas, bs: ...,  # optional, for the KL estimator: see `Model`
        refit=lambda eta, b: ...,  # optional: the fit to all the data
    )
    result = calibrate(model, "product", progress=progress)
    result.posterior["eta"]  # a Marginal: mean, sd, mode, edge, quantile(q), cdf(x), grid, density
    result.posterior.grids, result.posterior.density  # for contours
    result.posterior.summary()  # {"eta": {"mean", "sd", "mode", "q05", "q50", "q95", "edge"}, "b": …}
    result.posterior.informative  # False when the held-out data are too few to tell
    result.estimate  # {"eta": …, "b": …}: the mean inside the range and the mode on its edge
    result.estimates  # {"mean", "mode", "waic", "kl", "harmonic"}: each like `estimate`, or None
    result.notes  # sentences about edges, bounds and accuracy
    result.refit()

| Name | Is |
| --- | --- |
| `learning_rate`, `influence`, `robustness` | η for one sample; η or γ between cut and Bayes; b = 1/β |
| `Hyperparameter`, `Edge` | Any other range and prior. `check(value)` refuses a user's value outside it |
| `hyperposterior`, `optimum` | The posterior from one surface, and the highest point of one |
| `Lattice` | The lattice's size: `Lattice(20, 20)` is fixed at 20 points an axis |
| `product_score`, `pooled_score`, `waic_score` | Scores from weighted nodes or draws, with counts |
| `risk_ratios` | An estimate against Bayes and the cut, on test data |
| `nested.nested_mcmc` | The same posteriors without a lattice |
| `stan.stan_model`, `stan.calibrate_stan` | All of this for a user's Stan program |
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
