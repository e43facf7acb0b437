import json
import subprocess
import sys
from pathlib import Path

import pytest


def circpc(*arguments):
    return subprocess.run(
        [Path(sys.executable).parent / "circpc", *arguments], capture_output=True, text=True
    )


def test_read_reports_in_the_datas_unit(tmp_path):
    (file := tmp_path / "a.csv").write_text("site,dir\na,200\na,up\na,260\na,999\nb,10\n")
    result = json.loads(circpc("read", file, "--where", "site=a", "--label", "up=230", "--json").stdout)
    assert (result["n"], result["mean"]) == (3, pytest.approx(230))
    assert result["dropped"] == {"filtered out by site": 1, "out of range (999)": 1}
    refusal = circpc("read", file)
    assert refusal.returncode == 2
    assert "“up”" in refusal.stderr and "--label" in refusal.stderr
