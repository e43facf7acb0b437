"""Groups that share one parameter, where the posterior is thin or far from each group's own."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import i0e, logsumexp, ndtr

import circpc_core as cpc
from circpc_core.angles import TAU
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.progress import silent
from circpc_core.engines.quadrature.shared import fit_sharing
from circpc_core.model.model import Model

PRIOR = cpc.gamma_prior(2, 0.01)


def log_evidence(parameter, groups, prior=PRIOR, width=0.0):
    pooled, *parts = (
        Likelihood.of(cpc.Sample(angles % TAU, resolution=width), Model(prior))
        for angles in (np.concatenate(groups), *groups)
    )
    return fit_sharing(parameter, pooled, parts, prior, silent)[0]


def test_large_groups_in_conflict_match_plain_sums():
    rng = np.random.default_rng(1)
    groups = [rng.vonmises(0, 200, 3000), rng.vonmises(2, 30, 2800)]
    z, mu = np.arange(-25, 8, 0.01), np.arange(4000) * TAU / 4000
    kappa = np.exp(z)
    log_masses = stats.gamma.logpdf(kappa, 2, scale=100) + z + np.log(0.01)
    over_z, over_mu = 0, 0
    for angles in groups:
        resultant, log_peak = np.exp(1j * angles).sum(), -np.log(TAU * i0e(kappa))
        pull = np.real(resultant * np.exp(-1j * mu))[:, None] - len(angles)
        over_z += logsumexp(kappa * pull + len(angles) * log_peak + log_masses, 1)
        length = kappa * abs(resultant)
        over_mu += np.log(i0e(length)) + length + len(angles) * (log_peak - kappa)
    assert log_evidence("concentration", groups) == pytest.approx(logsumexp(over_mu + log_masses), abs=1e-5)
    assert log_evidence("direction", groups) == pytest.approx(logsumexp(over_z) - np.log(len(mu)), abs=1e-5)


def test_a_group_in_one_bin_confines_the_direction_that_it_shares():
    # The prior keeps κ so high that a von Mises is a normal, to well within the tolerance.
    prior, width = cpc.gamma_prior(2, 1e-6), TAU / 720
    groups = [np.zeros(20), width * np.repeat([0.0, 1.0], [9, 3])]
    z, mu = np.arange(5, 18, 0.02), width * np.arange(-1, 1, 0.001)[:, None]
    log_masses = stats.gamma.logpdf(np.exp(z), 2, scale=1e6) + z + np.log(0.02)
    edges = [ndtr((width * edge - mu) * np.exp(z / 2)) for edge in (-0.5, 0.5, 1.5)]
    first, second = np.diff(edges, axis=0) / width
    each = [likelihood @ np.exp(log_masses) for likelihood in (first**20, first**9 * second**3)]
    expected = np.log(each[0] @ each[1] * 0.001 * width / TAU)
    assert log_evidence("direction", groups, prior, width) == pytest.approx(expected, abs=1e-4)
