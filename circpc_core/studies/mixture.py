"""The normal mixture of the learning-rate paper (section 5.2 and appendix D.1), under η-, γ- and β-SMI.

Trusted data are N(φ, 4²) and suspect data are modelled as N(φ + θ, 1), with φ flat and θ ~ N(0, 0.33²).
In truth φ = 0, and only a share `clean` of the suspect data are N(0, 1). The rest are N(6, 1).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from circpc_core.angles import Floats, floats
from circpc_core.engines.progress import Progress, silent
from circpc_core.errors import InputError, choose
from circpc_core.generalised.calibration import (
    Calibration,
    Edge,
    Hyperparameter,
    Model,
    calibrate,
    influence,
    optimum,
    robustness,
)
from circpc_core.generalised.calibration.scores import log_predictive
from circpc_core.special.sums import log_sum_exp
from circpc_core.studies.beta_loss import normal_beta_loss
from circpc_core.studies.replicates import (
    Replicate,
    as_held_out_grows,
    check_sizes,
    condensed,
    each_replicate,
    generator,
    held_out_model,
    risk_table,
)

TRUSTED_VARIANCE = 16.0
OFFSET_VARIANCE = 0.33**2
OUTLIER_MEAN = 6.0
# This density never reaches 1, so the β-loss goes level as b falls to 0.
METHODS = {
    "eta": influence("eta"),
    "gamma": influence("gamma"),
    "beta": replace(robustness(), lower_edge=Edge("the cut")),
}


def _log_normal(residuals: Floats, variance: Floats | float) -> Floats:
    return -(np.log(2 * np.pi * variance) + residuals**2 / variance) / 2


@dataclass(frozen=True, eq=False)
class MixtureFit:
    """At each rate the posterior of φ is one normal, or for β-SMI a weighted set of them."""

    trusted: Floats
    suspect: Floats
    method: str
    _losses: dict[float, Floats] = field(default_factory=dict, init=False, repr=False)

    @property
    def hyperparameter(self) -> Hyperparameter:
        return choose(METHODS, self.method, "method")

    @cached_property
    def _sums(self) -> Floats:
        """Nodes for φ + θ′, on which alone the suspect data's loss depends."""
        centre = self.trusted.mean()
        reach = 6 * np.sqrt(TRUSTED_VARIANCE / len(self.trusted) + OFFSET_VARIANCE)
        low, high = min(centre - reach, self.suspect.min()), max(centre + reach, self.suspect.max())
        return np.arange(low, high, min(0.015, 0.12 / np.sqrt(len(self.suspect))))

    def _loss(self, b: float) -> Floats:
        if b not in self._losses:
            self._losses[b] = normal_beta_loss(self.suspect[:, None] - self._sums, 1.0, b).sum(0)
        return self._losses[b]

    def _components(self, rates: Floats) -> tuple[Floats, Floats, Floats]:
        """Normalised log weights, means and variances, which broadcast to (rate, component)."""
        precision, centre = len(self.trusted) / TRUSTED_VARIANCE, self.trusted.mean()
        if self.method == "beta":
            sums, lent = self._sums, np.full((1, 1), 1 / OFFSET_VARIANCE)
            losses = [self._loss(b) if b else 0 * sums for b in rates]
            log_weights = _log_normal(sums - centre, 1 / precision + OFFSET_VARIANCE) - np.array(losses)
        else:
            sums, log_weights = self.suspect.mean(keepdims=True), np.zeros((len(rates), 1))
            rate, count = rates[:, None], len(self.suspect)
            lent = rate * count / (1 + count * OFFSET_VARIANCE * (rate if self.method == "eta" else 1))
        means = (precision * centre + lent * sums) / (precision + lent)
        return log_weights - log_sum_exp(log_weights)[:, None], means, 1 / (precision + lent)

    def log_density(self, places: Floats, rates: Floats, noise: float = 0.0) -> Floats:
        """Of φ plus normal noise with this variance, as (rate, place)."""
        log_weights, means, variances = self._components(rates)
        if self.method == "beta":
            return log_predictive(log_weights, _log_normal(means.T - places, variances + noise))
        return _log_normal(means - places, variances + noise)

    def product(self, points: Floats, /, *axes: Floats) -> Floats:
        nodes, counts = condensed(points)
        return self.log_density(nodes, axes[0], TRUSTED_VARIANCE) @ counts

    def pooled(self, points: Floats, /, *axes: Floats) -> Floats:
        count, centres = points.shape[-1], points.mean(-1)
        noise = TRUSTED_VARIANCE / count
        within = count * _log_normal(points.std(-1), TRUSTED_VARIANCE) + np.log(2 * np.pi * noise) / 2
        return self.log_density(np.ravel(centres), axes[0], noise).reshape(-1, *centres.shape) + within

    def log_predictive(self, rates: Floats) -> Floats:
        return self.log_density(np.linspace(-24, 30, 55), rates, TRUSTED_VARIANCE)

    def waic(self, rates: Floats) -> Floats:
        log_weights, means, variances = self._components(rates)
        weights, points = np.exp(log_weights), self.trusted
        mean = (weights * means).sum(1, keepdims=True)
        gaps = means - mean
        second, third, fourth = (
            (weights * moment).sum(1)
            for moment in (gaps**2 + variances, gaps**3, gaps**4 + 6 * gaps**2 * variances + 3 * variances**2)
        )
        # Var[(x − φ)²] from the central moments of φ, averaged over the points.
        offset = points.mean() - mean[:, 0]
        spread = 4 * (offset**2 + points.var()) * second - 4 * offset * third + fourth - second**2
        return self.product(points, rates) - len(points) * spread / (2 * TRUSTED_VARIANCE) ** 2

    def summary(self, rates: Sequence[float] | Floats) -> pd.DataFrame:
        """The mean and SD of φ, and of the offset θ from the second stage."""
        own = self.hyperparameter
        values = floats([replace(own, upper=3).check(rate) for rate in rates])
        log_weights, means, variances = self._components(values)
        mean = (np.exp(log_weights) * means).sum(1)
        variance = (np.exp(log_weights) * ((means - mean[:, None]) ** 2 + variances)).sum(1)
        given = 1 / (1 / OFFSET_VARIANCE + len(self.suspect))
        pull = len(self.suspect) * given
        phi = {"phi_mean": mean, "phi_sd": np.sqrt(variance)}
        theta = {
            "theta_mean": pull * (self.suspect.mean() - mean),
            "theta_sd": np.sqrt(given + pull**2 * variance),
        }
        return pd.DataFrame({own.name: values, **phi, **theta})

    def best_rate(self, target: str) -> float:
        """Where the score would peak with endless held-out data."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(15)
        limits = {
            # The scale only sharpens the lattice around the peak.
            "product": lambda rates: 1e3 * self.log_density(4 * nodes, rates, TRUSTED_VARIANCE) @ weights,
            "pooled": lambda rates: 1e2 * self.log_density(np.zeros(1), rates)[:, 0],
        }
        return optimum(choose(limits, target, "target"), [self.hyperparameter])[self.hyperparameter.name]

    def model(self, held_out: Floats) -> Model[pd.DataFrame]:
        whole = replace(self, trusted=np.append(self.trusted, held_out))
        optional = {"waic": whole.waic, "log_predictive": whole.log_predictive}
        return held_out_model(
            [self.hyperparameter], self, held_out, refit=lambda s: whole.summary([s]), **optional
        )


def _trusted(rng: np.random.Generator, *shape: int) -> Floats:
    return np.sqrt(TRUSTED_VARIANCE) * rng.standard_normal(shape)


def _simulate(rng: np.random.Generator, method: str, clean: float, trusted: int, suspect: int) -> MixtureFit:
    choose(METHODS, method, "method")
    check_sizes(trusted=trusted)
    check_sizes(1, 2000 if method == "beta" else 1_000_000, suspect=suspect)
    if not 0 <= clean <= 1:
        raise InputError(f"The clean share cannot be {clean:g}. Give a value from 0 to 1.")
    readings = rng.standard_normal(suspect) + OUTLIER_MEAN * (rng.random(suspect) >= clean)
    return MixtureFit(_trusted(rng, trusted), readings, method)


def mixture_fit(
    method: str = "eta", clean: float = 0.9, trusted: int = 30, suspect: int = 60, seed: int = 1
) -> MixtureFit:
    """The training data that `mixture_posteriors` uses with the same arguments."""
    return _simulate(generator(seed), method, clean, trusted, suspect)


def mixture_posteriors(
    held_out: Sequence[int] = (10, 100, 1000, 10_000),
    method: str = "eta",
    clean: float = 0.9,
    trusted: int = 30,
    suspect: int = 60,
    seed: int = 1,
    progress: Progress = silent,
) -> dict[tuple[str, int], Calibration[Any]]:
    """Figure 2: the posteriors by (target, held-out size). A larger held-out set extends a smaller one."""
    fit = mixture_fit(method, clean, trusted, suspect, seed)

    def model(size: int) -> Model[Any]:
        check_sizes(held_out=size)
        return fit.model(_trusted(generator(seed).spawn(1)[0], size))

    return as_held_out_grows(model, held_out, progress)


def mixture_misspecification(
    cleans: Sequence[float] = (0.1, 0.5, 0.9, 0.99, 1.0),
    method: str = "gamma",
    held_out: int = 10_000,
    replicates: int = 100,
    seed: int = 1,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Figures D.3 to D.5: the posterior mean and the best rate, by replicate, clean share and target."""
    check_sizes(held_out=held_out)
    rows = []
    for index, rng in enumerate(each_replicate(replicates, seed, progress)):
        for clean in cleans:
            fit = _simulate(rng, method, clean, 30, 60)
            model = fit.model(_trusted(rng, held_out))
            for target in ("product", "pooled"):
                (mean,) = calibrate(model, target).mean.values()
                rows.append((index, clean, target, mean, fit.best_rate(target)))
    return pd.DataFrame(rows, columns=["replicate", "clean", "target", "mean", "best"])


def mixture_risks(
    method: str = "eta",
    clean: float = 0.9,
    training: int = 12,
    held_out: int = 18,
    replicates: int = 100,
    test_sets: int = 30,
    test_size: int = 30,
    targets: Sequence[str] = ("product",),
    estimators: Sequence[str] = ("mean", "mode"),
    seed: int = 1,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Figure D.9: risk ratios against Bayes and the cut, as a `risk_table`."""
    check_sizes(training=training, held_out=held_out)
    check_sizes(1, 1000, test_sets=test_sets, test_size=test_size)

    def replicate(rng: np.random.Generator) -> Replicate:
        whole = _simulate(rng, method, clean, training + held_out, 60)
        model = replace(whole, trusted=whole.trusted[:training]).model(whole.trusted[training:])
        return Replicate(model, whole, _trusted(rng, test_sets, test_size))

    return risk_table(map(replicate, each_replicate(replicates, seed, progress)), targets, estimators)
