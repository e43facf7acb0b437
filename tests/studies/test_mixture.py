"""Appendix D.1 against a grid over (φ, θ), and the posteriors' limits as the held-out set grows."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import logsumexp

from circpc_core.errors import Cancelled, InputError
from circpc_core.generalised.calibration import calibrate
from circpc_core.studies.beta_loss import normal_beta_loss
from circpc_core.studies.mixture import (
    mixture_fit,
    mixture_misspecification,
    mixture_posteriors,
    mixture_risks,
)

PHI, THETA = np.linspace(-6, 6, 301), np.linspace(-6, 6, 241)
Y = np.random.default_rng(0).normal(0, 4, 25)


def brute_force(fit, rate):
    """Log weights on PHI from equations (14) to (16), and θ's weights given each."""
    density = stats.norm.pdf(fit.suspect[:, None, None], PHI[:, None] + THETA)
    log_lik, log_prior = np.log(density).sum(0), stats.norm.logpdf(THETA, 0, 0.33)
    if fit.method == "gamma":
        suspect = rate * logsumexp(log_lik + log_prior, 1)
    elif fit.method == "eta":
        suspect = logsumexp(rate * log_lik + log_prior, 1)
    else:
        suspect = logsumexp((density ** (1 / rate - 1)).sum(0) / (1 / rate - 1) + log_prior, 1)
    heights = suspect + stats.norm.logpdf(fit.trusted[:, None], PHI, 4).sum(0)
    second = log_lik + log_prior
    return heights - logsumexp(heights), np.exp(second - logsumexp(second, 1, keepdims=True))


@pytest.mark.parametrize(
    ("method", "rate"), [("eta", 0.03), ("eta", 0.7), ("gamma", 0.3), ("beta", 0.4), ("beta", 1.2)]
)
def test_the_posteriors_and_scores_match_a_grid(method, rate):
    fit, rates = mixture_fit(method), np.array([rate])
    log_weights, second = brute_force(fit, rate)
    weights, log_lik = np.exp(log_weights), stats.norm.logpdf(Y[:, None], PHI, 4)
    expected = []
    for grid, own in [(PHI, weights), (THETA, weights @ second)]:
        expected += [own @ grid, np.sqrt(np.cov(grid, aweights=own, ddof=0))]
    assert fit.summary([rate]).iloc[0, 1:].tolist() == pytest.approx(expected, abs=1e-3)
    assert fit.product(Y, rates) == pytest.approx([logsumexp(log_lik + log_weights, 1).sum()], abs=1e-6)
    assert fit.pooled(Y, rates) == pytest.approx([logsumexp(log_lik.sum(0) + log_weights)], abs=1e-6)
    own = stats.norm.logpdf(fit.trusted[:, None], PHI, 4)
    waic = logsumexp(own + log_weights, 1).sum() - np.trace(np.cov(own, aweights=weights, ddof=0))
    assert fit.waic(rates) == pytest.approx([waic], abs=1e-6)


@pytest.mark.parametrize("method", ["eta", "gamma", "beta"])
def test_zero_is_the_cut_and_one_is_bayes(method):
    fit = mixture_fit(method)
    precisions = np.array([30 / 16, 1 / (1 / 60 + 0.33**2)])
    bayes = np.average([fit.trusted.mean(), fit.suspect.mean()], weights=precisions)
    table = fit.summary([0, 1])
    assert table["phi_mean"].tolist() == pytest.approx([fit.trusted.mean(), bayes], abs=1e-6)
    assert table["phi_sd"].tolist() == pytest.approx(precisions.cumsum() ** -0.5, abs=1e-6)


@pytest.mark.parametrize("beta", [0.4, 1.5, 2.8])
def test_the_beta_loss_is_equation_4_plus_a_constant(beta):
    density = stats.norm(0, 0.6).pdf
    integral = integrate.quad(lambda x: density(x) ** beta, -15, 15)[0]
    expected = -(density(Y / 4) ** (beta - 1) - 1) / (beta - 1) + integral / beta - 1
    assert normal_beta_loss(Y / 4, 0.36, 1 / beta) == pytest.approx(expected)


def test_the_product_posterior_narrows_as_root_j_and_the_pooled_does_not():
    results = mixture_posteriors([62_500, 250_000, 1_000_000], "gamma", seed=8)
    sds = {key: result.posterior["gamma"].sd for key, result in results.items()}
    assert sds["product", 62_500] / sds["product", 250_000] == pytest.approx(2, rel=0.15)
    assert sds["product", 250_000] / sds["product", 1_000_000] == pytest.approx(2, rel=0.15)
    assert sds["pooled", 62_500] / sds["pooled", 1_000_000] == pytest.approx(1, rel=0.02)

    fit, product = mixture_fit("gamma", seed=8), results["product", 1_000_000].posterior["gamma"]
    assert abs(product.mean - fit.best_rate("product")) < 3 * product.sd
    pooled = results["pooled", 1_000_000].posterior["gamma"]
    covering = np.exp(fit.log_density(np.zeros(1), pooled.grid)[:, 0])
    assert pooled.density == pytest.approx(covering / np.trapezoid(covering, pooled.grid), rel=0.03)


def test_an_optimum_at_the_cut_has_the_gamma_limit():
    fit = mixture_fit("gamma", clean=0.08, seed=3)
    (mean, sd), (nudged_mean, nudged_sd) = fit.summary([0, 1e-7])[["phi_mean", "phi_sd"]].to_numpy()

    def risk(mean, sd):
        return (np.log(16 + sd**2) + (16 + mean**2) / (16 + sd**2)) / 2

    slope, size = (risk(nudged_mean, nudged_sd) - risk(mean, sd)) / 1e-7, 1_000_000
    result = mixture_posteriors([size], "gamma", clean=0.08, seed=3)["product", size]
    levels = [0.1, 0.5, 0.9, 0.99]
    limit = stats.gamma(1, scale=1 / slope).ppf(levels)
    assert size * result.posterior["gamma"].quantile(levels) == pytest.approx(limit, rel=0.03)
    assert result.estimate == {"gamma": 0}
    assert "the cut" in result.notes[0]


def test_eta_and_gamma_agree_for_large_samples():
    fit = mixture_fit(trusted=100_000, suspect=200_000)
    eta, gamma = (replace(fit, method=method).summary([0.3]).iloc[0, 1:] for method in ("eta", "gamma"))
    assert abs(eta["phi_mean"] - gamma["phi_mean"]) < 0.05 * eta["phi_sd"]


def test_the_waic_and_kl_estimators_match_a_dense_search():
    fit, rates, z = mixture_fit("gamma", seed=7), np.linspace(0, 1, 2001), np.linspace(-30, 30, 601)
    result = calibrate(fit.model(Y))
    whole = replace(fit, trusted=np.append(fit.trusted, Y))
    table, scores = whole.summary(rates), fit.product(Y, rates)
    log_density = stats.norm.logpdf(z[:, None], table["phi_mean"], np.hypot(table["phi_sd"], 4))
    averaged = np.exp(log_density) @ np.exp(scores - scores.max())
    assert result.kl["gamma"] == pytest.approx(rates[(averaged @ log_density).argmax()], abs=0.002)
    assert result.waic["gamma"] == pytest.approx(rates[whole.waic(rates).argmax()], abs=0.002)
    assert result.refit().equals(whole.summary([result.estimate["gamma"]]))


def test_the_learned_rate_rises_with_the_clean_share():
    table = mixture_misspecification([0.1, 0.9, 1], replicates=15)
    for _, own in table.groupby("target"):
        assert own.groupby("clean")["mean"].median().is_monotonic_increasing


def test_studies_are_seeded_and_can_be_cancelled():
    assert mixture_risks(replicates=2).equals(mixture_risks(replicates=3).head(4))

    def stop(stage, share):
        if share > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        mixture_risks(replicates=100_000, progress=stop)


@pytest.mark.parametrize(
    "options", [{"method": "delta"}, {"clean": 1.2}, {"held_out": [0]}, {"seed": -1}, {"trusted": 2.5}]
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError, match=r"Give|Choose"):
        mixture_posteriors(**options)
