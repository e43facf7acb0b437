"""True months, exposure and heaping, against probabilities that are added up bin by bin."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import special, stats

import circpc_core as cpc
from circpc_core.angles import TAU, wrap
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.mixture.optima import bounded
from circpc_core.engines.mixture.start import mixture_start
from circpc_core.engines.stan.build import PROGRAMS, compiled
from circpc_core.families import VON_MISES
from circpc_core.model.draws import Draws
from circpc_core.model.shapes import SHAPES
from tests.brute_force import Grid, density
from tests.cases import PRIORS
from tests.engines.test_stan import assert_agree, one_mode_inputs, stan_log_density

DAYS = np.array([31, 28.25, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
MONTH_EDGES = TAU / 24 + np.append(0, np.cumsum(DAYS)) * TAU / 365.25
COUNTS = np.array([9, 14, 22, 12, 6, 0, 2, 1, 0, 3, 2, 5])
EFFORT = np.array([2.0, 5, 7, 4, 4, 1, 3, 3, 0, 6, 2, 2])
FAMILIES = ["von-mises point-mass", "wrapped-cauchy", "cardioid cardioid"]


@dataclass
class Case:
    """`bins` has a value's index, a bin's two ends and its weight. `counts` has a row for each group."""

    sample: cpc.Sample
    values: np.ndarray
    bins: list
    counts: np.ndarray
    effort: np.ndarray

    def chances(self, pdf):
        """Shaped (group, value, …)."""
        nodes, weights = np.polynomial.legendre.leggauss(10)
        each = [0] * len(self.values)
        for index, low, high, weight in self.bins:
            points = (high + low + nodes * (high - low)) / 2
            each[index] += (
                weight * (high - low) * sum(w * pdf(x) for x, w in zip(points, weights, strict=True))
            )
        seen = np.einsum("gv,v...->gv...", self.effort, np.array(each))
        return seen / seen.sum(1, keepdims=True)

    @property
    def by_chance(self):
        return self.chances(lambda x: 1.0)

    def loss(self, pdf, beta):
        """The β-loss or minus the log likelihood, of densities per radian of exposure."""
        base = TAU * self.by_chance.reshape(*self.effort.shape, *(1,) * np.ndim(pdf(0.0)))
        p = self.chances(pdf) / np.maximum(base, 1e-300) + 1e-300
        if beta == 1:
            return -np.tensordot(self.counts, np.log(p), 2)
        gain = np.tensordot(self.counts, p ** (beta - 1) - 1, 2) / (beta - 1)
        return self.counts.sum() * ((base * p**beta).sum((0, 1)) - 1) / beta - gain


def monthly(counts, effort=None):
    counts = np.atleast_2d(counts)
    table = pd.DataFrame({"month": np.tile(np.arange(1, 13), len(counts)), "n": counts.ravel()})
    choices = {"column": "month", "count": "n"}
    if effort is not None:
        table["effort"], table["site"] = np.ravel(effort), np.repeat(list("ab")[: len(counts)], 12)
        choices |= {"exposure": "effort", "by": "site" if len(counts) > 1 else None}
    bins = [(index, *MONTH_EDGES[index : index + 2], 1) for index in range(12)]
    levels = np.ones((1, 12)) if effort is None else np.atleast_2d(effort) / DAYS
    return Case(cpc.read(table, **choices), (MONTH_EDGES[1:] + MONTH_EDGES[:-1]) / 2, bins, counts, levels)


def heaped():
    rng = np.random.default_rng(3)
    steps = rng.choice([5, 30, 45], 400, p=[0.4, 0.3, 0.3])
    written = (np.round(np.degrees(rng.vonmises(1, 1.5, 400)) / steps) * steps).astype(int) % 360
    sample = cpc.read(pd.DataFrame({"bearing_deg": written}), zero="north")
    ways = {round(np.degrees(grid.widths[0])): grid.share for grid in sample.recording.grids}
    assert list(ways) == [30, 45]
    ways[5] = sample.recording.even_share
    ends = [(x // 5, x - step / 2, x + step / 2, w) for step, w in ways.items() for x in range(0, 360, step)]
    bins = [(index, np.radians(low), np.radians(high), w) for index, low, high, w in ends]
    counts = np.bincount(written[:60] // 5, minlength=72)[None]
    return Case(sample.take(np.arange(60)), np.radians(np.arange(0, 360, 5)), bins, counts, np.ones((1, 72)))


CASES = {
    "months": cache(lambda: monthly(COUNTS)),
    "exposure": cache(lambda: monthly(COUNTS, EFFORT)),
    "groups": cache(lambda: monthly([COUNTS, np.roll(COUNTS, 1)], [EFFORT, np.arange(1.0, 13)])),
    "heaped": cache(heaped),
}
LOSSES = [(name, 1.0, 1.0) for name in CASES] + [("exposure", 0.6, 1.4), ("heaped", 1.0, 0.8)]


def pooled_fit(case, prior, **choices):
    return cpc.fit(replace(case.sample, groups=None), PRIORS[prior], "exact", **choices)


@pytest.mark.parametrize(("name", "eta", "beta"), LOSSES)
@pytest.mark.parametrize("prior", FAMILIES)
def test_the_exact_engine_matches_brute_force(prior, name, eta, beta):
    case, grid = CASES[name](), Grid(PRIORS[prior], {"v": 9, "w": 0.9}.get(prior[0]), 50, 72)
    joint = -eta * case.loss(lambda x: density(grid.family, x - grid.mu, grid.c[:, None]), beta)
    joint += grid.log_c[:, None] + grid.log_mu
    shares = special.softmax(joint)
    fit = pooled_fit(case, prior, eta=eta, beta=beta)
    assert fit.posterior.evidence.log_evidence == approx(special.logsumexp(joint), abs=2e-3)
    assert fit.concentration.mean == approx(shares.sum(1) @ grid.c, rel=2e-3)
    assert wrap(fit.direction.mean - np.angle(shares[1:].sum(0) @ np.exp(1j * grid.mu))) == approx(
        0, abs=2e-3
    )


def test_reported_scores_are_each_bins_probability_over_its_width():
    case, grid = CASES["exposure"](), Grid(PRIORS["von-mises uniform"], 9, 50, 72)
    seen, counts = COUNTS > 0, COUNTS[COUNTS > 0]
    chances = case.chances(lambda x: density(grid.family, x - grid.mu, grid.c[:, None]))[0, seen]
    log_p = np.log(chances / np.diff(MONTH_EDGES)[seen, None, None])
    joint = np.tensordot(counts, log_p, 1) + grid.log_c[:, None] + grid.log_mu
    found = pooled_fit(case, "von-mises uniform").to_dict()
    assert found["log_evidence"] == approx(special.logsumexp(joint), abs=1e-4)
    loo = special.logsumexp(joint) - special.logsumexp(joint - log_p, (1, 2))
    assert found["elpd_loo"] == approx(counts @ loo, abs=1e-4)
    alone = counts @ np.log((EFFORT / EFFORT.sum() / np.diff(MONTH_EDGES))[seen])
    assert found["log_bayes_factor"] == approx(special.logsumexp(joint) - alone, abs=1e-4)


@pytest.mark.parametrize(("name", "eta", "beta"), LOSSES)
@pytest.mark.parametrize("prior", FAMILIES)
def test_stans_likelihood_matches_brute_force(prior, name, eta, beta):
    case = CASES[name]()
    posterior = pooled_fit(case, prior, eta=eta, beta=beta).posterior
    data, family = one_mode_inputs(posterior), posterior.model.family
    for z, mu in [(-1.0, 2.9), (0.9, 0.2)]:
        concentration, mean = family.concentration(z), mu + case.sample.centre
        loss = case.loss(lambda x, c=concentration, m=mean: density(family.name, x - m, c), beta)
        expected = posterior.model.prior.log_density(np.array(z)) - eta * loss
        assert stan_log_density(data, z, mu) == approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", CASES)
def test_a_mixture_matches_brute_force_in_python_and_in_stan(name):
    case, prior = CASES[name](), PRIORS["von-mises uniform"]
    model = replace(pooled_fit(case, "von-mises uniform").model, shape=SHAPES["2"])
    target, optima = bounded(case.sample, model, 0.0, rng := np.random.default_rng(0))
    data = mixture_start(target, optima, 1, rng).data | {"facing": [0.3, 2.5], "turn_scale": [1, 1]}

    def pdf(x):
        return stats.vonmises.pdf(x - case.sample.centre, [np.e, 1], [0.3, 2.5]) @ special.expit([0.4, -0.4])

    draws = target.draws(np.array([[0.4, 1, 0, 0.3, 2.5]]))
    assert target.likelihood.at_draws(draws, 1e-8) == approx(-case.loss(pdf, 1), abs=1e-6)
    point = {"ratios": [0.4], "z": [1, 0], "ring": [[1, 0], [1, 0]]}
    program = compiled(PROGRAMS / "mixture.stan")
    tempered = [program.log_prob(point, data | {"eta": eta}, sig_figs=15)["lp__"].item() for eta in (0, 0.5)]
    assert model.prior == prior
    assert tempered[1] - tempered[0] == approx(-0.5 * case.loss(pdf, 1), abs=1e-4)


@pytest.mark.parametrize("name", ["exposure", "heaped"])
def test_the_engines_agree(name):
    assert_agree(cpc.fit(CASES[name]().sample))


@pytest.mark.parametrize(
    ("name", "mean", "kappa"), [*((name, 2.0, 1.0) for name in CASES), ("exposure", 4.71, 90)]
)
@pytest.mark.parametrize("size", [1, 20_000])
def test_replicates_are_recorded_as_the_data_were(name, mean, kappa, size):
    """The last case has its peak in the month that nobody watched."""
    case = CASES[name]()
    likelihood = Likelihood(case.sample, VON_MISES, case.sample.resolution)
    draws = Draws.single(VON_MISES, np.full(size, mean - case.sample.centre), np.full(size, np.log(kappa)))
    angles = likelihood.simulate(draws, 20_000 // size, np.random.default_rng(1)).ravel() + case.sample.centre
    counts = (np.abs(wrap(angles[:, None] - case.values)) < 1e-9).sum(0)
    expected = 20_000 * case.counts.sum(1) / case.counts.sum() @ case.chances(stats.vonmises(kappa, mean).pdf)
    assert counts.sum() == 20_000
    assert np.all(np.abs(counts - expected) <= 4 * np.sqrt(expected))


def test_heaps_are_not_smoothed_away_in_a_large_fine_sample():
    rng = np.random.default_rng(2)
    steps = rng.choice([0.01, 10], 20_000)
    written = np.round(np.degrees(rng.vonmises(1, 3, 20_000)) / steps) * steps % 360
    sample = cpc.read(pd.DataFrame({"bearing_deg": written.round(2)}), zero="north")
    likelihood = Likelihood(sample, VON_MISES, sample.resolution)
    draws, (offsets, counts) = Draws.single(VON_MISES, np.array([0.1]), np.array([3.0])), sample.distinct
    each = likelihood.log_p_at(draws, offsets)
    assert likelihood.tabulated(draws, offsets, 1e-8) == approx(each, abs=1e-6)
    assert likelihood.at_draws(draws, 1e-6) == approx(each @ counts, abs=1e-4)
    assert likelihood.gains(draws.z[0], draws.mu[0], np.ones(1)).item() == approx(each[0] @ counts, rel=1e-6)
    assert likelihood.log_p(offsets, np.full(len(offsets), 0.1), np.array(3.0)) == approx(each[0])


@pytest.mark.parametrize("fine", [0.1, 1])
def test_a_beta_loss_on_heaps_charges_for_every_value_that_could_be_written(fine):
    rng = np.random.default_rng(2)
    steps = rng.choice([fine, 45], 300)
    written = np.round(np.degrees(rng.vonmises(1, 3, 300)) / steps) * steps % 360
    sample = cpc.read(pd.DataFrame({"bearing_deg": written.round(1)}), zero="north")
    (grid,), values = sample.recording.grids, np.arange(0, 360, fine)
    masses = np.radians((1 - grid.share) * fine + grid.share * 45 * (values.round(6) % 45 == 0))
    for beta, z, mean in [(1.5, 2.0, 45), (12, 14.0, 45 if fine == 1 else 50)]:
        likelihood = Likelihood(sample, VON_MISES, sample.resolution, beta=beta)
        mu, z = np.radians([mean]) - sample.centre, np.array([z])
        total = masses @ np.exp(beta * likelihood.log_p(np.radians(values) - sample.centre, mu, z))
        assert likelihood.penalty(z, mu) == approx((total - 1) / beta, rel=1e-6 if fine == 1 else 0.02)
