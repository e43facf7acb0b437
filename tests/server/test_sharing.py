"""Several visitors on one server: what they share, what they do not, and what is left when they go."""

import asyncio
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack

import pytest

from benchmarks.classroom import holds_uploads, together
from benchmarks.data import csv_file
from benchmarks.visitor import visiting
from circpc_core.ui.server.jobs import STAN_WORKERS
from tests.server.processes import chains, eventually, pause_chains, served


@pytest.fixture(scope="module")
def temporary(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def server(temporary):
    with served(TMPDIR=str(temporary), STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL="4") as found:
        yield found


def run(visit):
    # The browser tests leave an event loop running in this thread.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, visit).result()


async def start_a_mixture(visitor):
    await visitor.upload("two.csv", csv_file("two-peaked", 3000))
    await visitor.open("checks")
    await visitor.choose("Engine", "Stan")
    await visitor.choose("Model", "mixture of two free modes")


def test_a_small_class_has_no_errors_and_sees_only_its_own_data(server):
    record = run(together(*server, sliders=8, uploaders=3, seconds=8))
    assert record.faults == []
    assert len(record.moves) >= 8
    assert len(record.stan_waits) >= 3


def test_uploads_are_not_kept_twice_nor_after_their_visitor(server):
    url, process = server
    large = b"direction,remark\n" + b"".join(b"%d,%s\n" % (row % 360, b"x" * 1000) for row in range(60_000))

    async def visit():
        async with visiting(url, "data") as visitor:
            await visitor.upload("first.csv", csv_file("diffuse", 500))
            await visitor.upload("second.csv", large)
            assert "60,000 used" in visitor.text
            assert not holds_uploads(url)
            await asyncio.sleep(1)
            return process.memory_info().rss

    with_visitor = run(visit())
    # The file, and the table that was made of it.
    eventually(lambda: process.memory_info().rss < with_visitor - 1.5 * len(large))


def test_jobs_queue_in_order_and_stop_with_their_visitors(server, temporary):
    url, process = server

    async def visit():
        async with AsyncExitStack() as present:
            visitors = [
                await present.enter_async_context(visiting(url, "data")) for _ in range(STAN_WORKERS + 2)
            ]
            await start_a_mixture(visitors[0])
            for visitor in visitors[1:-1]:
                pause_chains(process)
                await start_a_mixture(visitor)
            assert f"with {STAN_WORKERS} ahead" in visitors[-2].elements("progress")[0].text
            await visitors[-1].open("two-sources")
            await visitors[-1].wait_for_jobs()
            assert "the shared direction is about" in visitors[-1].text
            assert chains(process)

    run(visit())
    eventually(lambda: not chains(process) and not list(temporary.glob("circpc-*")))


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_server_that_is_told_to_end_stops_its_chains(ending, tmp_path):
    with served(TMPDIR=str(tmp_path)) as (url, process):

        async def visit():
            async with visiting(url, "data") as visitor:
                await start_a_mixture(visitor)
                paused = pause_chains(process)
                process.send_signal(ending)
                return paused

        paused = run(visit())
        eventually(lambda: not any(chain.is_running() for chain in paused))
        eventually(lambda: not list(tmp_path.glob("circpc-*")))
