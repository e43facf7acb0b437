import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import typer
from scipy.special import logsumexp
from typer.testing import CliRunner

import circpc_core as cpc
from circpc_core.cli.learning_rate import learning_rate_command
from circpc_core.engines.likelihood import Likelihood
from circpc_core.families import FAMILIES
from circpc_core.generalised.one_sample.surfaces import Angles, Posteriors
from circpc_core.model.model import Model

TAU = 2 * np.pi


def contaminated(n, seed=1, share=0.1, kappa=10):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(n) < share, rng.uniform(0, TAU, n), rng.vonmises(1, kappa, n)) % TAU


def drifting(n=300):
    rng, x = np.random.default_rng(2), np.zeros(n)
    for i in range(1, n):
        x[i] = 0.9 * x[i - 1] + 0.25 * rng.normal()
    return x % TAU


def sample_of(x, width):
    return cpc.Sample.from_radians(np.round(x / width) * width if width else x, width)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("width", [0, TAU / 36])
def test_lattice_scores_match_a_refit_at_each_point(family, width):
    prior = cpc.pc_prior(family=family, base=list(FAMILIES[family].bases)[-1])
    training, held = (
        sample_of(contaminated(200, kappa=3), width),
        sample_of(contaminated(12, 2, kappa=3), width),
    )
    etas, betas = np.array([0.1, 1.0]), np.array([0.7, 1.0, 1.3])
    posteriors, held_out = (
        Posteriors(Likelihood.of(training, Model(prior)), prior),
        Angles(Likelihood.of(held, Model(prior)), training.centre),
    )
    product, pooled = posteriors.product(held_out, etas, betas), posteriors.pooled(held_out, etas, betas)
    for i, j in np.ndindex(product.shape):
        fit = cpc.fit(training, prior, "exact", eta=etas[i], beta=betas[j])
        offsets = held.angles - training.centre
        assert product[i, j] == pytest.approx(
            fit.posterior.quadrature.pointwise(offsets).log_predictive.sum(), abs=0.01
        )
        totals = fit.posterior.draws(20_000, np.random.default_rng(0)).log_density(offsets, width).sum(1)
        assert pooled[i, j] == pytest.approx(logsumexp(totals) - np.log(len(totals)), abs=0.05)


@pytest.mark.parametrize(("n", "kappa", "shift"), [(50, 2, 0.5), (30_000, 5, 0.3), (400, 1e5, 0.001)])
def test_the_pooled_score_is_a_ratio_of_evidences(n, kappa, shift):
    rng, prior = np.random.default_rng(4), cpc.pc_prior()
    training, held = (sample_of(rng.vonmises(mean, kappa, n), 0) for mean in (3, 3 + shift))
    etas = np.array([0.002, 0.05, 1.0])
    found = Posteriors(Likelihood.of(training, Model(prior)), prior).pooled(
        Angles(Likelihood.of(held, Model(prior)), training.centre), etas, np.ones(1)
    )
    for eta, score in zip(etas, found[:, 0], strict=True):
        # Counting each held-out angle 1/η times undoes the tempering for it alone.
        both = cpc.Sample(np.append(training.angles, held.angles), np.repeat([1.0, round(1 / eta)], n))
        joint, alone = (cpc.fit(one, prior, "exact", eta=eta).log_evidence for one in (both, training))
        assert score == pytest.approx(joint - alone, abs=0.02)


def test_stand_ins_keep_smooth_sums():
    sample = sample_of(contaminated(20_000), 0)
    (offsets, counts), (points, weights) = sample.distinct, sample.stand_ins
    assert len(points) <= 128
    assert weights.min() >= 0
    assert np.exp(5 * np.cos(points)) @ weights == pytest.approx(
        np.exp(5 * np.cos(offsets)) @ counts, rel=1e-6
    )


def test_outliers_are_the_angles_discounted():
    x = np.append(np.random.default_rng(1).vonmises(1, 20, 190), np.linspace(3, 5, 10))
    clean = np.random.default_rng(2).vonmises(1, 20, 100)
    result = cpc.learn_rate(x, loss="beta", eta=1, held_out=clean)
    assert result.calibration.posterior["b"].quantile(0.95) < 1
    assert result.fit.sample.n == 300
    assert result.fit.concentration.q50 == pytest.approx(20, rel=0.2)
    assert np.sort(cpc.discounts(result.fit).angle[:10]) == pytest.approx(np.linspace(3, 5, 10))


def test_the_default_split_follows_the_rows():
    x = drifting()
    ordered, by_angle = cpc.learn_rate(x), cpc.learn_rate(np.sort(x))
    assert (ordered.split.kind, ordered.calibration.target) == ("blocks", "pooled")
    assert np.array_equal(ordered.split.held_out.angles, x[200:])
    assert ordered.recommended.losses[0].eta <= ordered.bayes.sample.effective_rate < 0.2
    assert (by_angle.split.kind, by_angle.calibration.target) == ("random", "product")
    assert by_angle.calibration.mean == pytest.approx(
        cpc.learn_rate(x, split="random", target="product").calibration.mean
    )


def test_a_tally_and_its_rows_give_the_same_answer():
    rows = sample_of(contaminated(200), TAU / 36)
    angles, counts = np.unique(rows.angles, return_counts=True)
    tally = replace(rows, angles=angles, counts=counts.astype(float))
    assert cpc.learn_rate(tally).calibration.mean == pytest.approx(cpc.learn_rate(rows).calibration.mean)


def test_rotating_the_data_changes_no_rate():
    x, y = contaminated(120), contaminated(60, 2)
    first, second = (cpc.learn_rate(x + turn, held_out=y + turn, loss="beta") for turn in (0, 2.2))
    assert first.calibration.mean == pytest.approx(second.calibration.mean, abs=2e-3)


def test_a_trusted_group_is_held_out_and_other_splits_differ():
    sample = replace(sample_of(contaminated(90), 0), groups=pd.Categorical(["a", "b", "c"] * 30))
    result = cpc.learn_rate(sample, held_out_group="b")
    assert np.array_equal(result.split.held_out.angles, sample.angles[1::3])
    assert (result.split.training.n, len(result.repeats())) == (60, 1)
    assert cpc.learn_rate(sample).repeats(4).eta_mean.nunique() == 4


def test_few_held_out_angles_are_said_to_be_too_few():
    result = cpc.learn_rate(np.random.default_rng(1).vonmises(0, 2, 300), held_out=[0.3])
    assert "too few to tell" in result.explain()
    assert result.recommended.model.loss.is_ordinary


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (contaminated(5), {}, "too few angles to split"),
        (contaminated(50), {"loss": "beta", "eta": -1}, "above 0"),
        (contaminated(50), {"loss": "beta", "eta": 0}, "above 0"),
        (contaminated(50), {"eta": 0.5}, "nothing to learn"),
        (contaminated(50), {"target": "both"}, "Unknown target"),
        (contaminated(50), {"share": 1}, "share to hold out"),
        (contaminated(50), {"held_out": contaminated(50)}, "same as the data"),
        (np.sort(contaminated(50)), {"split": "blocks"}, "sorted by angle"),
        (np.ones(30), {}, "identical"),
        (np.append(np.ones(20), contaminated(30)), {"loss": "beta"}, "no posterior"),
    ],
)
def test_refusals(data, settings, message):
    with pytest.raises(cpc.InputError, match=message):
        cpc.learn_rate(data, **settings)


def test_the_command_reads_both_files_alike_and_matches_python(tmp_path):
    x, y = contaminated(100), contaminated(50, 2)
    for name, values in (("a", x), ("b", y)):
        (tmp_path / f"{name}.csv").write_text("\n".join([name, *map(str, values * 400 / TAU)]))
    app = typer.Typer()
    app.command()(learning_rate_command)
    arguments = [
        str(tmp_path / "a.csv"),
        "--held-out",
        str(tmp_path / "b.csv"),
        "--unit",
        "gradians",
        "--loss",
        "beta",
    ]
    fields = json.loads(CliRunner().invoke(app, [*arguments, "--json"], catch_exceptions=False).stdout)
    expected = cpc.learn_rate(x, held_out=y, loss="beta")
    assert {name: fields[name]["mean"] for name in ("eta", "b")} == pytest.approx(
        expected.calibration.mean, abs=1e-3
    )
    assert (fields["fit"]["data"]["n"], fields["fit"]["beta"]) == (
        150,
        pytest.approx(expected.beta, abs=1e-3),
    )
    assert "Harmonic mean" in CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
