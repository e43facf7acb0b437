"""The tutorial's method, in our own code: a per-observation Stan model, then LOO and WAIC on the whole matrix."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import logsumexp

import circpc_core as cpc
from benchmarks.timing import best_of
from circpc_core.angles import Floats
from circpc_core.engines.stan.build import compiled
from circpc_core.priors.pc import PCPrior

PROGRAM = Path(__file__).with_suffix(".stan")
SIX = [
    cpc.pc_prior(base=b, scale="spread", u=np.pi / k) for b in ("uniform", "point-mass") for k in (1, 2, 4)
]


def tutorial_fit(angles: Floats, prior: PCPrior) -> tuple[float, float]:
    """ELPD and WAIC, from four chains of 1,000 draws after 1,000 of warm-up."""
    data = {"n": len(angles), "angle": angles, "from_uniform": int(prior.base.is_uniform), "rate": prior.rate}
    with tempfile.TemporaryDirectory() as folder:
        fit = compiled(PROGRAM).sample(
            data, chains=4, parallel_chains=4, seed=1, output_dir=folder, show_progress=False
        )
        log_lik = fit.stan_variable("log_lik").T
    log_weights, _ = array_stats.psislw(log_lik)
    lppd = logsumexp(log_lik, 1) - np.log(log_lik.shape[1])
    return float(logsumexp(log_weights + log_lik, 1).sum()), float(-2 * (lppd - log_lik.var(1)).sum())


@cache
def six_wind_fits() -> float:
    angles = cpc.load_example("wind").angles
    tutorial_fit(angles, SIX[0])
    return best_of(2, lambda: [tutorial_fit(angles, prior) for prior in SIX])
