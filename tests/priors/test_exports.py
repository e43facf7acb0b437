"""The Stan and Python exports. tests/external runs the brms and PyMC ones."""

import re

import numpy as np
import pytest

import circpc_core as cpc
from circpc_core.engines.stan.build import compiled
from circpc_core.priors.export.python import python_expression
from tests.priors.exported import ANGLES, PRIORS, log_direction, log_likelihood


def block(code, name):
    return re.search(rf"^{name} \{{\n(.*?)^\}}", code, re.M | re.S)[1]


@pytest.fixture(scope="module")
def every_export(tmp_path_factory):
    """The exports joined into one program, where `which` picks the model, to pay for one compile."""
    codes = [
        cpc.stan_code(p).replace("concentration_lpdf", f"prior{i}_lpdf")
        for i, p in enumerate(PRIORS.values())
    ]
    functions = dict.fromkeys(f.strip() for code in codes for f in block(code, "functions").split("\n\n"))
    shared = codes[0][codes[0].index("\ndata {") : codes[0].index("\nmodel {")]
    models = "".join(f"if (which == {i}) {{{block(code, 'model')}}}\n" for i, code in enumerate(codes))
    program = tmp_path_factory.mktemp("exports") / "exports.stan"
    definitions = "\n".join(functions)
    program.write_text(
        f"functions {{\n{definitions}\n}}{shared.replace('{', '{ int which;', 1)}model {{{models}}}"
    )
    return compiled(program)


@pytest.mark.parametrize("name", PRIORS)
def test_stan_export_has_the_log_density(every_export, name):
    prior, centre = PRIORS[name], np.angle(np.exp(1j * ANGLES).sum())
    data = {"which": list(PRIORS).index(name), "N": len(ANGLES), "angles": ANGLES}
    for z, turn in [(-20.0, 1.0), (-2.0, -0.5), (1.0, 0.1), (4.0, 0.0), (9.0, 0.2)]:
        found = every_export.log_prob({"z": z, "turn": turn}, data, jacobian=False, sig_figs=17)["lp__"][0]
        mu = centre + turn
        expected = prior.log_density(np.array(z)) + log_direction(prior, mu) + log_likelihood(prior, mu, z)
        assert found == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("export", [cpc.stan_code, cpc.brms_code, cpc.pymc_code])
def test_exports_are_ascii_complete_and_explain_boundary_mass(export):
    assert all(export(prior).isascii() for prior in PRIORS.values())
    comment = re.sub(r"\n(#|//)", "", export(cpc.pc_prior(base="point-mass")))
    assert "puts 0.375214 on kappa = 0" in comment
    assert "chance of 80%" in comment
    assert "has none" in export(cpc.pc_prior())


def test_each_stan_export_defines_what_it_calls():
    everything = set(re.findall(r"(?:real|vector) (\w+)\(", "".join(map(cpc.stan_code, PRIORS.values()))))
    for code in map(cpc.stan_code, PRIORS.values()):
        called = everything & set(re.findall(r"(\w+)\(", code))
        assert called == set(re.findall(r"(?:real|vector) (\w+)\(", code))


@pytest.mark.parametrize(
    "prior",
    [
        *PRIORS.values(),
        cpc.pc_prior(rate=900),
        cpc.pc_prior(base="point-mass", scale="arc", share=0.5, boundary="condition"),
    ],
)
def test_python_expression_rebuilds_the_prior(prior):
    rebuilt, z = eval(python_expression(prior), {"cpc": cpc}), np.linspace(-5, 5, 11)
    assert (rebuilt.label, rebuilt.direction) == (prior.label, prior.direction)
    assert np.array(rebuilt.whole_tails(z)) == pytest.approx(np.array(prior.whole_tails(z)), rel=1e-14, abs=0)


def test_a_pool_of_pools_names_every_member_at_its_weight():
    nested = cpc.pool([cpc.pool([cpc.pc_prior(), cpc.gamma_prior()]), cpc.pc_prior(alpha=0.2)])
    assert "with weight 0.25, a gamma" in cpc.methods_paragraph(nested)
