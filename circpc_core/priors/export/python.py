"""A prior as the call to circpc that rebuilds it."""

from contextlib import suppress
from typing import Any

import numpy as np

from circpc_core.angles import DEGREES, Convention
from circpc_core.errors import InputError
from circpc_core.priors.others import OTHER_PRIORS
from circpc_core.priors.pc import PCPrior, calibrate
from circpc_core.priors.pool import PooledPrior
from circpc_core.priors.prior import Prior
from circpc_core.priors.scales import Arc


def call(function: str, *expressions: str, **values: object) -> str:
    """A call to circpc. Values go through `repr`, so that no text in one can become code."""
    plain = {name: value.item() if isinstance(value, np.generic) else value for name, value in values.items()}
    return f"cpc.{function}({', '.join([*expressions, *(f'{name}={value!r}' for name, value in plain.items())])})"


def _pc_arguments(prior: PCPrior) -> dict[str, Any]:
    arguments: dict[str, Any] = {"family": prior.family.name, "base": prior.base.name}
    strength = {"rate": prior.rate}
    if said := prior.statement:
        arguments |= {"scale": said.scale.name, "u": said.u}
        arguments |= {"share": said.scale.share} if isinstance(said.scale, Arc) else {}
        # Where λ was given and α derived, α has lost some of λ's digits.
        with suppress(InputError):
            if calibrate(prior.family, prior.base, said).rate == prior.rate:
                strength = {"alpha": said.alpha}
    return arguments | strength | ({} if prior.keeps_boundary else {"boundary": "condition"})


def _concentration(prior: Prior) -> str:
    if isinstance(prior, PooledPrior):
        members = ", ".join(map(_concentration, prior.members))
        return f"cpc.pool([{members}], weights={[float(weight) for weight in prior.weights]!r})"
    if isinstance(prior, PCPrior):
        return call("pc_prior", **_pc_arguments(prior))
    kind, first, second, _ = prior.components[0]
    arguments: dict[str, Any] = dict(zip(OTHER_PRIORS[kind], (first, second), strict=True))
    family = {"family": prior.family.name} if kind == "beta" else {}
    return call(f"{kind.replace('-', '')}_prior", **arguments | family)


def python_expression(prior: Prior) -> str:
    """The expression that rebuilds the prior after `import circpc_core as cpc`."""
    expected = prior.direction
    direction = call("DirectionPrior", mean=expected.mean, kappa=expected.kappa)
    return _concentration(prior) + (f".expecting({direction})" if expected.kappa else "")


def python_code(prior: Prior, convention: Convention = DEGREES) -> str:
    note = "# Angles in this prior are on the doubled circle of axial data.\n" * convention.axial
    return f"import circpc_core as cpc\n\n{note}prior = {python_expression(prior)}\n"
