"""Each shape's Stan program, with what it needs to start in the right place. None of that changes a result."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from circpc_core.angles import TAU, Floats
from circpc_core.engines.integrand import Integrand, mu_axis, z_axis
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.marginals import SampledMarginal, direction_summary
from circpc_core.engines.stan.build import PROGRAMS
from circpc_core.engines.stan.optima import optima
from circpc_core.engines.stan.recording import outcome_inputs, recording_inputs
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
_FEWEST_FOR_MODES = 5
# Past this many distinct angles a node stands for several, and a spike on one would look like a good fit.
_MOST_SEEN = 60
# There, a mode may be this many times narrower than the narrowest that the search for optima found.
_SHARPER = 4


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


def one_mode(target: Target, chains: int, rng: np.random.Generator) -> Start:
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


def _bounded(target: Target, rng: np.random.Generator) -> tuple[Target, Floats]:
    """With a floor under each mode's SD, unless it has one; and the optima that rival the best."""
    likelihood, sample, is_new = target.likelihood, target.likelihood.sample, not target.narrowest
    offsets = sample.distinct[0]
    if sample.n < _FEWEST_FOR_MODES or len(offsets) < 2:
        raise InputError(
            f"A mixture takes at least {_FEWEST_FOR_MODES} angles, and they must not all be the same. Fit one mode."
        )
    if is_new:
        least = likelihood.resolution / 8 or sample.resolution or float(np.median(np.diff(offsets))) / 4
        target = replace(target, narrowest=least)
    found = target.relabelled(optima(target, rng), 0)
    if is_new and len(offsets) > _MOST_SEEN:
        least = math.exp(-max(target.shape.split(found)[1].max(), 0) / 2) / _SHARPER
        target = replace(target, narrowest=max(target.narrowest, least))
    return target, found


def two_modes(target: Target, chains: int, rng: np.random.Generator) -> Start:
    target, found = _bounded(target, rng)
    shape, n, free = target.shape, target.likelihood.sample.n, target.shape.directions
    best, facing = target.draws(found[:1]), found[0, -free:]
    # Some tens of posterior SDs of each free direction at the best optimum, and 1 at most.
    precision = target.likelihood.eta * n * best.weight[0] * np.exp(best.z[0])
    scale = 1 / np.sqrt(np.maximum(precision[:free] / 900, 1))
    starts = found[np.arange(chains) % len(found)]
    starts[:, :-free] += rng.normal(0, min(0.3, 5 / math.sqrt(n)), starts[:, :-free].shape)
    logits, zs, mus = shape.split(starts)
    inits = [
        {"weight_logit": logit[0], "z": z, "ring": np.column_stack([np.cos(turn), np.sin(turn) / scale])}
        for logit, z, turn in zip(logits, zs, mus - facing, strict=True)
    ]
    guides = {"peaks": shape.peaks, "directions": free, "facing": facing, "turn_scale": scale}
    sharper = found + 0.7 * np.isin(np.arange(found.shape[1]), 1 + np.arange(shape.peaks))
    probes = np.vstack([found, sharper])
    # The bound on the nodes' error is thousands of times too cautious, and the real one is checked after a run.
    # Two modes on one peak of a large sample leave a ridge that deeper trees would take minutes to follow.
    return Start(PROGRAMS / "two_modes.stan", target, guides, probes, 1.0, 0.95, 8, inits)
