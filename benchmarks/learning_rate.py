"""The learning rate's posterior, against a Stan refit at each point of a lattice."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import circpc_core as cpc
from benchmarks.timing import Row, best_of, faster, peak_memory
from circpc_core.generalised.calibration import Lattice

_LARGE = """
import numpy, circpc_core as cpc
rng = numpy.random.default_rng()
angles = numpy.where(rng.random(100_000) < 0.05, rng.uniform(0, 6.28, 100_000), rng.vonmises(1, 8, 100_000))
cpc.learn_rate(angles, loss="beta").to_dict()
"""


def _learn(sample: cpc.Sample, **settings: Any) -> None:
    # A fresh copy, so that nothing the sample has worked out is reused.
    cpc.learn_rate(replace(sample), **settings).summary()


def run() -> list[Row]:
    wind = cpc.load_example("wind")
    training = cpc.learn_rate(wind).split.training.as_series("none")
    cpc.fit(training)
    refits = best_of(1, lambda: [cpc.fit(training, eta=eta) for eta in np.linspace(0.05, 1, 20)])
    rows = []
    for target in ("product", "pooled"):
        eta = best_of(10, partial(_learn, wind, target=target))
        joint = best_of(3, partial(_learn, wind, target=target, loss="beta", lattice=Lattice(20, 20)))
        rows += [
            (f"Wind, {target} posterior of η, against 20 Stan refits", faster(eta, refits), "100×"),
            (f"Wind, {target} 20 × 20 lattice for (η, b), against the same", faster(joint, refits), "1×"),
        ]
    advice = best_of(3, lambda: cpc.learn_rate(replace(wind)).explain())
    rows.append(
        ("Wind, η with the search for outliers and the advice, against the same", faster(advice, refits), "")
    )
    return [*rows, ("100,000 angles, (η, b): memory", peak_memory(_LARGE), "under 1 GB")]
