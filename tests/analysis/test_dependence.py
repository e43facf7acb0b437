import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import signal, stats

import circpc_core as cpc
from benchmarks.design import WITHOUT_DIRECTION, covers, logged, persistent, repeated, sample_of
from circpc_core.analysis.inputs import inputs_of
from circpc_core.analysis.uniformity import rayleigh_p
from circpc_core.angles import wrap
from circpc_core.report.script import reproducing_script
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
    assert np.degrees(widened.direction.width) == approx(10.01 / wind.effective_rate**0.5, rel=0.01)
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


def test_short_series_are_widened_enough():
    rng = np.random.default_rng(5)
    fits = [cpc.fit(sample_of(logged(20, 0.8)(rng)), engine="exact") for _ in range(100)]
    assert np.mean([covers(fit) for fit in fits]) >= 0.8
    assert np.mean([covers(fit.independent()) for fit in fits]) < 0.55


def test_a_wandering_spread_widens_the_concentration():
    """Each angle's side of the mean is independent of the last, so the direction's score shows nothing."""
    rng = np.random.default_rng(1)
    turns = np.abs(persistent(rng, np.arange(2000.0), 0.95)) * rng.choice([-1, 1], 2000)
    assert cpc.fit(turns, engine="exact").losses[0].eta < 0.15


def test_a_drifting_axis_shows_in_the_scores_of_two_modes():
    rng = np.random.default_rng(1)
    sample = cpc.Sample.from_radians(
        persistent(rng, np.arange(600.0), 0.8, 10) + np.pi * rng.integers(0, 2, 600)
    )
    assert inputs_of(sample, modes="opposed").loss.eta == approx((1 - 0.8) / (1 + 0.8), rel=0.35)


def test_subjects_enter_once_as_a_level_or_as_a_rate():
    sample = sample_of(repeated([20] * 30, 10, 10)(np.random.default_rng(1)))
    fit = cpc.fit(sample, engine="exact")
    assert fit.losses[0].eta == 1
    # With half of the variance between subjects, the design effect is 1 + 19 / 2.
    assert inputs_of(sample, modes="background").loss.eta == approx(1 / 10.5, rel=0.4)
    plain = cpc.fit(sample.angles, engine="exact", series="none")
    assert fit.to_dict()["if_independent"]["direction"] == approx(plain.to_dict()["direction"])
    assert fit.refit(subject="none").direction.width == approx(plain.direction.width)
    assert fit.to_dict()["serial_dependence"] is None
    with pytest.raises(cpc.InputError, match="when you read"):
        fit.refit(subject="trial")


def test_standard_errors_are_over_subjects():
    frame = repeated([10] * 12, 3)(np.random.default_rng(2))
    scores = cpc.fit(sample_of(frame), engine="exact").scores
    by_animal = scores.table.elpd_loo.groupby(frame.animal).sum()
    assert scores.totals["elpd_loo_se"] == approx(by_animal.std() * np.sqrt(12))


def test_standard_errors_of_a_series_match_the_spread_of_its_score():
    rng = np.random.default_rng(3)
    fits = [cpc.fit(sample_of(logged(1500, 0.85)(rng)), engine="exact") for _ in range(40)]
    totals = pd.DataFrame(fit.scores.totals for fit in fits)
    assert totals.elpd_loo_se.mean() == approx(totals.elpd_loo.std(), rel=0.3)


def test_the_rayleigh_test_keeps_its_size():
    rng = np.random.default_rng(4)
    for study in WITHOUT_DIRECTION.values():
        samples = [sample_of(study(rng)) for _ in range(60)]
        assert np.mean([rayleigh_p(sample) < 0.05 for sample in samples]) <= 0.12
        assert np.mean([rayleigh_p(sample.as_independent()) < 0.05 for sample in samples]) > 0.3


def test_evidences_in_a_series_share_one_rate(wind):
    ranked = cpc.compare_models(wind, engine="exact")
    lowest = min(fit.losses[0].eta for fit in ranked.fits)
    assert ranked.evidences == approx(
        cpc.compare_models(wind, engine="exact", eta=lowest, series="none").evidences
    )


def test_the_script_reproduces_the_design(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    repeated([30] * 5, 1, 20, 0.7)(np.random.default_rng(1)).to_csv("birds.csv", index=False)
    data = cpc.read("birds.csv", column="bearing_rad", subject="animal")
    for choices in ({"between": cpc.pc_prior(alpha=0.2)}, {"subject": "none"}, {"series": "none"}):
        fit, made = cpc.fit(data, engine="exact", **choices), {}
        exec(reproducing_script([fit]).partition("cpc.write_report")[0], made)
        assert made["fit"].explain() == fit.explain()
        assert made["fit"].log_evidence == approx(fit.log_evidence)
