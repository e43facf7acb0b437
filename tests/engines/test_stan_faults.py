"""Every way that Stan can fail ends in a plain message, with nothing left running or on disk."""

import asyncio
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

import circpc_core as cpc
from circpc_core.engines.stan import build, toolchain
from circpc_core.engines.stan.posterior import ONE_MODE
from circpc_core.errors import Cancelled
from tests.cases import simulated

SLOW = cpc.Sampling(warmup=20_000, draws=20_000)
SAMPLE = simulated(300, 30.0, 0.3)


def running_chains():
    def is_chain(child):
        with suppress(psutil.Error):
            return "method=sample" in child.cmdline()

    return list(filter(is_chain, psutil.Process().children()))


@pytest.fixture
def leaves_nothing(tmp_path, monkeypatch):
    build.compiled(ONE_MODE)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    yield
    assert not running_chains()
    assert not list(tmp_path.glob("circpc-*"))


def test_a_time_limit_stops_the_chains(leaves_nothing):
    with pytest.raises(cpc.StanError, match=r"time limit.*exact engine"):
        cpc.fit(SAMPLE, sampling=cpc.Sampling(warmup=20_000, draws=20_000, timeout=0.1))


def test_cancelling_stops_the_chains(leaves_nothing):
    def cancel(stage, share):
        if running_chains():
            raise Cancelled

    with pytest.raises(Cancelled):
        cpc.fit(SAMPLE, sampling=SLOW, progress=cancel)


def test_a_killed_chain_is_explained(leaves_nothing):
    def kill(stage, share):
        for chain in running_chains():
            with suppress(psutil.Error):
                chain.kill()

    with pytest.raises(cpc.StanError, match=r"did not finish.*exact engine"):
        cpc.fit(SAMPLE, sampling=SLOW, progress=kill)


def test_progress_rises(leaves_nothing):
    shares = []
    cpc.fit(
        SAMPLE,
        sampling=cpc.Sampling(warmup=100, draws=10_000),
        progress=lambda _, share: shares.append(share),
    )
    assert shares == sorted(shares)
    assert shares[-1] > 0


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CIRCPC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(toolchain, "_users_own", lambda: None)

    async def offline(*_):
        raise ConnectionError("no route to the channel")

    monkeypatch.setattr(toolchain, "_download", offline)
    return tmp_path / "cache"


def test_without_a_network_the_exact_engine_still_works(empty_cache):
    with pytest.raises(cpc.StanError, match=r"no route.*circpc setup"):
        cpc.fit(SAMPLE)
    assert cpc.fit(SAMPLE, engine="exact").posterior.concentration.q50 > 10


def test_set_up_runs_inside_an_event_loop_as_in_a_notebook(empty_cache):
    async def cell():
        build.set_up()

    with ThreadPoolExecutor(1) as thread, pytest.raises(cpc.StanError, match="no route"):
        thread.submit(asyncio.run, cell()).result()


def test_a_damaged_model_is_never_run(request):
    good = build.compiled(ONE_MODE).exe_file
    models = request.getfixturevalue("empty_cache") / "models"
    models.mkdir(parents=True)
    with open(shutil.copy(good, models), "r+b") as copy:  # noqa: PTH123
        copy.truncate(1000)
    with pytest.raises(cpc.StanError, match="could not be installed"):
        build.compiled(ONE_MODE)


def test_a_cache_that_cannot_be_made_is_explained(empty_cache):
    empty_cache.write_text("a file where the folder should be")
    with pytest.raises(cpc.StanError, match="CIRCPC_CACHE"):
        cpc.fit(SAMPLE)


def test_a_program_that_does_not_compile_is_explained(tmp_path):
    (tmp_path / "broken.stan").write_text("model { target += nothing; }")
    with pytest.raises(cpc.StanError, match="nothing"):
        build.compiled(tmp_path / "broken.stan")


def test_a_space_in_the_home_folder_moves_the_cache(tmp_path, monkeypatch):
    monkeypatch.delenv("CIRCPC_CACHE", raising=False)
    monkeypatch.setattr(toolchain, "user_cache_path", lambda _: tmp_path / "my home")
    folder = toolchain.cache_folder()
    assert " " not in str(folder)
    assert folder.stat().st_mode & 0o077 == 0
