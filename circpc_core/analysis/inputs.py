"""Everything that decides a fit, as one frozen value that every analysis starts from."""

import math
from dataclasses import dataclass, field, fields, replace
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from circpc_core.analysis.choosing_terms import PRIORS, chosen_terms, size_prior
from circpc_core.analysis.widening import design_rate
from circpc_core.data.dependence import count_of
from circpc_core.data.sample import Sample
from circpc_core.engines.marginals import LEVEL
from circpc_core.engines.quadrature.posterior import supports
from circpc_core.engines.stan.run import Sampling
from circpc_core.errors import InputError, choose
from circpc_core.model.loss import Loss
from circpc_core.model.model import USUAL_BETWEEN, Model
from circpc_core.model.shapes import CURVE, ONE_MODE, SHAPES, UNIFORM
from circpc_core.priors.pc import pc_prior
from circpc_core.priors.prior import Prior
from circpc_core.priors.sizes import USUAL_BEND

ENGINES = {"exact": "Exact", "quick": "Quick", "stan": "Stan"}


@dataclass(frozen=True)
class Settings:
    """How a model is fitted. `level` is the probability of the intervals."""

    engine: str = "stan"
    seed: int = 1
    sampling: Sampling = field(default_factory=Sampling)
    level: float = LEVEL

    def __post_init__(self) -> None:
        choose(ENGINES, self.engine, "engine")
        if not (isinstance(self.seed, int | np.integer) and 0 <= self.seed < 2**31):
            raise InputError(f"The seed must be a whole number from 0 to {2**31 - 1}, not {self.seed!r}.")
        if not 0.5 <= self.level <= 0.999:
            raise InputError(f"The level must be from 0.5 to 0.999, not {self.level:g}. For 95%, write 0.95.")
        object.__setattr__(self, "seed", int(self.seed))


_SETTINGS = [own.name for own in fields(Settings)]
_OF_THE_MODEL = ["prior", "between", "modes", "bend", "terms", *PRIORS, *PRIORS.values(), "eta", "beta"]
_CHOICES = dict.fromkeys([*_OF_THE_MODEL, "by_group", "series", "subject", *_SETTINGS])


def _has_repeats(sample: Sample, by_group: bool) -> bool:
    """With one angle a subject in all that is fitted together, κ and τ cannot be told apart."""
    return count_of(sample.cells if by_group else sample.subject_codes) < sample.size


class Inputs(NamedTuple):
    sample: Sample
    model: Model
    settings: Settings

    def changed(self, **choices: Any) -> "Inputs":
        """With any of the choices that `fit` takes. None leaves one as it is.

        Unless an engine is named, a model that quadrature cannot fit takes the quick one, which is quadrature
        wherever that applies.
        """
        for name in choices:
            choose(_CHOICES, name, "choice")
        given = {name: value for name, value in choices.items() if value is not None}
        sample, model, settings = self
        sample = sample.with_subject(given.get("subject")).as_series(given.get("series", sample.series))
        shape = choose(SHAPES, str(given.get("modes", model.shape.name)), "choice of modes")
        terms = chosen_terms(given.get("terms", () if shape == UNIFORM else model.terms), sample, given)
        if terms:
            sample = sample.complete_in([name for term in terms for name in term.columns])
        between = given.get("between", model.between or USUAL_BETWEEN).written_in(sample.convention)
        by_group = given.get("by_group", model.by_group)
        # One group keeps the model that it shares with the others, whatever its own subjects' rows.
        is_inherited = model.between and sample.provenance.group is not None
        has_level = sample.subjects is not None and (is_inherited or _has_repeats(sample, by_group))
        model = Model(
            given.get("prior", model.prior).written_in(sample.convention),
            shape,
            Loss(float(given.get("eta", model.loss.eta)), float(given.get("beta", model.loss.beta))),
            by_group,
            between if has_level and shape == ONE_MODE else None,
            size_prior("bend", given.get("bend", model.bend), sample) if shape == CURVE else USUAL_BEND,
            terms,
        )
        if given.get("engine", "stan" if settings.engine == "stan" else "quick") == "quick":
            given["engine"] = "exact" if supports(model) else "quick"
        settings = replace(settings, **{name: given[name] for name in _SETTINGS if name in given})
        return Inputs(sample, model, settings)

    @property
    def quickest(self) -> "Inputs":
        return self.changed(engine="quick")

    @property
    def loss(self) -> Loss:
        """The model's, with its rate lowered to what dependent rows are worth."""
        loss, rate = self.model.loss, design_rate(self.model, self.sample)
        return replace(loss, eta=rate) if rate < min(loss.eta, 1) else loss


def as_sample(data: Sample | ArrayLike) -> Sample:
    if isinstance(data, pd.DataFrame | str | bytes | PathLike):
        raise InputError(
            "The data must be a sample or an array of radians. Pass a file or table to read() first."
        )
    if isinstance(data, Sample):
        return data
    sample = Sample.from_radians(data)
    if np.abs(np.asarray(data, float)).max() > 4 * math.pi:
        raise InputError(
            "An array is taken as radians, but this one goes beyond two full turns. If it holds degrees, "
            "pass numpy.radians(angles); if it holds unwrapped phases, pass angles % (2 * numpy.pi)."
        )
    return sample


def inputs_of(data: Any, prior: Prior | None = None, default_engine: str = "stan", **choices: Any) -> Inputs:
    """From a sample or an array of radians, or from a result, whose own model and settings are the defaults."""
    if not (prior is None or isinstance(prior, Prior)):
        raise InputError(f"The prior must come from pc_prior() or its like, not be a {type(prior).__name__}.")
    own = data if isinstance(data, Inputs) else getattr(data, "inputs", None)
    own = own or Inputs(as_sample(data), Model(prior or pc_prior()), Settings(default_engine))
    return own.changed(prior=prior, **choices)
