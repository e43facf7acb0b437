"""A prior as code for other tools, or as a paragraph."""

from collections.abc import Callable

from circpc_core.angles import Convention
from circpc_core.priors.export.brms import brms_code
from circpc_core.priors.export.comments import without_subjects
from circpc_core.priors.export.pymc import pymc_code
from circpc_core.priors.export.python import python_code
from circpc_core.priors.export.stan import stan_code
from circpc_core.priors.prior import Prior
from circpc_core.priors.wording import methods_paragraph

Export = Callable[[Prior, Convention, Prior | None], str]


def _one_level(code: Callable[[Prior, Convention], str], mark: str) -> Export:
    """A program with no subjects in it, which says so first to someone who has them."""
    return lambda prior, convention, between: without_subjects(mark) * bool(between) + code(prior, convention)


# Each takes a prior, the data's convention, and any prior between subjects.
EXPORTS: dict[str, Export] = {
    "stan": _one_level(stan_code, "//"),
    "brms": _one_level(brms_code, "#"),
    "pymc": _one_level(pymc_code, "#"),
    "python": python_code,
    "methods": methods_paragraph,
}

__all__ = ["EXPORTS", "brms_code", "pymc_code", "stan_code"]
