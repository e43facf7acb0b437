"""Two sources as a user meets them: the call, and its result in words, tables and fields."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from circpc_core.analysis.fit import Fit
from circpc_core.analysis.inputs import Inputs, inputs_of
from circpc_core.angles import Convention
from circpc_core.data.options import listed
from circpc_core.data.sample import Sample
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.progress import Progress, silent
from circpc_core.errors import InputError, choose
from circpc_core.generalised.calibration import TARGETS
from circpc_core.generalised.splits import default_split
from circpc_core.generalised.two_sources import wording
from circpc_core.generalised.two_sources.blend import Blend
from circpc_core.generalised.two_sources.estimates import Estimate
from circpc_core.generalised.two_sources.learning import hyperparameters
from circpc_core.generalised.two_sources.source import Source
from circpc_core.generalised.two_sources.stages import METHODS, Stages, offset_prior
from circpc_core.model.model import Model
from circpc_core.priors.prior import Prior

_ANGULAR_UNITS = {"degrees", "radians", "gradians"}
_ENDS = {"cut": 0.0, "bayes": 1.0}


@dataclass(frozen=True, eq=False, repr=False)
class TwoSources(Blend):
    """`summary` and `to_dict` are in the trusted sample's unit."""

    # The keywords of `two_sources` that made it.
    keywords: dict[str, Any]
    # The same analysis with every row taken as independent, if this one is widened.
    independent: "TwoSources | None" = None

    def as_fit(self) -> Fit:
        raise InputError(
            "Two sources are blended in two stages, so there is no one likelihood to score, scale or simulate from. "
            "Fit `trusted` or `suspect` alone, and analyse that."
        )

    @property
    def inputs(self) -> Inputs:
        return self.as_fit().inputs

    @property
    def widened(self) -> "TwoSources | None":
        """This result, if either source is a series or has subjects."""
        return self.independent and self

    @property
    def warnings(self) -> list[str]:
        sources = {"Trusted": self.trusted, "Suspect": self.suspect}
        read = [f"{role} source: {text}" for role, own in sources.items() for text in own.provenance.warnings]
        return read + wording.cautions(self)

    def explain(self) -> str:
        return " ".join([*wording.meaning(self), *([wording.dependence(self)] if self.independent else [])])

    def _results(self) -> dict[str, Any]:
        convention, calibration = self.convention, self.calibration
        learning = calibration and {
            "target": self.target,
            "split": "blocks" if self.in_blocks else "random",
            "training": self.split[0].n,
            "held_out": self.split[1].n,
            "informative": calibration.posterior.informative,
            "chance_of_any_offset": self.stages.chance_of_any_offset,
        }
        return {
            "rate": self.rate,
            "beta": self.beta,
            **(calibration.posterior.summary(self.level) if calibration else {}),
            "learning": learning,
            "notes": wording.notes(self),
            **self.fit.to_dict(convention),
            "concentration": {name: own and own.to_dict() for name, own in self.fit.concentrations.items()},
            "cut": self.cut.to_dict(convention),
            "bayes": self.bayes.to_dict(convention),
        }

    def to_dict(self) -> dict[str, Any]:
        """The fields of `circpc two-sources --json`."""
        results, independent = self._results(), self.independent
        return results | {
            "serial_dependence": independent and results | {"notice": wording.dependence(self)},
            "if_independent": independent and independent._results(),
            "trusted": self.trusted.to_dict(),
            "suspect": self.suspect.to_dict(),
            "prior": self.stages.trusted.prior.to_dict(),
            "offset_kappa": self.stages.offset.kappa,
            "method": self.method,
            "seed": self.seed,
            "level": self.level,
            "explanation": self.explain(),
            "warnings": self.warnings,
        }

    def summary(self) -> pd.DataFrame:
        """The cut, this fit and Bayes, with their arcs."""
        return self._table([self.cut, self.fit, self.bayes]).set_axis(["cut", self.method, "bayes"])

    def path_table(self) -> pd.DataFrame:
        return self._table(self.path)

    def _table(self, fits: list[Estimate]) -> pd.DataFrame:
        rows = [{"rate": one.rate, "learned": bool(one.cut)} | one.to_dict(self.convention) for one in fits]
        return pd.json_normalize(rows, sep="_").assign(level=self.level, unit=self.convention.name)


def _method_and_fixed(
    method: str | None, suspect: Sample, rates: dict[str, Any]
) -> tuple[str, dict[str, float]]:
    given = {name: value for name, value in rates.items() if value is not None}
    method = method or ("gamma" if "gamma" in given else "eta-beta" if "beta" in given else "eta")
    choose(METHODS | dict.fromkeys(_ENDS, ""), method, "method")
    if strangers := [name for name in given if name not in method.split("-")]:
        raise InputError(
            f"The method {method!r} has no {strangers[0]}. Leave {strangers[0]} out, or choose the method "
            f"{'eta-beta' if strangers[0] == 'beta' else strangers[0]!r}."
        )
    if method in _ENDS:
        return "eta", {"eta": _ENDS[method]}
    rate, *robustness = hyperparameters(method, suspect)
    fixed = {rate.name: rate.check(float(given[rate.name]))} if rate.name in given else {}
    if (beta := given.get("beta")) is not None:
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


def _require_other_subjects(trusted: Sample, suspect: Sample) -> None:
    """Labels in different files may coincide by chance, but in one table they name the same subject."""
    one, other = trusted.provenance, suspect.provenance
    if (
        trusted.subjects is None
        or suspect.subjects is None
        or one.group is None
        or one.source != other.source
    ):
        return
    if shared := set(trusted.subjects.unique()) & set(suspect.subjects.unique()):
        raise InputError(
            f"Both groups have angles from the same subjects ({listed(sorted(map(str, shared)), 4)}), so they are "
            "not independent sources. Fit the groups side by side instead, which pairs them by subject."
        )


def two_sources(
    trusted: Any,
    suspect: Any,
    offset_kappa: float,
    prior: Prior | None = None,
    method: str | None = None,
    *,
    eta: float | None = None,
    gamma: float | None = None,
    beta: float | None = None,
    target: str | None = None,
    progress: Progress = silent,
    **choices: Any,
) -> TwoSources:
    """Fit a direction that a `trusted` sample shares with a `suspect` one that is off by von Mises(0, `offset_kappa`).

    `prior`: on each one's concentration. `method`: "eta" (the default), "gamma", "eta-beta", "cut" or "bayes".
    `eta`, `gamma`, `beta`: a value is fixed, and the rest are learned from held-out trusted angles for the
    `target`, by default "pooled" if they are a series or have subjects, and otherwise "product".
    `choices`: `seed`, `level`, `series` and `subject`, as for `fit`.

    >>> result = cpc.two_sources(*cpc.simulated_vanes(), offset_kappa=356, method="cut")
    >>> round(result.to_dict()["direction"]["mean"], -1)
    230.0
    """
    both = [inputs_of(own, prior, **choices) for own in (trusted, suspect)]
    if any(replace(own.model, between=None) != Model(own.model.prior) for own in both):
        raise InputError(
            "Each of two sources is one mode about one direction, and the method sets its own rates. "
            "Give the samples themselves, without a mixture, groups or a loss."
        )
    samples, (_, model, how) = [own.sample for own in both], both[0]
    _require_one_circle(*(sample.convention for sample in samples))
    _require_other_subjects(*samples)
    given = {"eta": eta, "gamma": gamma, "beta": beta}
    keywords = {"offset_kappa": offset_kappa, "method": method, **given, "target": target}
    method, fixed = _method_and_fixed(method, samples[1], given)

    def blend(samples: list[Sample], independent: TwoSources | None) -> TwoSources:
        first, second = (
            Source(replace(Likelihood.of(sample, model), eta=sample.effective_rate), model.prior, progress)
            for sample in samples
        )
        first.require_spread("trusted")
        second.require_spread("suspect")
        goal = target or ("pooled" if first.likelihood.eta < 1 else "product")
        choose(TARGETS, goal, "target")
        stages = Stages(first, second, offset_prior(offset_kappa))
        in_blocks = default_split(samples[0]) == "blocks"
        result = TwoSources(
            stages, method, fixed, goal, in_blocks, how.seed, how.level, keywords, independent
        )
        # Refusals and the long work belong to this call, not to whoever first reads the result.
        _ = result.fit
        return result

    is_widened = min(sample.effective_rate for sample in samples) < 1
    return blend(
        samples, blend([sample.as_independent() for sample in samples], None) if is_widened else None
    )
