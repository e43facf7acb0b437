"""A trusted and a suspect sample, fitted together at a rate that is given or learned."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from circpc_core.analysis.fit import DEFAULT_SEED, as_sample
from circpc_core.angles import Convention
from circpc_core.data.angles.patterns import effective_rate
from circpc_core.data.sample import Sample
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.stan.inputs import checked_seed
from circpc_core.errors import InputError, choose
from circpc_core.generalised.calibration import TARGETS, Calibration
from circpc_core.generalised.two_sources import wording
from circpc_core.generalised.two_sources.estimates import Estimate, estimates, slider_rates
from circpc_core.generalised.two_sources.learning import halves, hyperparameters, learn
from circpc_core.generalised.two_sources.source import Source
from circpc_core.generalised.two_sources.stages import METHODS, Stages, offset_prior
from circpc_core.priors.pc import pc_prior
from circpc_core.priors.prior import Prior

_ANGULAR_UNITS = {"degrees", "radians", "gradians"}
_ENDS = {"cut": 0.0, "bayes": 1.0}


@dataclass(frozen=True, eq=False)
class TwoSources:
    """`fit`, `cut` and `bayes` hold radians; `summary` and `to_dict` are in the trusted sample's unit."""

    stages: Stages
    method: str
    fixed: Mapping[str, float]
    target: str
    in_blocks: bool
    seed: int
    # The same analysis with each source tempered to its effective size, if the rows of either are dependent.
    widened: "TwoSources | None" = None

    def __repr__(self) -> str:
        return f"<{METHODS[self.method]} of {self.trusted.n} trusted and {self.suspect.n} suspect angles>"

    @property
    def trusted(self) -> Sample:
        return self.stages.trusted.sample

    @property
    def suspect(self) -> Sample:
        return self.stages.suspect.sample

    @property
    def convention(self) -> Convention:
        return self.trusted.convention

    @property
    def leading(self) -> "TwoSources":
        return self.widened or self

    @property
    def rate_name(self) -> str:
        return "gamma" if self.method == "gamma" else "eta"

    @cached_property
    def split(self) -> tuple[Sample, Sample]:
        """The training and the held-out trusted angles."""
        return halves(self.trusted, self.in_blocks, self.seed)

    @cached_property
    def calibration(self) -> Calibration[None] | None:
        """None if nothing was left to learn."""
        is_settled = len(self.fixed) == len(hyperparameters(self.method, self.suspect))
        if is_settled or self.fixed.get(self.rate_name) == 0:
            return None
        return learn(self.stages, self.method, self.fixed, self.target, self.split)

    @cached_property
    def values(self) -> dict[str, float]:
        """The rate and b = 1/β that the fit uses."""
        return {"b": 1.0} | dict(self.fixed) | (self.calibration.estimate if self.calibration else {})

    @property
    def rate(self) -> float:
        return self.values[self.rate_name]

    @property
    def beta(self) -> float:
        return 1 / self.values["b"]

    def over_splits(self, count: int = 5, progress: Progress = silent) -> list[float]:
        """The rate learned from this split, and from further random ones."""
        rates = [self.rate]
        for step in range(1, count):
            progress("Trying other splits", step / count)
            rates.append(replace(self, seed=self.seed + step, in_blocks=False).rate)
        return rates

    def at(self, rates: ArrayLike) -> list[Estimate]:
        """The fit to all the data at other rates, with the same method and β."""
        check = hyperparameters(self.method, self.suspect)[0].check
        return estimates(
            self.stages, self.method, np.array([check(r) for r in np.ravel(rates)], float), self.beta
        )

    @cached_property
    def fit(self) -> Estimate:
        return self.at(self.rate)[0]

    @cached_property
    def _ends(self) -> list[Estimate]:
        return estimates(self.stages, "gamma", np.array([*_ENDS.values()]))

    @property
    def cut(self) -> Estimate:
        return self._ends[0]

    @property
    def bayes(self) -> Estimate:
        return self._ends[1]

    @cached_property
    def path(self) -> list[Estimate]:
        """From the cut to a rate of 1, through the rate in use."""
        rates = slider_rates(self.suspect.n)
        others = self.at(rates[np.abs(rates - self.rate) > 0.05 * self.rate])
        return sorted([*others, self.fit], key=lambda estimate: estimate.rate)

    @property
    def warnings(self) -> list[str]:
        return wording.cautions(self)

    def explain(self) -> str:
        return " ".join(wording.meaning(self.leading))

    def _results(self) -> dict[str, Any]:
        convention, calibration = self.convention, self.calibration
        learning = calibration and {
            "target": self.target,
            "split": "blocks" if self.in_blocks else "random",
            "training": self.split[0].n,
            "held_out": self.split[1].n,
            "informative": calibration.posterior.informative,
        }
        return {
            "rate": self.rate,
            "beta": self.beta,
            **(calibration.posterior.summary() if calibration else {}),
            "learning": learning,
            "notes": wording.notes(self),
            **self.fit.to_dict(convention),
            "concentration": self.fit.concentrations_dict(),
            "cut": self.cut.to_dict(convention),
            "bayes": self.bayes.to_dict(convention),
        }

    def to_dict(self) -> dict[str, Any]:
        """The fields of `circpc two-sources --json`."""
        widened = self.widened
        return {
            "serial_dependence": widened and widened._results() | {"notice": wording.dependence(widened)},
            "trusted": self.trusted.to_dict(),
            "suspect": self.suspect.to_dict(),
            "prior": self.stages.trusted.prior.to_dict(),
            "offset_kappa": self.stages.offset.kappa,
            "method": self.method,
            "seed": self.seed,
            **self._results(),
            "warnings": self.warnings,
        }

    def summary(self) -> pd.DataFrame:
        """The cut, this fit and Bayes, with 90% arcs. They are widened if the rows are dependent."""
        own = self.leading
        return self._table([own.cut, own.fit, own.bayes]).set_axis(["cut", self.method, "bayes"])

    def path_table(self) -> pd.DataFrame:
        return self._table(self.path)

    def _table(self, fits: list[Estimate]) -> pd.DataFrame:
        return pd.json_normalize([{"rate": one.rate} | one.to_dict(self.convention) for one in fits], sep="_")


def _method_and_fixed(
    method: str | None, suspect: Sample, eta: float | None, gamma: float | None, beta: float | None
) -> tuple[str, dict[str, float]]:
    method = method or ("gamma" if gamma is not None else "eta" if beta is None else "eta-beta")
    choose(METHODS | dict.fromkeys(_ENDS, ""), method, "method")
    given = {name: v for name, v in {"eta": eta, "gamma": gamma, "beta": beta}.items() if v is not None}
    if strangers := [name for name in given if name not in method.split("-")]:
        raise InputError(
            f"The method {method!r} has no {strangers[0]}. Leave {strangers[0]} out, or choose the method "
            f"{'eta-beta' if strangers[0] == 'beta' else strangers[0]!r}."
        )
    if method in _ENDS:
        return "eta", {"eta": _ENDS[method]}
    rate, *robustness = hyperparameters(method, suspect)
    fixed = {rate.name: rate.check(float(given[rate.name]))} if rate.name in given else {}
    if beta is not None:
        low, high = robustness[0].lower, robustness[0].upper
        if not 1 / high - 1e-9 <= beta <= 1 / low:
            raise InputError(
                f"β cannot be {beta:g}: b = 1/β is out of range. Give a β from {1 / high:.4g} to {1 / low:g}, "
                "where 1 is the likelihood and higher values discount outliers."
            )
        fixed["b"] = 1 / beta
    return method, fixed


def _require_one_circle(trusted: Convention, suspect: Convention) -> None:
    if trusted.axial != suspect.axial:
        raise InputError("One source is read as axial and the other is not. Read both the same way.")
    same = (trusted.unit, trusted.period) == (suspect.unit, suspect.period)
    if not same and not {trusted.unit, suspect.unit} <= _ANGULAR_UNITS:
        raise InputError(
            f"The trusted source is in {trusted.unit} and the suspect one in {suspect.unit}, so they share no "
            "direction. Give both in one unit."
        )


def two_sources(
    trusted: Sample | ArrayLike,
    suspect: Sample | ArrayLike,
    offset_kappa: float,
    prior: Prior | None = None,
    method: str | None = None,
    *,
    eta: float | None = None,
    gamma: float | None = None,
    beta: float | None = None,
    target: str | None = None,
    seed: int = DEFAULT_SEED,
    progress: Progress = silent,
) -> TwoSources:
    """Fit a direction that two samples share, where the suspect one is off by θ ~ von Mises(0, offset_kappa).

    `method` is "eta" (the default), "gamma", "eta-beta", "cut" or "bayes". A value given for `eta`, `gamma` or
    `beta` is fixed, and the rest are learned from held-out trusted angles for the `target`: by default
    "pooled" if their rows are serially dependent, and otherwise "product".
    """
    samples, prior = (as_sample(trusted), as_sample(suspect)), prior or pc_prior()
    _require_one_circle(*(sample.convention for sample in samples))
    method, fixed = _method_and_fixed(method, samples[1], eta, gamma, beta)
    shares = [effective_rate(sample) for sample in samples]
    in_blocks = shares[0] < 1
    target = target or ("pooled" if in_blocks else "product")
    choose(TARGETS, target, "target")

    def analysis(shares: list[float], widened: TwoSources | None) -> TwoSources:
        first, second = (
            Source(Likelihood.of(sample, prior.family, share), prior, progress)
            for sample, share in zip(samples, shares, strict=True)
        )
        first.require_spread("trusted")
        second.require_spread("suspect")
        stages = Stages(first, second, offset_prior(offset_kappa))
        result = TwoSources(stages, method, fixed, target, in_blocks, checked_seed(seed), widened)
        # Refusals and the long work belong to this call, not to whoever first reads the result.
        _ = result.fit
        return result

    return analysis([1.0, 1.0], analysis(shares, None) if min(shares) < 1 else None)
