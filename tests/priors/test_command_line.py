import json
import math
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import circpc_core as cpc
from circpc_core.cli import cli
from circpc_core.cli.inputs import FileArgument, Given, shared_options
from circpc_core.cli.options import with_groups

PROJECT = Path(__file__).parents[1] / "project/fixtures/version-1.json"


def prior(options):
    return CliRunner().invoke(cli, ["prior", *options.split()], catch_exceptions=False).stdout


def inputs(*arguments):
    """What a command receives, and what it will warn of."""
    app, received = typer.Typer(), []

    @app.command()
    @with_groups(given=shared_options)
    def command(given: Given, file: FileArgument = None):
        sample = given.sample(file)
        received.extend([sample, given.priors(sample), " ".join(given.warnings)])

    CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return received


@pytest.fixture
def angles(tmp_path):
    (path := tmp_path / "angles.csv").write_text("degrees\n10.3\n31.7\n22.9\n351.2\n")
    return path


def test_prior_gives_the_numbers_of_the_api():
    result = json.loads(prior("--base point-mass --scale spread --u pi/2 --at 0,2 --quantiles 0.1,1 --json"))
    same = cpc.pc_prior(base="point-mass", scale="spread", u=math.pi / 2)
    assert (result["rate"], result["boundary_mass"]) == (same.rate, same.boundary_mass)
    assert (result["density"], result["cdf"]) == (same.pdf([0, 2]).tolist(), same.cdf([0, 2]).tolist())
    assert result["quantiles"] == [0, None]
    assert json.loads(prior("--rate 2 --json"))["achieved_alpha"] == cpc.pc_prior(rate=2).achieved_alpha
    assert "half the observations span more than 6 h" in prior("--scale arc --share 0.5 --u 90 --unit hours")
    assert prior("--prior brms --export stan").strip() == cpc.stan_code(cpc.gamma_prior()).strip()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--alpha 0.5,1", "between 0 and 1"),
        ("--base uniform,pointmass", "Unknown base"),
        ("--family von-mises,cauchy", "Unknown family"),
        ("--family wrapped-cauchy --base point-mass", "Choose one of: uniform"),
        ("--alpha 0.1,0.2", "compare"),
        ("--rate 0", "rate"),
        ("--rate 1 --alpha 0.2", "one of them"),
        ("--share 0.5", "--scale arc"),
        ("--prior gamma:2", "SHAPE,RATE"),
        ("--prior gamma --u 0.3", "PC prior"),
        ("--prior gamma --family cardioid", "beta"),
        ("--direction 90", "--direction-arc"),
        ("--quantiles 5", "0.05"),
    ],
)
def test_mistakes_are_refused(options, cause):
    with pytest.raises(cpc.InputError, match=cause):
        prior(options)


def test_every_valid_mix_in_order(angles):
    _, priors, said = inputs(
        angles, "--family=cardioid,von-mises", "--base=uniform,point-mass", "--alpha=0.2,0.9"
    )
    assert [(p.family.name, p.base.name, p.statement.alpha) for p in priors] == [
        ("cardioid", "uniform", 0.2),
        *(("von-mises", base, alpha) for base in ("uniform", "point-mass") for alpha in (0.2, 0.9)),
    ]
    assert said.count("Skipped") == 1


def test_other_priors_and_a_direction_in_the_datas_unit(angles):
    options = "--prior pc --prior log-normal:1,2 --prior beta(2,3) --direction 100 --direction-arc 50"
    _, priors, _ = inputs(angles, "--unit=gradians", *options.split())
    assert [p.label for p in priors[1:]] == ["log-normal(1, 2) on κ", "beta(2, 3) on ψ"]
    assert (priors[2].direction.mean, priors[2].direction.arc()) == pytest.approx((math.pi / 2, math.pi / 4))


def test_a_project_supplies_what_options_leave_out():
    sample, priors, _ = inputs("--project", PROJECT)
    assert (sample.n, priors) == (4, [cpc.load_project(PROJECT).prior()])
    sample, (changed,), _ = inputs("--project", PROJECT, "--alpha=0.3", "--where=site=b")
    assert (sample.n, changed.label) == (1, "point mass base, P(80% arc > 8 h) = 0.3")
    with pytest.raises(cpc.InputError, match="no data"):
        inputs()
