"""Running a mixture in Stan."""

import math
from dataclasses import replace

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.mixture.model import Mixture
from circpc_core.engines.mixture.starts import optima
from circpc_core.engines.progress import Progress
from circpc_core.engines.stan.build import PROGRAMS
from circpc_core.engines.stan.inputs import angle_inputs, prior_inputs
from circpc_core.engines.stan.run import Sampling, run_nuts
from circpc_core.errors import InputError

TWO_MODES = PROGRAMS / "two_modes.stan"
# The bound on the nodes' error is thousands of times too cautious, and the real one is checked after a run.
_NODE_ERROR = 1.0
# Past this many distinct angles a node stands for several, and a spike on one would look like a good fit.
_MOST_SEEN = 60
# There, a mode may be this many times narrower than the narrowest that the search for optima found.
_SHARPER = 4
_MOST_RUNS = 4
# Two modes on one peak of a large sample leave a ridge that longer paths would take minutes to follow.
_DEEPEST = 8


def two_modes_inputs(
    mixture: Mixture, probes: Floats, facing: Floats, turn_scale: Floats
) -> dict[str, object]:
    return (
        prior_inputs(mixture.prior)
        | angle_inputs(mixture.likelihood, mixture.draws(probes), _NODE_ERROR)
        | {
            "peaks": mixture.modes.peaks,
            "directions": mixture.modes.directions,
            "z_limit": mixture.z_limit,
            "eta": mixture.likelihood.eta,
            "expected_mu": mixture.expected.mean,
            "expected_kappa": mixture.expected.kappa,
            "facing": facing,
            "turn_scale": turn_scale,
        }
    )


def _turn_scale(mixture: Mixture, found: Floats) -> Floats:
    """Some tens of posterior SDs of each free direction at the best optimum, and 1 at most."""
    best, likelihood = mixture.draws(found[:1]), mixture.likelihood
    precision = likelihood.eta * likelihood.sample.n * best.weight[0] * np.exp(best.z[0])
    return 1 / np.sqrt(np.maximum(precision[: mixture.modes.directions] / 900, 1))


def _inits(mixture: Mixture, found: Floats, chains: int, rng: np.random.Generator) -> list[dict[str, object]]:
    free, starts = mixture.modes.directions, found[np.arange(chains) % len(found)]
    jitter = min(0.3, 5 / math.sqrt(mixture.likelihood.sample.n))
    starts[:, :-free] += rng.normal(0, jitter, starts[:, :-free].shape)
    (logits, zs, mus), scale = mixture.split(starts), _turn_scale(mixture, found)
    return [
        {"weight_logit": logit[0], "z": z, "ring": np.column_stack([np.cos(turn), np.sin(turn) / scale])}
        for logit, z, turn in zip(logits, zs, mus - found[0, -free:], strict=True)
    ]


def _node_error(mixture: Mixture, data: dict[str, object], points: Floats) -> float:
    seen = mixture.draws(points).log_density(np.asarray(data["angles"]), mixture.likelihood.resolution)
    return float(np.abs(seen @ np.asarray(data["weights"]) - mixture.log_likelihood(points)).mean())


def sample_mixture(
    mixture: Mixture, seed: int, sampling: Sampling, progress: Progress
) -> tuple[Mixture, Floats, Floats]:
    """The mixture as it was bounded, relabelled points chain by chain, and which steps diverged (chain, draw)."""
    rng, free, mixture = np.random.default_rng(seed), mixture.modes.directions, replace(mixture, least_sd=0.0)
    found = mixture.relabelled(optima(mixture, rng), 0)
    if len(mixture.likelihood.sample.distinct[0]) > _MOST_SEEN:
        mixture = replace(mixture, least_sd=math.exp(-max(mixture.split(found)[1].max(), 0) / 2) / _SHARPER)
    inits = _inits(mixture, found, sampling.chains, rng)
    sharper = found + 0.7 * np.isin(np.arange(found.shape[1]), 1 + np.arange(mixture.modes.peaks))
    probes = np.vstack([found, sharper])
    for _ in range(_MOST_RUNS):
        data = two_modes_inputs(mixture, probes, found[0, -free:], _turn_scale(mixture, found))
        output = run_nuts(TWO_MODES, data, seed, sampling, progress, inits, 0.95, _DEEPEST)
        columns = [output["weight_logit"][..., None], output["z"], output["mu"][..., :free]]
        points = np.concatenate(columns, -1).reshape(sampling.chains * sampling.draws, -1)
        # Stan saw a large sample through nodes chosen at the probes. They must hold where it really went.
        visited = points[:: len(points) // 200]
        if _node_error(mixture, data, visited) < 0.02:
            return mixture, mixture.relabelled(points, int(output["lp__"].argmax())), output["divergent__"]
        probes = np.vstack([probes, visited])
    raise InputError(
        "This mixture's chains would not settle on these angles. Fit one mode, or try another seed."
    )
