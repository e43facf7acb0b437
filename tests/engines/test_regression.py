"""Regression against sums over grids, against the other engine, and under changes that should not matter."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

import circpc_core as cpc
from benchmarks.data import on_subjects, recorded
from benchmarks.regression_calibration import STUDIES, ranks
from circpc_core.analysis.inputs import inputs_of
from circpc_core.angles import TAU, wrap
from circpc_core.data.recording import Exposure, Grid, Recording
from circpc_core.engines.regression.dependence import regression_rate
from circpc_core.engines.regression.program import PROGRAM, model_inputs
from circpc_core.engines.regression.weighing import modes_of
from circpc_core.engines.stan.build import compiled
from circpc_core.priors.sizes import SizePrior

BRIEF = cpc.Sampling(2, 300, 500)
PRIOR = cpc.pc_prior()
RATE = np.log(2) / np.tan(np.pi / 16)
EDGES = np.array([0, 0.5, 1.4, 2.0, 3.1, 3.6, 4.4, 5.5, TAU])
UNEQUAL = Grid(EDGES, (EDGES[1:] + EDGES[:-1]) / 2)
QUARTERS = Grid(np.pi / 2 * (np.arange(5) - 0.5), np.pi / 2 * np.arange(4), 0.4)
WATCHED = Exposure.of_arcs(np.array([0, 0.5]), np.array([TAU, 2.0]), np.array([1.0, 2.0]), np.zeros(2, int))


def study(n=24, slope=0.3, subjects=0, width=0.0, recording=None, seed=0, kappa=5, turn=0.0):
    rng, recording = np.random.default_rng(seed), recording or Recording()
    x, level, codes = rng.normal(size=n), np.arange(n) // 2 % 2, np.arange(n) * subjects // n
    own = rng.vonmises(0, 6, subjects or 1)[codes]
    exact = 1 + turn + own + 0.4 * level + 2 * np.arctan(slope * x) + rng.vonmises(0, kappa, n)
    sample = replace(recorded(recording.rounded(exact, 0.0, width, rng), width), recording=recording)
    columns = {"x": x, "level": np.array(["a", "b"])[level], "hour": rng.uniform(0, 24, n)}
    sample = cpc.with_columns(sample, columns, {"hour": "hours"})
    return on_subjects(sample, codes) if subjects else sample


def quick(sample, prior=PRIOR, **choices):
    return cpc.fit(sample, prior, "quick", **choices).posterior


def on_a_grid(sample):
    """Each row's log density and the prior's log mass, over (μ, z, β)."""
    x = sample.columns["x"].values
    mu, z, beta = np.ix_(np.arange(72) * TAU / 72, np.linspace(-1, 4, 36), np.linspace(-1.5, 1.5, 121))
    means = mu[..., None] + 2 * np.arctan(beta[..., None] * (x - x.mean()) / x.std())
    kappa = np.exp(z)[..., None]
    log_p = kappa * np.cos(sample.angles - means) - np.log(TAU * special.i0(kappa))
    log_prior = PRIOR.log_density(z) + stats.laplace.logpdf(beta, scale=1 / RATE) + np.log(5 / 35 / 72 / 40)
    return log_p, log_prior, 2 * beta / x.std()


@pytest.mark.parametrize("slope", [0.0, 0.5])
def test_the_quick_engine_matches_a_sum_over_a_grid(slope):
    posterior = quick(sample := study(slope=slope), mean="x")
    log_p, log_prior, effect = on_a_grid(sample)
    log_joint = log_p.sum(-1) + log_prior
    log_evidence = special.logsumexp(log_joint)
    without = special.logsumexp(log_joint[..., 60]) - np.log(RATE / 2 / 40)
    loo = log_evidence - special.logsumexp(log_joint[..., None] - log_p, (0, 1, 2))
    found = posterior.summary(posterior.parameters[-1], 0.9)
    assert found.mean == approx((np.exp(log_joint - log_evidence) * effect).sum(), abs=0.08 * found.sd)
    assert posterior.evidence.log_evidence == approx(log_evidence, abs=0.05)
    assert posterior.term_evidence(posterior.model.terms[0])[0] == approx(log_evidence - without, abs=0.05)
    assert posterior.scores.loo == approx(loo, abs=0.08)


def density(family, t, z):
    if family == "von-mises":
        return np.exp(np.exp(z) * np.cos(t)) / (TAU * special.i0(np.exp(z)))
    r = special.expit(z)
    return (
        (1 + r * np.cos(t)) / TAU
        if family == "cardioid"
        else (1 - r**2) / (1 + r**2 - 2 * r * np.cos(t)) / TAU
    )


def by_brute_force(sample, family, point):
    """The log likelihood of x and level on the mean, and level on z, with every integral a plain sum."""
    mu, z, w, beta, offset, gamma = point
    x, level, own = sample.columns["x"].values, sample.columns["level"].values, np.arange(240) * TAU / 240
    own = own if sample.subjects is not None else own[:1]
    x = x - np.average(x, weights=sample.weights)
    x = x / np.sqrt(np.average(x**2, weights=sample.weights))
    means = sample.centre + mu + offset * level + 2 * np.arctan(beta * x) + own[:, None]
    nodes, weights = np.polynomial.legendre.leggauss(24)

    def mean_over(centres, widths):
        t = np.asarray(centres)[..., None] + np.asarray(widths)[..., None] * nodes / 2 - means[..., None]
        return density(family, t, (z + gamma * level)[:, None]) @ weights / 2

    recording, angles = sample.recording, sample.angles
    bins = [(angles, sample.resolution + 0 * angles, recording.even_share + 0 * angles)]
    bins += [grid.bins(angles) for grid in recording.grids]
    shares = np.array([share * widths for _, widths, share in bins]) + 1e-99
    p = sum(share * mean_over(*own[:2]) for share, own in zip(shares / shares.sum(0), bins, strict=True))
    if exposure := recording.exposure:
        arcs = zip(exposure.edges[1:], np.diff(exposure.edges), exposure.levels[0], strict=True)
        p /= sum(height * width * mean_over(end - width / 2, width) for end, width, height in arcs)
    log_p = np.log(p) * sample.weights
    if sample.subjects is None:
        return log_p.sum()
    each = log_p @ np.eye(3)[sample.subject_codes] + stats.vonmises.logpdf(own, np.exp(w))[:, None]
    return (special.logsumexp(each, 0) + np.log(TAU / 240)).sum()


# With the error that is allowed: slight rounding and exposure are approximated, as are subjects' integrals.
RECORDINGS = {
    "exact": ("von-mises", {}, 1e-8),
    "slightly rounded": ("von-mises", {"width": np.pi / 36}, 5e-3),
    "compass points": ("von-mises", {"width": np.pi / 4}, 1e-6),
    "unequal bins": ("von-mises", {"recording": Recording((UNEQUAL,))}, 1e-6),
    "heaped": ("von-mises", {"width": np.pi / 18, "recording": Recording((QUARTERS,))}, 1e-6),
    "exposure": ("von-mises", {"recording": Recording(exposure=WATCHED)}, 5e-3),
    "wrapped Cauchy": ("wrapped-cauchy", {"width": np.pi / 18}, 1e-6),
    "cardioid": ("cardioid", {}, 1e-8),
}


def near_the_mode(inputs):
    target, modes, inverses = modes_of(inputs.sample, inputs.model)
    return target, np.random.default_rng(1).multivariate_normal(modes[0], inverses[0] / 2, 2)


def stan_log_density(target, points):
    """Up to a constant, without the Jacobian of the program's own stretching of angles."""
    size, circular = len(target.whole(points)[0]), target.is_circular
    places = {"centre": np.zeros(size), "factor": np.eye(size)[:, target.free], "pull": 1}
    data, raw = model_inputs(target) | places | {"funnels": np.zeros((size, 2))}, points.copy()
    raw[:, circular] = np.pi * np.arctanh(points[:, circular] / np.pi)
    found = [compiled(PROGRAM).log_prob({"raw": own}, data, sig_figs=18)["lp__"].item() for own in raw]
    return found - np.log1p(-((points[:, circular] / np.pi) ** 2)).sum(1)


@pytest.mark.parametrize("subjects", [0, 3])
@pytest.mark.parametrize("name", RECORDINGS)
def test_the_density_is_the_same_by_brute_force_in_python_and_in_stan(name, subjects):
    family, how, error = RECORDINGS[name]
    sample = replace(study(18, subjects=subjects, **how), counts=np.resize([1, 2, 0.5], 18))
    inputs = inputs_of(sample, cpc.pc_prior(family, u=0.25), mean="x,level", concentration="level")
    target, points = near_the_mode(inputs)
    expected = [by_brute_force(sample, family, own) for own in target.whole(points)]
    is_summed = subjects and not target.likelihood.density.is_conjugate
    assert target.likelihood(target.whole(points)) == approx(expected, abs=0.03 if is_summed else error)
    assert np.diff(stan_log_density(target, points)) == approx(np.diff(target.log_joint(points)), abs=1e-5)
    target = replace(target, likelihood=replace(target.likelihood, nodes=70))
    steps = 1e-5 * np.eye(points.shape[1])
    slopes = (target.log_joint(points[0] + steps) - target.log_joint(points[0] - steps)) / 2e-5
    assert target.with_gradient(points)[1][0] == approx(slopes, abs=0.02)


@pytest.mark.parametrize(("mean", "concentration"), [("x", None), ("level", "x"), ("hour,x:level", "hour")])
def test_each_of_stans_shortcuts_gives_pythons_density(mean, concentration):
    prior = PRIOR.expecting(cpc.DirectionPrior(1.0, 2.0))
    target, points = near_the_mode(
        inputs_of(study(subjects=3), prior, mean=mean, concentration=concentration)
    )
    assert np.diff(stan_log_density(target, points)) == approx(np.diff(target.log_joint(points)), abs=1e-5)


@pytest.mark.parametrize("subjects", [0, 8])
def test_the_engines_agree(subjects):
    sample, terms = study(64, subjects=subjects), {"mean": "x,level,hour", "concentration": "level"}
    ours, theirs = quick(sample, **terms), cpc.fit(sample, PRIOR, "stan", sampling=BRIEF, **terms).posterior
    assert (ours.engine, theirs.engine) == ("quick", "stan")
    for parameter in ours.parameters:
        quartiles = theirs.marginal(parameter).ppf([0.25, 0.5, 0.75])
        assert ours.marginal(parameter).cdf(quartiles) == approx([0.25, 0.5, 0.75], abs=0.08)
    assert ours.scores.totals["elpd_loo"] == approx(theirs.scores.totals["elpd_loo"], abs=0.6)


@pytest.mark.parametrize(("engine", "slope"), [("quick", 3.0), ("quick", -8.0), ("stan", 3.0)])
def test_a_steep_slope_is_found_among_the_false_modes(engine, slope):
    sample = study(200, slope, seed=3)
    posterior = cpc.fit(sample, PRIOR, engine, mean="x,level", sampling=BRIEF).posterior
    found = posterior.summary(posterior.parameters[2], 0.999)
    assert abs(found.mean) > abs(slope) and np.sign(found.lower) == np.sign(slope)
    assert np.cos(posterior.mean_residuals).mean() > 0.85


@pytest.mark.parametrize("engine", ["quick", "stan"])
def test_two_modes_that_mirror_each_other_get_equal_shares(engine):
    # Angles at the ends of x oppose those in the middle, and could have turned there either way.
    x, noise = np.repeat([-1.0, 0, 1], 16), np.tile([-0.3, -0.1, 0.1, 0.3], 12)
    sample = cpc.with_columns(recorded(np.pi * np.abs(x) + noise, 0), {"x": x}, {"x": "numeric"})
    posterior = cpc.fit(sample, PRIOR, engine, mean="x", sampling=cpc.Sampling(3, 300, 300)).posterior
    slopes = posterior.values_of(posterior.parameters[-1])
    assert np.abs(slopes).min() > 2 and np.mean(slopes > 0) == approx(0.5, abs=0.08)


def test_a_fit_that_stan_could_not_finish_goes_to_the_quick_engine():
    fit = cpc.fit(study(400), PRIOR, "stan", mean="x", sampling=cpc.Sampling(timeout=0.5))
    assert fit.posterior.engine == "quick" and "past its time limit" in fit.posterior.cautions[0]


def test_rotating_the_angles_and_rescaling_a_column_change_nothing_else():
    sample, terms = study(48, subjects=6), {"mean": "x,level,hour", "concentration": "x"}
    x, level, hour = (sample.columns[name].values for name in ("x", "level", "hour"))
    columns = {"x": 2000 + x / 8, "level": np.array(["a", "b"])[level], "hour": (hour / TAU * 24 + 7) % 24}
    moved = cpc.with_columns(replace(sample, angles=(sample.angles + 5) % TAU), columns, {"hour": "hours"})
    first, second = quick(sample, **terms), quick(moved, **terms)
    for index, factor in ((3, 8), (4, 1), (7, 8)):
        one, other = (own.summary(own.parameters[index], 0.9) for own in (first, second))
        assert other.mean == approx(factor * one.mean, abs=0.1 * other.sd)
    assert wrap(second.fitted - first.fitted - 5) == approx(0, abs=0.03)
    for term in first.model.terms:
        assert second.term_evidence(term)[0] == approx(first.term_evidence(term)[0], abs=0.08)


@pytest.mark.parametrize("width", [0, np.pi / 4])
def test_counts_are_repeated_rows(width):
    sample, rows = study(12, width=width), np.repeat(np.arange(12), counts := np.resize([1, 3], 12))
    tallied, repeated = (
        quick(own, mean="x") for own in (replace(sample, counts=counts * 1.0), sample.take(rows))
    )
    evidence, scores = repeated.evidence, repeated.scores
    assert tallied.evidence.log_evidence == approx(evidence.log_evidence, abs=5 * evidence.se)
    assert tallied.scores.totals["elpd_loo"] == approx(
        scores.totals["elpd_loo"], abs=4 * scores.monte_carlo_se
    )


def test_a_subject_whose_weights_fail_is_scored_by_a_fit_without_it():
    sample = study(60, 0.0, subjects=4, kappa=20)
    is_odd, x = sample.subject_codes == 0, sample.columns["x"].values
    sample = replace(sample, angles=sample.angles + is_odd * 2 * np.arctan(0.5 * x))
    posterior = quick(sample, between=cpc.pc_prior(base="point-mass", boundary="condition"), mean="x")
    others = posterior.under_powers(~is_odd * 1.0, 5)[1]
    assert posterior.scores.loo[is_odd].sum() == approx(posterior.evidence.log_evidence - others, abs=0.1)
    assert not posterior.sampling_warnings


def test_with_no_effect_the_two_level_evidence_is_the_quadratures():
    sample = study(40, subjects=5)
    exact, posterior = (
        cpc.fit(sample, PRIOR, "exact").posterior,
        quick(sample, mean="x", turn=SizePrior(1e-4)),
    )
    assert posterior.evidence.log_evidence == approx(exact.evidence.log_evidence, abs=0.06)
    assert posterior.evidence.log_bayes_factor == approx(exact.evidence.log_bayes_factor, abs=0.06)
    assert posterior.scores.loo * 8 == approx(exact.scores.loo * 8, abs=0.15)


def test_a_trend_is_no_serial_dependence_but_wandering_about_it_is():
    rng, year = np.random.default_rng(2), np.arange(400.0)
    noise = rng.normal(0, 0.2, 404)
    for errors, (least, most) in (
        (noise[4:], (1, 1)),
        (np.convolve(noise, np.ones(5), "valid"), (0.08, 0.3)),
    ):
        sample = cpc.with_columns(year / 200 + errors, {"year": year})
        assert sample.is_series
        assert least <= regression_rate(inputs_of(sample, mean="year").model, sample) <= most


def test_true_parameters_rank_uniformly():
    found, _ = ranks(STUDIES["subjects"], "quick", 20)
    assert min(stats.kstest(own, "uniform").pvalue for own in found) > 0.001
