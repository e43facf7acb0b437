"""Running a mixture in Stan."""

import math

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.mixture.model import Mixture
from circpc_core.engines.mixture.starts import optima
from circpc_core.engines.progress import Progress
from circpc_core.engines.stan.build import PROGRAMS
from circpc_core.engines.stan.inputs import angle_inputs, prior_inputs
from circpc_core.engines.stan.run import Sampling, run_nuts

TWO_MODES = PROGRAMS / "two_modes.stan"


def two_modes_inputs(mixture: Mixture, probes: Floats, facing: Floats) -> dict[str, object]:
    return (
        prior_inputs(mixture.prior)
        | angle_inputs(mixture.likelihood, mixture.draws(probes))
        | {
            "peaks": mixture.modes.peaks,
            "directions": mixture.modes.directions,
            "z_limit": mixture.z_limit,
            "eta": mixture.likelihood.eta,
            "expected_mu": mixture.expected.mean,
            "expected_kappa": mixture.expected.kappa,
            "facing": facing,
        }
    )


def sample_mixture(
    mixture: Mixture, seed: int, sampling: Sampling, progress: Progress
) -> tuple[Floats, Floats]:
    """Relabelled points, chain by chain, and which steps diverged, shaped (chain, draw)."""
    rng, free = np.random.default_rng(seed), mixture.modes.directions
    found = mixture.relabelled(optima(mixture, rng), 0)
    facing = found[0, -free:]
    starts = found[np.arange(sampling.chains) % len(found)]
    starts[:, :-free] += rng.normal(
        0, min(0.3, 5 / math.sqrt(mixture.likelihood.sample.n)), starts[:, :-free].shape
    )
    inits = [
        {
            "weight_logit": logit[0],
            "z": z,
            "ring": np.column_stack([np.cos(mu - facing), np.sin(mu - facing)]),
        }
        for logit, z, mu in zip(*mixture.split(starts), strict=True)
    ]
    sharper = found + 0.7 * np.isin(np.arange(found.shape[1]), 1 + np.arange(mixture.modes.peaks))
    probes = np.vstack([found, sharper])
    for _ in range(3):
        data = two_modes_inputs(mixture, probes, facing)
        output = run_nuts(TWO_MODES, data, seed, sampling, progress, inits, adapt_delta=0.95)
        columns = [output["weight_logit"][..., None], output["z"], output["mu"][..., :free]]
        points = np.concatenate(columns, -1).reshape(sampling.chains * sampling.draws, -1)
        # Stan saw a large sample through nodes chosen at the probes. They must hold where it really went.
        visited = points[:: len(points) // 200]
        seen = mixture.draws(visited).log_density(np.asarray(data["angles"]), mixture.likelihood.resolution)
        if np.abs(seen @ np.asarray(data["weights"]) - mixture.log_likelihood(visited)).mean() < 0.02:
            break
        probes = np.vstack([probes, visited])
    return mixture.relabelled(points, int(output["lp__"].argmax())), output["divergent__"]
