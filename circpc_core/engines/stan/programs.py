"""What the Stan programs for one mode and for mixtures take, and running either from the right place."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from circpc_core.angles import TAU, Floats
from circpc_core.engines.integrand import Integrand, mu_axis, z_axis
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.marginals import SampledMarginal, direction_summary
from circpc_core.engines.progress import Progress
from circpc_core.engines.stan.build import PROGRAMS
from circpc_core.engines.stan.diagnostics import Chains
from circpc_core.engines.stan.recording import outcome_inputs, recording_inputs
from circpc_core.engines.stan.run import Sampling, run_nuts
from circpc_core.engines.stan.target import Target
from circpc_core.engines.survey import Profiles, survey
from circpc_core.errors import InputError
from circpc_core.families import FAMILIES
from circpc_core.model.draws import Draws
from circpc_core.model.loss import NEAR_BINS, UNIT_RULE, term
from circpc_core.model.model import Model
from circpc_core.priors.prior import Prior
from circpc_core.special.condense import condensed_sum

_KINDS = ("pc-uniform", "pc-concentrated", "gamma", "log-normal", "beta")
_MOST_RUNS = 4


def prior_inputs(prior: Prior) -> dict[str, Any]:
    components = prior.components
    return {
        "family": list(FAMILIES).index(prior.family.name) + 1,
        "C": len(components),
        "kinds": [_KINDS.index(component.kind) + 1 for component in components],
        "terms": np.array([component[1:] for component in components], float),
    }


def gain_inputs(model: Model, likelihood: Likelihood) -> dict[str, Any]:
    """What functions/gain_data.stan declares, less the angles and the limit on z."""
    expected = model.expected.seen_from(likelihood.sample.centre)
    return (
        prior_inputs(model.prior)
        | outcome_inputs(likelihood)
        | {
            "sharpening": model.family.sharpening,
            "eta": likelihood.eta,
            "beta": likelihood.beta,
            "even_bins": round(TAU / likelihood.resolution) if likelihood.resolution else 0,
            "near_bins": NEAR_BINS,
            "bin_centre": likelihood.sample.distinct[0][0],
            "power_rule": UNIT_RULE,
            "expected_mu": expected.mean,
            "expected_kappa": expected.kappa,
        }
    )


def _angle_inputs(likelihood: Likelihood, probes: Draws | None, error: float) -> dict[str, Any]:
    """Nodes and weights that give the log likelihood to `error` at the probes; with no probes, no angles."""
    angles = weights = np.empty(0)
    if probes is not None:
        _, runs = condensed_sum(
            lambda x: term(likelihood.log_p_at(probes, x), likelihood.beta),
            likelihood.runs,
            lambda _: np.array(error),
        )
        angles, weights = np.hstack([[run.nodes, run.weights] for run in runs])
        if len(likelihood.sample.distinct[0]) <= len(angles):
            angles, weights = likelihood.sample.distinct
    return recording_inputs(likelihood, angles) | {"angles": angles, "weights": weights}


@dataclass(frozen=True, eq=False)
class Start:
    """Stan sees a large sample through nodes that give the log likelihood to `node_error` at the `probes`."""

    program: Path
    target: Target
    guides: dict[str, Any]
    probes: Floats
    node_error: float
    adapt_delta: float
    max_depth: int = 10
    inits: Any = 2.0

    @property
    def data(self) -> dict[str, Any]:
        target, likelihood = self.target, self.target.likelihood
        is_summed_up = likelihood.is_conjugate and not likelihood.is_mixture
        return (
            gain_inputs(target.model, likelihood)
            | _angle_inputs(likelihood, None if is_summed_up else target.draws(self.probes), self.node_error)
            | {"z_limit": target.z_limit}
            | self.guides
        )


def _rough_marginal(along: Profiles) -> SampledMarginal:
    points, (profile,) = along
    fine = np.interp(np.arange(0, len(points) - 0.99, 0.05), np.arange(len(points)), points)
    masses = np.exp(np.interp(fine, points, profile - profile.max())) * np.gradient(fine)
    levels = np.cumsum(masses) / masses.sum()
    return SampledMarginal(np.interp(np.linspace(1e-6, 1 - 1e-6, 400), levels, fine))


def one_mode(target: Target) -> Start:
    likelihood, prior, sample = target.likelihood, target.model.prior, target.likelihood.sample
    likelihood.require_proper(prior)
    integrand = Integrand(likelihood, mu_axis(likelihood, prior.direction))
    along_z, (along_mu,) = survey(z_axis(likelihood, prior.log_density, prior.landmarks), [integrand])
    z, mu = _rough_marginal(along_z), _rough_marginal(along_mu)
    (low, middle, high), direction = z.ppf([0.16, 0.5, 0.84]).tolist(), direction_summary(mu, 0.0, 0.9)
    centre, width = (0.0, 1.8 * math.pi) if math.isnan(direction.mean) else (direction.mean, direction.width)
    far_out = np.array([0, 0.02, 0.16, 0.5, 0.84, 0.98, 1])
    guides = {
        "n": sample.n,
        "deficit": sample.deficit,
        "z_centre": middle,
        "z_scale": (high - low) / 2,
        "mu_centre": centre,
        # A 90% arc spans 3.3 SDs, and the program's tanh stretches by π/2.
        "mu_scale": width / (3.3 * math.pi / 2),
        # One bin, or a firm expectation, fixes the direction's spread whatever the concentration.
        "funnel": 0 if likelihood.bins_spanned == 1 or prior.direction.kappa else prior.family.sharpening,
    }
    probes = np.column_stack([part.ravel() for part in np.meshgrid(z.ppf(far_out[::2]), mu.ppf(far_out))])
    # Smaller steps cope with the skew and funnels of a posterior that the data barely shape.
    is_vague = width > 0.8 or likelihood.eta * sample.n < 20 or likelihood.tail_decay < 5
    return Start(PROGRAMS / "one_mode.stan", target, guides, probes, 1e-3, 0.97 if is_vague else 0.8)


def _node_error(target: Target, data: dict[str, Any], points: Floats) -> float:
    draws, likelihood = target.draws(points), target.likelihood
    seen = likelihood.log_p_at(draws, data["angles"])
    totals = likelihood.log_factor(seen, likelihood.penalty_at(draws)) @ data["weights"]
    return float(np.abs(totals - likelihood.at_draws(draws)).mean())


def run_from(start: Start, seed: int, sampling: Sampling, progress: Progress) -> tuple[Floats, Chains]:
    """The points that NUTS draws, chain by chain."""
    target, shape, size = start.target, start.target.shape, sampling.chains * sampling.draws
    parts = (("ratios", shape.components - 1), ("z", shape.peaks), ("mu", shape.directions))
    for _ in range(_MOST_RUNS):
        data = start.data
        output = run_nuts(
            start.program, data, seed, sampling, progress, start.inits, start.adapt_delta, start.max_depth
        )
        points = np.hstack([output[name].reshape(size, -1)[:, :count] for name, count in parts if count])
        # Nodes chosen at the probes must hold where Stan really went.
        visited = points[:: size // 200]
        if (
            data["K"] in (0, len(target.likelihood.sample.distinct[0]))
            or _node_error(target, data, visited) < 0.02
        ):
            return points, Chains.of(output, start.max_depth)
        start = replace(start, probes=np.vstack([start.probes, visited]))
    raise InputError(
        "Stan's chains would not settle on these angles. Fit a simpler model, or try another seed."
    )
