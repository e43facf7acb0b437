import numpy as np
import pytest
from pytest import approx

import circpc_core as cpc
from circpc_core.analysis.uniformity import rayleigh_p
from circpc_core.families import CARDIOID, WRAPPED_CAUCHY
from circpc_core.priors.carrying import carry
from tests.cases import PRIORS, simulated

SIX = [
    cpc.pc_prior(base=b, scale="spread", u=np.pi / k) for b in ("uniform", "point-mass") for k in (1, 2, 4)
]


def test_the_tutorials_six_priors_hardly_matter(wind):
    comparison = cpc.compare(wind, SIX, "exact", series="none")
    # The tutorial prints ELPDs of −419.12 to −419.22, with SEs of 16.56 to 16.72.
    assert comparison.table.elpd_loo.to_numpy() == approx(-419.17, abs=0.05)
    assert comparison.table.elpd_loo_se.to_numpy() == approx(16.64, abs=0.1)
    assert comparison.table.elpd_diff.min() > -0.01
    assert "too small to matter" in comparison.explain()
    assert "hardly matters" in comparison.explain_posteriors()


def test_stans_differences_among_them_are_called_noise(wind):
    assert "Monte Carlo noise" in cpc.compare(wind, SIX, "stan", series="none").explain()


def test_a_strong_prior_on_few_angles_matters():
    comparison = cpc.compare(simulated(6, 2.0), [cpc.pc_prior(), cpc.gamma_prior(100, 10)], "exact")
    assert "prior matters" in comparison.explain_posteriors()


def test_differences_are_paired(wind):
    comparison = cpc.compare(wind, [cpc.pc_prior(), PRIORS["wrapped-cauchy"]], "exact", series="none")
    first, second = (np.repeat(fit.scores.loo, fit.scores.counts.astype(int)) for fit in comparison.fits)
    row = comparison.table.iloc[0]
    assert (row.elpd_diff, row.elpd_diff_se) == approx(
        ((first - second).sum(), np.sqrt(310 * np.var(first - second, ddof=1)))
    )
    assert row.verdict == "clearly worse"


@pytest.mark.parametrize("scale", ["resultant", "circular-sd"])
@pytest.mark.parametrize("name", list(PRIORS)[:6])
def test_the_plane_matches_separate_fits(name, scale):
    like, sample = PRIORS[name].to_dict(), simulated(30, 0.9)
    options = {key: like[key] for key in ("family", "base", "boundary")} | {"scale": scale}
    options["convention"] = sample.convention
    plane = cpc.sensitivity_plane(sample, cpc.pc_prior(**options), 9)
    rows, columns = np.nonzero(np.isfinite(plane.values["mean"]))
    for row, column in zip(rows[::7], columns[::7], strict=True):
        fit = cpc.fit(sample, cpc.pc_prior(**options, u=plane.u[column], alpha=plane.alpha[row]), "exact")
        expected = [fit.concentration.mean, fit.concentration.sd, fit.posterior.evidence.log_bayes_factor]
        assert [plane.values[key][row, column] for key in ("mean", "sd", "log_bayes_factor")] == approx(
            expected, abs=1e-6
        )


def test_power_scaling_tells_data_from_prior_and_conflict(wind):
    def diagnosis(sample, prior):
        return cpc.power_scaling(cpc.fit(sample, prior, "exact")).diagnosis["concentration"]

    assert "data decide" in diagnosis(wind, cpc.pc_prior())
    assert "conflict" in diagnosis(wind, cpc.gamma_prior(200, 40))
    assert "prior decides" in diagnosis(simulated(5, 2.0), cpc.gamma_prior(2000, 1000))


def test_power_scaling_does_not_depend_on_where_the_circle_is_cut():
    angles = simulated(30, 1.0, mean=0).angles
    tables = [
        cpc.power_scaling(cpc.fit((angles + turn) % (2 * np.pi), engine="exact")) for turn in (0, 2, np.pi)
    ]
    for table in tables[1:]:
        assert table[["prior", "likelihood"]].to_numpy() == approx(
            tables[0][["prior", "likelihood"]].to_numpy(), abs=1e-4
        )


def test_the_wrapped_cauchy_is_the_best_family_for_the_wind(wind):
    comparison = cpc.compare_models(wind, modes=(), engine="exact", series="none")
    table = comparison.table.set_index("model")
    assert comparison.best.model.title == "wrapped Cauchy"
    assert table.elpd_diff["von Mises"] == approx(-35, abs=0.5)
    assert table.elpd_loo["circular uniform"] == approx(-310 * np.log(2 * np.pi))
    assert "cardioid" in comparison.notes[0] and "default" in comparison.notes[0]


def test_a_statement_means_the_same_in_another_family():
    prior = cpc.pc_prior(scale="spread", u=5.0, alpha=0.7)
    psi = prior.family.resultant(np.log(2 * np.pi / 5 - 1))
    for family in (WRAPPED_CAUCHY, CARDIOID):
        carried, note = carry(prior, family)
        assert (carried.cdf(psi), note) == (approx(0.7), "")


def test_the_direction_test_is_consistent_with_itself():
    sample, prior = simulated(30, 0.6, mean=2.0), cpc.pc_prior(base="point-mass")
    right, wrong = (
        cpc.direction_test(sample, prior.expecting(cpc.DirectionPrior(mean, 8))) for mean in (2.0, 5.0)
    )
    odds = np.exp(right.log_bayes_factor) * (1 - prior.boundary_mass) / prior.boundary_mass
    assert right.boundary_probability == approx(1 / (1 + odds))
    assert wrong.log_bayes_factor_expected < right.log_bayes_factor < right.log_bayes_factor_expected


def test_the_rayleigh_p_value_matches_simulation():
    sample = simulated(15, 0.7)
    null = np.abs(np.exp(1j * np.random.default_rng(0).uniform(0, 2 * np.pi, (200_000, 15))).mean(1))
    assert rayleigh_p(sample) == approx((null > sample.mean_resultant_length).mean(), abs=0.003)
