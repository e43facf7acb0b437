import numpy as np
import pytest
from pytest import approx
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
        return np.mean([abs(wrap(f.direction.mean)) < f.direction.width / 2 for f in fits])

    assert coverage([result.leading for result in results]) >= 0.8
    assert coverage([result.independent for result in results]) < 0.4
    fields = results[0].leading.to_dict()
    assert fields["serial_dependence"]["direction"] == fields["direction"]
    assert fields["direction"]["width"] > 2 * fields["if_independent"]["direction"]["width"]


def test_independent_or_sorted_rows_are_left_alone():
    angles = simulated(300, 3.0).angles
    for rows in (angles, np.sort(angles)):
        leading, independent = cpc.allow_for_dependence(cpc.fit(rows, engine="exact"))
        assert leading is independent
        assert not leading.is_widened


@pytest.mark.parametrize("loss", [{"eta": 0.99}, {"eta": 0.99, "beta": 1 + 1e-6}], ids=str)
def test_a_loss_keeps_the_widening(wind, loss):
    widened, generalised = (cpc.fit(wind, engine="exact", **own) for own in ({}, loss))
    assert np.degrees(widened.direction.width) == approx(14.8, abs=0.05)
    assert generalised.direction.width == approx(widened.direction.width, rel=1e-4)
    assert np.degrees(generalised.refit(series="none").direction.width) == approx(10.01 / 0.99**0.5, abs=0.01)
    assert generalised.refit(eta=0.2).direction.width > 1.4 * widened.direction.width


@pytest.mark.parametrize("seed", range(1, 7))
def test_a_widened_mixtures_modes_keep_their_rows(seed):
    """The modes weigh the same, so chance decides which one a run finds the heavier."""
    rng = np.random.default_rng(0)
    angles = np.repeat([1.0, 3.0] * 10, 6) + rng.vonmises(0, 30, 120)
    fields = cpc.fit_modes(angles, seed=seed, sampling=cpc.Sampling(2, 200, 200)).to_dict()
    wide, narrow = (
        [mode["direction"] for mode in own["components"]] for own in (fields, fields["if_independent"])
    )
    assert [own["mean"] for own in wide] == approx([own["mean"] for own in narrow], abs=0.1)
    assert all(ours["width"] > theirs["width"] for ours, theirs in zip(wide, narrow, strict=True))
