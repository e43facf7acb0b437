"""Commands as whole processes, against importing the libraries that they cannot do without."""

import subprocess
import sys
from functools import partial
from importlib.resources import files
from pathlib import Path

from benchmarks.timing import Row, best_of, times


def _best_times(*commands: list[str]) -> list[float]:
    """They take turns, so that a busy spell on the machine falls on all of them."""
    runs = [partial(subprocess.run, command, capture_output=True, check=True) for command in commands]
    rounds = [[best_of(1, run) for run in runs] for _ in range(7)]
    return [min(seconds) for seconds in zip(*rounds, strict=True)]


def run() -> list[Row]:
    circpc = str(Path(sys.executable).with_name("circpc"))
    wind = str(files("circpc_core.data") / "example_files/wind.csv")
    imports, prior, fit = _best_times(
        [sys.executable, "-c", "import pandas, scipy.special, scipy.optimize"],
        [circpc, "prior"],
        [circpc, "fit", wind, "--engine", "exact"],
    )
    return [
        ("`circpc prior`, against the imports", times(prior, imports), "1.5×"),
        ("`circpc fit --engine exact`, likewise", times(fit, imports), "1.5×"),
    ]
