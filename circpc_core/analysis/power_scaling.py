"""Power-scaling sensitivity, as the priorsense package defines it.

The prior or the likelihood is raised to a power just off 1, and the posterior's movement is measured
by the cumulative Jensen–Shannon distance. A mass at zero has no density to scale, so this describes
the posterior given a direction.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from circpc_core.analysis.fit import Fit, fit_of
from circpc_core.angles import Floats
from circpc_core.engines.marginals import array_stats
from circpc_core.errors import InputError
from circpc_core.families import VON_MISES
from circpc_core.model.shapes import ANGLE, BETWEEN, POSITIVE

THRESHOLD = 0.05
_POWER = 1.01
_EXACT_DRAWS = 8000

DIAGNOSES = {
    (True, True): "The prior and the data may conflict: both pull on it.",
    (True, False): "The prior is strong or the data are weak: the prior decides it.",
    (False, True): "The data decide it, and the prior hardly matters.",
    (False, False): "Neither the prior nor the data move it much.",
}


def _sensitivity(values: Floats, log_term: Floats) -> float:
    lower, upper = (np.exp((power - 1) * (log_term - log_term.max()))[None] for power in (1 / _POWER, _POWER))
    return float(array_stats().power_scale_sense(values[None], lower, upper, 1 / _POWER, _POWER))


def _of_one(fit: Fit) -> pd.DataFrame:
    posterior, model, family = fit.posterior.without_noise, fit.model, fit.model.family
    if not model.parameters:
        raise InputError("The circular uniform has no parameters, so no prior to scale.")
    size = _EXACT_DRAWS if posterior.engine == "exact" else None
    draws = posterior.draws_given_direction(size, np.random.default_rng(1))
    draws = replace(draws, z=np.minimum(draws.z, family.z_limit))
    # The density that is scaled is the one declared: on the concentration itself, with no Jacobian.
    log_jacobian = family.log_jacobian(draws.base.z[:, : model.shape.peaks]).sum(1)
    if model.between:
        # τ has no upper limit that the data can see, so it is taken as its distance from perfect agreement.
        distances, log_slopes = VON_MISES.bases["point-mass"].measure(draws.of(BETWEEN))
        log_jacobian += log_slopes
    declared = model.log_prior(draws, fit.sample.centre) + posterior.extra_log_prior(draws) - log_jacobian
    log_terms, rows = {"prior": declared, "likelihood": posterior.log_likelihood_at(draws)}, {}
    for parameter in (p for p in posterior.parameters if p.is_free):
        values = draws.seamless([parameter])[parameter.name]
        if parameter.kind == ANGLE:
            if math.isnan(posterior.summary(parameter, fit.settings.level).mean):
                continue
        elif parameter == BETWEEN:
            values = distances
        # The distance weighs a parameter's tails by their length, so one with no variance is taken as z.
        elif parameter.kind == POSITIVE and posterior.finite_moments(parameter) == 2:
            values = family.concentration(values)
        found = {part: _sensitivity(values, term) for part, term in log_terms.items()}
        diagnosis = DIAGNOSES[found["prior"] >= THRESHOLD, found["likelihood"] >= THRESHOLD]
        rows[parameter.name] = found | {"diagnosis": diagnosis}
    return pd.DataFrame.from_dict(rows, "index")


def power_scaling(result: Any) -> pd.DataFrame:
    """A row for each parameter of any `result`'s fit: its sensitivity to `prior` and `likelihood`, and a `diagnosis`.

    >>> cpc.power_scaling(cpc.fit(cpc.load_example("wind"), engine="exact")).diagnosis["concentration"]
    'The data decide it, and the prior hardly matters.'
    """
    return fit_of(result).stacked(_of_one)
