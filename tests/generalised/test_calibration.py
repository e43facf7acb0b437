"""The lattice, against posteriors known in closed form or by brute force."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from circpc_core.errors import Cancelled, InputError
from circpc_core.generalised.calibration import (
    Hyperparameter,
    Lattice,
    Model,
    Noisy,
    calibrate,
    hyperposterior,
    influence,
    learning_rate,
    optimum,
    pooled_score,
    product_score,
    risk_ratios,
    robustness,
    waic_score,
)

LEVELS = [0.05, 0.5, 0.95]


def calibrated(score, *hyperparameters, **extras):
    return calibrate(Model(hyperparameters, score, score, **extras))


@pytest.mark.parametrize(
    "truth",
    [
        stats.beta(3, 2),
        stats.beta(1.5, 1),
        stats.beta(4000, 9000),
        stats.beta(2, 3000),
        stats.gamma(3, scale=1e-7),
        stats.norm(0.4321, 1e-4),
        stats.truncnorm(-5e4, 0, 1, 2e-5),
    ],
    ids=["broad", "rising", "narrow", "below 0.01", "below the first node", "needle", "needle at 1"],
)
def test_known_posteriors_are_recovered(truth):
    eta = hyperposterior(truth.logpdf, [learning_rate()])["eta"]
    assert eta.mean == pytest.approx(truth.mean(), abs=0.005 * truth.std())
    assert eta.sd == pytest.approx(truth.std(), rel=0.005)
    assert eta.quantile(LEVELS) == pytest.approx(truth.ppf(LEVELS), abs=0.01 * truth.std())


def test_two_separate_peaks_are_both_found():
    near, far = stats.gamma(4, scale=1e-3), stats.beta(30, 20)
    eta = hyperposterior(lambda s: np.logaddexp(near.logpdf(s), far.logpdf(s)), [learning_rate()])["eta"]
    assert eta.cdf(0.1) == pytest.approx(0.5, abs=0.003)


@pytest.mark.parametrize("shape", [1, 3, 400])
def test_the_exponential_prior_is_followed_as_far_as_the_posterior_goes(shape):
    result = calibrated(lambda s: (shape - 1) * np.log(s), learning_rate("exponential"))
    assert result.mean["eta"] == pytest.approx(3 * shape, rel=0.003)
    assert result.mode["eta"] == pytest.approx(3 * (shape - 1), rel=0.01)


@pytest.mark.parametrize("spread", [0.06, 0.003])
def test_a_correlated_pair_is_recovered(spread):
    truth = stats.multivariate_normal([0.4, 1.3], spread**2 * np.array([[1, -1.8], [-1.8, 4]]))
    posterior = hyperposterior(
        lambda etas, bs: truth.logpdf(np.stack(np.meshgrid(etas, bs, indexing="ij"), -1)).reshape(
            len(etas), -1
        ),
        [learning_rate(), robustness()],
    )
    for name, centre, sd in [("eta", 0.4, spread), ("b", 1.3, 2 * spread)]:
        assert [posterior[name].mean, posterior[name].mode] == pytest.approx([centre] * 2, abs=0.03 * sd)
        assert posterior[name].sd == pytest.approx(sd, rel=0.01)


def test_a_fixed_lattice_is_scored_in_one_call_and_inside_its_bounds():
    calls = []

    def score(etas, bs):
        calls.append((len(etas), len(bs), etas.min() > 0, bs.min(), bs.max()))
        return np.add.outer(np.log(etas), -bs)

    hyperposterior(score, [learning_rate(), robustness().bounded(0.4, why="it must")], Lattice(20, 20))
    assert calls == [(20, 20, True, 0.4, 3)]


@pytest.mark.parametrize(
    ("hyperparameter", "slope", "mode", "meaning", "estimator"),
    [
        (influence(), -30, 0, "the cut", "mode"),
        (influence(), -0.5, 0, "the cut", "mode"),
        (influence(), -3e7, 0, "the cut", "mode"),
        (influence(), 30, 1, "ordinary Bayes", "mode"),
        (learning_rate(), -30, 0, "the prior alone", "mean"),
        (robustness().bounded(0.4, why="it is improper below"), -30, 0.4, "improper below", "mean"),
    ],
)
def test_an_optimum_on_the_edge_is_named(hyperparameter, slope, mode, meaning, estimator):
    result = calibrated(lambda s: slope * s, hyperparameter)
    assert result.mode == {hyperparameter.name: mode}
    assert result.estimate == result.estimates[estimator]
    assert meaning in result.notes[-1]


def test_an_inner_optimum_gives_the_mean_in_silence():
    result = calibrated(stats.beta(6, 3).logpdf, influence(), refit=lambda eta: ("all data", eta))
    assert result.mode["eta"] == pytest.approx(5 / 7, abs=0.002)
    assert result.notes == []
    assert result.refit() == ("all data", pytest.approx(2 / 3, abs=1e-3))
    assert result.posterior.information == pytest.approx(-stats.beta(6, 3).entropy(), abs=1e-3)


def test_a_level_score_is_called_uninformative():
    assert "say little about η" in calibrated(lambda s: 0.3 * s, influence()).notes[0]


def test_the_harmonic_mean_is_given_only_where_the_cut_off_does_not_make_it():
    assert calibrated(stats.beta(4, 3).logpdf, influence()).harmonic["eta"] == pytest.approx(0.5, abs=1e-3)
    assert calibrated(lambda s: s, influence()).harmonic is None
    assert calibrated(stats.gamma(5, scale=1e-5).logpdf, influence()).harmonic is None


def test_the_kl_estimator_of_a_normal_precision_is_the_harmonic_mean():
    z = np.linspace(-40, 40, 801)
    result = calibrated(stats.beta(8, 5).logpdf, influence(), log_predictive=lambda s: -np.outer(s, z**2) / 2)
    assert result.kl["eta"] == pytest.approx(7 / 12, abs=1e-3)


def test_waic_ignores_the_prior_and_the_pooled_target():
    model = Model((learning_rate("exponential"),), np.negative, np.negative, waic=lambda s: -((s - 2) ** 2))
    assert calibrate(model, "product").waic["eta"] == pytest.approx(2, abs=0.005)
    assert calibrate(model, "pooled").waic is None
    assert optimum(np.log, [influence()]) == {"eta": 1}
    assert optimum(np.log, [influence(prior="exponential")]) == {"eta": np.inf}
    assert calibrated(np.negative, learning_rate("exponential"), waic=np.log).waic is None


def test_smoothing_beats_interpolating_noise():
    truth, rng = stats.beta(4, 4), np.random.default_rng(1)

    def misfit(declared):
        def score(s):
            values = stats.norm.logpdf(s, 0.5, 0.15) + rng.normal(0, 0.3, len(s))
            return Noisy(values, np.full(len(s), 0.3)) if declared else values

        eta = hyperposterior(score, [influence()], Lattice(40, 40))["eta"]
        return np.trapezoid(np.abs(eta.density - stats.norm.pdf(eta.grid, truth.mean(), 0.15)), eta.grid)

    assert np.mean([misfit(True) for _ in range(20)]) < 0.8 * np.mean([misfit(False) for _ in range(20)])


def test_scores_match_their_definitions_with_counts_and_underflow():
    rng = np.random.default_rng(2)
    log_weights, log_lik, counts = rng.normal(size=(3, 7)), rng.normal(size=(7, 4)), np.array([1, 3, 2, 1])
    log_weights[0, 0], log_lik[1:, 0] = -2000, -1500
    normal, repeated = log_weights - logsumexp(log_weights, 1, keepdims=True), log_lik.repeat(counts, 1)
    product = logsumexp(normal[..., None] + repeated, 1).sum(1)
    penalty = [np.trace(np.cov(repeated.T, aweights=np.exp(row), ddof=0)) for row in normal]
    assert product_score(log_weights, log_lik, counts) == pytest.approx(product)
    assert pooled_score(log_weights, log_lik, counts) == pytest.approx(logsumexp(normal + repeated.sum(1), 1))
    assert waic_score(log_weights, log_lik, counts) == pytest.approx(product - penalty)


def test_risk_ratios_average_the_ratio_over_test_sets():
    ratios = risk_ratios(lambda etas: np.log(1 + np.outer(etas, [2, 6])), {"eta": 0.5})
    assert ratios["cut"].ratio == pytest.approx((2 + 4) / 2)
    assert ratios["bayes"].ratio == pytest.approx((2 / 3 + 4 / 7) / 2)
    assert ratios["cut"].mean_log == pytest.approx(np.log(8) / 2)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: learning_rate().check(0), "above 0"),
        (lambda: influence().check(-0.1), "the cut"),
        (lambda: robustness().check(float("nan")), "at most 3"),
        (lambda: learning_rate("flat"), "uniform, exponential"),
        (lambda: Hyperparameter("s", upper=np.inf), "improper"),
        (lambda: robustness().bounded(4, why="no"), "cannot range"),
        (lambda: Lattice(3), "6 ≤ start"),
        (lambda: calibrated(lambda s: np.where(s < 0.1, np.nan, s), influence()), "Bound the range"),
        (lambda: calibrated(lambda s: s - np.inf, influence()), "no probability"),
        (lambda: calibrated(lambda s: s[1:], influence()), "shape"),
        (lambda: calibrate(Model((influence(),), np.log, np.log), "both"), "product, pooled"),
        (lambda: calibrated(np.log, influence()).refit(), "cannot be refitted"),
        (lambda: calibrated(np.log, influence(), refit=float).refit({"eta": -1}), "cannot be -1"),
    ],
)
def test_bad_input_names_a_remedy(action, message):
    with pytest.raises(InputError, match=message):
        action()


def test_progress_can_cancel():
    def stop(stage, share):
        raise Cancelled

    with pytest.raises(Cancelled):
        hyperposterior(np.log, [influence()], progress=stop)


@pytest.mark.parametrize("drop", [np.inf, 1e5, 50])
def test_a_cliff_leaves_no_false_peak(drop):
    eta = hyperposterior(lambda s: np.where(s < 0.37, np.log(s), -drop), [influence()])["eta"]
    assert [eta.mean, eta.mode] == pytest.approx([0.37 * 2 / 3, 0.37], abs=0.002)
