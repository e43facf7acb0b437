"""Results that no change of design may move. Never regenerate them: a wanted change is edited in by hand."""

import json
from importlib.resources import files
from pathlib import Path

import pytest
from typer.testing import CliRunner

from circpc_core.cli import cli

PINNED = json.loads(Path(__file__).with_name("numbers.json").read_text())


def lookup(fields, path):
    for key in path.split("."):
        fields = fields[int(key) if isinstance(fields, list) else key]
    return fields


@pytest.mark.parametrize("command", PINNED)
def test_the_command_gives_its_pinned_numbers(command, monkeypatch):
    monkeypatch.chdir(files("circpc_core.data") / "example_files")
    done = CliRunner().invoke(cli, [*command.split(), "--json"], catch_exceptions=False)
    found = {path: lookup(json.loads(done.stdout), path) for path in PINNED[command]}
    assert found == pytest.approx(PINNED[command], rel=1e-5, abs=1e-6)
