import numpy as np
import pytest
from pytest import approx

import circpc_core as cpc
from benchmarks.design import logged, sample_of, table
from circpc_core.analysis.sectors import Sectors
from tests.cases import PRIORS, rounded, simulated


def checked(sample, prior=None):
    return cpc.check(cpc.fit(sample, prior, "exact", series="none"))


def test_the_wind_passes_the_first_check_and_fails_the_next_two(wind):
    checks = checked(wind)
    outcomes = [checks.parts[""].checks[name].outcome for name in ("resultant", "second_moment", "skewness")]
    assert outcomes == ["passes", "fails", "fails"]
    assert cpc.suggest(checks).model == "any"


def test_the_wrapped_cauchy_mends_the_winds_tails_but_not_its_skew(wind):
    checks = checked(wind, PRIORS["wrapped-cauchy"])
    assert (
        checks.parts[""].checks["second_moment"].outcome,
        checks.parts[""].checks["skewness"].outcome,
    ) == ("passes", "fails")
    assert cpc.suggest(checks).model == "any"


def test_observed_statistics_by_hand():
    checks = checked(np.radians([350, 10, 60, 300])).parts[""].checks
    assert checks["resultant"].observed == approx((np.cos(np.radians(10)) + 0.5) / 2)
    assert checks["second_moment"].observed == approx((np.cos(np.radians(20)) - 0.5) / 2)
    assert checks["skewness"].observed == approx(0, abs=1e-12)
    assert checks["gap"].observed == approx(np.radians(240))


@pytest.mark.parametrize("width", [0, np.pi / 4])
@pytest.mark.parametrize("name", ["von-mises uniform", "wrapped-cauchy", "cardioid uniform"])
def test_data_from_the_model_rarely_fail(name, width):
    family, rng = PRIORS[name].family, np.random.default_rng(3)
    results = [
        checked(rounded(1 + family.simulate(np.array(0.8), (80,), rng), width), PRIORS[name])
        for _ in range(12)
    ]
    assert sum(len(checks.failed) for checks in results) <= 2
    pit = np.concatenate([checks.parts[""].loo_pit for checks in results])
    assert np.histogram(pit, 4, (0, 1))[0] / len(pit) == approx([0.25] * 4, abs=0.05)


def test_opposed_peaks_suggest_two_modes():
    assert cpc.suggest(checked(cpc.load_example("turtles"))).model == "2"


def test_a_good_fit_suggests_nothing():
    assert cpc.suggest(checked(simulated(100, 3.0))) is None


def test_a_large_sample_is_checked_through_a_stated_part():
    assert checked(simulated(100_000, 2.0)).parts[""].to_dict()["n_checked"] == 5000


def test_two_angles_are_too_few():
    with pytest.raises(cpc.InputError, match="at least 3"):
        checked([1.0, 2.0])


@pytest.mark.parametrize("bins", [8, 16, 36, 360])
def test_evenly_filled_bins_give_even_petals(bins):
    sample = cpc.Sample.from_radians((np.arange(3 * bins) + 0.5) * 2 * np.pi / bins, 2 * np.pi / bins)
    sectors = Sectors.suiting(sample)
    assert sectors.counts(sample).tolist() == [sample.n / sectors.number] * sectors.number


def test_petals_hold_the_angles_that_fall_in_them(wind):
    sectors = Sectors.suiting(wind)
    expected = np.histogram(wind.angles, sectors.edges)[0]
    assert sectors.counts(wind).tolist() == expected.tolist()


def test_a_verdict_near_a_threshold_turns_on_neither_the_engine_nor_the_seed():
    feldspar, brief = cpc.load_example("feldspar"), cpc.Sampling(2, 200, 200)
    settings = [("exact", 1), ("exact", 2), ("stan", 1), ("stan", 3)]
    first, *others = (cpc.check(cpc.fit(feldspar, None, *own, sampling=brief)) for own in settings)
    assert first.table.tail_probability["skewness"] == approx(0.01, abs=0.002)
    assert all(own.table.equals(first.table) for own in others)
    assert first.parts[""].replicates >= 32 * checked(simulated(100, 3.0)).parts[""].replicates


def test_a_series_of_the_true_model_passes_only_with_dependent_replicates():
    rng = np.random.default_rng(1)
    fits = [cpc.fit(sample_of(logged(150, 0.95)(rng)), engine="exact") for _ in range(6)]
    assert not any(cpc.check(fit).failed for fit in fits)
    assert any(cpc.check(fit.independent()).failed for fit in fits)


def test_checks_see_the_family_within_subjects():
    """The subjects are spread so widely that the pooled angles hide it."""
    rng, animals = np.random.default_rng(2), np.repeat(np.arange(10), 20)
    own = rng.vonmises(0, 1, 10)[animals]
    light, heavy = (
        cpc.check(cpc.fit(sample_of(table(own + turns, animal=animals)), engine="exact"))
        for turns in (rng.vonmises(0, 4, 200), 0.2 * rng.standard_cauchy(200))
    )
    assert not light.failed
    assert cpc.suggest(heavy).model == "wrapped-cauchy"
