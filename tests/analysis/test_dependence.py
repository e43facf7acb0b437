import numpy as np
from scipy import signal, stats

import circpc_core as cpc
from circpc_core.angles import wrap
from tests.cases import simulated


def test_widened_arcs_cover_the_truth_when_rows_are_dependent():
    """κ = 3, a latent AR(1) of 0.9, and n = 300."""
    rng, angles = np.random.default_rng(0), np.linspace(-np.pi, np.pi, 2001)
    latent = signal.lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], rng.normal(size=(400, 400)))[:, 100:]
    series = np.interp(stats.norm.cdf(latent), stats.vonmises.cdf(angles, 3), angles)
    results = [cpc.allow_for_dependence(cpc.fit(row, engine="exact")) for row in series]

    def coverage(fits):
        return np.mean(
            [abs(wrap(f.posterior.direction.mean)) < f.posterior.direction.width / 2 for f in fits]
        )

    assert coverage([result.leading for result in results]) >= 0.8
    assert coverage([result.independent for result in results]) < 0.4
    fields = results[0].to_dict()
    assert fields["serial_dependence"]["direction"]["width"] > 2 * fields["direction"]["width"]


def test_independent_or_sorted_rows_are_left_alone():
    angles = simulated(300, 3.0).angles
    for rows in (angles, np.sort(angles)):
        assert cpc.allow_for_dependence(cpc.fit(rows, engine="exact")).widened is None
