"""Every command works from a project's choices, and an option overrides one."""

import html
from dataclasses import replace

import pytest

import circpc_core as cpc
from circpc_core.data.examples import EXAMPLES
from circpc_core.data.options import ReadOptions
from circpc_core.project.choices import ModelChoices, RateChoices, SettingChoices, SourceChoices
from circpc_core.project.data_file import DataFile
from circpc_core.project.file import Project
from circpc_core.project.grid import Grid, Row
from circpc_core.project.sizes import Size


def holding(name):
    example = EXAMPLES[name]
    return Project(files={"main": DataFile(example.file_name, example.content(), example.options)})


def test_fit_takes_the_saved_model_and_settings(circpc, tmp_path):
    model, settings = ModelChoices("wrapped-cauchy", eta=0.7), SettingChoices("exact", level=0.8)
    replace(holding("icu"), model=model, settings=settings).save(tmp_path / "p.json")
    wanted = cpc.fit(cpc.load_example("icu"), cpc.pc_prior("wrapped-cauchy"), "exact", eta=0.7, level=0.8)
    assert circpc("fit", "--project", "p.json", "--json")["direction"] == wanted.to_dict()["direction"]
    found = circpc("fit", "--project", "p.json", "--family", "von-mises", "--eta", 1, "--json")
    assert (found["model"], found["eta"], found["level"]) == ("von Mises", 1, 0.8)


def test_compare_and_the_report_take_the_saved_grid_and_notes(circpc, tmp_path):
    grid = Grid({"von-mises": (Row("uniform", "circular-sd", 20.0, 0.5), Row("uniform"))})
    replace(holding("feldspar"), grid=grid, notes="From the quarry").save(tmp_path / "p.json")
    found = circpc("compare", "--project", "p.json", "--engine", "exact", "--json")
    doubled = cpc.pc_prior(scale="circular-sd", u=40)
    assert [own["prior"]["rate"] for own in found["models"]] == pytest.approx(
        [cpc.pc_prior().rate, doubled.rate]
    )
    assert any("Row 2" in warning for warning in found["warnings"])
    circpc("fit", "--project", "p.json", "--engine", "exact", "--report", "r.html")
    page = html.unescape((tmp_path / "r.html").read_text("utf-8"))
    assert ("P(SD > 20°)" in page, "From the quarry" in page) == (True, True)


def test_learning_rate_takes_the_saved_choices(circpc, tmp_path):
    replace(holding("pigeons"), learning_rate=RateChoices(hold_out="group", group="c")).save(
        tmp_path / "p.json"
    )
    wanted = cpc.learn_rate(cpc.load_example("pigeons"), held_out_group="c")
    assert circpc("learning-rate", "--project", "p.json", "--json")["eta"] == wanted.to_dict()["eta"]
    found = circpc("learning-rate", "--project", "p.json", "--split", "random", "--splits", 1, "--json")
    assert found["split"]["kind"] == "random"


def test_two_sources_takes_the_saved_files_each_in_its_own_unit(circpc, tmp_path):
    files = {
        "trusted": DataFile("a.csv", b"a\n340\n345\n350\n355\n2\n331", ReadOptions(unit="degrees")),
        "suspect": DataFile("b.csv", b"b\n6.1\n6.2\n0.1\n5.9\n6.0\n0.2", ReadOptions(unit="radians")),
    }
    project = replace(holding("feldspar"), two_sources=SourceChoices("files", offset_kappa=30, rate=0.5))
    replace(project, files=project.files | files).save(tmp_path / "p.json")
    wanted = cpc.two_sources(files["trusted"].read(), files["suspect"].read(), 30, eta=0.5).to_dict()
    found = circpc("two-sources", "--project", "p.json", "--report", "r.html", "--json")
    assert (found["direction"], round(found["direction"]["mean"], -1)) == (wanted["direction"], 350)
    assert "<h2>Two sources" in (tmp_path / "r.html").read_text("utf-8")
    assert circpc("two-sources", "--project", "p.json", "--gamma", 0.2, "--json")["method"] == "gamma"


def test_options_state_priors_on_effects_over_the_projects(circpc, tmp_path):
    sizes = (Size("turn", 10, 0.3), Size("turn", 20, 0.4, ("target",)))
    replace(holding("maze"), model=ModelChoices(mean=(("maze",),), sizes=sizes)).save(tmp_path / "p.json")
    export = ("export", "--project", "p.json", "--to", "methods", "--json")
    typed = ("--mean", "maze,target", "--turn-u", "MAZE=35", "--concentration", "maze", "--ratio-u", 3)
    text = circpc(*export, *typed)["export"]
    assert "30% chance that maze turns the mean direction by more than 35°" in text
    assert "40% chance that target turns the mean direction by more than 20°" in text
    assert "50% chance that maze multiplies or divides the concentration by more than 3" in text
    assert (
        "P(σ > 0.3) = 0.1"
        in circpc(*export, "--mean", "none", "--modes", "any", "--bend-u", 0.3, "--bend-alpha", 0.1)["export"]
    )
    assert (
        "more than 10 degrees"
        in circpc("prior", "--project", "p.json", "--export", "brms", "--json")["export"]
    )
