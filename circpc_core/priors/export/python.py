"""A prior as the call to circpc that rebuilds it."""

from contextlib import suppress
from typing import Any

import numpy as np

from circpc_core.angles import DEGREES, Convention
from circpc_core.errors import InputError
from circpc_core.priors.direction import DirectionPrior
from circpc_core.priors.others import OTHER_PRIORS
from circpc_core.priors.pc import PCPrior, pc_prior
from circpc_core.priors.pool import PooledPrior
from circpc_core.priors.prior import Prior
from circpc_core.priors.scales import Arc

_IN_UNIT = "convention=data.convention"


def keywords(**values: object) -> list[str]:
    """Values go through `repr`, so that no text in one can become code."""
    return [
        f"{name}={value.item() if isinstance(value, np.generic) else value!r}"
        for name, value in values.items()
    ]


def call(function: str, *expressions: str, **values: object) -> str:
    return f"cpc.{function}({', '.join([*expressions, *keywords(**values)])})"


def _pc(prior: PCPrior, convention: Convention | None) -> str:
    arguments: dict[str, Any] = {"family": prior.family.name, "base": prior.base.name}
    strength, unit = {"rate": prior.rate}, []
    if said := prior.statement:
        arguments |= {"scale": said.scale.name, "u": said.u}
        if convention and said.scale.is_angle:
            arguments["u"] = float(f"{said.u / said.scale.unit_size(convention):.12g}")
            unit = [_IN_UNIT]
        arguments |= {"share": said.scale.share} if isinstance(said.scale, Arc) else {}
        # Where λ was given and α derived, or U was converted, the statement has lost some of λ's digits.
        with suppress(InputError):
            if pc_prior(**arguments, alpha=said.alpha, convention=convention or DEGREES).rate == prior.rate:
                strength = {"alpha": said.alpha}
    boundary = {} if prior.keeps_boundary else {"boundary": "condition"}
    return call("pc_prior", *keywords(**arguments | strength | boundary), *unit)


def _concentration(prior: Prior, convention: Convention | None) -> str:
    if isinstance(prior, PooledPrior):
        members = ", ".join(_concentration(member, convention) for member in prior.members)
        return f"cpc.pool([{members}], weights={[float(weight) for weight in prior.weights]!r})"
    if isinstance(prior, PCPrior):
        return _pc(prior, convention)
    kind, first, second, _ = prior.components[0]
    arguments: dict[str, Any] = dict(zip(OTHER_PRIORS[kind], (first, second), strict=True))
    family = {"family": prior.family.name} if kind == "beta" else {}
    return call(f"{kind.replace('-', '')}_prior", **arguments | family)


def _direction(expected: DirectionPrior, convention: Convention | None) -> str:
    """As it was typed, if that gives the very same prior."""
    if convention:
        mean, arc = (float(f"{convention.width(angle):.9g}") for angle in (expected.mean, expected.arc()))
        with suppress(InputError):
            if DirectionPrior.within(mean, arc, expected.probability, convention) == expected:
                typed = keywords(mean=mean, arc=arc, probability=expected.probability)
                return call("DirectionPrior.within", *typed, _IN_UNIT)
    return call("DirectionPrior", mean=expected.mean, kappa=expected.kappa)


def python_expression(prior: Prior, convention: Convention | None = None) -> str:
    """What rebuilds the prior after `import circpc_core as cpc`. With a convention, it is that of `data`."""
    expecting = f".expecting({_direction(prior.direction, convention)})" if prior.direction.kappa else ""
    return _concentration(prior, convention) + expecting


def python_code(prior: Prior, convention: Convention = DEGREES, between: Prior | None = None) -> str:
    note = "# Angles in this prior are on the doubled circle of axial data.\n" * convention.axial
    code = f"import circpc_core as cpc\n\n{note}prior = {python_expression(prior)}\n"
    if between:
        code += f"between = {python_expression(between)}\n# Fit both with cpc.fit(data, prior, between=between).\n"
    return code
