from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import logsumexp

import circpc_core as cpc
from circpc_core.angles import Convention, wrap
from tests.brute_force import Grid
from tests.cases import PRIORS, WIDTHS, rounded

RNG = np.random.default_rng


def grouped(parts, width=0.0, **fields):
    labels = pd.Categorical(np.repeat(list(parts), [len(angles) for angles in parts.values()]))
    return replace(rounded(np.concatenate(list(parts.values())), width), groups=labels, **fields)


def apart_from_shape(fit):
    """The log of the mean evidence for the parameters' ways to differ."""
    each = [
        value for ways, value in fit.side_by_side.difference.by_ways.items() if ways and "shape" not in ways
    ]
    return logsumexp(each, b=1 / len(each))


def test_one_group_of_pigeons_has_no_direction():
    result = cpc.fit_groups(
        cpc.load_example("pigeons", resolution=0), PRIORS["von-mises point-mass"], "exact"
    )
    none = {label: fit.posterior.boundary_probability for label, fit in result.groups.items()}
    assert none == approx({"c": 0, "on": 0.905, "v1": 0}, abs=1e-3)
    assert [result.note(label) for label in none] == ["", "no clear direction", ""]
    assert [c.verdict() for c in result.side_by_side.contrasts] == [
        "They differ in concentration.",
        "No clear difference.",
        "They differ in concentration.",
    ]
    assert result.explain().startswith("The groups differ in concentration")
    assert "“c” is more concentrated than “on”" in result.to_dict()["difference"]["verdict"]


@pytest.mark.parametrize("kind", WIDTHS)
@pytest.mark.parametrize("name", ["von-mises point-mass", "wrapped-cauchy", "expected cardioid"])
def test_shared_and_separate_agree_with_brute_force(name, kind):
    prior, rng = PRIORS[name], RNG(4)
    sample = grouped({"a": rng.vonmises(1, 0.7, 22), "b": rng.vonmises(2, 1.0, 25)}, WIDTHS[kind])
    grid = Grid(
        prior, top={"von-mises": 12, "wrapped-cauchy": 0.95}.get(prior.family.name), rows=80, columns=160
    )
    log_p, in_a = grid.log_p(sample.angles, sample.resolution), np.asarray(sample.groups == "a")
    by_c, by_mu = grid.log_c[:, None], grid.log_mu

    def evidences(a, b):
        return np.array(
            [
                logsumexp(a + b + by_c + by_mu),
                logsumexp(logsumexp(a + by_mu, 1) + logsumexp(b + by_mu, 1) + grid.log_c),
                logsumexp(logsumexp(a + by_c, 0) + logsumexp(b + by_c, 0) + by_mu),
                logsumexp(a + by_c + by_mu) + logsumexp(b + by_c + by_mu),
            ]
        )

    a, b = log_p[in_a].sum(0), log_p[~in_a].sum(0)
    whole = evidences(a, b)
    loo = sum(
        whole - evidences(a - own * is_a, b - own * ~is_a) for own, is_a in zip(log_p, in_a, strict=True)
    )
    result = cpc.fit_groups(sample, prior, "exact")
    table = result.sharing().table
    assert table.log_evidence.to_numpy() == approx(whole, abs=1e-4)
    assert table.elpd_loo.to_numpy() == approx(loo, abs=1e-4)
    # The lead's factor takes the direction as von Mises given the concentration, which is exact for one family.
    error = 0.02 if (prior.family.name, kind) == ("von-mises", "exact") else 0.2
    factor = logsumexp(whole[1:]) - np.log(3) - whole[0]
    assert apart_from_shape(result) == approx(factor, abs=error)


def test_contrasts_match_differences_of_draws_across_the_seam():
    rng, hours = RNG(1), Convention("hours", 24, "clock")
    result = cpc.fit_groups(
        grouped({"a": rng.vonmises(0.3, 5, 60), "b": rng.vonmises(-0.3, 2, 60)}, convention=hours),
        engine="exact",
    )
    (contrast,), (a, b) = (
        result.side_by_side.contrasts,
        (fit.posterior.draws(100_000, rng) for fit in result.groups.values()),
    )
    turns = wrap(a.mu + result.groups["a"].sample.centre - b.mu - result.groups["b"].sample.centre)
    assert [contrast.direction.lower, contrast.direction.upper] == approx(
        np.quantile(turns, [0.05, 0.95]), abs=0.005
    )
    gaps = np.quantile(np.exp(a.z) - np.exp(b.z), [0.05, 0.95])
    assert [contrast.concentration.q05, contrast.concentration.q95] == approx(gaps, abs=0.03)
    day = np.linspace(0, 2 * np.pi, 500, endpoint=False)
    overlap = 2 * np.pi * np.minimum(*(fit.predictive(day) for fit in result.groups.values())).mean()
    assert contrast.overlap.q05 < overlap < contrast.overlap.q95
    assert contrast.overlap.mean == approx(overlap, abs=contrast.overlap.sd)


def test_tiny_and_unfittable_groups_are_named():
    rng = RNG(2)
    parts = {"a": rng.vonmises(0, 3, 20), "b": rng.vonmises(0, 3, 20), "lone": [1.0], "same": [2.0] * 3}
    result = cpc.fit_groups(grouped(parts), engine="exact")
    assert "only 1 angle" in result.note("lone")
    assert "identical" in result.refused["same"]
    assert "lone" in result.sharing().notes[0]


def test_many_groups_are_set_against_the_largest_and_too_many_are_refused():
    rng = RNG(3)
    parts = {f"g{i}": rng.vonmises(0, 3, 10 + 5 * (i == 7)) for i in range(201)}
    with pytest.raises(cpc.InputError, match="limit is 200"):
        cpc.fit_groups(grouped(parts), engine="exact")
    result = cpc.fit_groups(grouped(dict(list(parts.items())[:20])), engine="exact")
    assert [(own.first, own.second) for own in result.side_by_side.contrasts] == sorted(
        tuple(sorted([f"g{i}", "g7"])) for i in range(20) if i != 7
    )


def test_verdicts_on_groups_and_on_priors_are_the_same_by_either_engine():
    pigeons, priors = cpc.load_example("pigeons"), [cpc.pc_prior(), cpc.pc_prior(alpha=0.3)]
    exact, stan = (
        cpc.compare(pigeons, priors, engine, by_group=True, sampling=cpc.Sampling(2, 150, 200))
        for engine in ("exact", "stan")
    )
    assert stan.explain_posteriors() == exact.explain_posteriors()
    ours, theirs = (own.fits[0].contrast("c", "v1") for own in (exact, stan))
    assert vars(theirs.concentration) == approx(vars(ours.concentration), abs=1e-5)
    assert stan.fits[0].side_by_side.verdict == exact.fits[0].side_by_side.verdict
