"""The state-space model against dense normal algebra and Monte Carlo, and the paper's findings on it."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from circpc_core.errors import InputError
from circpc_core.generalised.calibration import calibrate
from circpc_core.studies.replicates import summarise_risks
from circpc_core.studies.state_space import (
    state_space_fit,
    state_space_model,
    state_space_path,
    state_space_risks,
)
from circpc_core.studies.state_space_model import COVARIANCE

FIT = state_space_fit(noise=0.7, blocks=4)
NEW = np.random.default_rng(0).chisquare(2, (2, 300))


def normalised(heights):
    return heights - logsumexp(heights)


def anchors_alone(variances):
    """The cut posterior, as weights on nodes evenly spaced in log φ²."""
    return stats.invgamma.logpdf(variances, 2 + 4, scale=1 + FIT.squares.sum() / 2) + np.log(variances)


def test_the_hidden_states_are_an_ar1_given_its_ends():
    joint = 0.49 / 0.75 * 0.5 ** np.abs(np.subtract.outer(np.arange(6), np.arange(6)))
    assert np.linalg.inv(np.linalg.inv(joint)[1:5, 1:5]) == pytest.approx(COVARIANCE)


def test_zero_is_the_cut():
    cut = stats.invgamma(6, scale=1 + FIT.squares.sum() / 2).expect(np.sqrt)
    assert state_space_path([0], 0.7, 4)["phi_mean"][0] == pytest.approx(cut)
    assert FIT.summary(0, 2.5)["phi_mean"] == pytest.approx(cut, rel=1e-4)


@pytest.mark.parametrize("eta", [0.3, 1, 4])
def test_eta_smi_and_its_scores_match_dense_algebra(eta):
    variances = np.geomspace(0.02, 200, 400)
    suspect = [
        stats.multivariate_normal(cov=COVARIANCE + v / eta * np.eye(4)).logpdf(FIT.residuals).sum()
        for v in variances
    ]
    log_weights = normalised(anchors_alone(variances) + suspect + 8 * (1 - eta) * np.log(variances))
    log_lik = 2 * stats.norm.logpdf(np.sqrt(NEW / 2)[..., None], 0, np.sqrt(variances))
    assert FIT.product(NEW, np.array([eta]))[0] == pytest.approx(logsumexp(log_lik + log_weights, 2).sum(1))
    assert FIT.pooled(NEW, np.array([eta]))[0] == pytest.approx(logsumexp(log_lik.sum(1) + log_weights, 1))

    gains = np.array([COVARIANCE @ np.linalg.inv(COVARIANCE + v * np.eye(4)) for v in variances])
    means, weights = FIT.residuals @ gains.mT, np.exp(log_weights)
    squares = means**2 + (variances[:, None] * gains.diagonal(0, 1, 2))[:, None]
    mean, sd = FIT.hidden_states(eta)
    assert mean == pytest.approx(np.tensordot(weights, means, 1), abs=1e-6)
    assert sd**2 + mean**2 == pytest.approx(np.tensordot(weights, squares, 1), abs=1e-6)
    density = FIT.noise_density(eta)
    assert np.trapezoid(density["density"], density["phi"]) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("eta", [0.2, 1])
def test_beta_at_one_is_eta_smi(eta):
    for b in (1, 1 + 1e-9):
        assert FIT.summary(eta, b) == pytest.approx(FIT.summary(eta), rel=2e-4)


@pytest.mark.parametrize(("eta", "b"), [(1, 0.35), (0.5, 0.7), (0.15, 2.5)])
def test_the_beta_loss_matches_monte_carlo_over_the_hidden_states(eta, b):
    states = stats.qmc.MultivariateNormalQMC(np.zeros(4), COVARIANCE, rng=1).random(2**13)
    variances, beta, suspect = np.geomspace(0.08, 20, 40), 1 / b, []
    for v in variances:
        density = stats.norm.pdf(FIT.residuals[:, None], states, np.sqrt(v))
        integral = beta**-0.5 * (2 * np.pi * v) ** ((1 - beta) / 2)
        loss = (integral / beta - density ** (beta - 1) / (beta - 1)).sum(-1)
        suspect.append(logsumexp(-eta * loss, 1).sum())
    weights = np.exp(normalised(anchors_alone(variances) + suspect))
    assert FIT.summary(eta, b)["phi_mean"] == pytest.approx(weights @ np.sqrt(variances), rel=2e-3)


def test_the_joint_lattice_matches_a_dense_one_and_stays_where_the_posterior_is_proper():
    model = state_space_model(40, "eta-beta", noise=0.7, blocks=4)
    result = calibrate(model, "product")
    etas, bs = (np.arange(50) + 0.5) / 50, 0.35 + 2.65 * (np.arange(40) + 0.5) / 40
    weights = np.exp(normalised(model.product(etas, bs)))
    assert result.mean == pytest.approx({"eta": weights.sum(1) @ etas, "b": weights.sum(0) @ bs}, abs=0.005)
    assert result.posterior["b"].grid[0] > 1 / 3
    assert set(result.kl) == set(result.waic) == {"eta", "b"}


def test_the_learned_rate_beats_bayes_only_when_the_model_is_wrong():
    wrong, right = (summarise_risks(state_space_risks(noise, estimators=["mean"])) for noise in (0.5, 1))
    assert (wrong["gain_bayes"] > 5 * wrong["gain_bayes_se"]).all()
    assert (wrong["ratio_bayes"] > 1).all()
    assert (right["gain_bayes"] < 0).all()
    assert wrong["eta"].max() < right["eta"].min()


@pytest.mark.parametrize(
    "action",
    [
        lambda: state_space_path([-0.1]),
        lambda: state_space_fit(noise=0),
        lambda: state_space_model(0),
        lambda: state_space_model(method="eta-beta", prior="exponential"),
        lambda: state_space_risks(estimators=["median"]),
    ],
)
def test_bad_settings_are_refused(action):
    with pytest.raises(InputError):
        action()


@pytest.mark.parametrize(("noise", "seed"), [(1, 0), (1, 1), (1, 7), (0.5, 23)])
def test_a_narrow_peak_is_found_beyond_a_false_one_at_the_cut(noise, seed):
    model, etas = state_space_model(10_000, noise=noise, prior="exponential", seed=seed), np.arange(400) / 200
    assert calibrate(model).mode["eta"] == pytest.approx(etas[model.product(etas).argmax()], abs=0.01)
