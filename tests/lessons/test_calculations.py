"""The lessons' calculations, against closed forms, SciPy, the exact engine and the tutorial's printed figures."""

import math

import numpy as np
import pytest
from scipy import integrate, special, stats

import circpc_core as cpc
from circpc_core.lessons import cutting_feedback, overfitting, two_bases, why_angles, wind_study, wrong_model
from circpc_core.lessons.construction import Construction
from circpc_core.lessons.divergence import integrand, total
from circpc_core.lessons.drawing import log_density
from circpc_core.lessons.prior_against_data import simulated_studies
from circpc_core.lessons.product_or_pooled import rate_posteriors


def ratio(kappa):
    return special.i1(kappa) / special.i0(kappa)


@pytest.mark.parametrize(
    ("second", "numbers", "arrows"),
    [(359, 180, "as arrows they average 0°"), (181, 91, "have no mean"), (31, 16, "the arrows agree")],
)
def test_the_two_means_of_a_pair(second, numbers, arrows):
    conclusion = why_angles.view(second, 2).conclusion
    assert f"average {numbers}°, " in conclusion
    assert arrows in conclusion


@pytest.mark.parametrize("kappa", [0, 2, 50])
def test_the_sliding_sample_is_von_mises(kappa):
    assert f"Their distribution: ψ = {ratio(kappa):.2f}" in why_angles.view(359, kappa).pictures
    angles = (why_angles.sample_about_north(kappa, 2000).angles + math.pi) % math.tau - math.pi
    assert stats.kstest(angles, stats.vonmises(max(kappa, 1e-9)).cdf).pvalue > 0.01


@pytest.mark.parametrize(("first", "second", "shift"), [(0, 4, 0), (1, 4, 1), (20, 4, math.pi), (4, 4, 0)])
def test_divergences_match_their_closed_form(first, second, shift):
    def closed(p, q):
        return math.log(special.i0(q) / special.i0(p)) + ratio(p) * (p - q * math.cos(shift))

    p, q = log_density(first, shift), log_density(second)
    assert total(integrand(p, q)) == pytest.approx(closed(first, second))
    assert total(integrand(q, p)) == pytest.approx(closed(second, first))


@pytest.mark.parametrize("u", [0.2, 0.9])
def test_the_steps_of_the_construction_agree(u):
    built = Construction(u)
    assert ratio(built.kappa) == pytest.approx(u)
    assert built.reach**2 == pytest.approx(total(integrand(log_density(built.kappa), log_density(0))))
    assert integrate.quad(built.exponential, built.reach, np.inf)[0] == pytest.approx(0.2)
    slope = (built.distance(2 + 1e-5) - built.distance(2 - 1e-5)) / 2e-5
    assert built.exponential(built.distance(2.0)) * slope == pytest.approx(built.prior.pdf(2))


def test_the_point_mass_shares_follow_its_distribution_function():
    prior = cpc.pc_prior(base="point-mass", rate=2)
    assert two_bases.chance(prior) == pytest.approx(1 - math.exp(-2 * math.sqrt(0.5)))
    shares = two_bases.resultant_shares(prior)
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
        kappa = study.given_direction(calibration)
        assert study.fits[calibration].model.prior.rate == pytest.approx(rate)
        # Three Monte Carlo errors of the tutorial's figure, at its least effective sample size.
        assert kappa.mean == pytest.approx(mean, abs=3 * kappa.sd / math.sqrt(712))


def test_a_larger_study_extends_a_smaller_one_and_feels_the_prior_less():
    for few, many in zip(simulated_studies(5), simulated_studies(1000), strict=True):
        assert np.array_equal(few.angles, many.angles[:5])
        assert many.shift <= few.shift / 10


@pytest.mark.parametrize(("kappa", "n"), [(0.05, 10), (0.05, 100), (1.5, 10), (1.5, 100)])
def test_repeated_fits_match_the_exact_engine(kappa, n):
    angles = overfitting.samples(kappa, 1)[0, :n]
    for name, prior in overfitting.RIVALS.items():
        exact = cpc.fit(angles, prior, "exact", series="none").concentration
        found = overfitting.repeated_fits(n)[name][kappa]
        assert [found.lower[0], found.median[0], found.upper[0]] == pytest.approx(
            [exact.q05, exact.q50, exact.q95], rel=5e-3
        )


def test_gamma_priors_overfit_even_when_matched():
    priors = overfitting.RIVALS
    assert priors["Matched"].chance_of(priors["PC"].statement) == pytest.approx(overfitting.ALPHA)
    pc, matched, vague = (by_kappa[0.1] for by_kappa in overfitting.repeated_fits(20).values())
    assert 0 < pc.bias < matched.bias < vague.bias
    assert pc.coverage > 0.9 > matched.coverage > vague.coverage


def test_the_wind_priors_are_the_tutorials():
    rates = [prior.rate for prior in wind_study.SIX_PRIORS.values()]
    assert rates == pytest.approx([1.5108612, 0.7542017, 0.5962940, 0.9315871, 1.5901272, 2.5400439])


def test_monte_carlo_noise_decides_the_winner_in_every_run():
    exact = wind_study.comparison(310).table.elpd_loo.to_numpy()
    runs = np.array([list(wind_study.sampled_elpds(run + 1).values()) for run in range(wind_study.MOST_RUNS)])
    assert np.ptp(runs, axis=1).min() > 5 * np.ptp(exact)
    assert len(set(runs.argmax(1))) > 2
    assert runs.mean() == pytest.approx(exact.mean(), abs=0.02)


def test_the_wrapped_cauchy_mends_the_tails_but_not_the_skew():
    assert [wind_study.checks_view(family).conclusion for family in wind_study.FAMILY_TITLES] == [
        "The von Mises fails on the tails and fails on the skew.",
        "The wrapped Cauchy gains 35 in ELPD on the von Mises, and passes on the tails but fails on the skew.",
    ]


def test_the_wind_lesson_takes_the_winds_as_independent_like_the_tutorial():
    assert not any(one.is_widened for one in wind_study.comparison(310).fits)
    assert wind_study.priors_view(310).conclusion.startswith("The prior hardly matters")
    assert wind_study.priors_view(5).conclusion.startswith("The prior matters here")


def test_only_the_beta_loss_ignores_the_strays():
    assert np.count_nonzero(wrong_model.contaminated(9).angles != wrong_model.contaminated(0).angles) == 9
    bayes, tempered, robust = wrong_model.remedies(9, 0.6).values()
    assert tempered.direction.mean == pytest.approx(bayes.direction.mean)
    assert tempered.direction.width > bayes.direction.width
    assert bayes.concentration.q95 < tempered.concentration.q95 < wrong_model.TRUE_KAPPA
    assert robust.concentration.q05 < wrong_model.TRUE_KAPPA < robust.concentration.q95
    assert robust.direction.lower < wrong_model.TRUE_DIRECTION < robust.direction.upper


@pytest.mark.parametrize("method", ["eta", "gamma", "beta"])
def test_only_the_product_posterior_keeps_narrowing(method):
    found = rate_posteriors(method)
    assert found["product", 100_000].sd < found["product", 10_000].sd / 2
    assert found["pooled", 100_000].sd == pytest.approx(found["pooled", 10_000].sd, rel=0.01)


def test_the_paths_run_from_the_cut_to_bayes():
    slope, noise = (cutting_feedback.feedback_path(study) for study in ("hpv", "state-space"))
    assert slope.mean[[0, 0.1, 1]].tolist() == pytest.approx([13.7, 20.4, 24.0], abs=0.5)
    assert cutting_feedback.coefficient_draws(0.1).slope.mean() == pytest.approx(20.4, abs=0.5)
    assert noise.sd.is_monotonic_decreasing
    density = cutting_feedback.noise_density(1.0)
    assert np.trapezoid(density.phi * density.density, density.phi) == pytest.approx(noise.mean[1], rel=1e-3)
