"""What a learned rate recommends, and how it respects the study's design."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.signal import lfilter
from scipy.special import i0e, logsumexp

import circpc_core as cpc
from circpc_core.angles import TAU
from circpc_core.generalised import splits
from circpc_core.generalised.calibration import hyperposterior, influence, learning_rate
from circpc_core.generalised.one_sample.sandwich import shortfall

WHO = np.repeat(np.arange(9), 15)


def with_outliers(angles, share, rng):
    return np.where(rng.random(len(angles)) < share, rng.uniform(0, TAU, len(angles)), angles) % TAU


def animals(share=0.0):
    rng = np.random.default_rng(1)
    angles = with_outliers(rng.vonmises(1, 3, 9)[WHO] + rng.vonmises(0, 30, len(WHO)), share, rng)
    return cpc.Sample(angles, subjects=pd.Categorical(WHO), series="none")


def test_a_right_model_keeps_ordinary_bayes():
    for seed in range(4):
        found = cpc.learn_rate(np.random.default_rng(seed).vonmises(1, 4, 100), loss="beta")
        assert (found.recommended, found.outliers) == (found.bayes, None)
        assert found.fit.direction.width > 0.85 * found.bayes.direction.width


def test_a_biased_sample_gets_a_lower_rate_from_trusted_angles():
    rng = np.random.default_rng(1)
    found = cpc.learn_rate(rng.vonmises(1.6, 20, 200), held_out=rng.vonmises(1, 4, 60))
    assert found.recommended is found.fit
    assert found.eta < 0.1
    assert "clearly predicted better" in found.explain()


@pytest.mark.parametrize("loss", ["likelihood", "beta"])
def test_outliers_call_for_the_beta_loss(loss):
    rng = np.random.default_rng(2)
    found = cpc.learn_rate(with_outliers(rng.vonmises(1, 10, 200), 0.15, rng), loss=loss)
    assert "The β-loss is the remedy" in found.explain()
    assert found.to_dict()["recommended"]["beta"] > 1.2
    assert found.bayes.concentration.q95 < 5 < found.recommended.concentration.q50 < 13
    assert 12 <= found.outliers.count <= 30


@pytest.mark.parametrize("beta", [1, 0.7, 1.5])
def test_the_sandwich_matches_one_from_numerical_derivatives(beta):
    x = np.random.default_rng(3).vonmises(0, 4, 3000)

    def losses(mu, kappa):
        log_p = stats.vonmises.logpdf(x, kappa, mu)
        integral = i0e(beta * kappa) / i0e(kappa) ** beta / TAU ** (beta - 1)
        return -log_p if beta == 1 else integral / beta - np.exp((beta - 1) * log_p) / (beta - 1)

    mu, kappa = optimize.minimize(lambda p: losses(*p).mean(), [0, 4], method="Nelder-Mead").x
    left, middle, right = (losses(mu + step, kappa) for step in (-1e-3, 0, 1e-3))
    spread, curvature = np.sum(((right - left) / 2e-3) ** 2), np.sum(left - 2 * middle + right) / 1e-6
    posterior = cpc.fit(x, engine="exact", eta=2, beta=beta).posterior
    assert shortfall(posterior) == pytest.approx(2 * spread / curvature, rel=0.05)


def test_many_held_out_angles_are_not_called_too_few():
    found = cpc.learn_rate(np.random.default_rng(1).vonmises(1, 4, 30_000))
    assert "it hardly changes the predictions. Keep ordinary Bayes." in found.explain()


@pytest.mark.parametrize("level", [0.5, 0.9])
@pytest.mark.parametrize("rate", [learning_rate(), influence()], ids=["η", "influence"])
@pytest.mark.parametrize(
    "score",
    [lambda s: 3 * s, lambda s: -3 * s, lambda s: -1.5 * np.log(s + 1e-3)],
    ids=["1", "0", "long tail"],
)
def test_an_interval_holds_its_estimate_and_its_share(score, rate, level):
    own = hyperposterior(score, [rate])["eta"]
    lower, upper = own.interval(level)
    assert lower <= own.estimate <= upper
    assert own.cdf(upper) - own.cdf(lower) == pytest.approx(level, abs=1e-3)


def test_samples_of_one_size_do_not_all_give_up_the_same_ranks():
    def holds_out_the_farthest(seed):
        sample = cpc.Sample.from_radians(np.random.default_rng(seed).vonmises(3, 4, 60))
        farthest = sample.angles[np.cos(sample.angles - sample.centre).argmin()]
        return np.isclose(splits.divide(sample, "random").held_out.angles, farthest).any()

    assert np.mean([holds_out_the_farthest(seed) for seed in range(200)]) == pytest.approx(1 / 3, abs=0.1)


def test_a_dated_series_gives_up_its_last_hours_at_every_station_whatever_the_rows_order():
    drift = lfilter([0.2], [1, -0.9], np.random.default_rng(1).normal(size=(2, 90))).T.ravel()
    hours = pd.date_range("2024-03-01", periods=90, freq="h").repeat(2)
    table = pd.DataFrame({"time": hours, "bearing_deg": np.degrees(2 + drift).round(4)})
    first, second = (
        cpc.learn_rate(cpc.read(rows, column="bearing_deg", series="time", subject="none"))
        for rows in (table, table.sample(frac=1, random_state=1))
    )
    assert np.sort(second.split.held_out.angles) == pytest.approx(np.sort(2 + drift[120:]), abs=1e-5)
    assert first.calibration.mean == pytest.approx(second.calibration.mean)


def test_held_out_subjects_are_scored_as_new_ones():
    found = cpc.learn_rate(animals())
    training, held_out = found.split.training, found.split.held_out
    assert (len(set(held_out.subjects)), found.gain.units) == (3, 3)
    assert not set(held_out.subjects) & set(training.subjects)
    assert found.recommended is found.bayes
    draws = cpc.fit(training, engine="exact", eta=0.5).posterior.draws(4000, np.random.default_rng(5))
    kappa, tau, wanted = np.exp(draws.z), np.exp(draws.between), 0
    for label in set(held_out.subjects):
        own = np.exp(1j * (held_out.angles[held_out.subjects == label] - training.centre))
        length = np.abs(kappa * own.sum() + tau * np.exp(1j * draws.mu))
        log_p = np.log(i0e(length) / i0e(tau)) + length - tau - len(own) * (np.log(TAU * i0e(kappa)) + kappa)
        wanted += logsumexp(log_p) - np.log(len(log_p))
    assert found.calibration.model.product(np.array([0.5])).item() == pytest.approx(wanted, abs=0.15)


def test_with_subjects_an_outlier_is_far_from_its_own_subject():
    found = cpc.learn_rate(animals(0.1))
    strays = np.count_nonzero(np.cos(animals(0.1).angles - animals().angles) < np.cos(0.7))
    assert found.recommended.model.loss.beta > 1
    assert cpc.discounts(found).discounted.sum() == pytest.approx(strays, abs=4)


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [(WHO < 3, {}, "too few subjects"), (WHO >= 0, {"split": "blocks"}, "whole subjects are held out")],
)
def test_splits_that_subjects_rule_out(rows, settings, message):
    with pytest.raises(cpc.InputError, match=message):
        cpc.learn_rate(animals().take(rows), **settings)


def test_months_under_an_exposure_are_scored_as_they_were_recorded():
    days, effort = np.array([31, 28.25, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]), np.linspace(1, 5, 12)

    def tally(counts):
        table = pd.DataFrame({"month": np.arange(1, 13), "count": counts, "effort": effort})
        return cpc.read(table, column="month", count="count", exposure="effort")

    counts = np.array([1, 0, 2, 5, 9, 12, 8, 4, 3, 0, 1, 1])
    training = tally([2, 3, 5, 9, 20, 22, 15, 11, 6, 2, 1, 3])
    draws = cpc.fit(training, engine="exact", eta=0.5).posterior.draws(10_000, np.random.default_rng(1))
    within = (np.cumsum(days) - days)[:, None] + days[:, None] * (np.arange(10) + 0.5) / 10
    # The year begins at month 0.5.
    turns = TAU / 24 + within * TAU / days.sum() - training.centre - draws.mu[..., None]
    means = np.exp(np.exp(draws.z[..., None]) * np.cos(turns)).mean(-1)
    densities = means / (means @ effort / effort.sum())[:, None] / TAU
    wanted = np.log(densities.mean(0)) @ counts
    one_rate = cpc.learn_rate(training, held_out=tally(counts)).calibration.model.product(np.array([0.5]))
    assert one_rate.item() == pytest.approx(wanted, abs=0.05)
