"""A full class on one server, on loopback: forty visitors move sliders while ten more upload and fit.

A response is timed from the request leaving a visitor to the last of its page arriving.
"""

import asyncio
import itertools
import json
import re
import sys
import tempfile
import time
import zlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil

from benchmarks.browser import served_app
from benchmarks.data import KINDS, csv_file
from benchmarks.timing import Row, duration, times
from benchmarks.visitor import Visitor, fetch, visiting

SLIDERS, UPLOADERS, SECONDS = 40, 10, 300
# Where the visitors' sliders are: the Prior page under several settings, and lessons.
_PLACES = (
    "?",
    "?base=point-mass",
    "?scale=arc&u=120",
    "?family=wrapped-cauchy&scale=circular-sd&u=60",
    "?base=point-mass&scale=spread&u=1.5",
    "lesson-1",
    "lesson-5",
    "lesson-8",
)
# How long the server keeps a departed visitor's session, cut from two minutes so that many come and go.
_KEPT_FOR = 20


@dataclass
class Record:
    moves: list[float] = field(default_factory=list)
    pages: list[float] = field(default_factory=list)
    stan_waits: list[float] = field(default_factory=list)
    longest_queue: int = 0
    faults: list[str] = field(default_factory=list)
    # The server's resident memory in MB, once a second.
    memory: list[float] = field(default_factory=list)


def _prior_mover(
    visitor: Visitor, record: Record, rng: np.random.Generator
) -> Callable[[], Awaitable[float]]:
    stops: dict[str, list[float]] = {}
    serials = itertools.count(1)

    async def move() -> float:
        (panel,) = visitor.elements("bidi_component")
        head, packed = panel.bytes.split(b"\n", 1)
        held = json.loads(head)["sliders"]
        for name in [name for name in held if name not in stops]:
            unpacker = zlib.decompressobj()
            stops[name] = [frame[name] for frame in json.loads(unpacker.decompress(packed))]
            packed = unpacker.unused_data
        name = str(rng.choice(list(stops)))
        value = float(rng.choice(stops[name]))
        change = {name: value, "serial": next(serials), "held": list(held.values())}
        seconds = await visitor.trigger(panel, "change", change)
        if not np.isclose(float(visitor.query.get(name, 0.5)), value):
            record.faults.append(f"A visitor set {name} to {value} and was shown {visitor.query}.")
        return seconds

    return move


def _lesson_mover(visitor: Visitor, _: Record, rng: np.random.Generator) -> Callable[[], Awaitable[float]]:
    def move() -> Awaitable[float]:
        sliders = visitor.elements("slider")
        slider = sliders[rng.integers(len(sliders))]
        return visitor.set(slider, string_array_value={"data": [rng.choice(slider.options)]})

    return move


async def _move_sliders(url: str, number: int, until: float, record: Record, pause: float = 1.0) -> None:
    rng, place = np.random.default_rng(), _PLACES[number % len(_PLACES)]
    await asyncio.sleep(5 * pause * rng.random())
    async with visiting(url, place) as visitor:
        move = (_lesson_mover if place.startswith("lesson") else _prior_mover)(visitor, record, rng)
        while time.monotonic() < until:
            record.moves.append(seconds := await move())
            record.faults += visitor.errors
            if "visitor-" in visitor.text:
                record.faults.append("A visitor with no data was shown someone's file.")
            await asyncio.sleep(max(0, pause * rng.uniform(0.5, 1.5) - seconds))


async def _upload_and_fit(url: str, number: int, until: float, record: Record) -> None:
    """One visitor after another, each with a file of their own, who reads the result and leaves."""
    rng = np.random.default_rng()
    await asyncio.sleep(10 * rng.random())
    for turn in itertools.count():
        name, size = f"visitor-{number}-{turn}.csv", int(np.exp(rng.uniform(np.log(30), np.log(10_000))))
        async with visiting(url, "data") as visitor:
            record.pages.append(await visitor.upload(name, csv_file(str(rng.choice(list(KINDS))), size)))
            await asyncio.sleep(3)
            start = time.monotonic()
            record.pages.append(await visitor.open("fit"))
            places = re.findall(r"with (\d+) ahead", " ".join(await visitor.wait_for_jobs()))
            record.stan_waits.append(time.monotonic() - start)
            record.longest_queue = max([record.longest_queue, *map(int, places)])
            record.faults += visitor.errors
            files = set(re.findall(r"visitor-[\d-]+\.csv", visitor.text))
            if (
                files != {name}
                or f"{size:,} used" not in visitor.text
                or "Stan's diagnostics" not in visitor.text
            ):
                record.faults.append(f"The owner of {name} was shown: {visitor.text[:300]}")
            await asyncio.sleep(min(rng.uniform(15, 35), max(0, until - time.monotonic())))
        if time.monotonic() >= until:
            return


async def _watch_memory(server: psutil.Process, until: float, record: Record) -> None:
    while time.monotonic() < until:
        record.memory.append(server.memory_info().rss / 2**20)
        await asyncio.sleep(1)


async def alone(url: str, seconds: float) -> Record:
    """The same moves, by one visitor at a time."""
    record = Record()
    for number in range(len(_PLACES)):
        await _move_sliders(url, number, time.monotonic() + seconds / len(_PLACES), record, pause=0.15)
    return record


async def together(url: str, server: psutil.Process, sliders: int, uploaders: int, seconds: float) -> Record:
    record, until = Record(), time.monotonic() + seconds
    await asyncio.gather(
        _watch_memory(server, until, record),
        *(_move_sliders(url, number, until, record) for number in range(sliders)),
        *(_upload_and_fit(url, number, until, record) for number in range(uploaders)),
    )
    return record


def holds_uploads(url: str) -> bool:
    return "UploadedFileManager" in fetch(url, "/_stcore/metrics?families=cache_memory_bytes").text


def _percentile(seconds: list[float], level: float = 95) -> float:
    return float(np.percentile(seconds, level))


def run() -> list[Row]:
    # Each has a fresh server, so that the class finds nothing that the lone visitor left in a cache.
    with served_app() as url:
        lone = asyncio.run(alone(url, 40))
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        with served_app(log, TMPDIR=folder, STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL=str(_KEPT_FOR)) as url:
            (server,) = psutil.Process().children()
            full = asyncio.run(together(url, server, SLIDERS, UPLOADERS, SECONDS))
            time.sleep(_KEPT_FOR)
            left = len([*server.children(), *Path(folder).rglob("circpc-*")]) + holds_uploads(url)
        log.seek(0)
        faults = lone.faults + full.faults + re.findall(r".*(?:Error|Traceback).*", log.read().decode())
    for fault in faults[:10]:
        print(fault, file=sys.stderr)
    memory = " → ".join(f"{np.max(part):.0f}" for part in np.array_split(full.memory, 5))
    return [
        ("Class: slider moves; uploads fitted in Stan", f"{len(full.moves):,}; {len(full.stan_waits)}", ""),
        ("Class: errors, or sights of another's data", str(len(faults)), "0"),
        (
            "Class: 95th percentile of all responses, against a lone visitor's",
            times(_percentile(full.moves + full.pages), _percentile(lone.moves)),
            "5×",
        ),
        (
            "Class: median slider response, likewise",
            times(*(_percentile(r.moves, 50) for r in (full, lone))),
            "",
        ),
        (
            "Class: from opening Fit to Stan's result",
            f"{duration(_percentile(full.stan_waits, 50))} median, {duration(max(full.stan_waits))} at worst, "
            f"with up to {full.longest_queue} ahead",
            "",
        ),
        ("Class: the server's peak memory in each fifth", f"{memory} MB", "levels off"),
        ("Class: processes, files and uploads left afterwards", str(left), "0"),
    ]
