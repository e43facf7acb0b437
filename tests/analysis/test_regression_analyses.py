"""Checks, sensitivity and the learning rate, for models whose rows differ."""

import numpy as np
import pytest
from scipy.special import logsumexp

import circpc_core as cpc
from benchmarks.residual_checks import study
from circpc_core.generalised.one_sample.reweighed import Reweighed
from circpc_core.generalised.splits import divide
from circpc_core.sections.size_sensitivity import size_sensitivity_section


@pytest.mark.parametrize(
    "design", [{}, {"subjects": 12}, {"persistence": 0.7}, {"fan": 0.7, "spread": ["x"]}], ids=str
)
def test_a_true_regression_passes_its_checks(design):
    assert not cpc.check(study(np.random.default_rng(3), **design)).failed


@pytest.mark.parametrize(("fault", "name"), [({"bend": 0.3}, "turn"), ({"fan": 1.2}, "spread")], ids=str)
def test_a_pattern_left_along_a_column_is_named(fault, name):
    check = cpc.check(study(np.random.default_rng(3), 200, **fault)).table.loc[name]
    assert check.outcome == "fails"
    assert "“x”" in check.verdict


def test_the_prior_on_effects_matters_only_to_a_small_study():
    rng = np.random.default_rng(0)
    assert "hardly matters" in size_sensitivity_section(study(rng, 300)).text
    firm = study(rng, 14).refit(turn=cpc.turn_prior(10, 0.2))
    assert "The prior on the effects matters" in size_sensitivity_section(firm).text


def test_held_out_scores_agree_with_a_sum_over_a_grid():
    rng = np.random.default_rng(1)
    side = np.arange(30) % 2
    angles = rng.vonmises(1 + 0.7 * side, 5)
    data = cpc.with_columns(angles, {"side": np.array(["a", "b"])[side]})
    inputs = cpc.fit(data, engine="quick", mean="side", series="none").inputs
    split = divide(inputs.sample, "random")
    held, eta = split.held_shares() > 0, np.array([0.4])
    assert sorted(inputs.sample.angles[held]) == pytest.approx(sorted(split.held_out.angles))

    mu, turn, z = np.meshgrid(np.linspace(-0.8, 2.8, 61), np.linspace(-2, 3, 83), np.linspace(-3, 4, 43))
    kappa = np.exp(z)[..., None]
    log_p = kappa * np.cos(angles - mu[..., None] - turn[..., None] * side) - np.log(2 * np.pi * np.i0(kappa))
    rate = cpc.fit(inputs).effects.draws.design.rates[0]
    weights = np.log(np.cosh(rate * (np.pi - np.abs(turn)))) + inputs.model.prior.logpdf(np.exp(z)) + z
    weights += eta * log_p[..., ~held].sum(-1)
    weights -= logsumexp(weights)
    scorer = Reweighed(split, inputs, lambda *_: None)
    product = logsumexp(weights[..., None] + log_p[..., held], (0, 1, 2)).sum()
    assert scorer.product(None, eta, None).item() == pytest.approx(product, abs=0.25)
    pooled = logsumexp(weights + log_p[..., held].sum(-1))
    assert scorer.pooled(None, eta, None).item() == pytest.approx(pooled, abs=0.1)
