from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

import circpc_core as cpc
from circpc_core.angles import wrap
from circpc_core.engines.mixture.optima import bounded
from circpc_core.engines.mixture.start import mixture_start
from circpc_core.engines.stan.build import compiled
from circpc_core.model.draws import Draws
from circpc_core.model.model import Model
from circpc_core.model.shapes import MIXTURES
from tests.cases import WIDTHS, simulated

RNG = np.random.default_rng


def target_of(sample, prior, name):
    return bounded(sample, Model(prior, MIXTURES[name]), 0.0, RNG(0))


def quick(data, modes, **choices):
    fit = cpc.fit(data, engine="quick", modes=modes, series="none", **choices)
    assert fit.posterior.engine == "quick"
    return fit


def peaks(fit):
    return fit.to_dict()["components"]


@pytest.mark.parametrize("kind", WIDTHS)
@pytest.mark.parametrize("name", ["background", "opposed+background", "2", "3", "4+background"])
def test_stan_and_python_have_the_same_density(name, kind):
    prior, shape = cpc.pc_prior().expecting(cpc.DirectionPrior(1.0, 2.0)), MIXTURES[name]
    start = mixture_start(*target_of(simulated(25, 1.0, WIDTHS[kind]), prior, name), 2, RNG(0))
    points = RNG(0).normal(0.5, 1, (3, start.probes.shape[1]))
    rings = {"facing": np.zeros(shape.directions), "turn_scale": np.full(shape.directions, 0.2)}
    data = replace(start, probes=points).data | rings
    found = [
        compiled(start.program)
        .log_prob(
            {"ratios": w, "z": z, "ring": np.column_stack([np.cos(mu), np.sin(mu) / 0.2])}, data, sig_figs=15
        )["lp__"]
        .item()
        for w, z, mu in zip(*shape.split(points), strict=True)
    ]
    assert np.diff(found) == approx(np.diff(start.target.log_joint(points)), abs=1e-5)


@pytest.mark.parametrize("width", [0, 1e-4, 0.02, 0.4])
@pytest.mark.parametrize("name", ["2", "3+background"])
def test_the_matrix_product_gives_the_plain_density(name, width):
    model = Model(cpc.pc_prior(), MIXTURES[name])
    target = replace(target_of(simulated(25, 1.0), model.prior, name)[0], narrowest=1e-6)
    points = RNG(0).normal(3, 6, (500, sum(own.is_free for own in model.parameters)))
    draws, angles = target.draws(points), np.append(points[:20, -1], np.linspace(-3, 3, 30))
    plain = Draws(model.family, draws.mu, draws.z, draws.weight, draws.z_limit)
    assert draws.log_density(angles, width) == approx(plain.log_density(angles, width), abs=1e-7, rel=1e-10)


@pytest.mark.parametrize(
    ("name", "engine"),
    [*((name, "quick") for name in MIXTURES if "4" not in name), ("opposed", "stan"), ("3", "stan")],
)
def test_evidence_matches_sampling_from_the_prior(name, engine):
    rng, shape, size = RNG(1), MIXTURES[name], 100_000
    angles = np.append(rng.vonmises(1, 3, 8), rng.vonmises(4, 3, 4)) % (2 * np.pi)
    weight = rng.dirichlet(np.ones(shape.components), size).T[..., None]
    kappa, mu = rng.gamma(3, 1, (shape.peaks, size, 1)), rng.uniform(0, 2 * np.pi, (shape.peaks, size, 1))
    mu[shape.directions :] = mu[0] + np.pi
    each = weight[: shape.peaks] * np.exp(kappa * np.cos(angles - mu)) / special.i0(kappa)
    density = (each.sum(0) + weight[shape.peaks :].sum(0)) / (2 * np.pi)
    expected = special.logsumexp(np.log(density).sum(1)) - np.log(size)
    fit = cpc.fit(
        angles, cpc.gamma_prior(3, 1), engine, modes=name, series="none", sampling=cpc.Sampling(2, 300, 700)
    )
    assert fit.posterior.engine == engine
    assert fit.log_evidence == approx(expected, abs=0.1)


def test_the_engines_agree_on_the_wind(wind):
    """Its posterior has a shoulder that the Laplace fit at its one optimum misses."""
    ours, stans = quick(wind, 2), cpc.fit(wind, modes=2, series="none", sampling=cpc.Sampling(2, 400, 1500))
    for name in ("weight_1", "direction_1", "concentration_1", "direction_2", "concentration_2"):
        draws = (fit.draws_table()[name] for fit in (ours, stans))
        assert stats.ks_2samp(*draws).statistic < 0.08
    assert ours.log_evidence == approx(stans.log_evidence, abs=0.1)
    assert ours.scores.totals["elpd_loo"] == approx(stans.scores.totals["elpd_loo"], abs=0.5)


def test_four_modes_and_a_background_are_found_heaviest_first():
    rng, counts, means = RNG(7), [500, 400, 300, 200], [3.0, 0.2, 4.6, 1.5]
    parts = [rng.vonmises(mean, 25, count) for mean, count in zip(means, counts, strict=True)]
    fit = quick(np.concatenate([*parts, rng.uniform(0, 2 * np.pi, 600)]), "4+background")
    assert [own["direction"]["mean"] for own in peaks(fit)] == approx(means, abs=0.06)
    assert [own["weight"]["mean"] for own in peaks(fit)] == approx(np.divide(counts, 2000), abs=0.025)
    assert fit.to_dict()["background_weight"]["mean"] == approx(0.3, abs=0.04)
    assert fit.summary().filter(like="weight", axis=0)["mean"].sum() == approx(1)
    assert "The fourth holds about 1" in fit.explain()
    assert "may not be there" not in fit.explain()


def test_a_mode_too_many_is_called_doubtful():
    rng = RNG(8)
    fit = quick(np.append(rng.vonmises(1, 10, 150), rng.vonmises(4, 10, 100)), 3)
    assert "The third mode is poorly pinned down" in fit.explain()


def test_weights_move_the_shares_and_equal_ones_change_nothing():
    rng = RNG(9)
    sample = cpc.Sample.from_radians(np.append(rng.vonmises(1, 10, 200), rng.vonmises(4, 10, 100)))
    plain, equal, tilted = (
        peaks(quick(own, 2))[0]
        for own in (sample, sample.with_weights([7.5] * 300), sample.with_weights([1] * 200 + [4.5] * 100))
    )
    assert equal["weight"] == approx(plain["weight"], abs=0.006)
    assert tilted["weight"]["mean"] == approx(450 / 650, abs=0.01)
    assert tilted["direction"]["mean"] == approx(4, abs=0.1)


def test_one_heavy_row_is_no_mode():
    rng = RNG(10)
    sample = cpc.Sample.from_radians(rng.vonmises(np.repeat([1, 3.5], 200), 8))
    fit = quick(sample.with_weights(np.where(np.arange(400) == 0, 60, 1)), "2+background")
    assert [own["concentration"]["q50"] for own in peaks(fit)] == approx([8, 8], rel=0.9)


def test_the_turtles_have_two_opposed_modes():
    comparison = cpc.compare_models(cpc.load_example("turtles"), engine="exact", modes=["opposed"])
    main, second = comparison.best.to_dict()["components"]
    assert main["direction"]["mean"] == approx(63, abs=5)
    assert second["direction"]["mean"] == approx(main["direction"]["mean"] + 180)
    assert main["weight"]["mean"] == approx(0.8, abs=0.05)
    assert not cpc.check(comparison.best).failed


def test_equal_modes_keep_their_labels_even_on_the_seam():
    rng = RNG(2)
    fit = quick(np.append(rng.vonmises(np.pi, 20, 60), rng.vonmises(1, 20, 60)), 2)
    assert sorted(np.abs(wrap([peak["direction"]["mean"] for peak in peaks(fit)]))) == approx(
        [1, np.pi], abs=0.1
    )
    assert all(peak["direction"]["width"] < 0.2 for peak in peaks(fit))
    assert fit.warnings == []


def test_relabelling_undoes_switches():
    rng, means = RNG(3), np.array([0, 2, 4])
    sample = cpc.Sample.from_radians(rng.vonmises(np.repeat(means, [50, 30, 20]), 9))
    mixture = target_of(sample, cpc.pc_prior(), "3+background")[0]
    points = np.array([2, 1.5, 1, 2, 2, 2, *(means - sample.centre)]) + rng.normal(0, 0.1, (200, 9))
    switched = np.array(mixture.shape.labellings(points))[rng.integers(6, size=200), np.arange(200)]
    assert mixture.relabelled(switched, 0) == approx(points)


def test_a_fit_takes_the_labels_of_another():
    rng, means = RNG(3), [0.5, 2.5, 4.5]
    first, second = (
        quick(rng.vonmises(np.repeat(means, counts), 20), 3).posterior
        for counts in ([90, 60, 40], [60, 40, 90])
    )
    matched = second.labelled_like(first)
    found = [matched.summary(own, 0.9).mean for own in matched.parameters if own.role == "direction"]
    assert wrap(np.subtract(found, means)) == approx(0, abs=0.12)


def test_exact_ties_bound_the_concentration_and_say_so():
    fit = quick(np.append(RNG(4).uniform(0, 6.28, 30), [2.0] * 15), "background")
    assert any("bounded at" in warning for warning in fit.warnings)
    assert np.isinf(fit.concentration.mean)
    assert fit.direction.mean % (2 * np.pi) == approx(2.0, abs=0.02)


@pytest.mark.parametrize(("name", "engine"), [("background", "stan"), ("2", "quick")])
def test_a_real_spike_in_a_large_sample_is_not_blunted(name, engine):
    rng = RNG(6)
    angles = np.append(rng.vonmises(1, 0.05, 5000), rng.vonmises(3, 1e6, 300))
    fit = cpc.fit(angles, engine=engine, modes=name, series="none", sampling=cpc.Sampling(2, 400, 300))
    spike = max(peaks(fit), key=lambda peak: peak["concentration"]["q50"])
    assert spike["concentration"]["q50"] == approx(1e6, rel=0.25)
    assert spike["weight"]["mean"] == approx(300 / 5300, abs=0.005)


def test_rival_placements_are_reported_by_either_engine():
    cluster = RNG(5).vonmises(0, 60, 30)
    angles = np.concatenate([cluster, cluster + 2.5, cluster[:29] - 2.0])
    fit = cpc.fit_modes(angles, modes="background", series="none", sampling=cpc.Sampling(4, 200, 200))
    assert "chains disagree" in fit.warnings[0]
    assert "more than one way" in quick(angles, "background").warnings[0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"data": [1.0, 2.0]}, "at least 5"),
        ({"data": np.arange(7.0), "modes": 3}, "at least 8"),
        ({"modes": 5}, "opposed"),
        ({"prior": cpc.pc_prior("cardioid")}, "von Mises"),
    ],
)
def test_bad_input_is_named(options, words):
    with pytest.raises(cpc.InputError, match=words):
        cpc.fit_modes(**{"data": simulated(20, 1.0)} | options)
