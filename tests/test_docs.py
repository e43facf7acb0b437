"""The manual's links, and its examples run as written. calibration.md has its own tests, against a closed form."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import circpc_core as cpc
from circpc_core.cli import cli

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
# Serving and installing are tested on their own.
COMMAND = r"circpc (?:prior|read|fit|compare|learning-rate|two-sources|export) "


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


def commands(page):
    in_blocks = re.findall(rf"^{COMMAND}.*", "".join(blocks(page, "sh")), re.M)
    return in_blocks + re.findall(rf"`({COMMAND}\S+\.csv[^`]*)`", page.read_text("utf-8"))


@pytest.fixture(autouse=True)
def files_that_the_manual_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(1)

    def angles(name, **others):
        return pd.DataFrame({name: np.degrees(rng.vonmises(1, 4, 60)).round(1) % 360, **others})

    for name in ("headings", "wind", "field", "lab", "ants", "pigeons", "reference", "cheap"):
        angles("bearing").to_csv(f"{name}.csv", index=False)
    angles("bearing", vane=["reference", "cheap"] * 30).to_csv("vanes.csv", index=False)
    angles("bearing", birds=rng.integers(1, 9, 60)).to_csv("tally.csv", index=False)
    angles("Wind Dir", Temp=4.5).to_csv("station.txt", sep="\t", index=False)
    (angles("strike") % 180).to_excel("faults.xlsx", sheet_name="North", index=False)
    starts = pd.date_range("2021-03-01", periods=60, freq="431min", tz="UTC")
    kinds = {"type": ["animal", "animal", "human"] * 20, "species": ["fox", "hare"] * 30}
    pd.DataFrame({"start": starts, **kinds}).to_csv("camera.csv", index=False)
    for name in ("maze", "births", "kerinci", "periwinkles", "fractures", "turtles"):
        shutil.copy(ROOT / f"circpc_core/data/example_files/{name}.csv", ".")
    shutil.copy(ROOT / "tests/project/fixtures/version-1.json", "study.json")
    Path("later.csv").write_bytes(cpc.load_project("study.json").data)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("command", [command for page in PAGES for command in commands(page)])
def test_the_commands_run(command):
    done = CliRunner().invoke(cli, shlex.split(command, comments=True)[1:], catch_exceptions=False)
    assert done.exit_code == 0
    assert re.search(r"\d", done.stdout)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") and page.name != "calibration.md"],
    ids=lambda page: page.name,
)
def test_the_python_examples_run(page):
    names = {"cpc": cpc}
    exec("\n".join(blocks(page, "python")), names)
    if "fit" in names:
        assert names["fit"].concentration.mean == pytest.approx(1.77, abs=0.02)
