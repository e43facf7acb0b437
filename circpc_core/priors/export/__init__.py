"""A prior as code for other tools, or as a paragraph."""

from collections.abc import Callable

from circpc_core.angles import Convention
from circpc_core.priors.export.brms import brms_code
from circpc_core.priors.export.pymc import pymc_code
from circpc_core.priors.export.python import python_code
from circpc_core.priors.export.stan import stan_code
from circpc_core.priors.prior import Prior
from circpc_core.priors.wording import methods_paragraph

EXPORTS: dict[str, Callable[[Prior, Convention], str]] = {
    "stan": stan_code,
    "brms": brms_code,
    "pymc": pymc_code,
    "python": python_code,
    "methods": methods_paragraph,
}

__all__ = ["EXPORTS", "brms_code", "pymc_code", "stan_code"]
