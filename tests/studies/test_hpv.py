"""The HPV study against its published figures, dense grids and a plain Metropolis sampler."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import betaln, logsumexp

from circpc_core.errors import InputError
from circpc_core.generalised.calibration import calibrate
from circpc_core.generalised.calibration.nested import metropolis
from circpc_core.studies.hpv import LATTICE, SURVEY, hpv_fit, hpv_model, hpv_path, hpv_risks
from circpc_core.studies.hpv_model import CANCERS, WOMAN_YEARS, Regression

NEW = np.round(SURVEY / 8)
CUT = stats.beta(*(SURVEY + 1))


@pytest.mark.parametrize("method", ["eta", "gamma"])
def test_the_published_figures_are_met_within_a_fifth_of_an_sd(method):
    table = hpv_path([0, 0.1, 1], method)
    assert (abs(table["slope_mean"] - [13.7, 20.4, 24.0]) < table["slope_sd"] / 5).all()
    assert (abs(table["slope_sd"] - [2.5, 2.7, 2.7]) < table["slope_sd"] / 5).all()
    assert (abs(table["intercept_mean"] - [-1.71, -2.19, -2.35]) < table["intercept_sd"] / 5).all()
    assert table["effective_draws"].min() > 3000


@pytest.mark.parametrize(("method", "tolerance"), [("eta", 1e-5), ("gamma", 0.05)])
def test_zero_is_the_cut(method, tolerance):
    cut = hpv_fit(method, 4096).prevalences(0)
    assert cut.mean == pytest.approx(CUT.mean(), rel=tolerance)
    beta_binomial = (betaln(*(SURVEY + NEW + 1)) - betaln(*(SURVEY + 1))).sum()
    assert cut.pooled(NEW) == pytest.approx(beta_binomial, abs=tolerance)
    assert cut.product(NEW) == pytest.approx(
        np.vdot(NEW, np.log([CUT.mean(), 1 - CUT.mean()])), abs=tolerance
    )


@pytest.mark.parametrize("rate", [0.02, 1])
def test_gauss_hermite_matches_a_dense_grid(rate):
    intercept, slope = np.meshgrid(np.linspace(-3.5, 0, 401), np.linspace(-8, 32, 401))
    means = WOMAN_YEARS / 1000 * np.exp(intercept[..., None] + slope[..., None] * CUT.mean())
    log_lik = (stats.poisson.logpmf(CANCERS, means) - stats.poisson.logpmf(CANCERS, CANCERS)).sum(-1)
    heights = rate * log_lik + stats.norm.logpdf([intercept, slope], 0, np.sqrt(1000)).sum(0)
    regression = Regression(CUT.mean()[None], rate)
    assert regression.log_marginal[0] == pytest.approx(
        logsumexp(heights) + np.log(3.5 * 40 / 400**2), abs=1e-3
    )
    mean = np.average(slope, weights=np.exp(heights - heights.max()))
    assert regression.moments()[0][0, 1] == pytest.approx(mean, abs=0.01)


def test_gamma_smi_matches_metropolis_on_its_definition():
    def log_density(gamma, logs):
        prevalences = np.exp(np.minimum(logs[:, 0], -0.7))
        survey = CUT.logpdf(prevalences).sum(1) + logs[:, 0].sum(1)
        return (survey + gamma * Regression(prevalences, nodes=3).log_marginal)[:, None]

    rng, side_chain = np.random.default_rng(1), metropolis(log_density, 0.25 * CUT.std() / CUT.mean(), 40)
    logs, kept = np.log(CUT.rvs((100, 1, 13), random_state=rng)), []
    for _ in range(40):
        kept.append(logs := side_chain(0.02, logs, rng))
    chain_means = np.exp(kept[10:]).mean(0)[:, 0]
    misfit = hpv_fit("gamma", 8192).prevalences(0.02).mean - chain_means.mean(0)
    assert (np.abs(misfit) < 4 * stats.sem(chain_means)).all()
    assert (np.abs(CUT.mean() - chain_means.mean(0)) > 20 * stats.sem(chain_means)).any()


def test_draws_agree_with_quadrature():
    fit = hpv_fit(draws=2048)
    assert hpv_fit("gamma", 2048).prevalences(1).mean == pytest.approx(fit.prevalences(1).mean, rel=0.02)
    draws, summary = fit.coefficient_draws(0.3), fit.summary(0.3)
    assert draws["slope"].mean() == pytest.approx(summary["slope_mean"], abs=0.1)
    assert draws["slope"].std() == pytest.approx(summary["slope_sd"], abs=0.1)


def test_eta_and_gamma_are_learned_alike():
    eta, gamma = (calibrate(hpv_model(method), "pooled", LATTICE) for method in ("eta", "gamma"))
    assert eta.mean["eta"] == pytest.approx(gamma.mean["gamma"], abs=0.02)


def test_the_cut_predicts_better_than_the_posterior_mean():
    table = hpv_risks(estimators=["mean"])
    assert table["eta"].median() < 0.5
    assert table["gain_cut"].mean() < -2 * table["gain_cut"].sem()


def test_a_negative_rate_is_refused():
    with pytest.raises(InputError, match="the cut"):
        hpv_path([-1])
