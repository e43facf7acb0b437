"""Appendix F: the closed forms against SciPy's densities and brute force, and table F4."""

import numpy as np
import pytest
from scipy import stats

from circpc_core.generalised.calibration import calibrate, optimum
from circpc_core.studies.normal import NormalFit, inverse_gamma, normal_model, table_f4, tail_coefficient

X, Y = np.random.default_rng(4).standard_normal((2, 10))
A, B = inverse_gamma(2, 4)
FIT = NormalFit(X, A, B)


def test_the_prior_has_the_stated_moments():
    assert stats.invgamma(A, scale=B).stats() == pytest.approx((2, 4))


@pytest.mark.parametrize("eta", [0.02, 0.4, 1, 7])
def test_the_predictives_are_the_student_distributions(eta):
    r = 10 * eta
    shape, scale = A + (r - 1) / 2, B + r * X.var() / 2
    joint = stats.multivariate_t(np.full(10, X.mean()), scale / shape * (np.eye(10) + 1 / r), 2 * shape)
    single = stats.t(2 * shape, X.mean(), np.sqrt((1 + 1 / r) * scale / shape))
    assert FIT.pooled(Y, np.array([eta])) == pytest.approx([joint.logpdf(Y)])
    assert FIT.product(Y, np.array([eta])) == pytest.approx([single.logpdf(Y).sum()])


def test_the_predictives_match_a_grid_over_the_power_posterior():
    mean, variance = np.linspace(-9, 9, 401)[:, None, None], np.geomspace(0.03, 200, 200)[:, None]
    log_lik = stats.norm.logpdf(np.append(X, Y), mean, np.sqrt(variance))
    prior = (stats.invgamma.pdf(variance, A, scale=B) * variance)[:, 0]
    weights = prior * np.exp(0.6 * log_lik[..., :10].sum(-1))
    weights /= weights.sum()
    product = np.log(np.tensordot(weights, np.exp(log_lik[..., 10:]))).sum()
    pooled = np.log(np.vdot(weights, np.exp(log_lik[..., 10:].sum(-1))))
    assert FIT.product(Y, np.array([0.6])) == pytest.approx([product], abs=1e-4)
    assert FIT.pooled(Y, np.array([0.6])) == pytest.approx([pooled], abs=1e-4)


def test_a_is_the_slope_of_the_score_at_an_infinite_rate():
    squares, eta = (Y - X.mean()) ** 2, 1e4
    excess = FIT.product(Y, np.array([eta]))[0] - stats.norm.logpdf(Y, X.mean(), X.std()).sum()
    coefficient = tail_coefficient(squares.mean(), (squares**2).mean(), X.var(), A, B)
    assert excess * 10 * eta == pytest.approx(10 * coefficient, rel=0.01)


def test_the_pooled_optimum_tends_to_the_rate_that_best_covers_the_truth():
    model = normal_model(held_out=1_000_000, seed=4)
    shape, scale = inverse_gamma(1, 1)

    def log_density_at_truth(etas):
        size = len(X) * etas
        of_variance = stats.invgamma.logpdf(1, shape + (size - 1) / 2, scale=scale + size * X.var() / 2)
        return of_variance + stats.norm.logpdf(0, X.mean(), size**-0.5)

    covering = optimum(log_density_at_truth, model.hyperparameters)
    assert 0.1 < covering["eta"] < 30
    assert optimum(model.pooled, model.hyperparameters) == pytest.approx(covering, rel=0.03)


@pytest.mark.parametrize("target", ["product", "pooled"])
def test_the_lattice_matches_a_dense_grid(target):
    model, etas = normal_model(held_out=40), np.linspace(1e-6, 50, 20_001)
    heights = getattr(model, target)(etas) - etas / 3
    eta = calibrate(model, target).posterior["eta"]
    assert eta.mean == pytest.approx(np.average(etas, weights=np.exp(heights - heights.max())), rel=1e-3)
    assert eta.mode == pytest.approx(etas[heights.argmax()], abs=0.01)


def test_table_f4_is_reproduced():
    table = table_f4()
    assert table["sample"].tolist() == pytest.approx([0.62, 0.72, 0.62, 0.60, 0.59], abs=0.01)
    assert table["population"].tolist() == pytest.approx([0.73, 0.94, 0.71, 0.77, 0.71], abs=0.01)
