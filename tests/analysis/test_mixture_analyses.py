"""Analyses that rest on a mixture's draws, against one mode over a background on a plain grid."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.special import logsumexp

import circpc_core as cpc

RNG = np.random.default_rng(0)
ANGLES = RNG.permutation(np.append(RNG.vonmises(1, 8, 32), RNG.uniform(0, 2 * np.pi, 13)))
# Rounding bounds the likelihood, so that the grid needs no bound on κ.
SAMPLE = cpc.Sample.from_radians(np.round(ANGLES / (WIDTH := np.pi / 18)) * WIDTH, WIDTH)
Z, WEIGHT, MU = np.meshgrid(
    np.arange(-7, 6.4, 0.2), (np.arange(24) + 0.5) / 24, np.arange(120) * np.pi / 60, indexing="ij"
)
PRIOR = cpc.lognormal_prior(1.5, 1)


def log_p(sample):
    """Shaped (angle, node)."""
    t, kappa = sample.angles[:, None, None, None] - MU[:1, :1], np.exp(Z[:, :1, :1])
    nodes, weights = np.polynomial.legendre.leggauss(5)
    peak = sum(
        w / 2 * stats.vonmises.pdf(t + x * WIDTH / 2, kappa) for x, w in zip(nodes, weights, strict=True)
    )
    return np.log(WEIGHT * peak + (1 - WEIGHT) / (2 * np.pi)).reshape(sample.n, -1)


def log_masses(prior):
    return prior.log_density(Z.ravel()) + np.log(0.2 / (24 * 120))


def test_a_learning_rate_tempers_the_mixture():
    fit, each = cpc.fit_modes(SAMPLE, PRIOR, "background", eta=0.5, engine="quick"), log_p(SAMPLE)
    joint, found = 0.5 * each.sum(0) + log_masses(PRIOR), fit.to_dict()
    loo = (logsumexp(joint + 0.5 * each, 1) - logsumexp(joint - 0.5 * each, 1)).sum()
    weight = np.exp(joint - logsumexp(joint)) @ WEIGHT.ravel()
    assert found["components"][0]["weight"]["mean"] == approx(weight, abs=0.015)
    assert found["log_evidence"] == approx(logsumexp(joint), abs=4 * found["log_evidence_se"])
    assert found["elpd_loo"] == approx(loo, abs=4 * found["elpd_loo_mcse"])


@pytest.mark.parametrize("target", ["product", "pooled"])
def test_the_learned_rate(target):
    learned = cpc.learn_rate(SAMPLE, PRIOR, modes="background", engine="quick", target=target)
    training, held_out = (
        log_p(cpc.Sample(np.repeat(own.angles, own.counts.astype(int))))
        for own in (learned.split.training, learned.split.held_out)
    )
    new = held_out if target == "product" else held_out.sum(0, keepdims=True)
    etas = (np.arange(25) + 0.5) / 25
    joints = (eta * training.sum(0) + log_masses(PRIOR) for eta in etas)
    scores = np.array([(logsumexp(joint + new, 1) - logsumexp(joint)).sum() for joint in joints])
    assert learned.calibration.mean["eta"] == approx(np.exp(scores - logsumexp(scores)) @ etas, abs=0.02)


def test_the_plane():
    fit, total = cpc.fit_modes(SAMPLE, modes="background", engine="quick"), log_p(SAMPLE).sum(0)
    plane = cpc.sensitivity_plane(fit, size=5)
    for row, column in ((1, 2), (2, 3), (3, 1)):
        joint = total + log_masses(cpc.pc_prior(u=plane.u[column], alpha=plane.alpha[row]))
        resultant = np.exp(joint - logsumexp(joint)) @ fit.model.family.resultant(Z.ravel())
        assert plane.values["resultant"][row, column] == approx(resultant, abs=0.01)
        log_factor = logsumexp(joint) + SAMPLE.n * np.log(2 * np.pi)
        assert plane.values["log_bayes_factor"][row, column] == approx(log_factor, abs=0.1)
