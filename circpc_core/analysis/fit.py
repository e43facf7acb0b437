"""Fitting one family to one sample, on either engine."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from circpc_core.analysis import words
from circpc_core.analysis.fitted import Parametric
from circpc_core.angles import Floats, wrap
from circpc_core.data.sample import Sample
from circpc_core.engines.beta_loss import checked_beta
from circpc_core.engines.draws import Draws
from circpc_core.engines.pointwise import Scores
from circpc_core.engines.posterior import Posterior
from circpc_core.engines.progress import Progress, part_of, silent
from circpc_core.engines.quadrature.posterior import ExactPosterior, exact_posteriors
from circpc_core.engines.stan.diagnostics import PARETO_LIMIT, chain_warnings
from circpc_core.engines.stan.inputs import checked_seed
from circpc_core.engines.stan.posterior import StanPosterior, stan_posterior
from circpc_core.engines.stan.run import Sampling
from circpc_core.errors import InputError, choose
from circpc_core.priors.pc import pc_prior
from circpc_core.priors.prior import Prior

# Four standard errors of a median from the fewest effective draws that pass without a warning.
_ASTRAY = 0.1
DEFAULT_SEED = 1
DEFAULT_SAMPLING = Sampling()
ENGINES = {"exact": "Exact", "stan": "Stan"}


class Fit(Parametric):
    def __init__(self, posterior: Posterior, exact: ExactPosterior, seed: int) -> None:
        self.posterior, self.exact, self.seed = posterior, exact, seed
        self.sample, self.prior, self.engine = posterior.likelihood.sample, posterior.prior, posterior.engine
        self.title, self.prior_label = self.prior.family.title, self.prior.label
        self.eta, self.beta = posterior.likelihood.eta, posterior.likelihood.beta

    def __repr__(self) -> str:
        return f"<Fit of {self.sample.n} angles, {self.label}, {self.engine} engine>"

    @property
    def scores(self) -> Scores:
        return self.posterior.scores

    @property
    def log_evidence(self) -> float:
        return self.posterior.evidence.log_evidence

    def draws(self, size: int | None, rng: np.random.Generator) -> Draws:
        return self.posterior.draws(size, rng)

    def predictive(self, angles: Floats) -> Floats:
        return self.posterior.predictive(angles)

    def with_stan(self, sampling: Sampling = DEFAULT_SAMPLING, progress: Progress = silent) -> "Fit":
        """The same fit by NUTS."""
        return Fit(stan_posterior(self.exact, self.seed, sampling, progress), self.exact, self.seed)

    def without_stan(self) -> "Fit":
        """The same fit by quadrature."""
        return Fit(self.exact, self.exact, self.seed)

    def tempered(self, eta: float, progress: Progress = silent) -> Self:
        exact = exact_posteriors(self.sample, [self.prior], eta, self.beta)[0]
        return type(self)(exact, exact, self.seed)

    @property
    def sampling_warnings(self) -> list[str]:
        if self.engine != "stan":
            return []
        found = chain_warnings(self.diagnostics, "The exact engine has no such trouble.")
        # Chains that all miss a distant mode agree with each other, so R-hat cannot see it. Quadrature can.
        levels = np.array([0.05, 0.5, 0.95])
        if not found and np.abs(self.exact.z.cdf(self.posterior.z.ppf(levels)) - levels).max() > _ASTRAY:
            found.append("Stan's draws miss part of the exact posterior. Use the exact engine's result.")
        if unstable := self.scores.count_pareto_k(PARETO_LIMIT):
            found.append(
                f"Pareto k is above {PARETO_LIMIT} for {unstable:,} of the {self.sample.n:,} angles: each sways "
                "the fit a great deal. Their LOO comes from the exact engine; WAIC is unreliable."
            )
        return found

    @property
    def warnings(self) -> list[str]:
        found = words.cautions(self.posterior) + self.posterior.likelihood.cautions + self.sampling_warnings
        if not np.isfinite(self.scores.loo).all():
            found.append(
                "LOO is undefined: with one angle left out, too little holds the concentration down. "
                "If some angles are identical, give the resolution to which they were recorded."
            )
        return found

    def explain(self) -> str:
        return " ".join(words.meaning(self.posterior))

    def to_dict(self) -> dict[str, Any]:
        posterior, convention = self.posterior, self.sample.convention
        pareto = {"pareto_k_high": self.scores.count_pareto_k(PARETO_LIMIT)} if self.engine == "stan" else {}
        return super().to_dict() | {
            "prior": self.prior.to_dict(),
            "eta": self.eta,
            "beta": self.beta,
            "bin_width": float(convention.width(posterior.likelihood.resolution)),
            "direction": posterior.direction.to_dict(convention),
            "concentration": asdict(posterior.concentration),
            "concentration_given_direction": asdict(posterior.concentration_given_direction),
            "boundary_probability": posterior.boundary_probability,
            "log_bayes_factor": posterior.evidence.log_bayes_factor,
            "diagnostics": posterior.diagnostics | pareto,
        }

    def summary(self) -> pd.DataFrame:
        posterior = self.posterior
        rows = {
            "direction": posterior.direction.to_row(self.sample.convention),
            "concentration": asdict(posterior.concentration),
        }
        if self.prior.boundary_mass:
            rows["concentration_given_direction"] = asdict(posterior.concentration_given_direction)
            rows["boundary_probability"] = {"mean": posterior.boundary_probability}
        return self._summary_table(rows)

    @property
    def diagnostics(self) -> dict[str, Any]:
        return self.posterior.diagnostics

    def chains(self) -> dict[str, Floats]:
        """Draws shaped (chain, draw). The exact engine's are independent, and come as four chains.

        Directions are in the data's unit, unwrapped about their mean so that ordinary summaries hold.
        """
        posterior, convention, rng = self.posterior, self.sample.convention, np.random.default_rng(self.seed)
        given = posterior.draws_given_direction(None, rng)
        whole = posterior.with_boundary(given, rng)
        mean = self.sample.centre if math.isnan(posterior.direction.mean) else posterior.direction.mean
        turns = wrap(given.mu + self.sample.centre - mean)
        columns: dict[str, Any] = {
            "direction": convention.from_radians(mean) + convention.width(turns),
            "concentration": self.prior.family.concentration(whole.z),
        }
        if self.prior.boundary_mass:
            columns["concentration_given_direction"] = self.prior.family.concentration(given.z)
        if isinstance(posterior, StanPosterior):
            columns["diverging"] = posterior.divergent > 0
        return {
            name: values.reshape(posterior.diagnostics.get("chains", 4), -1)
            for name, values in columns.items()
        }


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


def checked_rate(eta: float) -> float:
    if not 1e-9 <= eta <= 1e3:
        raise InputError(
            f"The learning rate eta must be above 0 and at most 1,000, not {eta:g}. 1 is ordinary Bayes."
        )
    return float(eta)


def fit_each(
    data: Sample | ArrayLike,
    priors: Sequence[Prior],
    engine: str = "stan",
    seed: int = DEFAULT_SEED,
    *,
    eta: float = 1.0,
    beta: float = 1.0,
    sampling: Sampling = DEFAULT_SAMPLING,
    progress: Progress = silent,
) -> list[Fit]:
    choose(ENGINES, engine, "engine")
    posteriors = exact_posteriors(as_sample(data), priors, checked_rate(eta), checked_beta(beta))
    fits = [Fit(exact, exact, checked_seed(seed)) for exact in posteriors]
    if engine == "exact":
        return fits
    return [one.with_stan(sampling, part_of(progress, i, len(fits), "Fit")) for i, one in enumerate(fits)]


def fit(
    data: Sample | ArrayLike,
    prior: Prior | None = None,
    engine: str = "stan",
    seed: int = DEFAULT_SEED,
    *,
    eta: float = 1.0,
    beta: float = 1.0,
    sampling: Sampling = DEFAULT_SAMPLING,
    progress: Progress = silent,
) -> Fit:
    """Fit the prior's family to a sample from `read`, or to an array of radians."""
    return fit_each(
        data, [prior or pc_prior()], engine, seed, eta=eta, beta=beta, sampling=sampling, progress=progress
    )[0]
