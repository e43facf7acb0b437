"""The learning-rate paper's HPV study (appendix D.7)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from circpc_core.angles import Floats
from circpc_core.engines.progress import Progress, silent
from circpc_core.errors import choose
from circpc_core.generalised.calibration import Hyperparameter, Lattice, Model, influence
from circpc_core.studies.hpv_model import INFECTED, SURVEYED, Prevalences, Regression, TemperedFit
from circpc_core.studies.replicates import (
    Replicate,
    check_sizes,
    each_replicate,
    generator,
    held_out_model,
    risk_table,
)

METHODS = {name: replace(influence(name), finest=1e-4) for name in ("eta", "gamma")}
SURVEY = np.stack([INFECTED, SURVEYED - INFECTED])
# Populations 1, 3, 4, 7 and 9 have enough infected women to split.
SPLIT_POPULATIONS = (0, 2, 3, 6, 8)
# Each point costs a fit, and those of γ-SMI carry a little Monte Carlo error.
LATTICE = Lattice(10, 24, 2e-3)


@dataclass(frozen=True, eq=False)
class HpvFit:
    """A survey is two rows, of women infected and not, by population."""

    survey: Floats
    method: str = "eta"
    draws: int = 1024
    seed: int = 1
    _posteriors: dict[float, Prevalences] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        choose(METHODS, self.method, "method")
        check_sizes(100, 200_000, draws=self.draws)

    @property
    def hyperparameter(self) -> Hyperparameter:
        return METHODS[self.method]

    @cached_property
    def _tempered(self) -> TemperedFit:
        return TemperedFit(self.survey)

    @cached_property
    def _uniforms(self) -> Floats:
        """A Latin hypercube, the same at every rate, so that results move smoothly from cut to Bayes."""
        rng = generator(self.seed)
        strata = rng.permuted(np.tile(np.arange(self.draws), (15, 1)), axis=1).T
        return (strata + rng.uniform(1e-9, 1, strata.shape)) / self.draws

    def _sample(self, rate: float) -> tuple[Prevalences, Regression]:
        """Weighted draws of the prevalences, and the second stage given each."""
        prevalences, log_weights = self._tempered.draws(rate, self._uniforms)
        second = Regression(prevalences)
        if self.method == "gamma":
            log_weights += rate * second.log_marginal - Regression(prevalences, rate).log_marginal
        return Prevalences(log_weights, prevalences[..., None], np.ones((1, 1, 1))), second

    def prevalences(self, rate: float) -> Prevalences:
        if rate not in self._posteriors:
            exact = self.method == "eta"
            self._posteriors[rate] = self._tempered.quadrature(rate) if exact else self._sample(rate)[0]
        return self._posteriors[rate]

    def product(self, points: Floats, /, *axes: Floats) -> Floats:
        return np.array([self.prevalences(rate).product(points) for rate in axes[0]])

    def pooled(self, points: Floats, /, *axes: Floats) -> Floats:
        return np.array([self.prevalences(rate).pooled(points) for rate in axes[0]])

    def log_predictive(self, rates: Floats) -> Floats:
        """For a woman from any of the split populations."""
        means = np.array([self.prevalences(rate).mean for rate in rates])[:, SPLIT_POPULATIONS]
        return np.log(np.hstack([means, 1 - means]))

    def summary(self, rate: float) -> dict[str, float]:
        sample, second = self._sample(self.hyperparameter.check(rate))
        weights = sample.weights
        mean, square = (weights @ moment for moment in second.moments())
        sd = np.sqrt(square - mean**2)
        names = "intercept_mean", "intercept_sd", "slope_mean", "slope_sd", "effective_draws"
        values = mean[0], sd[0], mean[1], sd[1], 1 / (weights @ weights)
        return dict(zip(names, map(float, values), strict=True))

    def coefficient_draws(self, rate: float) -> pd.DataFrame:
        """Equally weighted draws, for a picture. Given the prevalences, the coefficients are all but normal."""
        sample, second = self._sample(self.hyperparameter.check(rate))
        rows = np.searchsorted(sample.weights.cumsum(), (np.arange(self.draws) + 0.5) / self.draws)
        mode, root = (part[rows] for part in second.normal)
        noise = generator(self.seed).spawn(1)[0].standard_normal((self.draws, 1, 2))
        return pd.DataFrame(mode + np.vecdot(root, noise), columns=["intercept", "slope"])


def hpv_fit(method: str = "eta", draws: int = 1024, seed: int = 1) -> HpvFit:
    """The fit to all the published counts."""
    return HpvFit(SURVEY, method, draws, seed)


def hpv_path(
    rates: Sequence[float] = (0, 0.1, 1),
    method: str = "eta",
    draws: int = 4096,
    seed: int = 1,
    progress: Progress = silent,
) -> pd.DataFrame:
    """The mean and SD of the intercept and slope, from the cut to Bayes."""
    fit, rows = hpv_fit(method, draws, seed), []
    for index, rate in enumerate(rates):
        progress(f"Fitting at {rate:g}", index / len(rates))
        rows.append({method: rate, **fit.summary(rate)})
    return pd.DataFrame(rows)


def _replicate(rng: np.random.Generator, method: str, draws: int) -> Replicate:
    """A quarter of each split population's women are held out, and another quarter are the test set."""
    held_out, test = np.zeros((2, *SURVEY.shape))
    for index in SPLIT_POPULATIONS:
        for part in (held_out, test):
            left = (SURVEY - held_out - test)[:, index].astype(int)
            part[:, index] = rng.multivariate_hypergeometric(left, int(SURVEYED[index] / 4))
    seed = int(rng.integers(2**31))
    training = HpvFit(SURVEY - held_out - test, method, draws, seed)
    whole = HpvFit(SURVEY - test, method, draws, seed)
    optional = {"log_predictive": whole.log_predictive, "refit": whole.summary}
    model = held_out_model([whole.hyperparameter], training, held_out, **optional)
    return Replicate(model, whole, test, LATTICE)


def hpv_model(method: str = "eta", draws: int = 1024, seed: int = 1) -> Model[Any]:
    """One random split, ready for `calibrate` with this module's `LATTICE`."""
    return _replicate(generator(seed), method, draws).model


def hpv_risks(
    method: str = "eta",
    replicates: int = 100,
    targets: Sequence[str] = ("pooled",),
    estimators: Sequence[str] = ("mean", "mode"),
    draws: int = 1024,
    seed: int = 1,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Figure D.18: a `risk_table` over random splits. One seed gives both methods the same splits."""
    splits = (_replicate(rng, method, draws) for rng in each_replicate(replicates, seed, progress))
    return risk_table(splits, targets, estimators)
