"""Importance sampling, on densities whose moments and totals are known."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import stats

from circpc_core.engines.importance.proposal import StudentMixture
from circpc_core.engines.importance.sampler import EFFECTIVE, Unsettled, importance_sample
from circpc_core.special.pareto import smoothed


@pytest.mark.parametrize("draws", [200, 4000])
def test_smoothing_agrees_with_arviz(draws):
    ratios = np.random.default_rng(0).normal(0, [[0.01], [0.5], [2], [6]], (4, draws))
    log_weights, k = smoothed(ratios)
    expected, expected_k = array_stats.psislw(-ratios)
    assert k == pytest.approx(expected_k, abs=1e-8)
    assert log_weights == pytest.approx(expected, abs=1e-8)


def test_level_weights_pass_and_one_dominant_weight_fails():
    log_weights, k = smoothed(np.array([np.zeros(400), np.append(np.full(399, -900.0), 0)]))
    assert k.tolist() == [0, np.inf]
    assert np.exp(log_weights[:, -1]) == pytest.approx([1 / 400, 1])


def test_the_proposal_is_the_student_mixture_that_it_claims():
    scales = np.array([[[2, 0.5], [0.5, 1]], [[0.1, 0], [0, 3]]])
    centres = np.array([[0.0, 1], [4, -2]])
    proposal = StudentMixture(np.array([0.3, 0.7]), centres, np.linalg.cholesky(scales), 6)
    points = proposal.draw(40_000, np.random.default_rng(0))
    each = [stats.multivariate_t(*part, df=6).pdf(points) for part in zip(centres, scales, strict=True)]
    assert np.exp(proposal.log_density(points)) == pytest.approx([0.3, 0.7] @ np.array(each))
    assert points.mean(0) == pytest.approx([0.3, 0.7] @ centres, abs=0.04)


def test_a_poor_start_is_refitted_until_the_moments_and_the_total_are_right():
    skewed = stats.loggamma(np.array([2.0, 5, 40]))
    start = StudentMixture.of_modes(np.array([[2.0, 0, 3]]), np.eye(3)[None], np.zeros(1))
    found = importance_sample(lambda x: skewed.logpdf(x).sum(1) + 7, start, np.random.default_rng(1))
    assert found.effective >= EFFECTIVE
    assert found.log_evidence == pytest.approx(7, abs=3 * found.se)
    assert (found.points.mean(0) - skewed.mean()) / skewed.std() == pytest.approx(0, abs=0.1)
    assert found.points.std(0) == pytest.approx(skewed.std(), rel=0.08)


def test_a_funnel_is_left_to_stan():
    def funnel(x):
        return stats.norm.logpdf(x[:, 0], 0, 3) + stats.norm.logpdf(x[:, 1:], 0, np.exp(x[:, :1])).sum(1)

    start = StudentMixture.of_modes(np.zeros((1, 20)), np.eye(20)[None], np.zeros(1))
    with pytest.raises(Unsettled):
        importance_sample(funnel, start, np.random.default_rng(0))
