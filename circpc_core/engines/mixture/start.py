"""Where Stan's chains begin on a mixture, and how they are scaled. None of that changes a result."""

import math

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.mixture.target import Mixture
from circpc_core.engines.stan.build import PROGRAMS
from circpc_core.engines.stan.programs import Start


def mixture_start(target: Mixture, optima: Floats, chains: int, rng: np.random.Generator) -> Start:
    shape, n, free = target.shape, target.likelihood.sample.n, target.shape.directions
    best, facing = target.draws(optima[:1]), optima[0, -free:]
    # Some tens of posterior SDs of each free direction at the best optimum, and 1 at most.
    precision = target.likelihood.eta * n * best.weight[0] * np.exp(best.z[0])
    scale = 1 / np.sqrt(np.maximum(precision[:free] / 900, 1))
    starts = optima[np.arange(chains) % len(optima)]
    starts[:, :-free] += rng.normal(0, min(0.3, 5 / math.sqrt(n)), starts[:, :-free].shape)
    ratios, zs, mus = shape.split(starts)
    inits = [
        {"ratios": own, "z": z, "ring": np.column_stack([np.cos(turn), np.sin(turn) / scale])}
        for own, z, turn in zip(ratios, zs, mus - facing, strict=True)
    ]
    guides = {name: getattr(shape, name) for name in ("peaks", "directions", "components")}
    guides |= {"facing": facing, "turn_scale": scale}
    sharper = optima.copy()
    shape.split(sharper)[1][:] += 0.7
    # The bound on the nodes' error is thousands of times too cautious, and the real one is checked after a run.
    # Two modes on one peak of a large sample leave a ridge that deeper trees would take minutes to follow.
    return Start(PROGRAMS / "mixture.stan", target, guides, np.vstack([optima, sharper]), 1.0, 0.95, 8, inits)
