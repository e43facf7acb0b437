"""Posterior summaries over the whole (U, α) plane: one surface, reweighted by every statement."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from circpc_core.analysis import words
from circpc_core.analysis.fit import as_sample
from circpc_core.angles import Floats
from circpc_core.data.sample import Sample
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.quadrature.quadrature import Quadrature
from circpc_core.errors import InputError
from circpc_core.families import Family
from circpc_core.priors.pc import PCPrior, log_boundary_mass, log_pc_density, pc_tails, solve_rate
from circpc_core.priors.scales import Resultant, Scale

SUMMARIES = {
    "mean": "Posterior mean of {}",
    "sd": "Posterior SD of {}",
    "resultant": "Posterior mean of ψ",
    "boundary_probability": "P({} = 0 | data)",
    "log_bayes_factor": "Log Bayes factor for a direction",
}
# A mesh that resolves this many rates across the plane's range resolves those between them too.
_GUIDES = 12


@dataclass(frozen=True, eq=False)
class Plane:
    """`values[summary]` is shaped (alpha, u), with NaN where no rate meets the statement."""

    prior: PCPrior
    scale: Scale
    u: Floats
    alpha: Floats
    values: dict[str, Floats]

    def title(self, summary: str) -> str:
        return SUMMARIES[summary].format(self.prior.family.symbol)

    def explain(self, summary: str) -> str:
        low, high = np.nanquantile(self.values[summary], [0, 1]).tolist()
        if summary == "log_bayes_factor":
            agreed = (
                "They all favour a direction." if low > 0 else "They all favour none." if high < 0 else ""
            )
            reach = f"the Bayes factor runs from {words.odds(low)} to {words.odds(high)}"
            return f"Over these statements {reach}. {agreed or 'Which side it favours depends on the prior.'}"
        least, most = (words.number(end, high - low) for end in (low, high))
        reach = f"Over these statements it runs from {least} to {most}."
        if summary != "mean" or "sd" not in self.values:
            return reach
        means = self.values["mean"][np.isfinite(self.values["mean"])]
        near = float((np.abs(means - np.median(means)) < np.nanmedian(self.values["sd"]) / 2).mean())
        matter = "so only extreme statements matter" if near >= 0.9 else "so the prior matters here"
        matter = "so the prior hardly matters" if near == 1 else matter
        share = "all" if near == 1 else f"{min(near, 0.99):.0%}"
        return (
            f"{reach} It stays within half a posterior SD of its usual value for {share} of them, {matter}."
        )


def thresholds(family: Family, scale: Scale, size: int) -> Floats:
    """Evenly spaced values of U, over the scale's image of 2% to 98% of the range of ψ."""
    ends = Resultant().coordinate(family, family.largest_resultant * np.array([0.02, 0.98]))
    low, high = sorted(scale.value(family, ends).tolist())
    return np.linspace(low, high, size)


def sensitivity_plane(data: Sample | ArrayLike, prior: PCPrior, size: int = 100, eta: float = 1.0) -> Plane:
    """For every statement on the prior's scale, keeping its family, base, boundary and direction."""
    if not isinstance(prior, PCPrior) or not 2 <= size <= 300:
        raise InputError("The (U, alpha) plane takes a PC prior, and a size from 2 to 300.")
    family, base = prior.family, prior.base
    scale = prior.statement.scale if prior.statement else Resultant()
    u, alpha = thresholds(family, scale, size), np.linspace(0.01, 0.99, size)
    all_rates = solve_rate(base, scale, scale.coordinate(family, u), alpha[:, None])
    met = np.isfinite(all_rates)
    rates = all_rates[met][:, None]

    likelihood = Likelihood.of(as_sample(data), family, eta)
    guides = [
        PCPrior(family, base, rate, direction=prior.direction)
        for rate in np.geomspace(rates.min(), rates.max(), _GUIDES)
    ]
    quadrature = Quadrature(likelihood, guides)
    z = quadrature.surface.mesh.nodes
    tails = quadrature.log_tail_masses(np.stack(pc_tails(base, rates, quadrature.ends), 1))
    log_shares, log_totals = quadrature.shares(
        log_pc_density(base, rates, z) + quadrature.surface.log_marginal, tails
    )

    log_factor = log_totals - likelihood.log_uniform
    log_mass = log_boundary_mass(base, rates[:, 0]) if prior.keeps_boundary else -np.inf
    at_zero = expit(log_mass - np.log(-np.expm1(log_mass)) - log_factor)
    concentration = family.concentration(z)
    mean, square, resultant = (1 - at_zero) * (
        np.array([concentration, concentration**2, family.resultant(z)]) @ np.exp(log_shares).T
    )
    moments = likelihood.finite_moments(prior)
    found = {"mean": mean} if moments > 0 else {}
    found |= {"sd": np.sqrt(np.maximum(square - mean**2, 0))} if moments > 1 else {}
    found |= {"resultant": resultant, "log_bayes_factor": log_factor}
    found |= {"boundary_probability": at_zero} if prior.boundary_mass else {}
    values = {name: np.full(met.shape, np.nan) for name in found}
    for name, column in found.items():
        values[name][met] = column
    return Plane(prior, scale, u, alpha, values)
