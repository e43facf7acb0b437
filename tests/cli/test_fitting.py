import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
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
    assert found["direction"]["width"] > 1.3 * found["if_independent"]["direction"]["width"]
    assert found["suggestion"]["model"] == "any"
    assert found["power_scaling"]["concentration"]["prior"] < 0.05
    with xarray.open_datatree(tmp_path / "d.nc") as tree:
        assert tree.posterior["concentration"].shape == (4, 1000)
        assert tree.log_likelihood["angle"].shape == (4, 1000, 310)


def test_results_are_in_the_datas_own_unit(circpc, tmp_path):
    done = circpc("fit", "icu.csv", "--engine", "exact", "--draws", "d.csv")
    assert "The mean time is about 17:15" in done.stdout
    draws = pd.read_csv(tmp_path / "d.csv")
    assert (draws.direction.mean(), set(draws.unit)) == (approx(17.26, abs=0.05), {"hours"})


def test_series_none_at_95_per_cent_gives_the_normal_approximations_arc(circpc, wind):
    found = circpc("fit", "wind.csv", "--engine", "exact", "--series", "none", "--level", 0.95, "--json")
    sd = (found["concentration"]["mean"] * wind.n * wind.mean_resultant_length) ** -0.5
    assert found["direction"]["width"] == approx(2 * 1.96 * sd, rel=0.01)
    assert (found["if_independent"], found["warnings"]) == (None, [])


@pytest.mark.parametrize(
    "command",
    [
        "compare pigeons.csv --by treatment --engine exact",
        "compare wind.csv --family cardioid,von-mises --u 0.7 --engine exact",
        "fit wind.csv --base point-mass --boundary condition --engine exact",
        "learning-rate ants.csv --zero north --held-out turtles.csv --splits 1",
    ],
)
def test_json_has_every_warning_of_the_text(circpc, command):
    said = re.findall("^Warning: (.*)", circpc(*command.split()).stderr, re.M)
    assert said == circpc(*command.split(), "--json")["warnings"]
    assert said or "learning-rate" in command


def test_mixtures_take_a_grid_of_priors(circpc):
    found = circpc("compare", "turtles.csv", "--modes", "opposed", "--alpha", "0.1,0.5", "--json")["models"]
    assert [(own["modes"], own["prior"]["alpha"]) for own in found] == [
        ("1", 0.1),
        ("1", 0.5),
        ("opposed", 0.1),
        ("opposed", 0.5),
    ]


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_draws_never_overwrite_the_data_under_another_name(circpc, tmp_path, link):
    link(tmp_path / "wind.csv", tmp_path / "draws.csv")
    for data, draws in (("wind.csv", "draws.csv"), ("draws.csv", "./wind.csv")):
        done = circpc("fit", data, "--engine", "exact", "--draws", draws)
        assert (done.returncode, "overwrite" in done.stderr) == (2, True)
    assert (tmp_path / "wind.csv").read_bytes() == EXAMPLES["wind"].content()


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGTERM])
def test_a_signal_stops_the_chains(tmp_path, ending):
    np.savetxt(
        tmp_path / "many.csv", np.random.default_rng(0).vonmises(0, 1, 3000), header="rad", comments=""
    )
    command = [Path(sys.executable).parent / "circpc", "fit", "many.csv", "--modes", "2"]
    default = partial(signal.signal, ending, signal.SIG_DFL)
    with psutil.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL, preexec_fn=default) as run:
        chains = []
        while not chains:
            assert run.poll() is None
            with suppress(psutil.Error):
                chains = [own for own in run.children() if "method=sample" in own.cmdline()]
            time.sleep(0.02)
        # A chain that is paused cannot end by finishing.
        chains[0].suspend()
        run.send_signal(ending)
        assert run.wait(60) == 128 + ending
    assert not psutil.wait_procs(chains, 10)[1]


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
    ranked = circpc("compare", "wind.csv", "--all-families", "--engine", "exact").stdout
    assert "curve predicts best, though the wrapped Cauchy cannot be told from it" in " ".join(ranked.split())


def test_groups_come_with_contrasts_and_sharing(circpc):
    found = circpc(
        "fit", "pigeons.csv", "--by", "treatment", "--checks", "--power-scaling", "--eta", 0.5, "--json"
    )
    assert {label: group["data"]["n"] for label, group in found["groups"].items()} == {
        "c": 41,
        "on": 27,
        "v1": 40,
    }
    assert [(c["first"], c["second"]) for c in found["contrasts"]] == [("c", "on"), ("c", "v1"), ("on", "v1")]
    assert len(found["sharing"]["models"]) == 4
    alone = circpc(
        "fit", "pigeons.csv", "--where", "treatment=on", "--checks", "--power-scaling", "--eta", 0.5, "--json"
    )
    for field in ("concentration", "checks", "direction_test", "power_scaling"):
        assert found["groups"]["on"][field] == alone[field]


def test_what_is_undefined_is_null(circpc, tmp_path):
    (tmp_path / "one.csv").write_text("direction_deg\n45\n")
    found = circpc("fit", "one.csv", "--engine", "exact", "--json")
    assert (found["concentration"]["mean"], found["elpd_loo_se"]) == (None, None)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing.csv"], "missing.csv"),
        (["wind.csv", "--alpha", "0"], "alpha"),
        (["wind.csv", "--modes", "2", "--engine", "exact"], "quick"),
        (["periwinkles.csv", "--modes", "2", "--mean", "distance"], "Fit one mode"),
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


def test_by_may_be_repeated_or_joined_by_commas(circpc, tmp_path):
    (tmp_path / "maze.csv").write_bytes(EXAMPLES["maze"].content())
    options = ["fit", "maze.csv", "--column", "error_deg", "--engine", "exact", "--json"]
    repeated, joined = (
        circpc(*options, "--by", "maze", "--by", "target"),
        circpc(*options, "--by", "maze,target"),
    )
    assert list(repeated["groups"]) == list(joined["groups"])
    assert [own["data"]["n"] for own in joined["groups"].values()] == [40] * 4
    assert "euclidean / standard" in joined["groups"]


def test_a_regression_gives_the_librarys_effects_predictions_and_drops(circpc):
    options = ["--mean", "distance", "--engine", "quick", "--turn-u", 30, "--drop", "each"]
    found = circpc("fit", "periwinkles.csv", *options, "--predict", "distance=10,200", "--json")
    fit = cpc.fit(cpc.load_example("periwinkles"), mean="distance", turn=cpc.turn_prior(30), engine="quick")
    assert found["effects"]["mean"]["distance"]["mean"] == approx(fit.effects.table["mean"].iloc[0])
    predicted = fit.predict({"distance": [10, 200]})
    assert [own["direction"]["mean"] for own in found["predictions"]] == approx(
        list(predicted.direction_mean)
    )
    assert ["outside the data" in own for own in found["warnings"]] == [True]
    assert found["dropped_terms"][0]["elpd_diff"] == approx(cpc.drop_terms(fit).elpd_diff[0])
    refused = circpc("fit", "periwinkles.csv", "--predict", "distance=10")
    assert (refused.returncode, "--mean" in refused.stderr) == (2, True)
