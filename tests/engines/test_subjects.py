"""The two-level model, against a dense grid over every parameter and every subject's own direction."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import circpc_core as cpc
from benchmarks.calibration import PRIORS, subject_ranks, uniformity
from benchmarks.data import on_subjects, recorded
from circpc_core.angles import TAU, wrap
from circpc_core.engines.stan.build import compiled
from circpc_core.engines.subjects.sampled import PROGRAM, stan_inputs
from circpc_core.model.model import USUAL_BETWEEN
from circpc_core.priors.direction import DirectionPrior
from tests.brute_force import log_density

CODES = np.repeat(np.arange(5), [2, 3, 5, 6, 8])
BRIEF = cpc.Sampling(chains=2, warmup=400, draws=1000)
CIRCLE = np.arange(240) * TAU / 240


def study(width=0.0, seed=3, between=5.0):
    rng = np.random.default_rng(seed)
    angles = rng.vonmises(1, between, 5)[CODES] + rng.vonmises(0, 3, len(CODES))
    return on_subjects(recorded(angles, width), CODES)


class Dense:
    """Arrays run over (concentration, τ, μ), and the first τ is 0."""

    def __init__(self, sample, prior, eta=1.0):
        levels, weights = np.polynomial.legendre.leggauss(150)
        levels, weights = (levels + 1) / 2, weights / 2
        none = USUAL_BETWEEN.boundary_mass
        self.tau = np.append(0, USUAL_BETWEEN.ppf(none + (1 - none) * levels[::2]))
        on_tau = np.append(none, (1 - none) * weights[::2] / weights[::2].sum())
        z = np.linspace(-7, 9 if prior.family.name == "cardioid" else 5, 90)
        self.c, on_c = prior.family.concentration(z), np.exp(prior.log_density(z)) * (z[1] - z[0])
        on_c[[0, -1]] += prior.tails(z[0] - 0.07)[0], prior.tails(z[-1] + 0.07)[1]
        on_mu = stats.vonmises.pdf(CIRCLE, prior.direction.kappa, prior.direction.mean) * TAU / len(CIRCLE)
        self.prior = on_c[:, None, None] * on_tau[:, None] * on_mu
        self.kernel = special.softmax(self.tau[:, None, None] * np.cos(CIRCLE[:, None] - CIRCLE), -1)
        each = log_density(
            prior.family.name, sample.angles - CIRCLE[:, None], self.c[:, None, None], sample.resolution
        )
        self.own = np.array([np.exp(each[..., j == CODES].sum(-1)) for j in range(5)])
        self.predicted, self.factors = (
            np.tensordot(self.own**power, self.kernel, (2, 2)) for power in (1, eta)
        )
        self.joint = self.prior * self.factors.prod(0)
        self.posterior = self.joint / self.joint.sum()

    def loo(self, j):
        others = self.prior * np.delete(self.factors, j, 0).prod(0)
        return np.log((others * self.predicted[j]).sum() / others.sum())

    def own_direction(self, j):
        reach = np.tensordot(self.posterior / np.maximum(self.factors[j], 1e-300), self.kernel, 2)
        return (reach * self.own[j]).sum(0)


def quantiles_round(masses, centre):
    turns = wrap(CIRCLE - centre)
    order = np.argsort(turns)
    levels = (np.cumsum(masses[order]) - masses[order] / 2) / masses.sum()
    return centre + np.interp([0.05, 0.95], levels, turns[order])


CASES = {
    "von Mises": (cpc.pc_prior(), 0.0, 1.0),
    "compass points": (cpc.pc_prior(), TAU / 8, 1.0),
    "wrapped Cauchy": (cpc.pc_prior("wrapped-cauchy"), 0.0, 1.0),
    "cardioid": (cpc.pc_prior("cardioid"), TAU / 36, 1.0),
    "tempered, with a direction expected": (cpc.pc_prior().expecting(DirectionPrior(2.0, 3.0)), 0.0, 0.6),
}


@cache
def fitted(case, engine="exact"):
    prior, width, eta = CASES[case]
    return cpc.fit(study(width), prior, engine, eta=eta, sampling=BRIEF)


@pytest.mark.parametrize("case", CASES)
def test_quadrature_matches_a_dense_grid(case):
    fit, (prior, _, eta) = fitted(case), CASES[case]
    dense, posterior = Dense(fit.sample, prior, eta), fit.posterior
    none, mass = dense.posterior[:, 0].sum(), USUAL_BETWEEN.boundary_mass
    assert fit.log_evidence == pytest.approx(np.log(dense.joint.sum()), abs=0.005)
    assert posterior.evidence.log_bayes_factor == pytest.approx(
        np.log((1 - none) / none * mass / (1 - mass)), abs=0.005
    )
    assert fit.concentration.mean == pytest.approx(dense.posterior.sum((1, 2)) @ dense.c, rel=0.002)
    psi = special.i1e(dense.tau) / special.i0e(dense.tau)
    assert fit.to_dict()["between"]["agreement"]["mean"] == pytest.approx(
        dense.posterior.sum((0, 2)) @ psi, abs=0.002
    )
    arc = quantiles_round(dense.posterior[:, 1:].sum((0, 1)), fit.direction.mean)
    assert [fit.direction.lower, fit.direction.upper] == pytest.approx(arc, abs=0.003)
    assert np.bincount(CODES, fit.scores.loo) == pytest.approx([dense.loo(j) for j in range(5)], abs=0.01)
    if eta == 1:
        for j, own in enumerate(posterior.own_directions(0.9).values()):
            arc = quantiles_round(dense.own_direction(j), own.mean)
            assert [own.lower, own.upper] == pytest.approx(arc, abs=0.03 * own.width)


@pytest.mark.parametrize("case", ["von Mises", "wrapped Cauchy", "tempered, with a direction expected"])
def test_stan_matches_quadrature(case):
    exact, sampled = fitted(case).posterior, fitted(case, "stan").posterior
    levels = np.array([0.05, 0.5, 0.95])
    for parameter in exact.model.parameters:
        found = exact.marginal(parameter).cdf(sampled.marginal(parameter).ppf(levels))
        assert found == pytest.approx(levels, abs=0.05)
    assert sampled.diagnostics["rhat"] < 1.02


def stan_log_density(data, raw):
    return compiled(PROGRAM).log_prob(raw, data, sig_figs=18)["lp__"].item()


@pytest.mark.parametrize(("case", "beta"), [("von Mises", 1), ("compass points", 1), ("wrapped Cauchy", 1.2)])
def test_the_density_in_stan_is_the_one_in_python(case, beta):
    """With no pull from the data on the program's guides, each direction is a plain function of its raw value."""
    posterior = fitted(case).refit(beta=beta).posterior
    model, likelihood, sample = posterior.model, posterior.likelihood, posterior.sample
    guides = {
        "z_centre": 0,
        "z_scale": 1,
        "w_centre": 0,
        "w_scale": 1,
        "mu_centre": 0,
        "pulls": np.full(5, 1e-30),
    }
    data, rng, gaps = stan_inputs(posterior) | guides, np.random.default_rng(0), []

    def turn(raw, precision):
        stretched = 2 / np.pi * raw / np.sqrt(precision + 0.5)
        log_slope = special.log_expit(stretched) + special.log_expit(-stretched) - np.log(precision + 0.5) / 2
        return np.pi * np.tanh(stretched / 2), np.sum(log_slope)

    for z, w, mu_raw, *own_raw in rng.normal(size=(4, 8)):
        mu, total = turn(mu_raw, 0)
        if likelihood.is_conjugate:
            total += posterior.subjects.log_factors(z, np.array([w]), np.array([mu])).sum()
        else:
            away, log_slope = turn(np.array(own_raw), np.exp(w))
            own, at = (mu + away)[CODES], np.full(len(CODES), z)
            log_p = likelihood.log_p(wrap(sample.angles - sample.centre), own, at)
            total += likelihood.log_factor(log_p, likelihood.penalty(at, own)).sum()
            total += log_slope + stats.vonmises.logpdf(away, np.exp(w)).sum()
        total += model.prior.log_density(np.array(z)) + model.between.log_density(np.array(w))
        raw = {
            "z_raw": z,
            "w_raw": w,
            "mu_raw": mu_raw,
            "own_raw": [] if likelihood.is_conjugate else own_raw,
        }
        gaps.append(stan_log_density(data, raw) - total)
    assert np.ptp(gaps) < 1e-6


def test_each_subject_is_seen_under_its_own_exposure():
    """Sites that were watched in different seasons, at a steady rate, have no season within them."""
    rng, months = np.random.default_rng(0), np.tile(np.arange(1, 13), 4)
    effort = np.exp(np.cos((months - np.repeat([0, 3, 6, 9], 12)) * TAU / 12))
    table = pd.DataFrame({"site": np.repeat(list("abcd"), 12), "month": months, "nights": effort})
    table["count"] = rng.poisson(40 * effort)
    allowed, ignored = (
        cpc.fit(cpc.read(table, column="month", count="count", subject="site", exposure=own), engine="exact")
        for own in ("nights", None)
    )
    assert allowed.concentration.q95 < 0.15 < 0.8 < ignored.concentration.q05


def test_a_prior_that_expects_closer_agreement_is_not_called_evidence_against_a_direction():
    codes, rng = np.repeat(np.arange(12), 10), np.random.default_rng(2)
    sample = on_subjects(recorded(rng.vonmises(1, 3, 12)[codes] + rng.vonmises(0, 50, 120), 0.0), codes)
    strict = cpc.pc_prior(base="point-mass", scale="arc", u=10, alpha=0.05)
    assert "agree less closely than your prior" in cpc.fit(sample, engine="exact", between=strict).explain()


def test_a_subject_that_the_others_contradict_is_scored_by_a_fit_without_it():
    rng, codes = np.random.default_rng(1), np.repeat(np.arange(12), 10)
    angles = np.append(rng.vonmises(1, 400, 11), 3.5)[codes] + rng.vonmises(0, 60, 120)
    sample = on_subjects(recorded(angles, 0.0), codes)
    whole, others = (cpc.fit(own, engine="exact") for own in (sample, sample.take(codes < 11)))
    assert whole.scores.loo[codes == 11].sum() == pytest.approx(
        whole.log_evidence - others.log_evidence, abs=0.01
    )


def test_among_many_subjects_each_ones_score_is_that_of_a_fit_without_it():
    rng, codes = np.random.default_rng(4), np.repeat(np.arange(250), 4)
    sample = on_subjects(recorded(rng.vonmises(1, 6, 250)[codes] + rng.vonmises(0, 9, 1000), 0.0), codes)
    whole = cpc.fit(sample, engine="exact")
    scores = np.bincount(codes, whole.scores.loo)
    for left_out in np.argsort(scores)[[0, 20, 125]]:
        others = cpc.fit(sample.take(codes != left_out), engine="exact")
        assert scores[left_out] == pytest.approx(whole.log_evidence - others.log_evidence, abs=0.01)


def test_the_density_of_a_new_angle_has_the_moment_that_the_draws_imply():
    posterior = fitted("von Mises").posterior
    draws = posterior.draws(40_000, np.random.default_rng(0))
    lengths = np.prod([cpc.pc_prior().family.resultant(own) for own in (draws.z, draws.between)], 0)
    expected = (lengths * np.exp(1j * (draws.mu + posterior.sample.centre))).mean()
    assert posterior.predictive(CIRCLE) @ np.exp(1j * CIRCLE) * TAU / len(CIRCLE) == pytest.approx(
        expected, abs=0.015
    )


@pytest.mark.parametrize("case", ["von Mises", "wrapped Cauchy"])
def test_the_likelihood_at_draws_is_the_one_that_was_integrated(case):
    posterior = fitted(case).posterior
    draws = posterior.draws_given_direction(20, np.random.default_rng(0))
    each = zip(draws.z[:, 0], draws.between, draws.mu, strict=True)
    direct = [posterior.subjects.log_factors(*point).sum() for point in each]
    assert posterior.log_likelihood_at(draws) == pytest.approx(direct, abs=0.005)


def test_rows_that_only_repeat_a_measurement_are_refused_with_a_remedy():
    sample = on_subjects(recorded(np.array([0.1, 0.5, 0.9, 2.0, 1.3])[CODES], 0.0), CODES)
    with pytest.raises(cpc.InputError, match="resolution"):
        cpc.fit(sample, engine="exact")


@pytest.mark.parametrize(
    ("prior", "width"), [(PRIORS[0], 0.0), (PRIORS[2], TAU / 16)], ids=["exact", "rounded"]
)
def test_the_truth_has_a_uniform_rank(prior, width):
    ranks = subject_ranks(prior, width, "exact", replicates := 25 if width else 80)
    assert len(ranks[0]) == replicates
    assert min(map(uniformity, ranks)) > 0.001


def test_it_has_in_stans_draws_too():
    assert min(map(uniformity, subject_ranks(PRIORS[0], 0.0, "stan", 15))) > 0.001
