from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

import circpc_core as cpc
from circpc_core.angles import wrap
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.stan.build import compiled
from circpc_core.engines.stan.programs import two_modes
from circpc_core.engines.stan.target import Target
from circpc_core.model.model import Model
from circpc_core.model.shapes import MIXTURES
from tests.cases import WIDTHS, simulated

RNG = np.random.default_rng


def target_of(sample, prior, name):
    model = Model(prior, MIXTURES[name])
    return Target(model, Likelihood.of(sample, model))


def peaks(fit):
    return fit.to_dict()["components"]


@pytest.mark.parametrize("kind", WIDTHS)
@pytest.mark.parametrize("name", MIXTURES)
def test_stan_and_python_have_the_same_density(name, kind):
    prior = cpc.pc_prior().expecting(cpc.DirectionPrior(1.0, 2.0))
    start, shape = (
        two_modes(target_of(simulated(25, 1.0, WIDTHS[kind]), prior, name), 2, RNG(0)),
        MIXTURES[name],
    )
    points = RNG(0).normal(0.5, 1, (3, 1 + shape.peaks + shape.directions))
    rings = {"facing": np.zeros(shape.directions), "turn_scale": np.full(shape.directions, 0.2)}
    data = replace(start, probes=points).data | rings
    found = [
        compiled(start.program)
        .log_prob(
            {"weight_logit": w[0], "z": z, "ring": np.column_stack([np.cos(mu), np.sin(mu) / 0.2])},
            data,
            sig_figs=15,
        )["lp__"]
        .item()
        for w, z, mu in zip(*shape.split(points), strict=True)
    ]
    assert np.diff(found) == approx(np.diff(start.target.log_joint(points)), abs=1e-5)


@pytest.mark.parametrize("name", MIXTURES)
def test_evidence_matches_sampling_from_the_prior(name):
    rng, prior, size = RNG(1), cpc.gamma_prior(3, 0.5), 400_000
    angles = np.append(rng.vonmises(1, 6, 7), rng.vonmises(4, 6, 4)) % (2 * np.pi)
    weight, kappa, mu = (
        rng.random((size, 1)),
        rng.gamma(3, 2, (2, size, 1)),
        rng.uniform(0, 2 * np.pi, (2, size, 1)),
    )
    first = stats.vonmises.pdf(angles - mu[0], kappa[0])
    second = stats.vonmises.pdf(angles - (mu[1] if name == "2" else mu[0] + np.pi), kappa[1])
    each = weight * first + (1 - weight) * (1 / (2 * np.pi) if name == "background" else second)
    expected = special.logsumexp(np.log(each).sum(1)) - np.log(size)
    assert cpc.fit_modes(angles, prior, name).log_evidence == approx(expected, abs=0.1)


def test_the_turtles_have_two_opposed_modes():
    comparison = cpc.compare_models(cpc.load_example("turtles"), engine="exact", modes=["opposed"])
    main, second = comparison.best.to_dict()["components"]
    assert main["direction"]["mean"] == approx(63, abs=5)
    assert second["direction"]["mean"] == approx(main["direction"]["mean"] + 180)
    assert main["weight"]["mean"] == approx(0.8, abs=0.05)
    assert not cpc.check(comparison.best).failed


def test_equal_modes_keep_their_labels_even_on_the_seam():
    rng = RNG(2)
    fit = cpc.fit_modes(np.append(rng.vonmises(np.pi, 20, 60), rng.vonmises(1, 20, 60)), series="none")
    assert sorted(np.abs(wrap([peak["direction"]["mean"] for peak in peaks(fit)]))) == approx(
        [1, np.pi], abs=0.1
    )
    assert all(peak["direction"]["width"] < 0.2 for peak in peaks(fit))
    assert fit.warnings == []


def test_relabelling_undoes_switches():
    rng = RNG(3)
    sample = cpc.Sample.from_radians(np.append(rng.vonmises(0, 9, 70), rng.vonmises(2, 9, 30)))
    mixture = target_of(sample, cpc.pc_prior(), "2")
    points = np.array([0.8, 2, 2, -sample.centre, 2 - sample.centre]) + rng.normal(0, 0.1, (200, 5))
    switched = np.where(rng.random((200, 1)) < 0.5, mixture.shape.labellings(points)[1], points)
    assert mixture.relabelled(switched, 0) == approx(points)


def test_exact_ties_bound_the_concentration_and_say_so():
    fit = cpc.fit_modes(
        np.append(RNG(4).uniform(0, 6.28, 30), [2.0] * 15),
        modes="background",
        series="none",
        sampling=cpc.Sampling(warmup=150, draws=100),
    )
    assert any("bounded at" in warning for warning in fit.warnings)
    assert np.isinf(fit.concentration.mean)
    assert fit.direction.mean % (2 * np.pi) == approx(2.0, abs=0.02)


@pytest.mark.parametrize("name", ["background", "2"])
def test_a_real_spike_in_a_large_sample_is_not_blunted(name):
    rng = RNG(6)
    fit = cpc.fit_modes(
        np.append(rng.vonmises(1, 0.05, 5000), rng.vonmises(3, 1e6, 300)), modes=name, series="none"
    )
    spike = max(peaks(fit), key=lambda peak: peak["concentration"]["q50"])
    assert spike["concentration"]["q50"] == approx(1e6, rel=0.25)
    assert spike["weight"]["mean"] == approx(300 / 5300, abs=0.005)


def test_rival_placements_are_reported_as_poor_mixing():
    cluster = RNG(5).vonmises(0, 60, 30)
    fit = cpc.fit_modes(
        np.concatenate([cluster, cluster + 2.5, cluster[:29] - 2.0]), modes="background", series="none"
    )
    assert "chains disagree" in fit.warnings[0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"data": [1.0, 2.0]}, "at least 5"),
        ({"modes": 3}, "opposed"),
        ({"prior": cpc.pc_prior("cardioid")}, "von Mises"),
    ],
)
def test_bad_input_is_named(options, words):
    with pytest.raises(cpc.InputError, match=words):
        cpc.fit_modes(**{"data": simulated(20, 1.0)} | options)
