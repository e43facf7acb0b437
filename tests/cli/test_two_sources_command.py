import json
import sys

import numpy as np
import pandas as pd
import pytest

import circpc_core as cpc
from circpc_core.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    trusted, suspect = (
        pd.DataFrame({"heading": np.degrees(s.angles).round()}) for s in cpc.simulated_vanes()
    )
    monkeypatch.chdir(tmp_path)
    trusted.to_csv("a.csv", index=False)
    suspect.to_csv("b.csv", index=False)
    pd.concat([trusted.assign(vane="good"), suspect.assign(vane="cheap")]).to_csv("both.csv", index=False)

    def command(arguments):
        monkeypatch.setattr(
            sys, "argv", ["circpc", "two-sources", "--offset-kappa", "300", *arguments.split()]
        )
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return command


def test_two_files_two_groups_and_python_agree(run):
    wanted = cpc.two_sources(cpc.read("a.csv"), cpc.read("b.csv"), 300, method="gamma").to_dict()
    for sources in ("a.csv b.csv", "both.csv --by vane --trusted-group good --suspect-group cheap"):
        found = json.loads(run(f"{sources} --method gamma --json")[1])
        for field in ("direction", "offset", "gamma"):
            assert found[field] == pytest.approx(wanted[field])


def test_the_table_sets_the_fit_between_the_cut_and_bayes(run):
    code, table, _ = run("a.csv b.csv --eta 0.25")
    assert code == 0
    assert (
        table.index("Cut: trusted only") < table.index("η-SMI: η = 0.25") < table.index("Bayes: both in full")
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("a.csv b.csv --eta -1", "at least 0"),
        ("a.csv", "same data"),
        ("a.csv missing.csv", "In the suspect source"),
        ("both.csv --by vane --trusted-group good --suspect-group dear", "good, cheap"),
        ("both.csv --by vane --trusted-group good", "--suspect-group"),
    ],
)
def test_refusals(run, arguments, words):
    code, output, message = run(arguments)
    assert (code, output) == (2, "")
    assert all(word in message for word in words.split(", "))
