"""A regression in Stan, brms and PyMC. Users' column names and levels appear only in comments."""

import itertools
import json
from collections.abc import Iterator

from circpc_core.angles import Convention
from circpc_core.model.columns import CYCLIC, FACTOR, Coding
from circpc_core.model.design import OFFSET, SHARPNESS, SLOPE, Coefficient, TermDesign
from circpc_core.model.wording import kind_of, size_claim, span
from circpc_core.priors.export.brms import brms_script
from circpc_core.priors.export.comments import commented, opening_comment
from circpc_core.priors.export.pymc import observed, pymc_program
from circpc_core.priors.export.stan import (
    SPELLINGS,
    expected_direction,
    prior_function,
    stan_program,
    with_definitions,
)
from circpc_core.priors.prior import Prior

# Each role's vector of coefficients. brms allows no underscore in the name of one.
_VECTORS = {OFFSET: "offsets", SLOPE: "slopes", SHARPNESS: "sharpness"}
_LINK_NOTE = (
    "brms's usual tan_half link puts the intercept and factors inside 2 * atan(), where these priors would mean "
    "something else. So this formula is non-linear, with an identity link, and keeps them outside, as circpc does."
)


def _quoted(text: str) -> str:
    return json.dumps(text)


def _variable(own: Coding) -> str:
    if own.kind == FACTOR:
        levels = ", ".join(f"{number} for {_quoted(level)}" for number, level in enumerate(own.levels, 1))
        return f"{_quoted(own.name)}, as {levels}"
    return (
        _quoted(own.name)
        + ", in radians" * (own.kind == CYCLIC)
        + f", of mean {own.centre:.6g}" * (own.kind != CYCLIC)
    )


def _comment(prior: Prior, convention: Convention, design: TermDesign, tool: str, mark: str) -> str:
    given = [f"Give `x{i}`: {_variable(own)}." for i, own in enumerate(design.columns.values(), 1)]
    claims = [
        f"{size_claim(kind_of(term), term.columns, term.prior, convention)}, "
        f"{span([design.columns[name] for name in term.columns])}."
        for term in design.terms
    ]
    return opening_comment(
        prior,
        convention,
        tool,
        mark,
        *given,
        *claims,
        "The priors on effects hold only for the centring and scaling below, which are those of these data. The "
        "mean direction is mu + offsets + 2 * atan(slopes), in radians, and sharpness adds to z. Angles are taken "
        "as exact. The link has false modes at large slopes, so compare the chains.",
        *[_LINK_NOTE] * (tool == "brms"),
    )


def _pieces(own: Coding, x: str, maths: str) -> list[str]:
    if own.kind == FACTOR:
        return [f"({x} == {number})" for number in range(2, len(own.levels) + 1)]
    if own.kind == CYCLIC:
        return [f"({maths}cos({x}) - ({own.resultant.real}))", f"({maths}sin({x}) - ({own.resultant.imag}))"]
    return [f"({x} - ({own.centre})) / {own.scale}"]


def _columns(design: TermDesign, index: str = "", maths: str = "") -> dict[str, dict[Coefficient, str]]:
    """By the name of each vector, its coefficients, each with the expression of its column."""
    pieces = {
        name: _pieces(own, f"x{i}{index}", maths) for i, (name, own) in enumerate(design.columns.items(), 1)
    }
    products = [
        " * ".join(own)
        for term in design.terms
        for own in itertools.product(*map(pieces.__getitem__, term.columns))
    ]
    return {
        _VECTORS[role]: {design.coefficients[place]: products[place] for place in places}
        for role, places in design.roles.items()
        if len(places)
    }


def _blocks(columns: dict[Coefficient, str]) -> Iterator[tuple[list[int], float]]:
    """The places in one vector, counted from 0, of coefficients that share a prior, with its rate."""
    for block, rate in {own.block: own.rate for own in columns}.items():
        yield [place for place, own in enumerate(columns) if own.block == block], float(f"{rate:.12g}")


def _stan_prior(vector: str, places: list[int], rate: float, first: int = 1) -> str:
    if len(places) == 1:
        return f"{vector}[{places[0] + first}] ~ double_exponential(0, 1 / {rate});"
    return (
        f"target += -{rate} * sqrt(dot_self({vector}[{{{', '.join(str(own + first) for own in places)}}}]));"
    )


def _rows(columns: dict[Coefficient, str], mark: str, label: str = "") -> list[str]:
    """The expressions, one a line, each under its coefficient's name."""
    last = len(columns) - 1
    return [
        line
        for i, (own, text) in enumerate(columns.items())
        for line in (
            *commented(mark, _quoted(own.name)).splitlines(),
            f"{label.format(i + 1)}{text}{',' * (i < last)}",
        )
    ]


def _mean(sums: dict[str, str], atan: str) -> str:
    offsets, slopes = sums.get("offsets"), sums.get("slopes")
    return "mu" + f" + {offsets}" * bool(offsets) + f" + 2 * {atan}({slopes})" * bool(slopes)


def _stan(prior: Prior, convention: Convention, design: TermDesign) -> str:
    vectors, density = _columns(design, "[n]"), SPELLINGS[prior.family.name][2]
    made = [f"matrix[N, {len(columns)}] for_{name};" for name, columns in vectors.items()]
    for name, columns in vectors.items():
        made += [f"for (n in 1:N) for_{name}[n] = [", *(f"  {row}" for row in _rows(columns, "//")), "];"]
    model = [_stan_prior(name, *block) for name, columns in vectors.items() for block in _blocks(columns)]
    model.append(f"vector[N] residuals = angles - ({_mean({v: f'for_{v} * {v}' for v in vectors}, 'atan')});")
    if "sharpness" in vectors:
        each = density.format(t="residuals[n:n]", z="z + for_sharpness[n] * sharpness")
        model.append(f"for (n in 1:N) target += {each};")
    else:
        model.append(f"target += {density.format(t='residuals', z='z')};")
    more = {
        "data": [f"vector[N] x{i + 1};" for i in range(len(design.columns))],
        "transformed data": made,
        "parameters": [f"vector[{len(columns)}] {name};" for name, columns in vectors.items()],
        "model": model,
    }
    start = commented("//", "Start the chains near no effect, with init = 0.1.")
    return stan_program(prior, f"{_comment(prior, convention, design, 'Stan', '//')}\n{start}", more)


def _pymc_length(vector: str, places: list[int]) -> str:
    # PyTensor's rewrites make the root of one negative number's square NaN.
    return f"pt.sqrt(pt.sum({vector}[{places}] ** 2))" if len(places) > 1 else f"pt.abs({vector}{places})"


def _pymc(prior: Prior, convention: Convention, design: TermDesign) -> str:
    vectors, more = _columns(design, maths="np."), []
    for name, columns in vectors.items():
        more += [
            f"for_{name} = np.column_stack([",
            *(f"    {row}" for row in _rows(columns, "#")),
            "]).astype(float)",
        ]
        more.append(
            f'{name} = pm.Flat("{name}", shape={len(columns)}, initval=np.full({len(columns)}, 0.01))'
        )
        lengths = (f"{rate} * {_pymc_length(name, places)}" for places, rate in _blocks(columns))
        more.append("# Double-exponential: the log density is minus the rate times the length.")
        more += [f'pm.Potential("{name}_prior", -(', *(f"    + {own}" for own in lengths), "))"]
    sums = {name: f"pt.dot(for_{name}, {name})" for name in vectors}
    z = f"z + {sums['sharpness']}" if "sharpness" in sums else "z"
    more.append(observed(prior.family, _mean(sums, "pt.arctan"), z))
    return pymc_program(prior, _comment(prior, convention, design, "PyMC", "#"), more)


def _brms(prior: Prior, convention: Convention, design: TermDesign) -> str:
    vectors, family = _columns(design), prior.family.name.replace("-", "_")
    # The built-in family's log link makes its predictor z. The others take z as it is.
    z, model, likelihood = "kappa", 'von_mises(link = "identity")', []
    if family != "von_mises":
        z, model = "z", f'custom_family("{family}", dpars = c("mu", "z"), links = c("identity", "identity"))'
        at_y = SPELLINGS[prior.family.name][2].format(t="[y - mu]'", z="z")
        likelihood = [f"real {family}_lpdf(real y, real mu, real z) {{\n  return {at_y}[1];\n}}"]
    mean = _mean({name: name for name in vectors}, "atan").replace("mu", "turn", 1)
    formulas = {"y": mean, "turn": "1", z: "0 + Intercept"}
    priors = ['set_prior("uniform(-pi(), pi())", nlpar = "turn", lb = "-pi()", ub = "pi()")']
    lines = [f"target += concentration_lpdf(b_{z}[1]);", *expected_direction(prior, "b_turn[1] + centre")]
    made = []
    for name, columns in vectors.items():
        owner, is_z = (z, True) if name == "sharpness" else (name, False)
        made.append("\n  ".join(["", *_rows(columns, "#", f"{name}{{}} = 1 * ")]))
        formulas[owner] = " + ".join(
            [formulas.get(owner, "0"), *(f"{name}{i + 1}" for i in range(len(columns)))]
        )
        for places, rate in _blocks(columns):
            where = f'coef = "{name}{places[0] + 1}", {"dpar" if is_z else "nlpar"} = "{owner}"'
            if len(places) == 1:
                priors.append(f'set_prior("double_exponential(0, {1 / rate:.12g})", {where})')
            else:
                lines.append(_stan_prior(f"b_{owner}", places, rate, 1 + is_z))
    statements, stated = "\n  ".join(lines), " +\n  ".join(priors)
    formula = ",\n    ".join(f"{left} ~ {right}" for left, right in formulas.items())
    rest = f"""# The mean direction at the reference is centre + b_turn_Intercept.
circpc_prior <- {stated}
# Priors that set_prior() cannot state.
circpc_more <- stanvar(centre, "centre") + stanvar(block = "model", scode = "
  {statements}
")

fit <- brm(
  bf(
    {formula},
    nl = TRUE
  ),
  data = turned, prior = circpc_prior, stanvars = circpc_functions + circpc_more, init_r = 0.1,
  family = {model}
)
"""
    functions = with_definitions(prior_function(prior), *likelihood, used_by=statements)
    comment = _comment(prior, convention, design, "brms", "#")
    return brms_script(comment, functions, rest, f",{','.join(made)}\n")


REGRESSION_CODE = {"stan": _stan, "brms": _brms, "pymc": _pymc}
