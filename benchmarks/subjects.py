"""The two-level model: how its cost grows with the subjects, and quadrature against Stan."""

from dataclasses import replace
from functools import partial

import numpy as np

import circpc_core as cpc
from benchmarks.data import on_subjects, recorded
from benchmarks.timing import Row, best_in_turns, faster, times

_RNG = np.random.default_rng()
# The family, and the rounding in degrees.
_KINDS = {
    "von Mises": ("von-mises", 0),
    "von Mises, to 10°": ("von-mises", 10),
    "wrapped Cauchy": ("wrapped-cauchy", 0),
}


def _study(subjects: int, angles: int, width: float) -> cpc.Sample:
    codes = np.repeat(np.arange(subjects), angles)
    own = _RNG.vonmises(_RNG.uniform(-3, 3), _RNG.uniform(2, 10), subjects)
    turns = _RNG.vonmises(0, 6, len(codes))
    return on_subjects(recorded(own[codes] + turns, np.radians(width)), codes)


def _answer(sample: cpc.Sample, family: str, engine: str = "exact") -> None:
    fit = cpc.fit(replace(sample), cpc.pc_prior(family), engine)
    _ = fit.explain(checked=False), fit.summary(), fit.scores


def run() -> list[Row]:
    rows = []
    for title, (family, width) in _KINDS.items():
        many, some, few = (_study(*size, width) for size in ((1000, 100), (100, 100), (20, 20)))
        growth = best_in_turns(3, *(partial(_answer, own, family) for own in (many, some)))
        engines = best_in_turns(2, *(partial(_answer, few, family, engine) for engine in ("exact", "stan")))
        rows += [
            (f"1,000 subjects × 100 angles, against 100 × 100: {title}", times(*growth), "10×"),
            (f"20 subjects × 20 angles, exact against Stan: {title}", faster(*engines), "1×"),
        ]
    return rows
