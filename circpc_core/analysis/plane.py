"""Posterior summaries over the whole (U, α) plane: one surface, reweighted by every statement."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from circpc_core.analysis import words
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.fitting import quickest_fit
from circpc_core.angles import Convention, Floats
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.posterior import Posterior
from circpc_core.engines.quadrature.posterior import supports
from circpc_core.engines.quadrature.quadrature import Quadrature
from circpc_core.errors import InputError
from circpc_core.families import Family
from circpc_core.model.shapes import BETWEEN, POSITIVE
from circpc_core.priors.pc import PCPrior, log_boundary_mass, log_pc_density, pc_prior, pc_tails, solve_rate
from circpc_core.priors.prior import Prior
from circpc_core.priors.scales import Resultant, Scale
from circpc_core.special.sums import log_sum_exp

SUMMARIES = {
    "mean": "Posterior mean of {}",
    "sd": "Posterior SD of {}",
    "resultant": "Posterior mean of ψ",
    "boundary_probability": "P({} = 0 | data)",
    "log_bayes_factor": "Log Bayes factor for a direction",
}
_BETWEEN_SUMMARIES = {
    "resultant": "Posterior mean of the agreement ψ",
    "boundary_probability": "P(τ = 0 | data)",
    "log_bayes_factor": "Log Bayes factor for a common direction",
}
# A mesh that resolves this many rates across the plane's range resolves those between them too.
_GUIDES = 12
_FEWEST_DRAWS = 100


@dataclass(frozen=True, eq=False)
class Plane:
    """`values[summary]` is shaped (alpha, u), with NaN where no rate meets the statement."""

    prior: PCPrior
    scale: Scale
    convention: Convention
    # In the data's unit.
    u: Floats
    alpha: Floats
    values: dict[str, Floats]
    is_of_first_mode: bool
    # With subjects, the statements are those between them.
    is_between: bool

    def title(self, summary: str) -> str:
        is_of_a_mode = self.is_of_first_mode and summary != "log_bayes_factor"
        if self.is_between:
            return _BETWEEN_SUMMARIES[summary]
        return SUMMARIES[summary].format(self.prior.family.symbol) + ", mode 1" * is_of_a_mode

    @cached_property
    def share_moved(self) -> float:
        """The share of the statements that put the posterior mean over half an SD from its usual value."""
        if "sd" not in self.values:
            return 0.0
        means = self.values["mean"][np.isfinite(self.values["mean"])]
        return float((np.abs(means - np.median(means)) >= np.nanmedian(self.values["sd"]) / 2).mean())

    def explain(self, summary: str) -> str:
        low, high = np.nanquantile(self.values[summary], [0, 1]).tolist()
        opening = (
            f"Over the PC priors {'between subjects ' * self.is_between}on the {self.prior.base.title} base,"
        )
        if summary == "log_bayes_factor":
            agreed = "They all favour a direction." if low > 0 else "They all favour none." * (high < 0)
            reach = f"the Bayes factor runs from {words.odds(low)} to {words.odds(high)}"
            return f"{opening} {reach}. {agreed or 'Which side it favours depends on the prior.'}"
        least, most = (words.number(end, high - low) for end in (low, high))
        return f"{opening} it runs from {least} to {most}."


def thresholds(family: Family, scale: Scale, size: int) -> Floats:
    """Evenly spaced values of U, over the scale's image of 2% to 98% of the range of ψ."""
    ends = Resultant().coordinate(family, family.largest_resultant * np.array([0.02, 0.98]))
    low, high = sorted(scale.value(family, ends).tolist())
    return np.linspace(low, high, size)


def _by_quadrature(likelihood: Likelihood, prior: PCPrior, rates: Floats) -> tuple[Floats, Floats, Floats]:
    """Nodes in z, each rate's weights on them, and its log Bayes factor."""
    guides = [replace(prior, rate=rate) for rate in np.geomspace(rates.min(), rates.max(), _GUIDES)]
    quadrature = Quadrature(likelihood, guides)
    z, rates = quadrature.surface.mesh.nodes, rates[:, None]
    log_shares, log_totals = quadrature.shares(
        log_pc_density(prior.base, rates, z) + quadrature.surface.log_marginal,
        quadrature.log_tail_masses(pc_tails(prior.base, rates, quadrature.ends)),
    )
    return z, np.exp(log_shares), log_totals - likelihood.log_uniform


def _by_reweighting(posterior: Posterior, prior: PCPrior, rates: Floats) -> tuple[Floats, Floats, Floats]:
    """The same from draws. A rate too far from the fit's own rests on too few of them, and gets NaN."""
    model = posterior.model
    draws = posterior.draws_given_direction(None, np.random.default_rng(1))
    z = draws.base.z[:, : model.shape.peaks] if draws.between is None else draws.between
    stated = log_pc_density(prior.base, rates[:, None, None], z)
    log_ratios = (stated - model.prior_on(model.vanishing).log_density(z)).sum(-1)
    log_totals = log_sum_exp(log_ratios)
    weights = np.exp(log_ratios - log_totals[:, None])
    lost = np.where((weights**2).sum(1) > 1 / _FEWEST_DRAWS, np.nan, 0)
    family_limit = prior.family.z_limit if model.between else draws.z_limit
    log_factors = posterior.evidence.log_bayes_factor + log_totals - np.log(len(draws))
    reported = (draws.z if draws.between is None else draws.between)[:, 0]
    return np.minimum(reported, family_limit), weights + lost[:, None], log_factors + lost


def plane_of(fit: Fit, size: int = 100) -> Plane:
    posterior, convention = fit.posterior, fit.sample.convention
    model, parameter = posterior.model, posterior.main(POSITIVE)
    is_direct = supports(model) and not model.between
    if model.between:
        posterior, parameter = posterior.without_noise, BETWEEN
    prior, moments = model.prior_on(parameter), 0 if model.between else posterior.finite_moments(parameter)
    family = prior.family
    if not isinstance(prior, PCPrior):
        prior = replace(pc_prior(family.name), statement=None, direction=prior.direction)
        moments = posterior.likelihood.finite_moments(prior) if is_direct else moments
    scale = prior.statement.scale if prior.statement else Resultant()
    u, alpha = thresholds(family, scale, size), np.linspace(0.01, 0.99, size)
    all_rates = solve_rate(prior.base, scale, scale.coordinate(family, u), alpha[:, None])
    rates = known = all_rates[met := np.isfinite(all_rates)]
    if is_direct:
        z, weights, log_factor = _by_quadrature(posterior.likelihood, prior, rates)
    else:
        # A statement matters only through its rate, so a few rates serve for all.
        known = np.geomspace(rates.min(), rates.max(), 200)
        z, weights, log_factor = _by_reweighting(posterior, prior, known)
    has_mass = bool(prior.boundary_mass and model.boundary_mass)
    log_mass = log_boundary_mass(prior.base, known) if has_mass else -np.inf
    at_zero = expit(log_mass - np.log(-np.expm1(log_mass)) - log_factor)
    concentration = family.concentration(z)
    at_nodes = np.array([concentration, concentration**2, family.resultant(z)])
    mean, square, resultant = (1 - at_zero) * (at_nodes @ weights.T)
    found = {"mean": mean} if moments > 0 else {}
    found |= {"sd": np.sqrt(np.maximum(square - mean**2, 0))} if moments > 1 else {}
    found |= {"resultant": resultant} | ({"log_bayes_factor": log_factor} if model.loss.beta == 1 else {})
    found |= {"boundary_probability": at_zero} if has_mass else {}
    values = {name: np.full(met.shape, np.nan) for name in found}
    for name, column in found.items():
        values[name][met] = column if known is rates else np.interp(np.log(rates), np.log(known), column)
    if np.isnan(values["resultant"]).all():
        raise InputError(
            "No PC prior is near enough to this fit's own to reuse its draws. Fit it with a PC prior."
        )
    in_unit = u / scale.unit_size(convention)
    return Plane(prior, scale, convention, in_unit, alpha, values, model.shape.peaks > 1, bool(model.between))


def sensitivity_plane(data: Any, prior: Prior | None = None, size: int = 100, **choices: Any) -> Any:
    """A `Plane` of posterior summaries for every statement on the prior's scale and base, `size` a side.

    `data`, `prior` and the other `choices` are as for `fit`. Groups give a dictionary of planes. With subjects,
    the statements are those between them.

    >>> cpc.sensitivity_plane(cpc.load_example("wind"), cpc.pc_prior(), size=20).values["mean"].shape
    (20, 20)
    """
    if not 2 <= size <= 300:
        raise InputError(f"The (U, alpha) plane takes a size from 2 to 300, not {size}.")
    return quickest_fit(data, prior, **choices).each(lambda own: plane_of(own, size))
