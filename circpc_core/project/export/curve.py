"""The smooth curve, with the prior on its bend, in Stan and PyMC."""

from circpc_core.angles import Convention
from circpc_core.model.curve_basis import HARMONICS
from circpc_core.model.model import Model
from circpc_core.model.wording import size_claim
from circpc_core.priors.export.comments import opening_comment
from circpc_core.priors.export.pymc import pymc_program
from circpc_core.priors.export.stan import stan_program

_NODES, _WAVES = 512, HARMONICS - 1


def _comment(model: Model, convention: Convention, tool: str, mark: str) -> str:
    return opening_comment(
        model.prior,
        convention,
        tool,
        mark,
        f"The smooth curve: a von Mises whose log density is bent by harmonics 2 to {HARMONICS}, of root-mean-square "
        f"size sigma. {size_claim('bend', (), model.bend, convention)}, so sigma is exponential.",
        f"The density is normalised on {_NODES} points, and takes the angles as exact and independent. For peaks "
        "under about a twentieth of the circle wide, circpc stretches the circle about them, and this code does not.",
    )


def _stan(model: Model, convention: Convention) -> str:
    more = {
        "transformed data": [
            f"vector[{_NODES}] nodes = linspaced_vector({_NODES}, 1, {_NODES}) * 2 * pi() / {_NODES};",
            f"row_vector[{_WAVES}] k = linspaced_row_vector({_WAVES}, 2, {HARMONICS});",
            f"row_vector[{2 * _WAVES}] scales = append_col(k, k) .^ -2 / sqrt(sum(k .^ -4));",
            f"row_vector[{2 * _WAVES}] sums = rep_row_vector(1, N) * append_col(cos(angles * k), sin(angles * k));",
            f"matrix[{_NODES}, {2 * _WAVES}] waves = append_col(cos(nodes * k), sin(nodes * k));",
        ],
        "parameters": ["real<lower=0> sigma;", f"vector[{2 * _WAVES}] raw;"],
        "model": [
            f"vector[{2 * _WAVES}] b = sigma * scales' .* raw;",
            f"sigma ~ exponential({model.bend.rate});",
            "raw ~ std_normal();",
            "target += kappa * sum(cos(angles - mu)) + sums * b;",
            f"target += -N * (log_sum_exp(kappa * cos(nodes - mu) + waves * b) + log(2 * pi() / {_NODES}));",
        ],
    }
    return stan_program(model.prior, _comment(model, convention, "Stan", "//"), more)


def _pymc(model: Model, convention: Convention) -> str:
    more = [
        f"k, nodes = np.arange(2, {HARMONICS + 1}), np.arange({_NODES}) * 2 * np.pi / {_NODES}",
        f'sigma = pm.Exponential("sigma", np.float64({model.bend.rate}))',
        f'b = sigma * pm.Normal("raw", shape=(2, {_WAVES})) * k**-2.0 / np.sqrt(np.sum(k**-4.0))',
        "waves = lambda x: np.hstack([np.cos(np.outer(x, k)), np.sin(np.outer(x, k))])",
        "height = lambda x: pt.exp(z) * pt.cos(x - mu) + pt.dot(waves(x), b.ravel())",
        f"level = pt.logsumexp(height(nodes)) + np.log(2 * np.pi / {_NODES})",
        'pm.Potential("angles", pt.sum(height(np.asarray(angles)) - level))',
    ]
    return pymc_program(model.prior, _comment(model, convention, "PyMC", "#"), more)


CURVE_CODE = {"stan": _stan, "pymc": _pymc}
