"""The β-loss posterior, against SciPy's densities on a plain grid."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import i0e, logsumexp

import circpc_core as cpc
from circpc_core.families import FAMILIES
from circpc_core.model.loss import penalties, tie_limit

TAU = 2 * np.pi
WIDTHS = {"exact": 0.0, "binned": TAU / 16}


def density(family, t, c):
    if family == "von-mises":
        return stats.vonmises.pdf(t, c)
    return stats.wrapcauchy.pdf(t % TAU, c) if family == "wrapped-cauchy" else (1 + 2 * c * np.cos(t)) / TAU


def bin_density(family, t, c, width):
    if not width:
        return density(family, t, c)
    nodes, weights = np.polynomial.legendre.leggauss(8)
    return sum(w / 2 * density(family, t + x * width / 2, c) for x, w in zip(nodes, weights, strict=True))


def angles(width, n=60):
    rng = np.random.default_rng(3)
    x = np.append(rng.vonmises(1, 2, n - 4), rng.vonmises(4, 10, 4))
    return cpc.Sample.from_radians(np.round(x / width) * width if width else x, width)


def brute_force(sample, prior, eta, beta):
    """The concentration's mean, and LOO with the tempered term removed."""
    family, width = prior.family.name, sample.resolution
    z = np.linspace(-9, {"von-mises": 3, "wrapped-cauchy": 2.2, "cardioid": 16}[family], 110)
    c, mu = prior.family.concentration(z)[:, None, None], (np.arange(72) * TAU / 72)[:, None]
    x, counts = np.unique(sample.angles, return_counts=True)
    everywhere = np.arange(16) * width if width else np.arange(128) * TAU / 128
    p = bin_density(family, x - mu, c, width)
    integral = TAU * (bin_density(family, everywhere - mu, c, width) ** beta).mean(-1, keepdims=True)
    own = eta * (p ** (beta - 1) / (beta - 1) - integral / beta)
    log_posterior = own @ counts + prior.log_density(z)[:, None]
    weights = np.exp(log_posterior - logsumexp(log_posterior))
    without = log_posterior[..., None] - own
    return weights.sum(1) @ c.ravel(), (
        logsumexp(without + np.log(p), (0, 1)) - logsumexp(without, (0, 1))
    ) @ counts


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kind", WIDTHS)
@pytest.mark.parametrize(("eta", "beta"), [(0.9, 1.4), (0.6, 0.7)])
def test_the_posterior_and_loo_match_brute_force(family, kind, eta, beta):
    sample, prior = angles(WIDTHS[kind]), cpc.pc_prior(family=family)
    found = cpc.fit(sample, prior, "exact", eta=eta, beta=beta).to_dict()
    mean, loo = brute_force(sample, prior, eta, beta)
    assert found["concentration"]["mean"] == pytest.approx(mean, rel=1e-3)
    assert found["elpd_loo"] == pytest.approx(loo, abs=5e-3)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kind", WIDTHS)
@pytest.mark.parametrize("beta", [1 - 1e-7, 1 + 1e-7])
def test_eta_one_with_beta_near_one_is_ordinary_bayes(family, kind, beta):
    prior = cpc.pc_prior(family=family, base=list(FAMILIES[family].bases)[-1])
    bayes, near = (cpc.fit(angles(WIDTHS[kind]), prior, "exact", beta=b).to_dict() for b in (1, beta))
    for name in ("concentration", "direction", "elpd_loo", "waic", "log_evidence", "boundary_probability"):
        assert near[name] == pytest.approx(bayes[name], rel=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("z", [-3.0, 1.0, 4.0, 9.0])
def test_the_penalty_is_the_sum_over_every_bin(family, z):
    own, width, betas = FAMILIES[family], TAU / 360, np.array([0.5, 1.5, 4])
    log_p = own.log_bin_density(0.004 + np.arange(360) * width, np.array(z), width)
    expected = (width * np.exp(betas[:, None] * log_p).sum(1) - 1) / betas
    assert penalties(own, width, np.array([0.004]), np.array([z]), betas)[:, 0] == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize(
    ("family", "width"),
    [("von-mises", 0), ("von-mises", TAU / 16), ("wrapped-cauchy", TAU / 360), ("cardioid", 0)],
)
def test_stan_agrees_with_quadrature(family, width):
    sampled = cpc.fit(angles(width), cpc.pc_prior(family=family), "stan", eta=0.9, beta=1.4)
    exact = sampled.refit(engine="exact")
    assert sampled.concentration.mean == pytest.approx(
        exact.concentration.mean, abs=0.1 * exact.concentration.sd
    )
    assert sampled.direction.width == pytest.approx(exact.direction.width, rel=0.08)
    assert sampled.scores.totals["elpd_loo"] == pytest.approx(exact.scores.totals["elpd_loo"], abs=0.3)


@pytest.mark.parametrize("family", ["von-mises", "wrapped-cauchy"])
def test_ties_are_refused_just_past_the_limit_and_cured_by_bins(family):
    prior, spread = cpc.pc_prior(family=family), np.random.default_rng(1).vonmises(0, 2, 100)
    limit = int(100 * tie_limit(FAMILIES[family], 1.5))
    under, over = (np.append(np.zeros(tied), spread[tied:]) for tied in (limit, limit + 1))
    assert not cpc.fit(under, prior, "exact", beta=1.5).warnings
    with pytest.raises(cpc.InputError, match=r"no posterior.*resolution"):
        cpc.fit(over, prior, "exact", beta=1.5)
    binned = cpc.Sample.from_radians(np.round(over / (TAU / 36)) * (TAU / 36), TAU / 36)
    assert np.isfinite(cpc.fit(binned, prior, "exact", beta=1.5).concentration.q95)


def test_a_remote_spike_is_bounded_and_said_to_be():
    assert "bounded" in cpc.fit(angles(0), engine="exact", beta=1.001).warnings[0]


@pytest.mark.parametrize("beta", [0, -1, 0.2, 50, np.nan, np.inf])
def test_beta_out_of_range_is_refused(beta):
    with pytest.raises(cpc.InputError, match="β cannot be"):
        cpc.fit(angles(0), engine="exact", beta=beta)


def test_a_tight_cluster_among_broad_strays_is_not_stepped_over():
    rng = np.random.default_rng(0)
    angles = np.where(rng.random(2000) < 0.6, rng.vonmises(1, 1e6, 2000), rng.vonmises(2.5, 1, 2000))
    fit = cpc.fit(angles, engine="exact", beta=1.3)
    likelihood, z, mu = fit.posterior.likelihood, np.log([1e6]), np.array([1 - fit.sample.centre])
    plain = likelihood.log_factor(likelihood.log_density(angles - 1, z), likelihood.penalty(z, mu)).sum()
    assert likelihood.log_kernel(z, mu, np.zeros(()), 1e-6)[0] == pytest.approx(plain)
    assert fit.log_evidence > plain - 30
    assert fit.direction.mean == pytest.approx(1, abs=1e-4)


def left_out_one_by_one(angles, prior, eta, beta, z, mu):
    """The von Mises's LOO, from a posterior without each angle in turn. The nodes in μ need not be even."""
    kappa = np.exp(z)[:, None]
    log_p = kappa * (np.cos(angles[:, None, None] - mu) - 1) - np.log(TAU * i0e(kappa))
    gains = log_p
    if beta != 1:
        integral = TAU * i0e(beta * kappa) / (TAU * i0e(kappa)) ** beta
        gains = np.exp(np.minimum((beta - 1) * log_p, 300)) / (beta - 1) - integral / beta
    log_masses, loo = prior.log_density(z)[:, None] + np.log(np.gradient(mu)), 0
    for index, own in enumerate(log_p):
        others = eta * (gains[:index].sum(0) + gains[index + 1 :].sum(0)) + log_masses
        loo += logsumexp(others + own) - logsumexp(others)
    return loo


ONE_FAR_OUT = np.append(np.random.default_rng(1).vonmises(1, 200, 11), 4.0)


@pytest.mark.parametrize(
    ("angles", "prior", "eta", "beta"),
    [
        (ONE_FAR_OUT, cpc.pc_prior(), 1, 0.5),
        (ONE_FAR_OUT, cpc.pc_prior(), 1, 0.8),
        (ONE_FAR_OUT, cpc.pc_prior(), 3, 1),
        (np.arange(4) * np.pi / 2, cpc.lognormal_prior(3, 0.1), 1, 0.5),
    ],
)
def test_loo_holds_where_one_angle_rules_the_posterior(angles, prior, eta, beta):
    loo = left_out_one_by_one(angles, prior, eta, beta, np.linspace(-8, 9, 850), np.arange(700) * TAU / 700)
    found = cpc.fit(angles, prior, "exact", eta=eta, beta=beta).to_dict()
    assert found["elpd_loo"] == pytest.approx(loo, abs=0.01)


@pytest.mark.parametrize(
    ("kappa", "beta", "eta", "inside", "outliers"),
    [
        (100, 1.2, 1, 170, 30),
        (100, 1.5, 1, 170, 30),
        (400, 1.2, 1, 170, 30),
        (400, 1.5, 1, 170, 30),
        (30, 1.4, 1, 18, 2),
        (200, 1.8, 0.3, 100, 60),
    ],
)
def test_both_engines_score_the_outliers_that_the_loss_discounts(kappa, beta, eta, inside, outliers):
    """An outlier is predicted from the posterior's far tail in κ, where no draw goes."""
    rng, prior = np.random.default_rng(0), cpc.pc_prior()
    x = rng.permutation(np.append(rng.vonmises(1, kappa, inside), rng.uniform(0, TAU, outliers)))
    crowded = 1 + 0.01 * np.sinh(np.linspace(-1, 1, 240, endpoint=False) * np.arcsinh(100 * np.pi))
    loo = left_out_one_by_one(x, prior, eta, beta, np.linspace(-8, 10, 260), crowded)
    exact, sampled = (cpc.fit(x, prior, engine, eta=eta, beta=beta).scores for engine in ("exact", "stan"))
    assert exact.totals["elpd_loo"] == pytest.approx(loo, abs=0.01)
    assert sampled.totals["elpd_loo"] == pytest.approx(loo, abs=4 * sampled.monte_carlo_se)
    assert sampled.monte_carlo_se < 0.25
