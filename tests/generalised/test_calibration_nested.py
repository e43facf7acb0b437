"""Nested MCMC against the lattice, for a normal mean fitted to data with outliers."""

import numpy as np
import pytest

from circpc_core.errors import Cancelled, InputError
from circpc_core.generalised.calibration import (
    Hyperparameter,
    hyperposterior,
    learning_rate,
    pooled_score,
    product_score,
    robustness,
)
from circpc_core.generalised.calibration.nested import metropolis, nested_mcmc

X, Y = np.array([-0.6, 0.1, 0.4, 0.9, 4.0, 4.5]), np.array([-0.9, -0.2, 0.1, 0.5, 0.8])
RANGES = [learning_rate(), robustness(2).bounded(0.3, why="the test needs no more")]


def log_posterior(eta, b, mean):
    excess, log_lik = 1 / b - 1, -((X - mean[..., None]) ** 2) / 2 - np.log(2 * np.pi) / 2
    return eta * np.expm1(excess[..., None] * log_lik).sum(-1) / excess - mean**2 / 8


def log_lik(means):
    return -((Y - means[..., 0]) ** 2) / 2


SIDE_CHAIN = metropolis(lambda s, means: log_posterior(s[..., 0], s[..., 1], means[..., 0]), [1.0], 30)


@pytest.mark.parametrize(("target", "score"), [("product", product_score), ("pooled", pooled_score)])
def test_nested_mcmc_agrees_with_the_lattice(target, score):
    means = np.linspace(-10, 10, 801)
    lattice = hyperposterior(
        lambda etas, bs: score(
            log_posterior(etas[:, None, None], bs[:, None], means), log_lik(means[:, None, None])
        ),
        RANGES,
    )
    result = nested_mcmc(RANGES, SIDE_CHAIN, log_lik, [0.0], target, chains=48, warmup=300, draws=1200)
    assert lattice.informative
    for name, marginal in lattice.marginals.items():
        assert result.standard_error(name) < 0.06 * marginal.sd
        assert result.mean(name) == pytest.approx(marginal.mean, abs=3.5 * result.standard_error(name))
        assert result.draws[name].std() == pytest.approx(marginal.sd, rel=0.1)


def test_three_hyperparameters_with_nothing_to_learn_keep_their_priors():
    ranges = [learning_rate("exponential"), robustness(), Hyperparameter("c", 1, 2)]
    result = nested_mcmc(ranges, lambda s, means, rng: means, log_lik, [0.0], draws=4000)
    assert [result.mean(h.name) for h in ranges] == pytest.approx([3, 1.5, 1.5], rel=0.1)
    assert result.notes == []


def test_chains_that_disagree_are_reported():
    assert "disagree" in nested_mcmc(RANGES, SIDE_CHAIN, log_lik, [0.0], warmup=0, draws=5).notes[0]


def test_bad_settings_and_cancelling():
    def stop(stage, share):
        raise Cancelled

    with pytest.raises(InputError, match="2 chains"):
        nested_mcmc(RANGES, SIDE_CHAIN, log_lik, [0.0], chains=1)
    with pytest.raises(InputError, match="chain, point"):
        nested_mcmc(RANGES, SIDE_CHAIN, lambda means: Y - means, [0.0])
    with pytest.raises(Cancelled):
        nested_mcmc(RANGES, SIDE_CHAIN, log_lik, [0.0], progress=stop)
