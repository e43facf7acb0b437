"""The smooth curve, against sums on a fine grid, plain Monte Carlo from the prior, and Stan."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import special, stats

import circpc_core as cpc
from benchmarks.curve_calibration import ranks
from benchmarks.data import on_subjects, recorded
from circpc_core.analysis.inputs import inputs_of
from circpc_core.angles import TAU, wrap
from circpc_core.engines.curve.annealing import annealed
from circpc_core.engines.curve.program import PROGRAM, Program
from circpc_core.engines.curve.proposal import proposal_for
from circpc_core.engines.curve.target import Target, coefficients_at
from circpc_core.engines.progress import silent
from circpc_core.engines.stan.build import compiled
from circpc_core.model.curve import BEND, prior_curves
from circpc_core.model.curve_basis import Basis
from circpc_core.model.loss import Loss
from circpc_core.model.model import Model
from circpc_core.model.shapes import CURVE
from circpc_core.priors.sizes import SizePrior
from tests.engines.test_recorded import CASES

RNG, DEGREE = np.random.default_rng, np.radians(1)
MODEL = Model(cpc.pc_prior(), CURVE)
GRID, ORDERS = np.arange(720) * TAU / 720, np.arange(2, 25)


def curve(sample, **choices):
    return cpc.fit(sample, engine="quick", modes="any", **choices)


def peaks(degrees, sd, n, width=0.0, seed=0):
    rng = RNG(seed)
    return recorded(DEGREE * (rng.choice(degrees, n) + rng.normal(0, sd, n)), width * DEGREE)


def written_out(coefficients, x):
    """The formula's exponent, shaped (angle, curve)."""
    scales, turns = ORDERS**-2.0 / np.sqrt((ORDERS**-4.0).sum()), np.outer(x, ORDERS)
    base = np.outer(np.cos(x), coefficients[:, 0]) + np.outer(np.sin(x), coefficients[:, 1])
    return (
        base
        + np.cos(turns) * scales @ coefficients[:, 2::2].T
        + np.sin(turns) * scales @ coefficients[:, 3::2].T
    )


def log_pdf(coefficients, x):
    return written_out(coefficients, x) - special.logsumexp(
        written_out(coefficients, GRID[::6]), 0, TAU / 120
    )


def test_the_bend_is_the_root_mean_square_departure_from_a_von_mises():
    draws = prior_curves(MODEL.prior, SizePrior(0.5, 0.2), 3000, RNG(0))
    departure = draws.log_density(GRID, 0.0) - draws.base.log_density(GRID, 0.0)
    assert (departure.var(1) / draws.bends**2).mean() == approx(1, abs=0.05)
    assert (draws.bends > 0.5).mean() == approx(0.2, abs=0.025)


@pytest.mark.parametrize("lumps", [(), ((0.0, 0.01), (3.1, 0.1))])
def test_bins_moments_and_simulated_angles_match_the_density_on_a_fine_grid(lumps):
    draws = prior_curves(cpc.pc_prior(rate=4), MODEL.bend, 5, RNG(1), Basis(lumps))
    x = (np.arange(72_000) + 0.5) * TAU / 72_000
    density = np.exp(draws.log_density(x, 0.0))
    assert density.mean(1) * TAU == approx(1, abs=1e-5)
    for bins in (2, 8, 72):
        found = draws.log_density((np.arange(bins) + 0.5) * TAU / bins, TAU / bins)
        assert found == approx(np.log(density.reshape(5, bins, -1).mean(2)), abs=1e-3)
    moment = TAU * (density * np.exp(1j * x)).mean(1)
    assert draws.family.resultant(draws.z[:, 0]) * np.exp(1j * draws.mu[:, 0]) == approx(moment, abs=1e-5)
    for angles, own in zip(
        draws[np.array([3, 0, 3])].simulate(2000, RNG(0)), density[[3, 0, 3]], strict=True
    ):
        assert stats.kstest(np.interp(angles % TAU, x, own.cumsum() / own.sum()), "uniform").pvalue > 0.005


@pytest.mark.parametrize("name", CASES)
def test_months_exposure_and_heaps_match_probabilities_added_bin_by_bin(name):
    case = CASES[name]()
    target = Target.of(case.sample, replace(MODEL, loss=Loss(0.7)))
    coefficients = RNG(0).normal(0, 0.7, (3, 48))
    brute = -0.7 * case.loss(lambda x: np.exp(written_out(coefficients, [x - case.sample.centre])[0]), 1)
    assert target.log_likelihood(coefficients) == approx(brute, abs=1e-3)


@pytest.mark.parametrize(
    ("eta", "expected"), [(1.0, cpc.DirectionPrior()), (0.5, cpc.DirectionPrior(2.0, 3.0))]
)
def test_the_posterior_matches_plain_monte_carlo_from_the_prior(eta, expected):
    x, prior, rng, size = np.array([0.3, 0.5, 0.9, 3.3, 3.6]), cpc.pc_prior(rate=4), RNG(0), 60_000
    kappa = np.exp(prior.rough_ppf(rng.random(size)))
    mu, bends = rng.vonmises(expected.mean, expected.kappa, size), rng.exponential(1 / np.log(2), size)
    harmonics = bends[:, None] * rng.normal(size=(size, 46))
    log_p = log_pdf(np.column_stack([kappa * np.cos(mu), kappa * np.sin(mu), harmonics]), x)
    joint = eta * log_p.sum(0)
    fit = curve(recorded(x, 0), prior=prior.expecting(expected), eta=eta)
    assert fit.log_evidence == approx(special.logsumexp(joint) - np.log(size), abs=0.08)
    assert fit.posterior.summary(BEND, 0.9).mean == approx(special.softmax(joint) @ bends, rel=0.08)
    assert fit.predictive(x) == approx(np.exp(log_p) @ special.softmax(joint), rel=0.08)
    loo = special.logsumexp(joint + (1 - eta) * log_p, 1) - special.logsumexp(joint - eta * log_p, 1)
    assert fit.scores.totals["elpd_loo"] == approx(loo.sum(), abs=0.4)


def test_a_vanishing_bend_leaves_the_von_mises():
    sample = peaks([40], 30, 80, width=10)
    exact, fit = cpc.fit(sample, engine="exact"), curve(sample, bend=SizePrior(1e-4))
    assert fit.log_evidence == approx(exact.log_evidence, abs=0.05)
    assert fit.concentration.mean == approx(exact.concentration.mean, rel=0.02)
    assert fit.direction.width == approx(exact.direction.width, rel=0.08)


def test_annealing_agrees_with_one_weighing():
    sample = peaks([0, 160], 12, 80)
    target, rng, fit = Target.of(sample, MODEL), RNG(0), curve(sample)
    run = annealed(target, proposal_for(target, rng), rng, silent)
    assert run.log_evidence == approx(fit.log_evidence, abs=0.3)
    assert target.draws(run.points).bends.mean() == approx(fit.posterior.summary(BEND, 0.9).mean, rel=0.08)


@pytest.mark.parametrize("name", ["exact", "narrow", "groups", "heaped"])
def test_stan_and_python_have_the_same_density(name):
    own = {"exact": peaks([0, 90], 20, 30), "narrow": peaks([0, 5], 1, 100, 0.5)}
    model = Model(cpc.pc_prior().expecting(cpc.DirectionPrior(1.0, 2.0)), CURVE, Loss(0.8))
    target, rng = Target.of(own.get(name) or CASES[name]().sample, model), RNG(0)
    program = Program.of(target, proposal_for(target, rng), rng)
    found, wanted = [], []
    for place, sigma in zip(program.inits(3, rng), (0.3, 2.0, 14.0), strict=True):
        place["sigma"] = np.array(sigma)
        found.append(
            compiled(PROGRAM).log_prob(place, program.data, jacobian=False, sig_figs=15)["lp__"].item()
        )
        point = program.points(**place)
        stretch = np.log(program.laplace.given(point)[1]).sum() - 2 * np.log(point[0, 0])
        wanted.append(target.log_joint(point)[0] + stretch)
    assert np.diff(found) == approx(np.diff(wanted), rel=1e-8, abs=1e-5)


def test_the_engines_agree_on_the_turtles():
    turtles = cpc.load_example("turtles")
    quick, stan = curve(turtles), cpc.fit(turtles, modes="any", sampling=cpc.Sampling(2, 300, 700))
    assert (quick.posterior.engine, stan.posterior.engine) == ("quick", "stan")
    assert stan.log_evidence == approx(quick.log_evidence, abs=0.1)
    assert stan.predictive(GRID[::30]) == approx(quick.predictive(GRID[::30]), rel=0.12)
    assert stan.scores.totals["elpd_loo"] == approx(quick.scores.totals["elpd_loo"], abs=0.6)


def test_the_quick_engine_is_calibrated():
    assert min(stats.kstest(own, "uniform").pvalue for own in ranks("100 exact", "quick", 30)) > 0.01


def test_two_peaks_five_degrees_apart_are_resolved():
    first, dip, second = curve(peaks([358, 3], 1, 300)).predictive(DEGREE * np.array([358, 0.5, 3]))
    assert [first, second] == approx([0.5 * stats.norm.pdf(0, 0, DEGREE)] * 2, rel=0.25)
    assert dip < first / 4


@pytest.mark.parametrize("n", [15, 200])
def test_a_tenth_of_a_degree_is_as_narrow_as_for_a_von_mises(n):
    sample = peaks([77], 0.1, n)
    exact, fit = cpc.fit(sample, engine="exact"), curve(sample)
    assert fit.concentration.q50 == approx(exact.concentration.q50, rel=0.15)
    assert fit.log_evidence == approx(exact.log_evidence, abs=2)


def test_a_sharp_peak_keeps_its_height_among_outliers():
    sample = recorded(np.append(peaks([77], 0.1, 190).angles, RNG(0).uniform(0, TAU, 10)), 0)
    assert curve(sample).predictive(np.array([77 * DEGREE])) == approx(
        0.95 * stats.norm.pdf(0, 0, DEGREE / 10), rel=0.2
    )


@pytest.mark.parametrize("sample", [peaks([20, 150], 25, 60, 10), peaks([0, 5, 200], 0.5, 150)])
def test_turning_the_data_only_turns_the_answer(sample):
    fit, turned = curve(sample), curve(recorded(sample.angles + 130 * DEGREE, sample.resolution))
    assert turned.log_evidence == approx(fit.log_evidence, abs=0.1)
    assert wrap(turned.direction.mean - fit.direction.mean) == approx(130 * DEGREE, abs=0.02)
    assert turned.predictive(sample.angles + 130 * DEGREE) == approx(fit.predictive(sample.angles), rel=0.08)


AWKWARD = {
    "identical": lambda: recorded(np.ones(20), 0),
    "one bin": lambda: recorded(np.ones(20), 10 * DEGREE),
    "two bins": lambda: peaks([10, 20], 0, 30, 10),
    "half the circle": lambda: recorded(RNG(0).uniform(0, 3, 100_000), 0),
    "one outlier": lambda: recorded(np.append(peaks([77], 0.1, 20_000).angles, 4), 0),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_samples_need_no_stan(name):
    sample = AWKWARD[name]()
    fit = curve(sample)
    assert fit.posterior.engine == "quick"
    assert fit.posterior.evidence.log_bayes_factor > sample.n / 2
    assert abs(wrap(fit.direction.mean - sample.centre)) < 0.05
    assert any("how narrow" in own for own in fit.warnings) == (name in ("identical", "one bin", "two bins"))


def test_one_angle_is_no_evidence_and_leaves_the_bend_as_it_was():
    posterior = curve(recorded(np.ones(1), 0)).posterior
    assert posterior.evidence.log_bayes_factor == approx(0, abs=0.08)
    assert posterior.summary(BEND, 0.9).q50 == approx(1, abs=0.12)


def test_many_angles_are_summed_as_if_one_by_one():
    sample = peaks([0, 140], 20, 40_000)
    target = Target.of(sample, MODEL)
    coefficients = coefficients_at(proposal_for(target, RNG(0)).draw(3, RNG(0)))
    brute = log_pdf(coefficients, sample.angles - sample.centre).sum(0)
    assert target.log_likelihood(coefficients) == approx(brute, abs=1e-3)


def test_counts_are_repeats_and_a_row_of_no_power_is_left_out():
    table = pd.DataFrame({"bearing_deg": [0, 45, 90, 180, 225], "n": [3, 9, 4, 6, 2]})
    tally = cpc.read(table, count="n", resolution=45, zero="north")
    fewer = curve(recorded(np.repeat(tally.angles[:4], table.n[:4]), 45 * DEGREE))
    _, log_evidence = curve(tally).posterior.under_powers(np.array([1.0, 1, 1, 1, 0]), 1)
    assert log_evidence == approx(fewer.log_evidence, abs=0.1)


def test_opposed_peaks_are_a_pattern_with_no_direction_and_a_trough_is_named():
    one_way = peaks([90], 15, 100).angles
    opposed = curve(recorded(np.append(one_way, one_way + np.pi), 0))
    assert opposed.posterior.evidence.log_bayes_factor > 50
    assert opposed.concentration.q95 < 0.5 and opposed.direction.width > 1.5
    assert any("at no peak" in own for own in curve(peaks([0, 120], 15, 200)).posterior.cautions)
    assert curve(peaks([0], 15, 200)).posterior.cautions == []


def test_beta_is_refused():
    with pytest.raises(cpc.InputError, match="β"):
        curve(peaks([0], 15, 20), beta=1.5)


@pytest.mark.parametrize("modes", ["any", "opposed", "4"])
def test_subjects_with_axes_of_their_own_lower_the_rate(modes):
    """Each subject goes both ways along its axis, so a von Mises's scores see no likeness."""
    rng, codes = RNG(0), np.repeat(np.arange(30), 20)
    angles = rng.normal(0, 0.25, 30)[codes] + rng.normal(0, 0.25, 600) + np.pi * rng.integers(0, 2, 600)
    sample = on_subjects(recorded(angles, 0), codes)
    assert sample.effective_rate > 0.5
    assert 1 / 20 <= inputs_of(sample, modes=modes).loss.eta < 0.25
    assert inputs_of(on_subjects(recorded(rng.permutation(angles), 0), codes), modes=modes).loss.eta > 0.5
