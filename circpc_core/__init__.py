"""Bayesian analysis of angles with penalised-complexity priors."""

from circpc_core.errors import CircpcError, InputError, StanError
from circpc_core.priors.direction import DirectionPrior
from circpc_core.priors.others import beta_prior, gamma_prior, lognormal_prior
from circpc_core.priors.pc import pc_prior
from circpc_core.priors.pool import pool

__all__ = [
    "CircpcError",
    "DirectionPrior",
    "InputError",
    "StanError",
    "beta_prior",
    "gamma_prior",
    "lognormal_prior",
    "pc_prior",
    "pool",
]
