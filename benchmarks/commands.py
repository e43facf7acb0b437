"""Commands as whole processes, against importing the libraries that they cannot do without."""

import subprocess
import sys
from functools import partial
from importlib.resources import files

from benchmarks.timing import CIRCPC, Row, best_in_turns, times


def run() -> list[Row]:
    wind = str(files("circpc_core.data") / "example_files/wind.csv")
    commands = (
        [sys.executable, "-c", "import pandas, scipy.special, scipy.optimize"],
        [CIRCPC, "prior"],
        [CIRCPC, "fit", wind, "--engine", "exact"],
    )
    runs = (partial(subprocess.run, command, capture_output=True, check=True) for command in commands)
    imports, prior, fit = best_in_turns(7, *runs)
    return [
        ("`circpc prior`, against the imports", times(prior, imports), "1.5×"),
        ("`circpc fit --engine exact`, likewise", times(fit, imports), "1.5×"),
    ]
