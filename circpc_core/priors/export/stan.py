"""A prior as a Stan program, assembled from the same function files that circpc's own programs include."""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from functools import cache

from circpc_core.angles import DEGREES, Convention
from circpc_core.bundle_path import BUNDLE
from circpc_core.families import FAMILIES, VON_MISES, Family
from circpc_core.priors.export.comments import opening_comment
from circpc_core.priors.prior import Component, Prior

_FILES = ("bessel", *(name.replace("-", "_") for name in FAMILIES), "pc", "families", "priors")
# A definition runs from its comment to the first brace in column 0.
_DEFINITION = re.compile(r"^(?://.*\n)*\w+ (\w+)\((?s:.*?)^\}", re.MULTILINE)

# Each family's parameter, that as a function of z, and its log density at offsets {t} from the mean.
SPELLINGS = {
    "von-mises": ("kappa", "exp(z)", "von_mises_log_density({t}, {z})"),
    "wrapped-cauchy": ("rho", "inv_logit(z)", "wrapped_cauchy_log_density({t}, {z})"),
    "cardioid": ("ell", "inv_logit(z) / 2", "cardioid_log_bin_density({t}, {z}, 0)"),
}


@cache
def _definitions() -> dict[str, str]:
    texts = ((BUNDLE / "stan" / "functions" / f"{name}.stan").read_text("utf-8") for name in _FILES)
    return {match[1]: match[0] for text in texts for match in _DEFINITION.finditer(text)}


def with_definitions(*functions: str, used_by: str = "") -> str:
    """These functions, after the shipped ones that they or `used_by` call."""
    needed: list[str] = []
    for name, definition in reversed(_definitions().items()):
        if re.search(rf"\b{name}\(", "".join([used_by, *functions, *needed])):
            needed.insert(0, definition)
    return textwrap.indent("\n\n".join([*needed, *functions]), "  ")


def _term(component: Component, family: Family) -> str:
    kind, first, second = component.kind, float(component.first), float(component.second)
    if kind == "gamma":
        return f"gamma_lpdf(exp(z) | {first}, {second}) + z"
    if kind == "log-normal":
        return f"normal_lpdf(z | {first}, {second})"
    if kind == "beta":
        return f"component_log_density(z, {list(FAMILIES).index(family.name) + 1}, 5, {first}, {second})"
    base = next(base for base in family.bases.values() if base.is_uniform == (kind == "pc-uniform"))
    which = f", {int(base.is_uniform)}" * (len(family.bases) > 1)
    largest = str(base.largest) if math.isfinite(base.largest) else "positive_infinity()"
    return f"pc_log_density({family.name.replace('-', '_')}_distance(z{which}), {first}, {largest})"


def prior_function(prior: Prior) -> str:
    density = _term(prior.components[0], prior.family)
    if len(prior.components) > 1:
        weighted = (f"log({float(c.weight)}) + {_term(c, prior.family)}" for c in prior.components)
        density = "log_sum_exp({\n    " + ",\n    ".join(weighted) + "\n  })"
    name, of_z, _ = SPELLINGS[prior.family.name]
    return f"// The prior on z, where {name} = {of_z}.\nreal concentration_lpdf(real z) {{\n  return {density};\n}}"


def expected_direction(prior: Prior, mu: str) -> list[str]:
    """The statement that gives `mu` its prior, unless that is uniform."""
    if not (expected := prior.direction).kappa:
        return []
    pull = SPELLINGS[VON_MISES.name][2].format(t=f"[{mu} - ({expected.mean})]'", z=f"log({expected.kappa})")
    return [f"target += {pull};"]


def stan_program(prior: Prior, comment: str, more: Mapping[str, Sequence[str]]) -> str:
    """`more` has lines for the end of each block. The model's must hold the likelihood."""
    name, of_z, _ = SPELLINGS[prior.family.name]
    blocks = {
        "data": ["int<lower=1> N;", "vector[N] angles;"],
        "transformed data": ["real centre = atan2(sum(sin(angles)), sum(cos(angles)));"],
        "parameters": [
            "real z;",
            "// Measured from the sample's mean, so that the circle is cut far from the posterior.",
            "real<lower=-pi(), upper=pi()> turn;",
        ],
        "transformed parameters": ["real mu = centre + turn;", f"real {name} = {of_z};"],
        "model": ["target += concentration_lpdf(z);", *expected_direction(prior, "mu")],
    }
    texts = {block: "\n  ".join([*lines, *more.get(block, ())]) for block, lines in blocks.items()}
    functions = with_definitions(prior_function(prior), used_by=texts["model"])
    rest = "".join(f"{block} {{\n  {text}\n}}\n" for block, text in texts.items())
    return f"{comment}\nfunctions {{\n{functions}\n}}\n{rest}"


def stan_code(prior: Prior, convention: Convention = DEGREES) -> str:
    """A whole Stan program with this `prior`. Its comments give angles in the unit of a sample's `convention`.

    >>> "target += concentration_lpdf(z);" in cpc.stan_code(cpc.pc_prior())
    True
    """
    likelihood = SPELLINGS[prior.family.name][2].format(t="angles - mu", z="z")
    comment = opening_comment(prior, convention, "Stan", "//")
    return stan_program(prior, comment, {"model": [f"target += {likelihood};"]})
