"""A prior as an R script for brms, with the Stan export's functions."""

from circpc_core.angles import DEGREES, Convention
from circpc_core.priors.export.comments import opening_comment
from circpc_core.priors.export.stan import SPELLINGS, prior_function, with_definitions
from circpc_core.priors.prior import Prior

_BUILT_IN = {"von-mises": "von_mises()"}
# brms truncates a prior to its parameter's range. Ours has no mass outside, so the correction is zero.
_AT_THE_ENDS = """// brms calls these only at the ends of the parameter's range.
real circpc_lcdf(real end) {
  return end > 0 ? 0 : negative_infinity();
}
real circpc_lccdf(real end) {
  return end > 0 ? negative_infinity() : 0;
}"""
_DIRECTION = """// A von Mises prior on mu, as a density of brms's intercept b = tan(mu / 2).
real direction_lpdf(real b, real expected, real z) {
  return von_mises_log_density([2 * atan(b) - expected]', z)[1] + log(2) - log1p(square(b));
}"""


def brms_script(comment: str, functions: str, rest: str, columns: str = "") -> str:
    """`columns` follow the angles in the data frame `turned`."""
    return f"""{comment}
library(brms)

circpc_functions <- stanvar(block = "functions", scode = r"---(
{functions}
)---")

# brms cuts the circle at pi, so turn the data to face 0.
centre <- atan2(sum(sin(angles)), sum(cos(angles)))
turned <- data.frame(y = atan2(sin(angles - centre), cos(angles - centre)){columns})

{rest}"""


def brms_code(prior: Prior, convention: Convention = DEGREES) -> str:
    """R code that fits a brms model with this `prior`. `convention` is as for `stan_code`.

    >>> "library(brms)" in cpc.brms_code(cpc.pc_prior())
    True
    """
    family = prior.family
    name, _, density = SPELLINGS[family.name]
    z = log_jacobian = f"log({name})"
    if not family.is_unbounded:
        z, log_jacobian = f"logit({name} / {family.limit})", f"log({name} * (1 - {name} / {family.limit}))"
    model, likelihood = _BUILT_IN.get(family.name), []
    if model is None:
        label = family.name.replace("-", "_")
        model = (
            f'custom_family(\n    "{label}", dpars = c("mu", "{name}"), links = c("tan_half", "identity"),\n'
            f"    lb = c(NA, 0), ub = c(NA, {family.limit})\n  )"
        )
        at_y = density.format(t="[y - mu]'", z=z)
        likelihood = [f"real {label}_lpdf(real y, real mu, real {name}) {{\n  return {at_y}[1];\n}}"]
    on_parameter = f"real circpc_lpdf(real {name}) {{\n  return concentration_lpdf({z}) - {log_jacobian};\n}}"
    functions = [prior_function(prior), on_parameter, _AT_THE_ENDS, *likelihood]
    intercept = '"cauchy(0, 1)"'
    remark = "# Under the tan_half link, a standard Cauchy intercept is a uniform mean direction.\n"
    if (expected := prior.direction).kappa:
        functions.append(_DIRECTION)
        intercept = f'sprintf("direction(%.17g, log({expected.kappa}))", {expected.mean} - centre)'
        remark = ""
    rest = f"""# The mean direction is centre + 2 * atan(b_Intercept).
{remark}circpc_prior <- set_prior("circpc()", class = "{name}") +
  set_prior({intercept}, class = "Intercept")

fit <- brm(
  y ~ 1, data = turned, prior = circpc_prior, stanvars = circpc_functions,
  family = {model}
)
"""
    return brms_script(opening_comment(prior, convention, "brms", "#"), with_definitions(*functions), rest)
