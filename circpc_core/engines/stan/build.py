"""Compiling Stan programs into a cache that is keyed by their content and locked while it changes."""

import hashlib
import logging
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from circpc_core.bundle_path import BUNDLE
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.stan.toolchain import Toolchain, cache_folder, ensure_toolchain
from circpc_core.errors import StanError

if TYPE_CHECKING:
    from cmdstanpy import CmdStanModel

PROGRAMS = BUNDLE / "stan"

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


def _compile(source: str, executable: Path, toolchain: Toolchain, progress: Progress) -> None:
    """The caller holds the cache's lock, so any other scratch folder was left by a set-up that was killed."""
    for abandoned in executable.parent.glob("tmp*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=executable.parent) as scratch:
        target, log = Path(scratch, "model"), Path(scratch, "log")
        target.with_suffix(".stan").write_text(source, "utf-8")
        with log.open("w") as output:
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
            while make.returncode is None:
                progress("Compiling the model (under a minute, once)", None)
                with suppress(subprocess.TimeoutExpired):
                    make.wait(0.2)
        finally:
            if make.poll() is None:
                os.killpg(make.pid, signal.SIGKILL)
                make.wait()
        if make.returncode:
            lines = [line[:200] for line in log.read_text(errors="replace").splitlines() if line.strip()]
            raise StanError(
                "Stan could not compile the model:\n" + "\n".join(lines[-12:]) + "\nCompiling needs 2 GB of "
                f"free memory, and some disk space. If you have both, delete {cache_folder()} and run `circpc setup`."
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


def compiled(program: Path, progress: Progress = silent) -> "CmdStanModel":
    """The program's executable, installing the toolchain and compiling only if need be."""
    try:
        source = _source(program)
        digest = hashlib.sha256(source.encode()).hexdigest()[:16]
        executable = cache_folder() / "models" / f"model-{digest}"
        model = (executable.exists() and _loaded.get(executable)) or _load(executable)
        if model is None:
            executable.parent.mkdir(parents=True, exist_ok=True)
            with _cache_lock(progress):
                if (model := _load(executable)) is None:
                    _compile(source, executable, ensure_toolchain(progress), progress)
                    model = _load(executable)
    except OSError as error:
        raise StanError(
            f"Stan could not be set up: {error.strerror} ({error.filename or cache_folder()}). "
            "Free some disk space, or set CIRCPC_CACHE to a folder that you can write to."
        ) from error
    if model is None:
        raise StanError(f"The compiled model does not run. Delete {cache_folder()} and run `circpc setup`.")
    _loaded[executable] = model
    return model


def set_up(progress: Progress = silent) -> None:
    """Compile every program that circpc ships."""
    for program in sorted(PROGRAMS.glob("*.stan")):
        compiled(program, progress)


def stan_version() -> str:
    info = compiled(PROGRAMS / "one_mode.stan").exe_info()
    return ".".join(info[f"stan_version_{part}"] for part in ("major", "minor", "patch"))
