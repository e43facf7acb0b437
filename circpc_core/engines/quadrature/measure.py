"""The prior on the concentration, as masses on nodes in z. Every integral over (μ, z) takes them from here.

Below `Z_LOWEST` a likelihood is the uniform's, and above its ceiling it stays as it is. So the prior's whole tail
beyond such an end sits on that end's node, and so can the mass at zero concentration.
"""

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.integrand import Z_LOWEST
from circpc_core.priors.prior import Prior
from circpc_core.special.chebyshev import Mesh

Level = tuple[bool, bool]


def log_tail_masses(tails: tuple[Floats, Floats], level: Level, at_zero: float = 0.0) -> Floats:
    """From the probabilities below and above both ends, which run along the last axis, and which ends are level."""
    below, above = tails
    with np.errstate(divide="ignore"):
        return np.log(np.stack([below[..., 0] + at_zero, above[..., 1]], -1) * level)


def log_end_masses(prior: Prior, ends: Floats, level: Level, boundary: bool = True) -> Floats:
    """The whole prior's, with or without its mass at zero."""
    at_zero = boundary * prior.boundary_mass / prior.continuous_mass
    return log_tail_masses(prior.tails(ends), level, at_zero) + np.log(prior.continuous_mass)


def log_density(prior: Prior, z: Floats) -> Floats:
    """The whole prior's, between the ends."""
    return np.maximum(prior.log_density(z), -1e30) + np.log(prior.continuous_mass)


def with_ends(log_masses: Floats, log_ends: Floats) -> Floats:
    """Adds what lies beyond to the first and the last node, in place."""
    log_masses[..., [0, -1]] = np.logaddexp(log_masses[..., [0, -1]], log_ends)
    return log_masses


def log_masses(prior: Prior, nodes: Floats, weights: Floats, level: Level) -> Floats:
    """The whole prior, on a rule whose first and last nodes are its ends."""
    ends = log_end_masses(prior, nodes[[0, -1]], level)
    return with_ends(log_density(prior, nodes) + np.log(weights), ends)


def log_weights(prior: Prior, mesh: Mesh) -> Floats:
    """What turns `log_density` into the whole prior's masses, on a mesh that may stop short of the ends."""
    level = (mesh.lower[0] <= Z_LOWEST, mesh.upper[-1] >= prior.family.z_limit)
    return log_masses(prior, mesh.nodes, mesh.weights, level) - log_density(prior, mesh.nodes)
