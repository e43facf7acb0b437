import os
import socket

import pandas as pd
import pytest
import xarray
from pytest import approx

import circpc_core as cpc
from circpc_core.data.examples import EXAMPLES


@pytest.fixture(autouse=True)
def examples(tmp_path):
    for example in EXAMPLES.values():
        (tmp_path / example.file_name).write_bytes(example.content())


def test_fit_gives_the_librarys_numbers_and_saves_its_draws(circpc, wind, tmp_path):
    found = circpc("fit", "wind.csv", "--seed", 3, "--checks", "--power-scaling", "--draws", "d.nc", "--json")
    fit = cpc.fit(wind, seed=3)
    for field in ("direction", "concentration", "elpd_loo", "waic", "log_evidence", "log_bayes_factor"):
        assert found[field] == approx(fit.to_dict()[field])
    assert (found["engine"], found["diagnostics"]["chains"]) == ("stan", 4)
    assert found["serial_dependence"]["direction"]["width"] > found["direction"]["width"]
    assert found["suggestion"]["model"] == "wrapped-cauchy"
    assert found["power_scaling"]["concentration"]["prior"] < 0.05
    with xarray.open_datatree(tmp_path / "d.nc") as tree:
        assert tree.posterior["concentration"].shape == (4, 1000)
        assert tree.log_likelihood["angle"].shape == (4, 1000, 310)


def test_results_are_in_the_datas_own_unit(circpc, tmp_path):
    done = circpc("fit", "icu.csv", "--engine", "exact", "--draws", "d.csv")
    assert "The mean time is about 17:15" in done.stdout
    assert pd.read_csv(tmp_path / "d.csv").direction.mean() == approx(17.26, abs=0.05)


def test_compare_keeps_the_order_given_and_ranks_families(circpc):
    found = circpc(
        "compare",
        "wind.csv",
        "--base",
        "uniform,point-mass",
        "--alpha",
        "0.3,0.6",
        "--engine",
        "exact",
        "--json",
    )
    order = [(model["prior"]["base"], model["prior"]["alpha"]) for model in found["models"]]
    assert order == [("uniform", 0.3), ("uniform", 0.6), ("point-mass", 0.3), ("point-mass", 0.6)]
    assert max(model["elpd_diff"] for model in found["models"]) == 0
    assert (
        "wrapped Cauchy predicts clearly best"
        in circpc("compare", "wind.csv", "--all-families", "--engine", "exact").stdout
    )


def test_groups_come_with_contrasts_and_sharing(circpc):
    found = circpc("fit", "pigeons.csv", "--by", "treatment", "--json")
    assert {label: group["data"]["n"] for label, group in found["groups"].items()} == {
        "c": 41,
        "on": 27,
        "v1": 40,
    }
    assert [(c["first"], c["second"]) for c in found["contrasts"]] == [("c", "on"), ("c", "v1"), ("on", "v1")]
    assert len(found["sharing"]["models"]) == 4


def test_what_is_undefined_is_null(circpc, tmp_path):
    (tmp_path / "one.csv").write_text("direction_deg\n45\n")
    found = circpc("fit", "one.csv", "--engine", "exact", "--json")
    assert (found["concentration"]["mean"], found["elpd_loo_se"]) == (None, None)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing.csv"], "missing.csv"),
        (["wind.csv", "--alpha", "0"], "alpha"),
        (["wind.csv", "--modes", "2", "--engine", "exact"], "Stan"),
        (["wind.csv", "--draws", "wind.csv"], "overwrite"),
        (["wind.csv", "--engine", "exact", "--report", "nowhere/r.html"], "Could not write"),
    ],
)
def test_bad_input_exits_with_2_and_a_cause(circpc, arguments, words):
    done = circpc("fit", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


def test_a_stan_failure_points_to_the_exact_engine(circpc):
    done = circpc("fit", "wind.csv", env=os.environ | {"CIRCPC_CACHE": "with space"})
    assert done.returncode == 1
    assert "CIRCPC_CACHE" in done.stderr
    assert "--engine exact" in done.stderr


def test_a_port_in_use_is_named(circpc):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = circpc("app", "--port", taken.getsockname()[1])
    assert done.returncode == 2
    assert "--port" in done.stderr
