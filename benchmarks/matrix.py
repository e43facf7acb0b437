"""Every feature on every path, at four sizes. Each cell is one run on each kind of data, and shows the slowest."""

import asyncio
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import circpc_core as cpc
from benchmarks.browser import served_app
from benchmarks.data import KINDS, csv_file
from benchmarks.features import FEATURES, Feature
from benchmarks.timing import CIRCPC, best_of, duration
from benchmarks.visitor import visiting

SIZES = (30, 300, 10_000, 1_000_000)
TITLES = ("Feature", "Path", *(f"{size:,} angles" for size in SIZES), "Slowest kind", "A million against 300")

_file = cache(csv_file)


def _api(feature: Feature | None, content: bytes) -> float:
    if feature is None:
        return best_of(1, lambda: cpc.read(content))
    return best_of(1, partial(feature.api, cpc.read(content, by="site" if feature.is_grouped else None)))


def _command(feature: Feature | None, content: bytes) -> float:
    words = [CIRCPC, *(feature.command if feature else "read").split()]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "angles.csv").write_bytes(content)
        return best_of(
            1, lambda: subprocess.run([*words, "angles.csv"], cwd=folder, capture_output=True, check=True)
        )


async def _page(url: str, feature: Feature | None, content: bytes) -> float:
    async with visiting(url, "data") as visitor:
        seconds = await visitor.upload("angles.csv", content)
        if feature and feature.is_grouped:
            await visitor.choose("Groups", "site")
        seconds = await feature.page(visitor) if feature else seconds
        if visitor.errors:
            raise RuntimeError(visitor.errors)
        return seconds


def _cells(seconds: Callable[[bytes], float]) -> list[str]:
    times = {kind: [seconds(_file(kind, size)) for size in SIZES] for kind in KINDS}
    worst = [max(column) for column in zip(*times.values(), strict=True)]
    return [
        *map(duration, worst),
        max(times, key=lambda kind: sum(times[kind])),
        f"{worst[-1] / worst[1]:.1f}×",
    ]


def run() -> Iterator[tuple[str, ...]]:
    # Libraries are loaded once, and that is no feature's cost.
    for loading in FEATURES[:-1]:
        _api(loading, csv_file("diffuse", 30))
    with served_app() as url:
        paths = {"API": _api, "Command": _command, "Page": lambda *what: asyncio.run(_page(url, *what))}
        for feature in (None, *FEATURES):
            for path, seconds in paths.items():
                yield (feature.name if feature else "Reading", path, *_cells(partial(seconds, feature)))
