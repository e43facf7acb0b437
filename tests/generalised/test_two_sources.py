"""Semi-modular inference against sums over plain grids, written with SciPy's densities."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp

import circpc_core as cpc
from circpc_core.angles import DEGREES, TAU, Convention, wrap
from circpc_core.errors import Cancelled
from circpc_core.generalised.two_sources.curves import log_integral, nodes_between
from circpc_core.generalised.two_sources.learning import halves

GRID = np.arange(360) * TAU / 360
K = 40.0


def sample(degrees, kappa, n, seed, bin_degrees=0):
    angles = np.random.default_rng(seed).vonmises(math.radians(degrees), kappa, n)
    width = math.radians(bin_degrees)
    angles = np.round(angles / width) * width if width else angles
    return cpc.Sample(angles % TAU, resolution=width, convention=DEGREES)


TRUSTED, SUSPECT = sample(350, 3, 14, 1), sample(30, 8, 30, 2)


class Brute:
    """Every direction on one grid of whole degrees, and the concentration in cells of the prior."""

    def __init__(self, prior=None, kappa=K, top=7.0):
        self.prior = prior or cpc.pc_prior()
        self.offset = stats.vonmises.logpdf(GRID[None, :] - GRID[:, None], kappa)
        family = self.prior.family
        self.z = np.arange(-9, top, 0.1)
        self.values = np.append(0, family.concentration(self.z))
        masses = self.prior.pdf(self.values[1:]) * np.exp(family.log_jacobian(self.z)) * 0.1
        at_zero = self.prior.cdf(family.concentration(-9.05))
        self.log_masses = np.log(np.append(at_zero, masses))

    def density(self, t, width):
        """Shaped (concentration, …), and averaged over a bin if there is one."""
        if width:
            nodes, weights = np.polynomial.legendre.leggauss(8)
            return sum(
                w / 2 * self.density(t + x * width / 2, 0) for x, w in zip(nodes, weights, strict=True)
            )
        c = self.values.reshape(-1, *[1] * np.ndim(t))
        if self.prior.family.name == "von-mises":
            return np.exp(c * (np.cos(t) - 1)) * stats.vonmises.pdf(0, c + 1e-300) + 1e-300
        if self.prior.family.name == "cardioid":
            return (1 + 2 * c * np.cos(t)) / TAU
        return (1 - c**2) / (TAU * (1 + c**2 - 2 * c * np.cos(t)))

    def score(self, data, beta=1):
        """Minus the loss, shaped (concentration, direction)."""
        angles, counts = np.unique(data.angles.round(12), return_counts=True)
        p = self.density(angles - GRID[:, None], data.resolution)
        if beta == 1:
            return np.log(p) @ counts
        step = data.resolution or TAU / 2000
        centres = np.arange(round(TAU / step)) * step - (
            GRID[:, None] if data.resolution else np.zeros((1, 1))
        )
        integral = step * (self.density(centres, data.resolution) ** beta).sum(-1)
        return p ** (beta - 1) @ counts / (beta - 1) - data.n / beta * integral

    def marginal(self, scores):
        return logsumexp(scores + self.log_masses[:, None], 0)

    def feedback(self, suspect, eta=1, beta=1):
        return logsumexp(self.marginal(eta * self.score(suspect, beta)) + self.offset, 1)

    def fit(self, trusted, suspect, eta=1, gamma=1, beta=1):
        """The posteriors of the direction, of the offset, and of each concentration."""
        own = self.score(trusted) + self.log_masses[:, None] + self.prior.direction.log_density(GRID)
        if self.prior.boundary_mass:
            own[0] = -np.inf
        first = normalised(own + gamma * self.feedback(suspect, eta, beta))
        scores = self.score(suspect)
        centre = self.marginal(scores)
        pairs = first.sum(0)[:, None] * np.exp(centre + self.offset - self.feedback(suspect)[:, None])
        offsets = sum(np.roll(row, -index) for index, row in enumerate(pairs))
        second = np.exp(scores + self.log_masses[:, None] - centre) @ pairs.sum(0)
        return first.sum(0), offsets, first.sum(1) @ self.values, second @ self.values


def normalised(logs):
    return np.exp(logs - logsumexp(logs))


def assert_matches(result, expected):
    direction, offset, *concentrations = expected
    fit = result.fit
    for density, wanted in ((fit.direction_density, direction), (fit.offset_density, offset)):
        np.testing.assert_allclose(density(GRID) * TAU / 360, wanted, atol=3e-4 * wanted.max())
    for summary, wanted in ((fit.direction, direction), (fit.offset, offset)):
        assert wrap(summary.mean - np.angle(wanted @ np.exp(1j * GRID))) == pytest.approx(0, abs=1e-4)
        inside = np.clip(
            (summary.width / 2 - abs(wrap(GRID - (summary.lower + summary.upper) / 2))) / GRID[1] + 0.5, 0, 1
        )
        assert wanted @ inside == pytest.approx(0.9, abs=3e-3)
    found = [fit.concentrations[role].mean for role in ("trusted", "suspect")]
    assert found == pytest.approx(concentrations, rel=1e-3)


@pytest.mark.parametrize(
    "setting",
    [
        {"eta": 0},
        {"eta": 0.2},
        {"eta": 1},
        {"gamma": 0.3},
        {"eta": 0.6, "beta": 1.5},
        {"eta": 0.6, "beta": 0.7},
    ],
    ids=str,
)
def test_both_stages_match_brute_force(setting):
    assert_matches(cpc.two_sources(TRUSTED, SUSPECT, K, **setting), Brute().fit(TRUSTED, SUSPECT, **setting))


@pytest.mark.parametrize(
    ("prior", "top"),
    [
        (cpc.pc_prior(base="point-mass"), 7),
        (cpc.pc_prior().expecting(cpc.DirectionPrior(5.5, 10)), 7),
        (cpc.gamma_prior(2, 0.5), 5),
        (cpc.pc_prior("wrapped-cauchy"), 4),
        (cpc.pc_prior("cardioid"), 25),
    ],
    ids=["boundary mass", "expected direction", "gamma", "wrapped Cauchy", "cardioid"],
)
def test_other_priors_and_families(prior, top):
    trusted, suspect = sample(350, 2, 14, 3), sample(40, 1, 20, 4)
    result = cpc.two_sources(trusted, suspect, K, prior, eta=0.5)
    assert_matches(result, Brute(prior, top=top).fit(trusted, suspect, eta=0.5))


@pytest.mark.parametrize("beta", [1, 1.5])
def test_rounded_angles_use_their_bins(beta):
    trusted, suspect = sample(350, 3, 20, 1, 45), sample(30, 6, 40, 2, 30)
    result = cpc.two_sources(trusted, suspect, K, eta=0.5, beta=beta)
    assert_matches(result, Brute(top=4.5).fit(trusted, suspect, eta=0.5, beta=beta))


def test_a_trusted_sample_in_one_bin_bounds_only_the_direction():
    trusted = cpc.Sample(np.zeros(12), resolution=TAU / 8, convention=DEGREES)
    result = cpc.two_sources(trusted, SUSPECT, K, eta=0).to_dict()
    alone = cpc.fit(trusted, engine="exact").to_dict()["direction"]
    assert result["direction"]["width"] == pytest.approx(alone["width"], abs=0.01)
    assert result["concentration"]["trusted"] is None


def test_sources_in_deep_conflict():
    trusted, suspect = sample(0, 6, 40, 1), sample(120, 6, 60, 2)
    result = cpc.two_sources(trusted, suspect, 400, eta=0.7)
    assert_matches(result, Brute(kappa=400).fit(trusted, suspect, eta=0.7))
    assert "hard to square" in result.warnings[0]
    assert cpc.two_sources(TRUSTED, SUSPECT, 2, eta=0.7).warnings == []


@pytest.mark.parametrize(
    "setting", [{"eta": 0}, {"gamma": 0}, {"eta": 0, "beta": 2}, {"method": "cut"}], ids=str
)
@pytest.mark.parametrize(
    "prior", [cpc.pc_prior(), cpc.pc_prior(base="point-mass")], ids=["uniform", "point mass"]
)
def test_at_zero_it_is_the_trusted_sample_alone(setting, prior):
    alone = cpc.fit(TRUSTED, prior, "exact").to_dict()
    result = cpc.two_sources(TRUSTED, SUSPECT, K, prior, **setting).to_dict()
    assert result["direction"] == pytest.approx(alone["direction"], abs=1e-3)
    assert result["concentration"]["trusted"] == pytest.approx(
        alone["concentration_given_direction"], rel=1e-3
    )


@pytest.mark.parametrize(
    "setting", [{"eta": 1}, {"gamma": 1}, {"eta": 1, "beta": 1 + 1e-7}, {"method": "bayes"}], ids=str
)
def test_at_one_it_is_the_joint_posterior(setting):
    brute = Brute()
    joint = normalised(
        brute.marginal(brute.score(TRUSTED))[:, None] + brute.offset + brute.marginal(brute.score(SUSPECT))
    )
    fit = cpc.two_sources(TRUSTED, SUSPECT, K, **setting).fit
    assert wrap(fit.direction.mean) == pytest.approx(np.angle(joint.sum(1) @ np.exp(1j * GRID)), abs=1e-5)
    assert fit.offset.mean == pytest.approx(
        np.angle(np.exp(-1j * GRID) @ joint @ np.exp(1j * GRID)), abs=1e-5
    )


def test_many_tight_angles_reach_the_normal_limit():
    trusted, suspect = sample(100, 1e6, 50_000, 1), sample(100.0005, 4e6, 100_000, 2)
    precisions = [
        1 / (s.circular_sd**2 / (eta * s.n) + v) for s, eta, v in ((trusted, 1, 0), (suspect, 0.3, 1e-8))
    ]
    direction = cpc.two_sources(trusted, suspect, 1e8, eta=0.3).fit.direction
    assert direction.width == pytest.approx(2 * stats.norm.ppf(0.95) / math.sqrt(sum(precisions)), rel=1e-3)
    mean = np.average([trusted.centre, suspect.centre], weights=precisions)
    assert direction.mean == pytest.approx(mean, abs=1e-4 * direction.width)


@pytest.mark.parametrize("target", ["product", "pooled"])
@pytest.mark.parametrize(("name", "base"), [("eta", "uniform"), ("gamma", "point-mass")])
def test_the_learned_rate_matches_brute_force(name, base, target):
    prior, trusted = cpc.pc_prior(base=base), sample(340, 3, 24, 5)
    result = cpc.two_sources(trusted, SUSPECT, 200, prior, name, target=target)
    training, held_out = result.split
    assert sorted([*training.angles, *held_out.angles]) == pytest.approx(sorted(trusted.angles), abs=1e-14)
    brute = Brute(prior, 200, top=10)
    own, scores = brute.score(training) + brute.log_masses[:, None], brute.score(SUSPECT)
    new = brute.density(held_out.angles - GRID[:, None], 0)
    new = new.prod(-1, keepdims=True) if target == "pooled" else new
    rates, heights = np.linspace(0.01, 1, 40) ** 3, []
    for rate in rates:
        eta, gamma = (rate, 1) if name == "eta" else (1, rate)
        posterior = normalised(own + gamma * logsumexp(brute.marginal(eta * scores) + brute.offset, 1))
        heights.append(np.tensordot(posterior, new, 2).prod())
    marginal = result.calibration.posterior[name]
    found = np.interp(rates, marginal.grid, marginal.density)
    np.testing.assert_allclose(found / found.max(), np.array(heights) / max(heights), atol=5e-3)
    assert result.to_dict()[name]["mean"] == marginal.mean


def test_it_learns_to_cut_a_source_that_is_far_off_and_to_keep_one_that_is_not():
    def errors(offset):
        pairs = ((sample(0, 4, 60, seed), sample(offset, 4, 100, 50 + seed)) for seed in range(6))
        means = [cpc.two_sources(*pair, 2000).summary()["direction_mean"] for pair in pairs]
        return abs(wrap(np.radians(means))).mean(0)

    _, learned, bayes = errors(40)
    assert learned < bayes / 4
    cut, learned, _ = errors(0)
    assert learned < cut


@pytest.mark.parametrize("name", ["eta", "gamma"])
def test_a_learned_rate_is_averaged_over_with_the_cut(name):
    trusted = sample(5, 3, 24, 5)
    result, brute = cpc.two_sources(trusted, SUSPECT, 200, method=name), Brute(kappa=200)
    own, scores = brute.marginal(brute.score(trusted)), brute.score(SUSPECT)
    stated, anything = (
        logsumexp(own + brute.feedback(SUSPECT)),
        logsumexp(own) + logsumexp(brute.marginal(scores)),
    )
    astray = 1 / (1 + TAU * np.exp(stated - anything))
    assert result.stages.chance_of_any_offset == pytest.approx(astray, abs=1e-3)
    assert 0.05 < astray < 0.95
    wanted = astray * normalised(own)
    for rate in result.calibration.posterior[name].quantile((np.arange(200) + 0.5) / 200):
        eta, gamma = (rate, 1) if name == "eta" else (1, rate)
        feedback = gamma * logsumexp(brute.marginal(eta * scores) + brute.offset, 1)
        wanted += (1 - astray) * normalised(own + feedback) / 200
    np.testing.assert_allclose(
        result.fit.direction_density(GRID) * TAU / 360, wanted, atol=5e-3 * wanted.max()
    )


def test_the_learned_arc_covers_nearly_as_the_cut_does_and_gains_when_the_prior_is_right():
    def arcs(offset):
        results = [
            cpc.two_sources(sample(0, 8, 60, seed), sample(offset, 2.5, 300, 100 + seed), 356, series="none")
            for seed in range(16)
        ]
        return [
            [one.direction for one in fits]
            for fits in zip(*((r.fit, r.cut, r.bayes) for r in results), strict=True)
        ]

    learned, cut, bayes = (sum(arc.lower < 0 < arc.upper for arc in own) for own in arcs(10))
    assert learned >= cut - 2 > bayes
    learned, cut, _ = arcs(0)
    assert sum(arc.width for arc in learned) < 0.96 * sum(arc.width for arc in cut)
    assert sum(arc.mean**2 for arc in learned) < sum(arc.mean**2 for arc in cut)


def test_subjects_are_held_out_whole_and_may_not_be_in_both_sources():
    who, rng = np.repeat(np.arange(8), 10), np.random.default_rng(1)
    angles = (rng.vonmises(0, 6, 8)[who] + rng.vonmises(0, 10, 80)) % TAU
    animals = cpc.Sample(angles, subjects=pd.Categorical(who), groups=pd.Categorical(["a", "b"] * 40))
    result = cpc.two_sources(animals, SUSPECT, K)
    training, held_out = (set(half.subjects) for half in result.split)
    assert (len(training), len(held_out), training & held_out) == (4, 4, set())
    assert result.cut.direction.width > 2 * result.independent.cut.direction.width
    with pytest.raises(cpc.InputError, match="same subjects"):
        cpc.two_sources(animals.group("a"), animals.group("b"), K)


def test_eta_and_beta_are_learned_together():
    result = cpc.two_sources(sample(340, 3, 24, 5), SUSPECT, 200, method="eta-beta", target="pooled")
    brute, (training, held_out) = Brute(kappa=200), result.split
    own, new = brute.score(training) + brute.log_masses[:, None], brute.score(held_out)
    posterior = result.calibration.posterior
    for eta, b in ((0.1, 0.5), (0.8, 0.5), (0.4, 2.0)):
        first = own + brute.feedback(SUSPECT, eta, 1 / b)
        score = posterior.spline([np.array([eta]), np.array([b])]).item()
        assert score == pytest.approx(logsumexp(first + new) - logsumexp(first), abs=0.02)
    assert {"eta", "b"} <= set(result.to_dict())


def test_beta_discounts_the_suspect_source_s_outliers():
    clean = sample(0, 20, 60, 1)
    dirty = replace(clean, angles=np.append(clean.angles, sample(80, 50, 12, 2).angles))
    trusted = sample(0, 2, 10, 3)
    wanted = cpc.two_sources(trusted, clean, 1e4, eta=1).fit.direction.mean
    plain, robust = (
        cpc.two_sources(trusted, dirty, 1e4, eta=1, beta=b, series="none").fit.direction.mean
        for b in (1, 1.5)
    )
    assert abs(wrap(robust - wanted)) < 0.15 * abs(wrap(plain - wanted))


def test_turning_the_data_turns_the_direction_and_nothing_else():
    hours = Convention("hours", 24.0, "clock")
    turned = [replace(s, angles=(s.angles + math.pi) % TAU, convention=hours) for s in (TRUSTED, SUSPECT)]
    before, after = cpc.two_sources(TRUSTED, SUSPECT, K).to_dict(), cpc.two_sources(*turned, K).to_dict()
    assert after["rate"] == pytest.approx(before["rate"], abs=1e-4)
    assert after["direction"]["mean"] == pytest.approx((before["direction"]["mean"] / 15 + 12) % 24, abs=1e-4)
    assert after["offset"] == pytest.approx({name: v / 15 for name, v in before["offset"].items()}, abs=1e-4)


def test_a_tally_is_the_same_as_its_rows():
    rows = sample(350, 3, 40, 1, 10)
    angles, counts = np.unique(rows.angles.round(12), return_counts=True)
    tally = replace(rows, angles=angles, counts=counts.astype(float))
    one, other = (cpc.two_sources(s, SUSPECT, K, eta=0.4).to_dict() for s in (rows, tally))
    assert one["direction"] == pytest.approx(other["direction"], abs=1e-6)
    training, held_out = halves(tally, False, 1)
    assert (training.n, held_out.n) == (20, 20)
    dealt = [angle for half in (training, held_out) for angle in half.angles.repeat(half.counts.astype(int))]
    assert sorted(dealt) == pytest.approx(sorted(rows.angles), abs=1e-11)


def test_dependent_rows_are_held_out_in_a_block_and_widened():
    noise = np.random.default_rng(1).normal(0, 0.2, 300)
    drifting = cpc.Sample(np.convolve(noise, 0.9 ** np.arange(60))[:300] % TAU, convention=DEGREES)
    result = cpc.two_sources(drifting, SUSPECT, K)
    assert (result.target, result.split[1].angles.tolist()) == ("pooled", drifting.angles[150:].tolist())
    alone = cpc.fit(drifting, engine="exact").to_dict()
    assert result.to_dict()["serial_dependence"]["cut"]["direction"] == pytest.approx(
        alone["direction"], abs=1e-3
    )
    assert result.summary().loc["cut", "direction_width"] == pytest.approx(
        alone["direction"]["width"], abs=1e-3
    )


def test_the_path_runs_from_the_cut_to_bayes_through_the_fit():
    result = cpc.two_sources(TRUSTED, SUSPECT, K, eta=0.37)
    path = result.path_table().set_index("rate")
    ends = result.summary().set_index("rate")
    pd.testing.assert_frame_equal(path.loc[[0, 0.37, 1]], ends, atol=1e-3, rtol=1e-7)


def test_stand_ins_sum_a_smooth_function_as_the_sample_does():
    many = sample(10, 5, 50_000, 1)
    angles, counts = many.stand_ins
    assert len(angles) <= 128
    assert counts.min() >= 0
    assert np.log(1.2 - np.cos(angles + many.centre)) @ counts == pytest.approx(
        np.log(1.2 - np.cos(many.angles)).sum(), rel=1e-6
    )


def test_log_integral_finds_peaks_far_narrower_than_its_nodes():
    x, precisions = nodes_between(np.array([-9.0, 0.0]), np.array([0.0, 9.0])), np.array([1, 1e4, 1e10])
    found = log_integral(-precisions[:, None, None] * (x - 0.123) ** 2 / 2, np.array([4.5, 4.5]))
    np.testing.assert_allclose(found, np.log(TAU / precisions) / 2, atol=1e-3)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"eta": -0.1}, "at least 0"),
        ({"gamma": 1.5}, "at most 1"),
        ({"eta": math.nan}, "cannot be nan"),
        ({"beta": 0.1}, "out of range"),
        ({"beta": 0}, "out of range"),
        ({"method": "gamma", "eta": 0.5}, "has no eta"),
        ({"method": "delta"}, "Unknown method"),
        ({"target": "best"}, "Unknown target"),
        ({"offset_kappa": -1}, "from 0 to"),
        ({"trusted": TRUSTED.take(np.arange(5))}, "too few trusted angles"),
        ({"suspect": np.ones(9)}, "suspect angles are identical"),
        ({"suspect": np.append(np.ones(30), SUSPECT.angles), "beta": 2}, "no posterior"),
        ({"suspect": np.ones(1)}, "too few"),
        ({"suspect": replace(SUSPECT, convention=replace(DEGREES, axial=True))}, "axial"),
        ({"suspect": replace(SUSPECT, convention=Convention("hours", 24.0))}, "one unit"),
    ],
)
def test_refusals(change, words):
    with pytest.raises(cpc.InputError, match=words):
        cpc.two_sources(**{"trusted": TRUSTED, "suspect": SUSPECT, "offset_kappa": K} | change)


def test_a_fixed_rate_needs_no_split():
    few = TRUSTED.take(np.arange(5))
    assert cpc.two_sources(few, SUSPECT, K, eta=0.5).to_dict()["learning"] is None


def test_it_can_be_cancelled():
    def stop(stage, share):
        raise Cancelled

    with pytest.raises(Cancelled):
        cpc.two_sources(TRUSTED, SUSPECT, K, progress=stop)
