"""Commands as whole processes, against importing the libraries that they cannot do without."""

import subprocess
import sys
from importlib.resources import files
from pathlib import Path

from benchmarks.timing import Row, best_of, times


def _process(*command: object) -> float:
    return best_of(
        7, lambda: subprocess.run([str(word) for word in command], capture_output=True, check=True)
    )


def run() -> list[Row]:
    circpc, wind = (
        Path(sys.executable).with_name("circpc"),
        files("circpc_core.data") / "example_files/wind.csv",
    )
    imports = _process(sys.executable, "-c", "import pandas, scipy.special, scipy.optimize")
    return [
        ("`circpc prior`, against the imports", times(_process(circpc, "prior"), imports), "1.5×"),
        (
            "`circpc fit --engine exact`, likewise",
            times(_process(circpc, "fit", wind, "--engine", "exact"), imports),
            "1.5×",
        ),
    ]
