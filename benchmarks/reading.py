"""A million-row CSV file: from bytes to a sample, against `pandas.read_csv` alone."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.timing import Row, best_in_turns
from circpc_core.data.reader import read

ROWS = 1_000_000


def _files() -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    rng = np.random.default_rng(1)
    radians = rng.vonmises(1.0, 2.0, ROWS) % (2 * np.pi)
    speeds = rng.gamma(2.0, 2.0, ROWS).round(1)
    tens = np.where(speeds == 0, 0, np.degrees(radians).round(-1)).astype(int)
    seconds = np.sort(rng.integers(16 * 10**8, 17 * 10**8, ROWS)).astype("datetime64[s]")
    station = pd.DataFrame({"time": seconds.astype(str), "wind_dir": tens, "wind_speed": speeds})
    station.loc[rng.random(ROWS) < 0.01, "wind_dir"] = 999
    yield "radians in full", pd.DataFrame({"direction": radians}), {}
    yield "degrees to one decimal", pd.DataFrame({"direction": np.degrees(radians).round(1)}), {}
    yield "a weather station, with calms and codes", station, {}
    yield "timestamps", station, {"column": "time"}
    sites = rng.choice([f"site {i}" for i in range(30)], ROWS)
    survey = {"id": np.arange(ROWS), "site": sites, "bearing": np.degrees(radians).round(1)}
    yield "a survey, with row numbers and sites", pd.DataFrame(survey), {}


def _read_csv(content: bytes) -> None:
    pd.read_csv(io.BytesIO(content))


def run() -> list[Row]:
    rows = []
    for title, frame, choices in _files():
        content = frame.to_csv(index=False).encode()
        ours, theirs = best_in_turns(5, partial(read, content, **choices), partial(_read_csv, content))
        rows.append((f"Read a million rows: {title}", f"{ours / theirs:.1f}× pandas.read_csv", "at most 2×"))
    return rows
