import arviz_stats
import numpy as np
import pytest
from arviz_stats.base import array_stats
from cmdstanpy import CmdStanModel
from pytest import approx
from scipy import special

import circpc_core as cpc
from circpc_core.angles import wrap
from circpc_core.engines.quadrature.quadrature import Quadrature
from circpc_core.engines.stan.build import PROGRAMS, compiled
from circpc_core.engines.stan.programs import one_mode
from circpc_core.engines.stan.target import Target
from circpc_core.model.shapes import CONCENTRATION, DIRECTION
from tests.brute_force import log_density
from tests.cases import PRIORS, WIDTHS, rounded, simulated

BRIEF = cpc.Sampling(2, 300, 500)
UNSCALED = {"z_centre": 0, "z_scale": 1, "mu_centre": 0, "mu_scale": 1, "funnel": 0}


def one_mode_inputs(posterior):
    return one_mode(Target(posterior.model, posterior.likelihood)).data


def stan_log_density(data, z, mu=0.0):
    """The program's density in (z, μ), without the Jacobian of its own stretching of μ."""
    stretched = 2 * np.arctanh(mu / np.pi)
    found = compiled(PROGRAMS / "one_mode.stan").log_prob(
        {"z_raw": z, "mu_raw": stretched}, data | UNSCALED, sig_figs=18
    )
    return found["lp__"].item() - special.log_expit(stretched) - special.log_expit(-stretched)


@pytest.mark.parametrize("name", [name for name in PRIORS if not PRIORS[name].direction.kappa])
def test_the_prior_in_stan_is_the_prior_in_python(name):
    prior = PRIORS[name]
    data = one_mode_inputs(cpc.fit([1.0, 2.0], prior, "exact").posterior) | {"eta": 0}
    coordinates = np.log([1e-12, 1e-6, 0.04, 0.06, 1, 7, 29.9, 30.1, 300, 1e4, 1e9, 1e15])
    found = [stan_log_density(data, z) for z in coordinates]
    assert found == approx(prior.log_density(coordinates), abs=1e-10, rel=1e-14)


@pytest.mark.parametrize("width", [0, 0.02, np.pi / 4, np.pi])
@pytest.mark.parametrize("name", ["von-mises uniform", "wrapped-cauchy", "cardioid cardioid"])
def test_the_likelihood_in_stan_is_the_likelihood_in_python(name, width):
    exact = cpc.fit(simulated(20, 0.8, width), PRIORS[name], "exact").posterior
    offsets, counts = exact.likelihood.sample.distinct
    for z, mu in [(-2.0, 2.9), (0.5, 0.2), (3.0, -1.0), (7.0, 0.1)]:
        expected = counts @ exact.likelihood.log_density(
            offsets - mu, np.array(z)
        ) + exact.model.prior.log_density(np.array(z))
        assert stan_log_density(one_mode_inputs(exact), z, mu) == approx(expected, abs=1e-5)


def assert_agree(sampled):
    ours, exact, found = sampled.posterior, sampled.posterior.without_noise, sampled.posterior.diagnostics
    arc, concentration = (exact.summary(parameter, 0.9) for parameter in (DIRECTION, CONCENTRATION))
    assert (ours.engine, exact.engine) == ("stan", "exact")
    error = 4 / np.sqrt(min(found["ess_bulk"], found["ess_tail"]))
    assert found["rhat"] < 1.02
    assert found["divergences"] == 0
    levels = np.array([0.05, 0.5, 0.95])
    spread = error * np.sqrt(levels * (1 - levels))
    assert np.all(np.abs(exact.z.cdf(ours.z.ppf(levels)) - levels) < spread)
    assert sampled.concentration.mean == approx(
        concentration.mean, abs=error * exact.summary(CONCENTRATION, 0.9, given_direction=True).sd
    )
    assert abs(wrap(sampled.direction.mean - arc.mean)) < error * arc.width / 2
    assert sampled.direction.width == approx(arc.width, rel=1.5 * error)
    assert ours.boundary_probability == exact.boundary_probability
    noise = 4 * ours.scores.monte_carlo_se + 0.02
    assert ours.scores.totals["elpd_loo"] == approx(exact.scores.totals["elpd_loo"], abs=noise)
    assert ours.scores.totals["waic"] == approx(exact.scores.totals["waic"], abs=2 * noise)


@pytest.mark.parametrize("kind", WIDTHS)
@pytest.mark.parametrize("name", PRIORS)
def test_the_engines_agree(name, kind):
    assert_agree(cpc.fit(simulated(40, 1.2, WIDTHS[kind], mean=2.5), PRIORS[name]))


@pytest.mark.parametrize(
    ("sample", "name"),
    [
        (simulated(300, 2.0, mean=np.pi), "von-mises uniform"),
        (simulated(50, 1e6, mean=np.pi), "von-mises point-mass"),
        (simulated(30, 0.4), "von-mises point-mass"),
        (simulated(50_000, 2.0), "von-mises uniform"),
        (simulated(50_000, 2.0), "wrapped-cauchy"),
        (simulated(5000, 3.0, np.pi / 180), "von-mises uniform"),
    ],
    ids=[
        "on the seam",
        "κ of a million",
        "barely a direction",
        "large",
        "large wrapped Cauchy",
        "whole degrees",
    ],
)
def test_the_engines_agree_on_awkward_samples(sample, name):
    assert_agree(cpc.fit(sample, PRIORS[name]))


def test_scores_from_nodes_match_psis_on_every_angle(wind):
    fit = cpc.fit(wind, series="none")
    draws = fit.draws_table()
    log_p = log_density(
        "von-mises", wind.angles[:, None] - draws.direction.to_numpy(), draws.concentration.to_numpy()
    )
    log_weights, pareto_k = array_stats.psislw(log_p)
    lppd = special.logsumexp(log_p, 1) - np.log(len(draws))
    assert fit.to_dict()["elpd_loo"] == approx(special.logsumexp(log_weights + log_p, 1).sum(), abs=0.01)
    assert fit.to_dict()["waic"] == approx(-2 * (lppd - log_p.var(1)).sum(), abs=0.01)
    assert fit.scores.count_pareto_k(0.7) == (pareto_k > 0.7).sum()
    assert fit.warnings == []


def test_an_angle_that_defeats_psis_is_counted_and_scored_exactly():
    fit = cpc.fit(np.append(simulated(30, 1e3).angles, 1.0))
    assert fit.scores.count_pareto_k(0.7) == 1
    assert fit.to_dict()["elpd_loo"] == approx(fit.posterior.without_noise.scores.totals["elpd_loo"], abs=0.3)
    assert "Pareto k" in fit.warnings[0]


def test_poor_sampling_is_reported():
    assert "diverged" in cpc.fit(rounded(np.full(9, 1.0), 0.02)).warnings[0]


def test_chains_that_agree_on_the_wrong_place_are_caught(wind):
    fit = cpc.fit(wind)
    fit.posterior._exact = cpc.fit(wind, cpc.gamma_prior(200, 40), "exact").posterior
    assert "miss part of the exact posterior" in fit.warnings[0]


@pytest.mark.parametrize(("modes", "engine"), [(1, "stan"), ("opposed", "quick")])
def test_intervals_hold_the_share_of_the_draws_that_the_level_says(modes, engine):
    fit = cpc.fit(cpc.load_example("turtles"), engine=engine, modes=modes, level=0.95, sampling=BRIEF)
    draws, summary = fit.draws_table(), fit.summary()
    for name in draws.columns.intersection(summary.index):
        below = [(draws[name] < summary.loc[name, end]).mean() for end in ("lower", "upper")]
        assert below == approx([0.025, 0.975], abs=2 / len(draws))


def test_the_seed_decides_the_draws(wind):
    first, again, other = (cpc.fit(wind, seed=seed).draws_table() for seed in (5, 5, 6))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize("options", [{}, {"prior": PRIORS["von-mises point-mass"]}, {"beta": 1.3}])
def test_a_stan_fit_needs_no_quadrature(options, monkeypatch):
    sample, calls = simulated(40, 0.8), []
    expected = cpc.fit(sample, **options, sampling=BRIEF).to_dict()

    def broken(*_):
        calls.append(1)
        raise cpc.InputError("The quadrature is out of order.")

    monkeypatch.setattr(Quadrature, "__init__", broken)
    fit = cpc.fit(sample, **options, sampling=BRIEF)
    assert not calls
    found = fit.to_dict()
    assert found["log_evidence"] == approx(expected["log_evidence"], abs=4 * found["log_evidence_se"])
    for name in ("elpd_loo", "boundary_probability", "concentration", "direction"):
        assert found[name] == approx(expected[name], abs=0.05)
    assert not cpc.check(fit).failed


def test_p_loo_and_e_bfmi_are_arvizs():
    fit = cpc.fit(simulated(40, 2.0))
    found, tree = fit.to_dict()["diagnostics"], fit.to_arviz()
    assert found["p_loo"] == approx(arviz_stats.loo(tree).p, abs=0.01)
    energy = tree["sample_stats"]["energy"].to_numpy()
    assert found["ebfmi"] == approx(((np.diff(energy) ** 2).mean(1) / energy.var(1, ddof=1)).min(), rel=2e-3)


def test_the_tree_depth_and_the_energy_are_stans_own(monkeypatch):
    runs, sample = [], CmdStanModel.sample

    def watched(*arguments, **options):
        run = sample(*arguments, **options)
        # cmdstanpy's own count of the steps at the limit skips each chain's first.
        own = run.method_variables()
        runs.append((own, own["treedepth__"] == options["max_treedepth"]))
        return run

    monkeypatch.setattr(CmdStanModel, "sample", watched)
    fit = cpc.fit_modes(simulated(300, 2.0), sampling=cpc.Sampling(2, 200, 200))
    found, (own, at_limit) = fit.posterior.diagnostics, runs[-1]
    assert (found["tree_depth"], found["at_tree_depth_limit"]) == (own["treedepth__"].max(), at_limit.sum())
    assert approx(own["energy__"]) == fit.to_arviz()["sample_stats"]["energy"].to_numpy().T
