"""Power-scaling sensitivity, as the priorsense package defines it.

The prior or the likelihood is raised to a power just off 1, and the posterior's movement is measured
by the cumulative Jensen–Shannon distance. A mass at zero has no density to scale, so this describes
the posterior given a direction.
"""

import math

import numpy as np
import pandas as pd

from circpc_core.analysis.fit import Fit
from circpc_core.engines.stan.diagnostics import about_their_mean, array_stats

THRESHOLD = 0.05
_POWER = 1.01
_EXACT_DRAWS = 8000

DIAGNOSES = {
    (True, True): "The prior and the data may conflict: both pull on it.",
    (True, False): "The prior is strong or the data are weak: the prior decides it.",
    (False, True): "The data decide it, and the prior hardly matters.",
    (False, False): "Neither the prior nor the data move it much.",
}


def power_scaling(fit: Fit) -> pd.DataFrame:
    """A row each for the direction and the concentration: `prior`, `likelihood` and a `diagnosis`."""
    posterior, prior, stats = fit.posterior, fit.prior, array_stats()
    draws = posterior.draws_given_direction(
        _EXACT_DRAWS if fit.engine == "exact" else None, np.random.default_rng(fit.seed)
    )
    mu, z = draws.mu[:, 0], np.minimum(draws.z[:, 0], prior.family.z_limit)
    log_terms = {
        # The density that is scaled is the one declared: on the concentration itself, with no Jacobian.
        "prior": prior.log_density(z)
        - prior.family.log_jacobian(z)
        + prior.direction.log_density(mu + fit.sample.centre),
        "likelihood": posterior.likelihood.log_kernel(z, mu, np.zeros(()), 1e-3)[0],
    }
    # The distance weighs a parameter's tails by their length, so one with no variance is taken as z.
    settled = posterior.likelihood.finite_moments(prior) == 2
    parameters = {} if math.isnan(posterior.direction.mean) else {"direction": about_their_mean(mu)}
    parameters["concentration"] = prior.family.concentration(z) if settled else z

    def sensitivity(values: np.ndarray, log_term: np.ndarray) -> float:
        lower, upper = (
            np.exp((power - 1) * (log_term - log_term.max()))[None] for power in (1 / _POWER, _POWER)
        )
        return float(stats.power_scale_sense(values[None], lower, upper, 1 / _POWER, _POWER))

    table = pd.DataFrame(
        {
            part: {name: sensitivity(v, term) for name, v in parameters.items()}
            for part, term in log_terms.items()
        }
    )
    table["diagnosis"] = [DIAGNOSES[a >= THRESHOLD, b >= THRESHOLD] for a, b in table.to_numpy().tolist()]
    return table
