"""A prior as a PyMC model. PyMC cannot call Stan, so these are the formulas in PyTensor."""

import math
import re
from collections.abc import Sequence

from circpc_core.angles import DEGREES, Convention
from circpc_core.families import Family
from circpc_core.priors.export.comments import opening_comment
from circpc_core.priors.export.stan import SPELLINGS
from circpc_core.priors.prior import Component, Prior

# Each function comes after those that it calls. A distance is returned with the log of its slope in z.
_LIBRARY = '''
def bessel_terms(z):
    """log A, log(1 - A), log A' and log I0 - kappa, where A = I1/I0. Series take over where they cancel."""
    cut = np.log(500)
    small = z < cut
    kappa, far = pt.exp(pt.switch(small, z, cut)), pt.switch(small, cut, z)
    a, r = pt.ive(1, kappa) / pt.ive(0, kappa), pt.exp(-far)
    direct = [pt.log(a), pt.log1p(-a), pt.log1p(-a * (a + 1 / kappa)), pt.log(pt.ive(0, kappa))]
    shortfall = 1 / 2 + r * (1 / 8 + r * (1 / 8 + r * 25 / 128))
    series = [
        pt.log1p(-r * shortfall),
        pt.log(shortfall) - far,
        pt.log(1 / 2 + r * (1 / 4 + r * (3 / 8 + r * 25 / 32))) - 2 * far,
        pt.log1p(r * (1 / 8 + r * (9 / 128 + r * 75 / 1024))) - (np.log(2 * np.pi) + far) / 2,
    ]
    return [pt.switch(small, near, distant) for near, distant in zip(direct, series)]


def von_mises_from_uniform(z):
    _, shortfall, slope, log_i0e = bessel_terms(z)
    q = pt.exp(2 * pt.minimum(z, 0))
    series = q * (1 / 4 - q * (3 / 64 - q * (5 / 576 - q * 77 / 49152)))
    d = pt.sqrt(pt.switch(z < -3, series, -pt.exp(z + shortfall) - log_i0e))
    return d, 2 * z + slope - pt.log(2 * d)


def von_mises_from_point_mass(z):
    _, shortfall, slope, _ = bessel_terms(z)
    return pt.exp(shortfall / 2), z + slope - shortfall / 2 - np.log(2)


def wrapped_cauchy_from_uniform(z):
    rho = pt.sigmoid(z)
    d = pt.sqrt(pt.switch(z < 0, -pt.log1p(-pt.minimum(rho, 0.6) ** 2), pt.softplus(z) - pt.log1p(rho)))
    return d, 2 * pt.log(rho) - pt.log1p(rho) - pt.log(d)


def cardioid_from_uniform(z):
    r, rest = pt.sigmoid(z), pt.sigmoid(-z)
    q = r**2 / (1 + pt.sqrt(rest * (1 + r)))
    d = pt.sqrt(q + pt.log1p(-q / 2))
    return d, pt.log(q * rest / (2 * d))


def cardioid_from_cardioid(z):
    r, rest = pt.sigmoid(z), pt.sigmoid(-z)
    s = pt.sqrt(rest * (1 + r))
    series = sum(s ** (2 * k + 3) / (2 * k + 3) - rest ** (k + 2) / (k + 2) for k in range(6))
    d = pt.sqrt(pt.switch(s < 0.1, series, rest - s + pt.log1p(s)))
    return d, pt.log((rest + s) / (1 + s) * r * rest / (2 * d))


def pc_logp(measured, rate, largest):
    d, log_slope = measured
    return np.log(rate / -np.expm1(-rate * largest)) - rate * d + log_slope


def beta_on_bessel_ratio(z, a, b):
    low, high, slope, _ = bessel_terms(z)
    return (a - 1) * low + (b - 1) * high + slope + z - betaln(a, b)


def beta_on_sigmoid(z, a, b):
    return -a * pt.softplus(-z) - b * pt.softplus(z) - betaln(a, b)


def von_mises_logp(x, mu, z):
    return -2 * pt.exp(z) * pt.sin((x - mu) / 2) ** 2 - bessel_terms(z)[3] - np.log(2 * np.pi)


def wrapped_cauchy_logp(x, mu, z):
    rho, rest = pt.sigmoid(z), pt.sigmoid(-z)
    return pt.log(rest * (1 + rho) / (2 * np.pi)) - pt.log(rest**2 + 4 * rho * pt.sin((x - mu) / 2) ** 2)


def cardioid_logp(x, mu, z):
    return pt.log1p(pt.sigmoid(z) * pt.cos(x - mu)) - np.log(2 * np.pi)
'''


def _with_definitions(code: str) -> str:
    for definition in reversed(_LIBRARY.strip().split("\n\n\n")):
        if re.search(rf"\b{definition[4 : definition.index('(')]}\b", code):
            code = f"{definition}\n\n\n{code}"
    return code


def _term(component: Component, family: Family) -> str:
    kind, first, second = component.kind, float(component.first), float(component.second)
    if kind == "gamma":
        return f"pm.logp(pm.Gamma.dist(np.float64({first}), np.float64({second})), pt.exp(z)) + z"
    if kind == "log-normal":
        return f"pm.logp(pm.Normal.dist(np.float64({first}), np.float64({second})), z)"
    if kind == "beta":
        return f"beta_on_{'bessel_ratio' if family.is_unbounded else 'sigmoid'}(z, {first}, {second})"
    base = next(base for base in family.bases.values() if base.is_uniform == (kind == "pc-uniform"))
    largest = str(base.largest) if math.isfinite(base.largest) else "np.inf"
    return f"pc_logp({f'{family.name}_from_{base.name}'.replace('-', '_')}(z), {first}, {largest})"


def observed(family: Family, mu: str = "mu", z: str = "z") -> str:
    return f'pm.CustomDist("angles", {mu}, {z}, logp={family.name.replace("-", "_")}_logp, observed=angles)'


def pymc_program(prior: Prior, comment: str, more: Sequence[str]) -> str:
    """`more` has the model's last lines, with the likelihood."""
    name, of_z, _ = SPELLINGS[prior.family.name]
    of_z = of_z.replace("exp", "pt.exp").replace("inv_logit", "pt.sigmoid")
    density, pull = _term(prior.components[0], prior.family), ""
    if len(prior.components) > 1:
        weighted = (f"np.log({float(c.weight)}) + {_term(c, prior.family)}" for c in prior.components)
        density = "pt.logsumexp(pt.stack([\n        " + ",\n        ".join(weighted) + ",\n    ]))"
    if (expected := prior.direction).kappa:
        potential = f"von_mises_logp(mu, {expected.mean}, np.log({expected.kappa}))"
        pull = f'\n    pm.Potential("expected", {potential})'
    rest = "\n    ".join(more)
    code = _with_definitions(f'''def concentration_logp(z):
    """The prior on z, where {name} = {of_z}."""
    return {density}


with pm.Model() as model:
    z = pm.CustomDist("z", logp=concentration_logp, initval=0.0)
    pm.Deterministic("{name}", {of_z})
    # Measured from the sample's mean, so that the circle is cut far from the posterior.
    centre = np.arctan2(np.sin(angles).sum(), np.cos(angles).sum())
    mu = pm.Deterministic("mu", centre + pm.Uniform("turn", -np.pi, np.pi)){pull}
    {rest}

if __name__ == "__main__":
    draws = pm.sample(model=model)
''')
    imports = "import numpy as np\nimport pymc as pm\nimport pytensor.tensor as pt\n"
    imports += "from scipy.special import betaln\n" * ("betaln" in code)
    return f"{comment}\n{imports}\n\n{code}"


def pymc_code(prior: Prior, convention: Convention = DEGREES) -> str:
    """Python code for a PyMC model with this `prior`. `convention` is as for `stan_code`.

    >>> "import pymc as pm" in cpc.pymc_code(cpc.pc_prior())
    True
    """
    return pymc_program(prior, opening_comment(prior, convention, "PyMC", "#"), [observed(prior.family)])
