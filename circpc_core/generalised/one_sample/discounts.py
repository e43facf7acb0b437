"""What the β-loss makes each angle count for."""

from typing import Any

import numpy as np
import pandas as pd

from circpc_core.analysis.fit import Fit, fit_of
from circpc_core.angles import Floats, wrap

# An angle is called discounted when it counts for less than this share of one at the mean direction.
DISCOUNTED = 0.25


def angle_weights(fit: Fit, angles: Floats) -> Floats:
    """Against one at the mean direction: (p / p at the mean)^(β−1)."""
    mean = fit.sample.centre if np.isnan(fit.direction.mean) else fit.direction.mean
    z = np.minimum(fit.posterior.z.ppf([0.5]), fit.model.family.z_limit)
    log_p = fit.posterior.likelihood.log_density(np.append(wrap(angles - mean), 0), z)
    return np.exp(np.minimum((fit.model.loss.beta - 1) * (log_p[:-1] - log_p[-1]), 700))


def _of_one(fit: Fit) -> pd.DataFrame:
    (offsets, counts), convention = fit.sample.distinct, fit.sample.convention
    weights = angle_weights(fit, angles := offsets + fit.sample.centre)
    columns = {"angle": convention.from_radians(angles), "unit": convention.name, "count": counts.astype(int)}
    table = pd.DataFrame(columns | {"weight": weights, "discounted": weights < DISCOUNTED})
    return table.sort_values("weight", ignore_index=True)


def discounts(result: Any) -> pd.DataFrame:
    """Each distinct angle of any `result`'s fit, its count and its weight under the β-loss, lightest first.

    >>> robust = cpc.fit(cpc.load_example("ants"), engine="exact", beta=1.5)
    >>> bool(cpc.discounts(robust).discounted[0])
    True
    """
    return fit_of(result).stacked(_of_one)
