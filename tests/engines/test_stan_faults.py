"""Every way that Stan can fail ends in a plain message, with nothing left running or on disk."""

import asyncio
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import circpc_core as cpc
from circpc_core.engines.stan import build, toolchain
from circpc_core.errors import Cancelled
from tests.cases import simulated

ONE_MODE = build.PROGRAMS / "one_mode.stan"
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
    assert cpc.fit(SAMPLE, engine="exact").concentration.q50 > 10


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


def test_an_interrupted_installation_is_done_again(empty_cache, monkeypatch):
    attempts = []

    async def download(prefix, *_):
        attempts.append(list(prefix.glob("*")))
        (prefix / "bin/cmdstan/bin").mkdir(parents=True)
        (prefix / "bin/cmdstan/bin/stanc").touch()
        if len(attempts) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(toolchain, "_download", download)
    empty_cache.mkdir()
    with pytest.raises(KeyboardInterrupt):
        toolchain.ensure_toolchain(print)
    for _ in range(2):
        assert toolchain.ensure_toolchain(print).cmdstan.is_relative_to(empty_cache)
    assert attempts == [[], []]


def test_two_set_ups_at_once_compile_once(request, monkeypatch):
    good, waiting, compiles = build.compiled(ONE_MODE).exe_file, threading.Event(), []
    request.getfixturevalue("empty_cache")

    def compile_slowly(sources, *_):
        (executable,) = sources
        compiles.append(waiting.wait(60))
        shutil.copy(good, executable)

    def progress(stage, share):
        assert "Waiting for another" in stage
        waiting.set()

    monkeypatch.setattr(build, "_compile", compile_slowly)
    monkeypatch.setattr(build, "ensure_toolchain", lambda _: None)
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(build.compiled, [ONE_MODE] * 2, [progress] * 2)
    assert compiles == [True]
    assert first.exe_file == second.exe_file


def test_a_cache_that_holds_its_models_is_only_read(request):
    good, cache = build.compiled(ONE_MODE).exe_file, request.getfixturevalue("empty_cache")
    (cache / "models").mkdir(parents=True)
    shutil.copy(good, cache / "models")

    def contents():
        return {path: path.stat().st_mtime_ns for path in [cache, *cache.rglob("*")]}

    before = contents()
    assert cpc.fit(SAMPLE).posterior.diagnostics["rhat"] < 1.01
    assert contents() == before


@pytest.fixture
def full_disk(monkeypatch):
    """A limit on the size of files makes writes fail as a full disk does, for child processes too."""

    @contextmanager
    def filled():
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=20_000))
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, usual[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)

    return filled


def test_a_full_disk_is_named_and_the_exact_engine_still_works(leaves_nothing, full_disk):
    with full_disk():
        with pytest.raises(cpc.StanError, match=r"is full.*exact engine"):
            cpc.fit(SAMPLE)
        assert cpc.fit(SAMPLE, engine="exact").concentration.q50 > 10


def test_nothing_is_downloaded_onto_a_full_disk(empty_cache, full_disk):
    with full_disk(), pytest.raises(cpc.StanError, match=r"takes 1.5 GB.*CIRCPC_CACHE"):
        cpc.fit(SAMPLE)


def test_a_full_disk_spares_the_report_that_was_there(tmp_path, full_disk):
    (report := tmp_path / "report.html").write_text("earlier")
    with full_disk(), pytest.raises(cpc.InputError, match="Could not write"):
        cpc.write_report(cpc.fit(SAMPLE, engine="exact"), report)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_command_that_is_told_to_end_takes_its_chains_and_files_with_it(tmp_path):
    (data := tmp_path / "angles.csv").write_text("\n".join(["degrees", *map(str, range(0, 720, 10))]))
    command = [Path(sys.executable).with_name("circpc"), "fit", data, "--modes", "2", "--resolution", "10"]
    process = psutil.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}, stderr=subprocess.DEVNULL)
    while not list(tmp_path.glob("circpc-*/*.csv")):
        assert process.poll() is None
        time.sleep(0.01)
    chains = process.children()
    process.terminate()
    assert process.wait() == 143
    assert not any(chain.is_running() for chain in chains)
    assert not list(tmp_path.glob("circpc-*"))
