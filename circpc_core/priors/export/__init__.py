"""A prior as code for other tools."""

from collections.abc import Callable

from circpc_core.angles import Convention
from circpc_core.priors.export.python import python_expression
from circpc_core.priors.prior import Prior
from circpc_core.priors.wording import methods_paragraph

EXPORTS: dict[str, Callable[[Prior, Convention], str]] = {"methods": methods_paragraph}

__all__ = ["EXPORTS", "python_expression"]
