"""Compiling Stan programs into a cache that is keyed by their content and locked while it changes."""

import hashlib
import logging
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import psutil
from filelock import FileLock, Timeout

from circpc_core.bundle_path import BUNDLE
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.stan.toolchain import Toolchain, cache_folder, ensure_toolchain
from circpc_core.errors import StanError

if TYPE_CHECKING:
    from cmdstanpy import CmdStanModel

PROGRAMS = BUNDLE / "stan"
# A container may have far less than its host reports, so few run at once.
_MEMORY_A_COMPILER, _MOST_AT_ONCE = 3 * 2**30, 2

# Failures reach users as StanError, so cmdstanpy need not print its own account of them.
logging.getLogger("cmdstanpy").addHandler(logging.NullHandler())

_loaded: dict[Path, "CmdStanModel"] = {}


def _source(program: Path) -> str:
    """The program with its includes written out, looked for beside it and then among ours."""

    def included(match: re.Match[str]) -> str:
        beside = program.parent / match[1]
        return _source(beside if beside.exists() else PROGRAMS / match[1])

    return re.sub(
        r"""^[ \t]*#include\s+["'<]?([^\s"'>]+).*$""", included, program.read_text("utf-8"), flags=re.M
    )


@contextmanager
def _cache_lock(progress: Progress) -> Iterator[None]:
    lock = FileLock(cache_folder() / "lock")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            progress("Waiting for another Stan set-up to finish", None)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _making(
    source: str, folder: Path, toolchain: Toolchain
) -> Iterator[tuple[subprocess.Popen[bytes], Path]]:
    """A running `make`, and its target in a scratch folder beside its log."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        target = Path(scratch, "model")
        target.with_suffix(".stan").write_text(source, "utf-8")
        with target.with_name("log").open("w") as output:
            make = subprocess.Popen(
                [toolchain.make, str(target)],
                cwd=toolchain.cmdstan,
                env=os.environ | toolchain.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        try:
            yield make, target
        finally:
            if make.poll() is None:
                os.killpg(make.pid, signal.SIGKILL)
                make.wait()


def _compile(sources: Mapping[Path, str], toolchain: Toolchain, progress: Progress) -> None:
    """Each executable from its source, all at once."""
    with ExitStack() as stack:
        running = {
            own: stack.enter_context(_making(text, own.parent, toolchain)) for own, text in sources.items()
        }
        for executable, (make, target) in running.items():
            while make.returncode is None:
                progress("Compiling the model (a minute or two, once)", None)
                with suppress(subprocess.TimeoutExpired):
                    make.wait(0.2)
            if make.returncode:
                log = target.with_name("log").read_text(errors="replace")
                lines = [line[:200] for line in log.splitlines() if line.strip()]
                raise StanError(
                    "Stan could not compile the model:\n"
                    + "\n".join(lines[-12:])
                    + "\nCompiling needs 3 GB of free "
                    f"memory, and some disk space. If you have both, delete {cache_folder()} and run `circpc setup`."
                )
            target.replace(executable)


def _load(executable: Path) -> "CmdStanModel | None":
    """The compiled model, or None if it is missing or no longer runs."""
    from cmdstanpy import CmdStanModel

    try:
        model = CmdStanModel(exe_file=executable)
        return model if model.exe_info() else None
    except (ValueError, RuntimeError):
        return None


def _compile_missing(sources: Mapping[Path, str], progress: Progress) -> None:
    (folder := cache_folder() / "models").mkdir(parents=True, exist_ok=True)
    with _cache_lock(progress):
        # Under the lock, any scratch folder was left by a set-up that was killed.
        for abandoned in folder.glob("tmp*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        # The first goes alone, since it also builds what every program shares.
        missing, size = [own for own in sources if _load(own) is None], 1
        while missing:
            _compile({own: sources[own] for own in missing[:size]}, ensure_toolchain(progress), progress)
            room = min(
                os.cpu_count() or 1, psutil.virtual_memory().available // _MEMORY_A_COMPILER, _MOST_AT_ONCE
            )
            missing, size = missing[size:], max(room, 1)


def _models(programs: Sequence[Path], progress: Progress) -> list["CmdStanModel"]:
    """Installing the toolchain and compiling only if need be."""
    try:
        sources = {
            cache_folder() / "models" / f"model-{hashlib.sha256(text.encode()).hexdigest()[:16]}": text
            for text in map(_source, programs)
        }
        found = {own: (own.exists() and _loaded.get(own)) or _load(own) for own in sources}
        if not all(found.values()):
            _compile_missing(sources, progress)
            found = {own: _load(own) for own in sources}
    except OSError as error:
        raise StanError(
            f"Stan could not be set up: {error.strerror} ({error.filename or cache_folder()}). "
            "Free some disk space, or set CIRCPC_CACHE to a folder that you can write to."
        ) from error
    for executable, model in found.items():
        if model is None:
            raise StanError(
                f"The compiled model does not run. Delete {cache_folder()} and run `circpc setup`."
            )
        _loaded[executable] = model
    return [_loaded[own] for own in sources]


def compiled(program: Path, progress: Progress = silent) -> "CmdStanModel":
    return _models([program], progress)[0]


def set_up(progress: Progress = silent) -> None:
    """Compile every program that circpc ships."""
    _models(sorted(PROGRAMS.glob("*.stan")), progress)


def stan_version() -> str:
    info = compiled(PROGRAMS / "one_mode.stan").exe_info()
    return ".".join(info[f"stan_version_{part}"] for part in ("major", "minor", "patch"))
