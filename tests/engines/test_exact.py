from dataclasses import replace

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import integrate, special

import circpc_core as cpc
from circpc_core.angles import wrap
from tests.brute_force import Grid, log_density
from tests.cases import PRIORS, WIDTHS, rounded, simulated

FIVE = list(PRIORS)[:5]


def answers(fit):
    found = fit.to_dict()
    return {name: found[name] for name in ("log_evidence", "boundary_probability", "elpd_loo", "waic")} | {
        "mean": found["concentration"]["mean"],
        "sd": found["concentration"]["sd"],
        "direction": float(wrap(fit.direction.mean)),
    }


def grid_for(prior):
    return Grid(prior, top={"von-mises": 12, "wrapped-cauchy": 0.93}.get(prior.family.name))


@pytest.mark.parametrize("kind", WIDTHS)
@pytest.mark.parametrize("name", PRIORS)
def test_agrees_with_brute_force(name, kind):
    prior, sample = PRIORS[name], simulated(25, 0.9, WIDTHS[kind], mean=2.5)
    expected = grid_for(prior).answers(sample.angles, sample.resolution)
    assert answers(cpc.fit(sample, prior, "exact")) == approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", FIVE)
def test_a_learning_rate_agrees_with_brute_force(name):
    prior, sample = PRIORS[name], simulated(60, 0.9, mean=2.5)
    found = answers(cpc.fit(sample, prior, "exact", eta=0.5))
    assert found == approx(grid_for(prior).answers(sample.angles, eta=0.5), abs=1e-6)


@pytest.mark.parametrize("level", [0.5, 0.9, 0.95])
def test_quantiles_and_arc_hold_their_probability(wind, level):
    prior = cpc.pc_prior()
    fit = cpc.fit(wind, prior, "exact", series="none", level=level)
    resultant = wind.n * wind.mean_resultant_length

    def height(kappa, gap=None):
        scaled = (
            special.i0e(kappa * resultant)
            if gap is None
            else np.exp(kappa * resultant * (np.cos(gap) - 1)) / (2 * np.pi)
        )
        return (
            scaled
            * prior.pdf(kappa)
            * np.exp(kappa * (resultant - wind.n) - wind.n * np.log(special.i0e(kappa)) - 150)
        )

    total = integrate.fixed_quad(height, 0.7, 3, n=100)[0]
    summary = fit.concentration
    ends = ((1 - level) / 2, summary.lower), ((1 + level) / 2, summary.upper)
    for below, quantile in ((0.05, summary.q05), (0.5, summary.q50), (0.95, summary.q95), *ends):
        assert integrate.fixed_quad(height, 0.7, quantile, n=100)[0] / total == approx(below, abs=1e-7)
    half = fit.direction.width / 2
    held = integrate.quad(
        lambda gap: integrate.fixed_quad(height, 0.7, 3, (gap,), n=100)[0] / total, -half, half
    )[0]
    assert held == approx(level, abs=1e-7)


def test_a_concentration_of_a_million_agrees_with_mpmath():
    sample, prior = simulated(20, 1e6, mean=np.pi), cpc.pc_prior(base="point-mass")
    with mp.workdps(30):
        resultant = abs(sum(mp.expj(mp.mpf(x)) for x in sample.angles))

        def moment(power):
            def height(k):
                return (
                    k**power
                    * mp.besseli(0, k * resultant)
                    / mp.besseli(0, k) ** 20
                    * 1e-50
                    * float(prior.pdf(float(k)))
                )

            return mp.quad(height, [1e3, 5e5, 1e6, 2e6, 4e6, 2e7], method="gauss-legendre", maxdegree=4)

        mean, log_evidence = moment(1) / moment(0), mp.log(moment(0) * 1e50) - 20 * mp.log(2 * mp.pi)
    fit = cpc.fit(sample, prior, "exact")
    assert fit.concentration.mean == approx(float(mean), rel=1e-6)
    assert fit.log_evidence == approx(float(log_evidence), abs=1e-6)


HARD_SAMPLES = {
    "ordinary": simulated(8, 2.0),
    "rounded": simulated(12, 4.0, np.pi / 4),
    "two angles": cpc.Sample.from_radians([1.0, 1.3]),
    "far outlier": cpc.Sample.from_radians(np.append(simulated(15, 1e4).angles, 1.0)),
    "outlier from two bins": rounded(np.array([0.0] * 6 + [0.1] * 5 + [2.0]), 0.1),
}


@pytest.mark.parametrize("data", HARD_SAMPLES)
@pytest.mark.parametrize("name", FIVE)
def test_loo_matches_real_refits(name, data):
    prior, sample = PRIORS[name], HARD_SAMPLES[data]
    whole = cpc.fit(sample, prior, "exact")
    _, rows, counts = np.unique(sample.angles, return_index=True, return_counts=True)
    without = [cpc.fit(sample.take(np.arange(sample.n) != row), prior, "exact").log_evidence for row in rows]
    assert whole.to_dict()["elpd_loo"] == approx(counts @ (whole.log_evidence - np.array(without)), abs=1e-5)


@pytest.mark.parametrize("name", ["wrapped-cauchy", "cardioid cardioid"])
def test_many_distinct_angles_are_summed_faithfully(name):
    prior, sample = PRIORS[name], simulated(20_000, 2.0)
    likelihood = cpc.fit(sample, prior, "exact").posterior.likelihood
    z, mu = np.array([[0.3], [4.0]]), np.array([-0.01, 0.0, 0.01])
    plain = log_density(
        prior.family.name,
        sample.angles - sample.centre - mu[:, None],
        prior.family.concentration(z)[..., None],
    )
    assert likelihood.log_kernel(z, mu, np.zeros(()), 1e-8)[0] == approx(plain.sum(-1), abs=1e-6)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    name=st.sampled_from(FIVE),
    n=st.integers(3, 200),
    log_kappa=st.floats(-3, 9),
    bins=st.sampled_from([0, 12, 360]),
    turn=st.floats(-7, 7),
    sign=st.sampled_from([-1, 1]),
)
def test_turning_reflecting_and_reordering_change_only_the_direction(name, n, log_kappa, bins, turn, sign):
    sample = simulated(n, np.exp(log_kappa), 2 * np.pi / bins if bins else 0, seed=n)
    moved = cpc.Sample.from_radians(sign * sample.angles[::-1] + turn, sample.resolution)
    before, after = (answers(cpc.fit(s, PRIORS[name], "exact")) for s in (sample, moved))
    assert wrap(after.pop("direction") - sign * before.pop("direction") - turn) == approx(0, abs=1e-5)
    assert after == approx(before, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("name", FIVE)
def test_counts_are_the_same_as_repeated_rows(name):
    rows = simulated(40, 3.0, np.pi / 4)
    values, counts = np.unique(rows.angles, return_counts=True)
    tally = replace(rows, angles=values, counts=counts * 1.0)
    assert answers(cpc.fit(tally, PRIORS[name], "exact")) == approx(
        answers(cpc.fit(rows, PRIORS[name], "exact"))
    )


def test_compass_points_do_not_bias_the_concentration():
    sample = simulated(20_000, 10.0, np.pi / 4, mean=0.3)
    binned, naive = (
        cpc.fit(s, engine="exact").concentration for s in (sample, replace(sample, resolution=0))
    )
    assert binned.q05 < 10 < binned.q95
    assert naive.q95 < 8


@pytest.mark.parametrize("name", FIVE)
def test_one_angle_returns_the_prior(name):
    fit = cpc.fit([1.0], PRIORS[name], "exact")
    summary = fit.concentration
    assert [summary.q05, summary.q50, summary.q95] == approx(PRIORS[name].ppf([0.05, 0.5, 0.95]), rel=1e-5)
    assert fit.log_evidence == approx(-np.log(2 * np.pi), abs=1e-6)
    assert "only the prior" in fit.warnings[0]


def test_a_weak_prior_keeps_its_far_tail_when_the_data_allow():
    prior = cpc.pc_prior(rate=0.05)
    assert cpc.fit([1.0], prior, "exact").posterior.z.ppf([0.9]) == approx(
        prior.coordinate_ppf([0.9]), rel=1e-6
    )


def test_one_bin_gives_a_lower_bound_and_no_mean():
    fit = cpc.fit(rounded(np.full(9, 1.0), np.pi / 4), engine="exact")
    assert np.isinf(fit.concentration.mean)
    assert "lower bound" in fit.warnings[0]
    assert "at least" in fit.explain()


@pytest.mark.parametrize("counts", [(4, 68), (4, 338), (300, 700)])
def test_two_neighbouring_bins_keep_the_ridge_along_their_edge(counts):
    prior, width = cpc.pc_prior(), np.pi / 6
    z, steps = np.arange(1, 45, 0.1)[:, None], np.arange(-6, 6, 0.02)
    # Measured from the edge in SDs, the likelihood is smooth at every concentration.
    mu = steps * np.exp(-z / 2)
    each = [prior.family.log_bin_density(side * width / 2 - mu, z, width) for side in (-1, 1)]
    joint = counts[0] * each[0] + counts[1] * each[1] + prior.log_density(z) - z / 2
    expected = special.logsumexp(joint) + np.log(0.1 * 0.02 / (2 * np.pi))
    fit = cpc.fit(rounded(np.repeat([0, width], counts), width), prior, "exact")
    assert fit.log_evidence == approx(expected, abs=1e-6)
    weights, found = special.softmax(joint), fit.posterior.mu
    from_edge = found.nodes + fit.sample.centre - width / 2
    assert found.weights @ np.cos(40 * from_edge) == approx((weights * np.cos(40 * mu)).sum(), abs=1e-6)


@pytest.mark.parametrize(
    ("angles", "family"), [([1.0] * 5, "von-mises"), ([1.0] * 5 + [2.0, 3.0], "wrapped-cauchy")]
)
def test_ties_without_a_posterior_are_refused(angles, family):
    with pytest.raises(cpc.InputError, match=r"identical.*resolution"):
        cpc.fit(angles, cpc.pc_prior(family), "exact")


@pytest.mark.parametrize("family", ["von-mises", "wrapped-cauchy"])
def test_loo_is_undefined_when_the_rest_are_identical(family):
    fit = cpc.fit([1.0, 1.0, 1.3], cpc.pc_prior(family), "exact")
    assert fit.to_dict()["elpd_loo"] == -np.inf
    assert any("LOO is undefined" in warning for warning in fit.warnings)


def test_evenly_spread_angles_have_no_mean_direction():
    fit = cpc.fit(np.arange(12) * np.pi / 6, cpc.pc_prior(base="point-mass"), "exact")
    assert np.isnan(fit.direction.mean)
    assert fit.posterior.boundary_probability > fit.model.prior.boundary_mass
    assert "balance exactly" in fit.explain()


def test_an_ordinary_fit_warns_of_nothing(wind):
    assert cpc.fit(wind, engine="exact").warnings == []


@pytest.mark.parametrize("name", ["von-mises point-mass", "wrapped-cauchy", "expected cardioid"])
def test_draws_follow_the_posterior(name):
    fit = cpc.fit(simulated(25, 0.9), PRIORS[name], "exact")
    draws, summary, arc = fit.draws_table(), fit.concentration, fit.direction
    assert draws.concentration.mean() == approx(summary.mean, abs=4 * summary.sd / np.sqrt(len(draws)))
    assert (np.abs(wrap(draws.direction - (arc.lower + arc.upper) / 2)) < arc.width / 2).mean() == approx(
        0.9, abs=0.02
    )


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        ([], {}, "no angles"),
        ([1.0, np.nan], {}, "not finite"),
        (["north"], {}, "numbers"),
        ([10.0, 200.0], {}, "degrees"),
        ([1.0, 2.0], {"engine": "jags"}, "exact, quick, stan"),
        ([1.0, 2.0], {"seed": -1}, "seed"),
        ([1.0, 2.0], {"eta": 0}, "eta"),
    ],
)
def test_bad_input_is_named(data, options, words):
    with pytest.raises(cpc.InputError, match=words):
        cpc.fit(data, **{"engine": "exact"} | options)


def test_a_pool_is_the_weighted_sum_of_its_members_even_across_a_valley():
    members = [cpc.pc_prior("cardioid", "cardioid", rate=260), cpc.beta_prior(0.4, 25, "cardioid")]
    sample = rounded(np.array([0.0, 0.8, 2.4]), np.pi / 4)
    each = [cpc.fit(sample, member, "exact").log_evidence for member in members]
    pooled = cpc.fit(sample, cpc.pool(members), "exact").log_evidence
    assert pooled == approx(special.logsumexp(each) - np.log(2), abs=1e-6)
