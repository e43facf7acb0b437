"""How often a fit names a term that it leaves out, with and without one: `python -m benchmarks.effects [STUDIES]`."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import circpc_core as cpc
from circpc_core.angles import Floats

Angles = Callable[[pd.DataFrame, np.random.Generator], Floats]


def _drifting(rows: int, rng: np.random.Generator) -> Floats:
    return np.convolve(rng.normal(size=rows + 39), 0.85 ** np.arange(40), "valid")


def _plain(turn: str = "0 * dose", kappa: str = "3 + 0 * dose") -> Angles:
    return lambda table, rng: rng.vonmises(
        table.eval(turn).to_numpy(float), table.eval(kappa).to_numpy(float)
    )


def _by_animal(table: pd.DataFrame, rng: np.random.Generator) -> Floats:
    table["animal"] = np.arange(len(table)) // 10
    table["dose"], table["line"] = (table[name].to_numpy()[table.animal * 10] for name in ("dose", "line"))
    return rng.vonmises(rng.vonmises(0, 3, len(table))[table.animal], 6)


def _series(table: pd.DataFrame, rng: np.random.Generator) -> Floats:
    table["dose"] = _drifting(len(table), rng)
    return 0.3 * _drifting(len(table), rng)


def _with_sector(table: pd.DataFrame, rng: np.random.Generator) -> Floats:
    angles = rng.vonmises(0, 1, len(table))
    table["side"], table["drift"] = (
        np.where(angles > 0, "right", "left"),
        np.sin(angles) * np.exp(table.dose / 3),
    )
    return angles


# Each study's rows, its angles, the terms that are fitted, and the term that should be named.
STUDIES: dict[str, tuple[int, Angles, str | None, str | None]] = {
    "No effect, 25 rows": (25, _plain(), None, None),
    "No effect, 150 rows": (150, _plain(), None, None),
    "Uniform angles": (60, _plain(kappa="0 * mass"), None, None),
    "Only the concentration differs": (60, _plain(kappa="1 + 9 * (line == 'a')"), None, None),
    "Subjects differ, columns are theirs": (150, _by_animal, None, None),
    "A series beside a drifting column": (150, _series, None, None),
    "Columns worked out from the angle": (100, _with_sector, None, None),
    "The right regression": (80, _plain("0.4 * dose + 0.5 * (line == 'a')"), "dose,line", None),
    "45° across 2 SDs, 60 rows": (60, _plain("0.39 * dose"), None, "dose"),
    "One line points the other way": (60, _plain("3.14 * (line == 'a')"), None, "line"),
    "An interaction": (80, _plain("0.8 * dose * (line == 'a')"), "dose,line", "dose:line"),
}


def named(study: str, rng: np.random.Generator) -> str | None:
    rows, angles, terms, _ = STUDIES[study]
    table = pd.DataFrame({"dose": rng.normal(size=rows), "mass": rng.lognormal(size=rows)})
    table["line"], table["hour"] = rng.choice(["a", "b", "c"], rows), rng.uniform(0, 24, rows)
    table["bearing"] = np.degrees(angles(table, rng) + 2) % 360
    design: dict[str, Any] = {
        "subject": "animal" if "animal" in table else "none",
        "series": "rows" if angles is _series else "none",
    }
    data = cpc.read(table, column="bearing", unit="degrees", axial=False, **design)
    found = cpc.fit(data, engine="quick", mean=terms).omitted
    return found.column if found else None


if __name__ == "__main__":
    count, generator = int(sys.argv[1]) if len(sys.argv) > 1 else 200, np.random.default_rng(2027)
    for title, (*_, wanted) in STUDIES.items():
        found = [named(title, generator) for _ in range(count)]
        share = np.mean([own == wanted if wanted else own is not None for own in found])
        print(f"{title:38} {'found' if wanted else 'false alarm'} {share:.1%}", flush=True)
