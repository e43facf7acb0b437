"""Timing, and rows for the table of results."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

CIRCPC = str(Path(sys.executable).with_name("circpc"))
# The work, what was measured, and the target.
Row = tuple[str, str, str]


def table_head(*titles: str) -> str:
    return f"| {' | '.join(titles)} |\n|" + " --- |" * len(titles)


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def best_of(repeats: int, work: Callable[[], object]) -> float:
    """The shortest of several runs, in seconds: other programs can only ever add to a time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def best_in_turns(repeats: int, *works: Callable[[], object]) -> list[float]:
    """They take turns, so that a busy spell on the machine falls on all of them."""
    rounds = [[best_of(1, work) for work in works] for _ in range(repeats)]
    return [min(seconds) for seconds in zip(*rounds, strict=True)]


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def faster(ours: float, baseline: float) -> str:
    ratio = baseline / ours
    return f"{ratio:,.{1 if ratio < 20 else 0}f}× faster ({duration(ours)} against {duration(baseline)})"


def times(ours: float, baseline: float) -> str:
    return f"{ours / baseline:.2f}× ({duration(ours)} against {duration(baseline)})"


def peak_memory(code: str) -> str:
    """The peak resident memory of a fresh Python process that runs this code."""
    report = "print(next(line for line in open('/proc/self/status') if 'VmHWM' in line).split()[1])"
    done = subprocess.run(
        [sys.executable, "-c", f"{code}\n{report}"], capture_output=True, text=True, check=True
    )
    return f"{int(done.stdout.split()[-1]) / 1024:.0f} MB"
