"""A mixture's evidence, by bridge sampling between its draws and a fitted Student t."""

import math

import numpy as np
from scipy.special import expit

from circpc_core.angles import Floats, circular_mean, wrap
from circpc_core.engines.mixture.model import Mixture


def bridged_log_evidence(mixture: Mixture, points: Floats, rng: np.random.Generator) -> tuple[float, float]:
    """The estimate, and its rough standard error."""
    from scipy.stats import multivariate_t

    free = mixture.modes.directions
    centre = np.zeros(points.shape[1])
    centre[-free:] = [circular_mean(column) for column in points[:, -free:].T]

    def local(rows: Floats) -> Floats:
        return np.hstack([rows[:, :-free], wrap(rows[:, -free:] - centre[-free:])])

    # Fitting the t to the draws that it is then compared with would bias the bridge.
    fitting, held = local(points[::2]), points[1::2]
    scale = fitting.std(0)
    proposal = multivariate_t(fitting.mean(0) / scale, np.corrcoef(fitting.T), df=5, seed=rng)

    def log_ratio(rows: Floats) -> Floats:
        # Exchanging labels leaves the posterior as it is, so the proposal covers both labellings.
        versions = [rows, mixture.swapped(rows)] if mixture.modes.peaks == 2 else [rows]
        log_q = np.logaddexp.reduce([proposal.logpdf(local(v) / scale) for v in versions])
        return mixture.log_joint(rows) - log_q + math.log(len(versions)) + np.log(scale).sum()

    proposed = proposal.rvs(len(held)) * scale
    on_circle = (np.abs(proposed[:, -free:]) <= math.pi).all(1)
    from_posterior, from_proposal = log_ratio(held), np.full(len(held), -np.inf)
    from_proposal[on_circle] = log_ratio(proposed[on_circle] + centre)

    estimate = float(np.median(from_posterior))
    for _ in range(50):
        up, down = expit(from_proposal - estimate), expit(estimate - from_posterior)
        estimate += math.log(max(up.mean(), 1e-300) / down.mean())
    # The posterior's draws are correlated, so their error comes from the means of long batches.
    batches = np.array([batch.mean() for batch in np.array_split(down, 20)])
    return estimate, math.sqrt(up.var() / up.mean() ** 2 / len(up) + batches.var() / down.mean() ** 2 / 20)
