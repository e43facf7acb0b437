"""The lessons' calculations, against closed forms, SciPy, the exact engine and the tutorial's printed figures."""

import math

import numpy as np
import pytest
from scipy import integrate, special, stats

import circpc_core as cpc
from circpc_core.studies import outliers, paths, tutorial_overfitting, tutorial_wind
from circpc_core.studies.tutorial_basics import (
    Divergence,
    arithmetic_mean,
    bearings,
    log_density,
    resultant,
    sample_about_north,
)
from circpc_core.studies.tutorial_priors import Construction, resultant_shares
from circpc_core.studies.tutorial_simulations import simulated_studies


def ratio(kappa):
    return special.i1(kappa) / special.i0(kappa)


def test_the_two_means_of_1_and_359_degrees():
    assert arithmetic_mean(bearings(1, 359)) == pytest.approx(math.pi)
    assert bearings(1, 359).mean == pytest.approx(0, abs=1e-12)
    assert bearings(1, 181).mean is None


@pytest.mark.parametrize("kappa", [0, 2, 50])
def test_the_sliding_sample_is_von_mises(kappa):
    assert resultant(kappa) == pytest.approx(ratio(kappa))
    angles = (sample_about_north(kappa, 2000).angles + math.pi) % math.tau - math.pi
    assert stats.kstest(angles, stats.vonmises(max(kappa, 1e-9)).cdf).pvalue > 0.01


@pytest.mark.parametrize(("first", "second", "shift"), [(0, 4, 0), (1, 4, 1), (20, 4, math.pi), (4, 4, 0)])
def test_divergences_match_their_closed_form(first, second, shift):
    def closed(p, q):
        return math.log(special.i0(q) / special.i0(p)) + ratio(p) * (p - q * math.cos(shift))

    found = Divergence(log_density(first, shift), log_density(second))
    assert (found.total, found.reverse.total) == pytest.approx((closed(first, second), closed(second, first)))


@pytest.mark.parametrize("u", [0.2, 0.9])
def test_the_steps_of_the_construction_agree(u):
    built = Construction.of(u, 0.2)
    distance = float(built.distance(built.kappa))
    assert ratio(built.kappa) == pytest.approx(u)
    assert distance**2 == pytest.approx(Divergence(log_density(built.kappa), log_density(0)).total)
    assert integrate.quad(built.exponential, distance, np.inf)[0] == pytest.approx(0.2)
    slope = (built.distance(2 + 1e-5) - built.distance(2 - 1e-5)) / 2e-5
    assert built.without_jacobian(np.array(2.0)) * slope == pytest.approx(built.prior.pdf(2))


def test_the_point_mass_shares_follow_its_distribution_function():
    shares = resultant_shares(cpc.pc_prior(base="point-mass", rate=2))
    assert shares == pytest.approx(np.diff(np.exp(-2 * np.sqrt(1 - np.linspace(0, 1, 21)))))


@pytest.mark.parametrize(
    ("calibration", "rates", "means"),
    [
        ("common", [0.9802581] * 3, [0.470, 3.27, 8.24]),
        ("alternative", [0.1110597, 0.9802581, 7.281413], [0.448, 3.27, 8.69]),
    ],
)
def test_the_simulated_studies_match_the_tutorial(calibration, rates, means):
    for study, rate, mean in zip(simulated_studies(30), rates, means, strict=True):
        fitted = study.fits[calibration]
        kappa = fitted.posterior.concentration_given_direction
        assert fitted.prior.rate == pytest.approx(rate)
        # Three Monte Carlo errors of the tutorial's figure, at its least effective sample size.
        assert kappa.mean == pytest.approx(mean, abs=3 * kappa.sd / math.sqrt(712))


def test_a_larger_study_extends_a_smaller_one_and_feels_the_prior_less():
    for few, many in zip(simulated_studies(5), simulated_studies(1000), strict=True):
        assert np.array_equal(few.angles, many.angles[:5])
        assert many.shift <= few.shift / 10


@pytest.mark.parametrize(("kappa", "n"), [(0.05, 10), (0.05, 100), (1.5, 10), (1.5, 100)])
def test_repeated_fits_match_the_exact_engine(kappa, n):
    angles = tutorial_overfitting.one_sample(kappa, n)
    for name, prior in tutorial_overfitting.rival_priors().items():
        exact = cpc.fit(angles, prior, "exact").posterior.concentration
        found = tutorial_overfitting.repeated_fits(n)[name][kappa]
        assert [found.lower[0], found.median[0], found.upper[0]] == pytest.approx(
            [exact.q05, exact.q50, exact.q95], rel=5e-3
        )


def test_gamma_priors_overfit_even_when_matched():
    priors = tutorial_overfitting.rival_priors()
    assert priors["Matched"].chance_of(priors["PC"].statement) == pytest.approx(tutorial_overfitting.ALPHA)
    pc, matched, vague = (by_kappa[0.1] for by_kappa in tutorial_overfitting.repeated_fits(20).values())
    assert 0 < pc.bias < matched.bias < vague.bias
    assert pc.coverage > 0.9 > matched.coverage > vague.coverage


def test_the_wind_priors_are_the_tutorials():
    rates = [prior.rate for prior in tutorial_wind.six_priors().values()]
    assert rates == pytest.approx([1.5108612, 0.7542017, 0.5962940, 0.9315871, 1.5901272, 2.5400439])


def test_monte_carlo_noise_decides_the_winner_in_every_run():
    exact = tutorial_wind.comparison(310).table.elpd_loo.to_numpy()
    runs = np.array(
        [list(tutorial_wind.sampled_elpds(run + 1).values()) for run in range(tutorial_wind.MOST_RUNS)]
    )
    assert np.ptp(runs, axis=1).min() > 5 * np.ptp(exact)
    assert len(set(runs.argmax(1))) > 2
    assert runs.mean() == pytest.approx(exact.mean(), abs=0.02)


def test_the_wrapped_cauchy_mends_the_tails_but_not_the_skew():
    outcomes = [
        [tutorial_wind.checked(family).checks[name].outcome for name in ("second_moment", "skewness")]
        for family in ("von-mises", "wrapped-cauchy")
    ]
    assert outcomes == [["fails", "fails"], ["passes", "fails"]]
    assert tutorial_wind.elpd("wrapped-cauchy") - tutorial_wind.elpd("von-mises") == pytest.approx(35, abs=1)


def test_only_the_beta_loss_ignores_the_strays():
    assert np.count_nonzero(outliers.contaminated(9).angles != outliers.contaminated(0).angles) == 9
    found = outliers.remedies(9, 0.6)
    bayes, tempered, robust = (one.posterior for one in (found.bayes, found.tempered, found.robust))
    assert tempered.direction.mean == pytest.approx(bayes.direction.mean)
    assert tempered.direction.width > bayes.direction.width
    assert bayes.concentration.q95 < tempered.concentration.q95 < outliers.TRUE_KAPPA
    assert robust.concentration.q05 < outliers.TRUE_KAPPA < robust.concentration.q95
    assert robust.direction.lower < outliers.TRUE_DIRECTION < robust.direction.upper


@pytest.mark.parametrize("method", ["eta", "gamma", "beta"])
def test_only_the_product_posterior_keeps_narrowing(method):
    found = paths.rate_posteriors(method)
    assert found["product", 100_000].sd < found["product", 10_000].sd / 2
    assert found["pooled", 100_000].sd == pytest.approx(found["pooled", 10_000].sd, rel=0.01)


def test_the_paths_run_from_the_cut_to_bayes():
    slope, noise = (paths.feedback_path(study).table for study in ("hpv", "state-space"))
    assert slope["mean"][[0, 0.1, 1]].tolist() == pytest.approx([13.7, 20.4, 24.0], abs=0.5)
    assert paths.coefficient_draws(0.1).slope.mean() == pytest.approx(20.4, abs=0.5)
    assert noise["sd"].is_monotonic_decreasing
    density = paths.noise_density(1.0)
    assert np.trapezoid(density.phi * density.density, density.phi) == pytest.approx(
        noise["mean"][1], rel=1e-3
    )
