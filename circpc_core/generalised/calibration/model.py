"""What a model supplies, and the estimators and refit that calibration gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.progress import Progress, silent
from circpc_core.errors import InputError, choose
from circpc_core.generalised.calibration.hyperparameters import Hyperparameter
from circpc_core.generalised.calibration.lattice import Lattice
from circpc_core.generalised.calibration.posterior import Hyperposterior, Point, hyperposterior, optimum, peak
from circpc_core.generalised.calibration.spline import Spline, Surface
from circpc_core.special.sums import log_sum_exp

Fit = TypeVar("Fit")

TARGETS = {"product": "predicting new points", "pooled": "covering the parameters"}
ESTIMATORS = ("mean", "mode", "waic", "kl", "harmonic")


@dataclass(frozen=True)
class Model(Generic[Fit]):
    """Surfaces over the hyperparameters. `product` and `pooled` score held-out data under the training fit.

    `log_predictive` has one more axis, last: the log probability, given all the data, that a new point falls
    in each of some fixed cells. Log densities at evenly spaced points will do, since it is normalised here.
    """

    hyperparameters: tuple[Hyperparameter, ...]
    product: Surface
    pooled: Surface
    waic: Surface | None = None
    log_predictive: Callable[..., Floats] | None = None
    refit: Callable[..., Fit] | None = None
    # The model's own doubts about a target's posterior, which join `Calibration.notes`.
    doubts: Callable[[str, Hyperposterior], list[str]] | None = None


@dataclass(frozen=True, eq=False)
class Calibration(Generic[Fit]):
    """The WAIC and KL estimators call the model again, so each is worked out when first asked for."""

    model: Model[Fit]
    target: str
    posterior: Hyperposterior
    lattice: Lattice

    @property
    def estimate(self) -> Point:
        return {name: own.estimate for name, own in self.posterior.marginals.items()}

    @property
    def mean(self) -> Point:
        return {name: own.mean for name, own in self.posterior.marginals.items()}

    @property
    def mode(self) -> Point:
        return {name: own.mode for name, own in self.posterior.marginals.items()}

    @property
    def harmonic(self) -> Point | None:
        means = {name: own.harmonic_mean for name, own in self.posterior.marginals.items()}
        found = {name: mean for name, mean in means.items() if mean is not None}
        return found if len(found) == len(means) else None

    @cached_property
    def waic(self) -> Point | None:
        """WAIC estimates the product target's risk, and has no pooled counterpart."""
        if self.model.waic is None or self.target == "pooled":
            return None
        best = optimum(self.model.waic, self.model.hyperparameters, self.lattice)
        return None if np.inf in best.values() else best

    @cached_property
    def kl(self) -> Point | None:
        """The s whose predictive is nearest in KL divergence to the predictive averaged over s."""
        if self.model.log_predictive is None:
            return None
        posterior = self.posterior
        axes = posterior.spline.axes
        cells = np.maximum(self.model.log_predictive(*axes), -1e4)
        cells -= log_sum_exp(cells)[..., None]
        closeness = cells @ np.tensordot(posterior.node_weights, np.exp(cells), len(axes))
        spline = Spline(axes, closeness, np.zeros_like(closeness))
        # The lattice is fine only where the posterior lies, which is also where the answer does.
        spans = [own.quantile(np.linspace(1e-3, 1 - 1e-3, 200)) for own in posterior.marginals.values()]
        return peak(spline, posterior.hyperparameters, spans, spline(spans))

    @property
    def estimates(self) -> dict[str, Point | None]:
        return {name: getattr(self, name) for name in ESTIMATORS}

    @property
    def notes(self) -> list[str]:
        posterior, notes = self.posterior, []
        if not posterior.informative:
            symbols = " and ".join(h.symbol for h in posterior.hyperparameters)
            notes.append(
                f"The held-out data say little about {symbols}: the posterior is close to the prior."
            )
        for own in posterior.marginals.values():
            if own.edge:
                notes.append(
                    f"The best {own.hyperparameter.symbol} is at the edge of its range, {own.mode:.3g}: "
                    f"{own.edge.meaning}. The estimate is the posterior {own.estimator}."
                )
        if posterior.doubt > max(0.05, self.lattice.tolerance):
            notes.append(
                f"The lattice stopped at {self.lattice.most} points an axis before it resolved the posterior. "
                "Allow it more points or narrow the range."
            )
        return notes + (self.model.doubts(self.target, posterior) if self.model.doubts else [])

    def refit(self, at: Mapping[str, float] | None = None) -> Fit:
        """The fit to the training and held-out data together, at `estimate` unless told otherwise."""
        if self.model.refit is None:
            raise InputError("This model cannot be refitted. Give it a `refit` that takes all the data.")
        point = self.estimate
        for name, value in (at or {}).items():
            point[name] = self.posterior[name].hyperparameter.check(value)
        return self.model.refit(*(point[h.name] for h in self.model.hyperparameters))

    def summary(self, level: float = 0.9) -> dict[str, Any]:
        chosen = {"estimate": self.estimate, "estimates": self.estimates, "notes": self.notes}
        return {"target": self.target, **self.posterior.summary(level), **chosen}


def calibrate(
    model: Model[Fit], target: str = "product", lattice: Lattice | None = None, progress: Progress = silent
) -> Calibration[Fit]:
    score = choose({"product": model.product, "pooled": model.pooled}, target, "target")
    lattice = lattice or Lattice()
    posterior = hyperposterior(score, model.hyperparameters, lattice, progress)
    return Calibration(model, target, posterior, lattice)
