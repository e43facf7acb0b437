"""How work grows with the data: a page's rerun should not, and a feature no faster than the data do."""

import asyncio
import statistics
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import circpc_core as cpc
from benchmarks.browser import served_app
from benchmarks.data import KINDS, csv_file
from benchmarks.features import FEATURES
from benchmarks.timing import Row, best_of, times
from benchmarks.visitor import visiting

_PAGES = (
    "",
    "data",
    "fit",
    "sensitivity",
    "checks",
    "report",
    "models",
    "groups",
    "learning-rate",
    "two-sources",
)


async def _reruns(url: str, content: bytes) -> dict[str, float]:
    """Each page's median rerun, once its results are there."""
    seconds = {}
    async with visiting(url, "data") as visitor:
        await visitor.upload("angles.csv", content)
        await visitor.choose("Groups", "site")
        for page in _PAGES:
            await visitor.open(page)
            await visitor.wait_for_jobs()
            seconds[page or "prior"] = statistics.median([await visitor.rerun() for _ in range(7)])
    return seconds


def _rerun_row() -> Row:
    pairs: dict[str, tuple[float, float]] = {}
    with served_app() as url:
        for kind in KINDS:
            small, large = (asyncio.run(_reruns(url, csv_file(kind, size))) for size in (300, 1_000_000))
            pairs |= {f"{page}, {kind}": (large[page], small[page]) for page in small}
    worst = max(pairs, key=lambda name: pairs[name][0] / pairs[name][1])
    return f"A page's rerun with a million angles, against 300 (worst: {worst})", times(*pairs[worst]), "2×"


def _peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _growth_rows() -> list[Row]:
    costs: dict[str, list[tuple[float, int]]] = {}
    for kind in KINDS:
        for size in (100_000, 1_000_000):
            sample = cpc.read(content := csv_file(kind, size), by="site")
            works: dict[str, Callable[[], object]] = {"Reading": partial(cpc.read, content)}
            for feature in FEATURES:
                # A fresh copy, so that nothing the sample has worked out is reused.
                own = partial(replace, sample, groups=sample.groups if feature.is_grouped else None)
                works[feature.name] = partial(lambda api, own: api(own()), feature.api, own)
            for name, work in works.items():
                once = best_of(1, work)
                seconds = once if once > 1 else min(once, best_of(4, work))
                costs.setdefault(f"{name}, {kind}", []).append((seconds, _peak_bytes(work)))
    rows = []
    for place, what in enumerate(("time", "memory")):
        ratios = {name: large[place] / small[place] for name, (small, large) in costs.items()}
        worst = max(ratios, key=ratios.__getitem__)
        figure = f"{ratios[worst]:.1f}× at worst, {statistics.median(ratios.values()):.1f}× median"
        rows.append((f"A million angles against 100,000: {what} (worst: {worst})", figure, "10×"))
    return rows


def run() -> list[Row]:
    return [_rerun_row(), *_growth_rows()]
