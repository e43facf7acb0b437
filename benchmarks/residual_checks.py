"""How often a regression's checks fail on simulated studies. It takes their number and a seed."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

import circpc_core as cpc
from circpc_core.analysis.fit import Fit


def study(
    rng: np.random.Generator,
    n: int = 120,
    bend: float = 0.0,
    fan: float = 0.0,
    subjects: int = 0,
    persistence: float = 0.0,
    step: float = 0.0,
    spread: Sequence[str] = (),
    kappa: float = 6.0,
) -> Fit:
    """A slope and a factor turn the direction. `bend` and `fan` are a curve and a spread that follow x."""
    x, side, noise = rng.normal(size=n), rng.integers(2, size=n), rng.normal(size=n)
    for row in range(1, n):
        noise[row] = persistence * noise[row - 1] + np.sqrt(1 - persistence**2) * noise[row]
    errors = noise / np.sqrt(kappa) if persistence else rng.vonmises(0, kappa * np.exp(fan * x))
    animal = np.arange(n) % (subjects or 1)
    own = rng.vonmises(0, 5, subjects or 1)[animal]
    degrees = np.degrees(own + 2 * np.arctan(0.4 * x) + 0.6 * side + bend * x**2 + errors)
    table = pd.DataFrame(
        {"heading_deg": degrees % 360, "x": x, "side": np.array(["a", "b"])[side], "animal": animal}
    )
    table["heading_deg"] = (table.heading_deg / step).round() * step % 360 if step else table.heading_deg
    design: dict[str, Any] = {
        "subject": "animal" if subjects else "none",
        "series": "rows" if persistence else "none",
    }
    data = cpc.read(table, column="heading_deg", unit="degrees", axial=False, zero="north", **design)
    return cpc.fit(data, engine="quick", mean=["x", "side"], concentration=list(spread))


DESIGNS: dict[str, dict[str, Any]] = {
    "true": {},
    "true, 30 angles": {"n": 30},
    "true, rounded to 22.5°": {"step": 22.5},
    "true, 12 subjects": {"subjects": 12},
    "true, a series": {"persistence": 0.7},
    "true, the spread follows x": {"fan": 0.7, "spread": ["x"]},
    "a curve in x is left out": {"bend": 0.3},
    "the spread's change is left out": {"fan": 0.7},
}


def main(studies: int = 50, seed: int = 1) -> None:
    for index, (name, design) in enumerate(DESIGNS.items()):
        rngs = (np.random.default_rng([seed, index, own]) for own in range(studies))
        fails = pd.DataFrame(cpc.check(study(rng, **design)).table.outcome == "fails" for rng in rngs)
        shares = ", ".join(f"{check} {share:.0%}" for check, share in fails.mean().items() if share)
        print(f"{name}: any {fails.any(axis=1).mean():.0%}. {shares}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
