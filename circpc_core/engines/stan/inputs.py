"""The data that the Stan programs share: angles, bins and the prior."""

from typing import Any

import numpy as np

from circpc_core.engines.likelihood import Likelihood
from circpc_core.families import FAMILIES
from circpc_core.model.draws import Draws
from circpc_core.model.loss import term
from circpc_core.priors.prior import Prior
from circpc_core.special.condense import condensed_sum
from circpc_core.special.legendre import unit_rule

_KINDS = ("pc-uniform", "pc-concentrated", "gamma", "log-normal", "beta")


_RULES = {"short_rule": unit_rule(5), "long_rule": unit_rule(14)}


def prior_inputs(prior: Prior) -> dict[str, Any]:
    components = prior.components
    return {
        "family": list(FAMILIES).index(prior.family.name) + 1,
        "C": len(components),
        "kinds": [_KINDS.index(component.kind) + 1 for component in components],
        "terms": np.array([component[1:] for component in components], float),
    }


def angle_inputs(likelihood: Likelihood, probes: Draws | None, error: float = 1e-3) -> dict[str, Any]:
    """Nodes and weights that give the log likelihood to `error` at the probes; with no probes, no angles."""
    angles = weights = np.empty(0)
    if probes is not None:
        _, runs = condensed_sum(
            lambda x: term(probes.log_density(x, likelihood.resolution), likelihood.beta),
            likelihood.runs,
            lambda _: np.array(error),
        )
        angles, weights = (
            np.concatenate(part) for part in zip(*((r.nodes, r.weights) for r in runs), strict=True)
        )
        if len(likelihood.sample.distinct[0]) <= len(angles):
            angles, weights = likelihood.sample.distinct
    return {"K": len(angles), "angles": angles, "weights": weights, "width": likelihood.resolution} | _RULES
