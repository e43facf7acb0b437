"""A served app's own process, and the Stan chains under it."""

import time
from contextlib import contextmanager, suppress

import psutil

from benchmarks.browser import served_app


@contextmanager
def served(**environment):
    before = set(psutil.Process().children())
    with served_app(**environment) as url:
        (process,) = set(psutil.Process().children()) - before
        yield url, process


def chains(process):
    def is_chain(child):
        with suppress(psutil.Error):
            return "method=sample" in child.cmdline()

    return list(filter(is_chain, process.children()))


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def pause_chains(process):
    """Paused chains stand for a fit that would run for a long time."""
    paused = eventually(lambda: chains(process))
    for chain in paused:
        chain.suspend()
    return paused
