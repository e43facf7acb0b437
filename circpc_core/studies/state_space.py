"""The learning-rate paper's experiments on its state-space model (section 5.3 and appendix D.3).

The anchors' noise has SD 1. The model is right when `noise`, the SD at the hidden states, is 1 too.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from circpc_core.angles import Floats
from circpc_core.engines.progress import Progress, silent
from circpc_core.errors import InputError, choose
from circpc_core.generalised.calibration import (
    Calibration,
    Hyperparameter,
    Lattice,
    Model,
    influence,
    robustness,
)
from circpc_core.studies.replicates import (
    Replicate,
    as_held_out_grows,
    check_sizes,
    each_replicate,
    generator,
    held_out_model,
    risk_table,
)
from circpc_core.studies.state_space_model import COVARIANCE, HIDDEN, StateSpaceFit

# Each hidden state can sit on its reading, and for β > 3 the reward for that outgrows the prior as φ → 0.
ROBUSTNESS = robustness().bounded(lower=0.35, why="the posterior is improper below 1/3")
_METHODS = {"eta": (), "eta-beta": (ROBUSTNESS,)}


def _hyperparameters(method: str, prior: str) -> tuple[Hyperparameter, ...]:
    others = choose(_METHODS, method, "method")
    if others and prior != "uniform":
        raise InputError("(η, β)-SMI is computed here for η up to 1. Use the uniform hyperprior with it.")
    return influence("eta", prior), *others


def _anchor_squares(rng: np.random.Generator, *shape: int) -> Floats:
    return rng.chisquare(2, shape)


def _simulate(rng: np.random.Generator, noise: float, blocks: int) -> StateSpaceFit:
    """The fit sees the anchors only through these differences, so the anchors need not be drawn."""
    check_sizes(1, 10_000, blocks=blocks)
    if not 0 < noise <= 3:
        raise InputError(f"The noise SD cannot be {noise:g}. Give a value above 0 and at most 3.")
    squares = _anchor_squares(rng, blocks)
    departures = rng.standard_normal((blocks, HIDDEN)) @ np.linalg.cholesky(COVARIANCE).T
    return StateSpaceFit(squares, departures + noise * rng.standard_normal((blocks, HIDDEN)))


def _split(
    training: StateSpaceFit, held_out: StateSpaceFit, hyperparameters: Sequence[Hyperparameter]
) -> tuple[Model[dict[str, float]], StateSpaceFit]:
    """Only the held-out anchors are scored, but the refit takes the whole of each held-out block."""
    whole = StateSpaceFit(
        np.append(training.squares, held_out.squares), np.vstack([training.residuals, held_out.residuals])
    )
    optional = {"waic": whole.waic, "log_predictive": whole.log_predictive, "refit": whole.summary}
    return held_out_model(hyperparameters, training, held_out.squares, **optional), whole


def state_space_fit(noise: float = 0.5, blocks: int = 10, seed: int = 1) -> StateSpaceFit:
    """The training data that `state_space_model` uses with the same arguments."""
    return _simulate(generator(seed), noise, blocks)


def state_space_path(
    rates: Sequence[float] = (0, 0.1, 0.25, 0.5, 1), noise: float = 0.5, blocks: int = 10, seed: int = 1
) -> pd.DataFrame:
    """The mean and SD of φ under η-SMI, from the cut to Bayes."""
    fit, eta = state_space_fit(noise, blocks, seed), influence()
    return pd.DataFrame({"eta": rate, **fit.summary(eta.check(rate))} for rate in rates)


def state_space_model(
    held_out: int = 50,
    method: str = "eta",
    noise: float = 0.5,
    blocks: int = 10,
    prior: str = "uniform",
    seed: int = 1,
) -> Model[dict[str, float]]:
    """Ready for `calibrate`. A larger held-out set of blocks extends a smaller one's anchors."""
    check_sizes(1, 10_000, held_out=held_out)
    others = _simulate(generator(seed).spawn(1)[0], noise, held_out)
    return _split(state_space_fit(noise, blocks, seed), others, _hyperparameters(method, prior))[0]


def state_space_posteriors(
    held_out: Sequence[int] = (10, 100, 1000),
    method: str = "eta",
    noise: float = 0.7,
    blocks: int = 10,
    prior: str = "uniform",
    seed: int = 1,
    progress: Progress = silent,
) -> dict[tuple[str, int], Calibration[Any]]:
    """Figures 6, D.10 and D.13: the posteriors by (target, held-out size)."""
    return as_held_out_grows(
        lambda size: state_space_model(size, method, noise, blocks, prior, seed), held_out, progress
    )


def state_space_risks(
    noise: float = 0.5,
    method: str = "eta",
    blocks: int = 10,
    held_out: int = 50,
    replicates: int = 100,
    test_sets: int = 30,
    test_size: int = 100,
    targets: Sequence[str] = ("product", "pooled"),
    estimators: Sequence[str] = ("mean", "mode", "harmonic", "waic"),
    prior: str = "uniform",
    seed: int = 1,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Figures 5, D.12 and D.15: risk ratios against Bayes and the cut, as a `risk_table`.

    One seed gives the same data for either method, so their gains can be subtracted row by row.
    """
    check_sizes(1, 10_000, held_out=held_out)
    check_sizes(1, 1000, test_sets=test_sets, test_size=test_size)
    hyperparameters = _hyperparameters(method, prior)
    lattice = Lattice(tolerance=2e-3) if len(hyperparameters) == 2 else Lattice()

    def replicate(rng: np.random.Generator) -> Replicate:
        model, whole = _split(_simulate(rng, noise, blocks), _simulate(rng, noise, held_out), hyperparameters)
        return Replicate(model, whole, _anchor_squares(rng, test_sets, test_size), lattice)

    return risk_table(map(replicate, each_replicate(replicates, seed, progress)), targets, estimators)
