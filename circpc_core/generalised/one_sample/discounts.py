"""What the β-loss makes each angle count for."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from circpc_core.analysis.fit import Fit, fit_of
from circpc_core.angles import Floats, wrap

# An angle is called discounted when it counts for less than this share of one at the mean direction.
DISCOUNTED = 0.25


def main_direction(fit: Fit) -> float:
    return fit.sample.centre if np.isnan(fit.direction.mean) else fit.direction.mean


def _weights(fit: Fit, log_p: Callable[[Floats], Floats]) -> Floats:
    """Against an angle at the mean direction: (p / p at the mean)^(β−1), from log p at a z."""
    z = np.minimum(fit.posterior.z.ppf([0.5]), fit.model.family.z_limit)
    shortfall = log_p(z) - fit.posterior.likelihood.log_density(np.zeros(1), z)
    return np.exp(np.minimum((fit.model.loss.beta - 1) * shortfall, 700))


def weight_curve(fit: Fit, turns: Floats) -> Floats:
    """At these turns from the mean direction."""
    return _weights(fit, lambda z: fit.posterior.likelihood.log_density(turns, z))


def weighed(fit: Fit) -> pd.DataFrame:
    """Each distinct angle in radians, its turn from the mean direction, or its subject's own, its count and weight."""
    sample, likelihood = fit.sample, fit.posterior.likelihood
    if fit.model.between and sample.subjects is not None:
        rows = pd.DataFrame(
            {"subject": sample.subjects.astype(str), "angle": sample.angles, "count": sample.repeats}
        )
        table = rows.groupby(["subject", "angle"], as_index=False).sum()
        own = fit.posterior.own_directions(fit.settings.level)
        means = (
            table.subject.map({label: arc.mean for label, arc in own.items()}).fillna(table.angle).to_numpy()
        )
    else:
        counts = np.bincount(sample.places, sample.repeats)
        table = pd.DataFrame({"angle": sample.distinct[0] + sample.centre, "count": counts})
        means = np.array([main_direction(fit)])
    offsets, mu = wrap(table.angle.to_numpy() - sample.centre), means - sample.centre
    weights = _weights(fit, lambda z: likelihood.log_p(offsets, mu, z) + likelihood.log_normaliser(mu, z))
    return table.assign(turn=wrap(offsets - mu), weight=weights).astype({"count": int})


def _of_one(fit: Fit) -> pd.DataFrame:
    table, convention = weighed(fit).drop(columns="turn"), fit.sample.convention
    table.insert(len(table.columns) - 2, "unit", convention.name)
    table = table.assign(angle=convention.from_radians(table.angle), discounted=table.weight < DISCOUNTED)
    return table.sort_values("weight", ignore_index=True)


def discounts(result: Any) -> pd.DataFrame:
    """Each distinct angle of any `result`'s fit, its count and its weight under the β-loss, lightest first.

    With subjects, an angle is weighed about its subject's own direction.

    >>> robust = cpc.fit(cpc.load_example("ants"), engine="exact", beta=1.5)
    >>> bool(cpc.discounts(robust).discounted[0])
    True
    """
    return fit_of(result).stacked(_of_one)
