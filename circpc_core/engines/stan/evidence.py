"""The evidence, by bridge sampling between Stan's draws and a fitted Student t."""

import math

import numpy as np
from scipy.special import expit

from circpc_core.angles import Floats, circular_mean, wrap
from circpc_core.engines.marginals import array_stats
from circpc_core.engines.stan.target import Target


def bridged_log_evidence(target: Target, points: Floats, rng: np.random.Generator) -> tuple[float, float]:
    """The estimate, and its rough standard error."""
    from scipy.stats import multivariate_t

    free = target.shape.directions
    centre = np.zeros(points.shape[1])
    centre[-free:] = [circular_mean(column) for column in points[:, -free:].T]

    def local(rows: Floats) -> Floats:
        return np.hstack([rows[:, :-free], wrap(rows[:, -free:] - centre[-free:])])

    # Fitting the t to the draws that it is then compared with would bias the bridge.
    fitting, held = local(points[::2]), points[1::2]
    scale = fitting.std(0)
    proposal = multivariate_t(fitting.mean(0) / scale, np.corrcoef(fitting.T), df=5, seed=rng)

    def log_ratio(rows: Floats) -> Floats:
        # Exchanging labels leaves the posterior as it is, so the proposal covers every labelling.
        versions = target.shape.labellings(rows)
        log_q = np.logaddexp.reduce([proposal.logpdf(local(v) / scale) for v in versions])
        return target.log_joint(rows) - log_q + math.log(len(versions)) + np.log(scale).sum()

    proposed = proposal.rvs(len(held)) * scale
    on_circle = (np.abs(proposed[:, -free:]) <= math.pi).all(1)
    from_posterior, from_proposal = log_ratio(held), np.full(len(held), -np.inf)
    from_proposal[on_circle] = log_ratio(proposed[on_circle] + centre)
    return bridged(from_posterior, from_proposal)


def bridged(from_posterior: Floats, from_proposal: Floats) -> tuple[float, float]:
    """The log evidence and its rough standard error, from log(joint / proposal) at as many draws of each."""
    estimate = float(np.median(from_posterior))
    for _ in range(50):
        up, down = expit(from_proposal - estimate), expit(estimate - from_posterior)
        estimate += math.log(max(up.mean(), 1e-300) / down.mean())
    errors = float(up.std() / up.mean()) / math.sqrt(len(up)), array_stats().mcse(down[None]) / down.mean()
    return estimate, math.hypot(*errors)
