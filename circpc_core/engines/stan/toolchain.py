"""Finding CmdStan and a C++ compiler, or installing them from conda-forge, once for each user."""

import asyncio
import os
import shutil
import stat
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from circpc_core.engines.progress import Progress
from circpc_core.errors import CircpcError, StanError

CMDSTAN_VERSION = "2.39"
_OLDEST_USABLE = (2, 37)
_NEEDED_SPACE = 1.5e9


@dataclass(frozen=True)
class Toolchain:
    cmdstan: Path
    make: str
    environment: dict[str, str]


def cache_folder() -> Path:
    """Where the toolchain and compiled models live. Stan's makefiles cannot handle a space in the path."""
    if chosen := os.environ.get("CIRCPC_CACHE"):
        folder = Path(chosen).resolve()
        if " " in str(folder):
            raise StanError(
                f"Stan cannot be built under {folder}. Set CIRCPC_CACHE to a path with no spaces."
            )
        return folder
    folder = user_cache_path("circpc")
    if " " not in str(folder):
        return folder
    lasting = Path("/var/tmp")
    folder = (lasting if lasting.is_dir() else Path(tempfile.gettempdir())) / f"circpc-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    # Programs are run from here, and anyone may have made a folder of this name first.
    if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o022:
        raise StanError(f"{folder} is not yours alone. Set CIRCPC_CACHE to a path with no spaces.")
    return folder


def _users_own() -> Toolchain | None:
    import cmdstanpy

    version = cmdstanpy.cmdstan_version()
    if version is None or version < _OLDEST_USABLE or " " in cmdstanpy.cmdstan_path():
        return None
    return Toolchain(Path(cmdstanpy.cmdstan_path()), os.environ.get("MAKE", "make"), {})


async def _download(prefix: Path, downloads: Path, progress: Progress) -> None:
    import rattler

    class Reporter(rattler.InstallerReporter):
        total = linked = 0

        def on_transaction_start(self, total_operations: int) -> None:
            self.total = total_operations

        def on_link_complete(self, index: int) -> None:
            self.linked += 1

    reporter = Reporter()  # type: ignore[abstract]  # the other callbacks do nothing by default

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"cmdstan={CMDSTAN_VERSION}"],
            gateway=rattler.Gateway(cache_dir=downloads),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads, reporter=reporter)

    work = asyncio.create_task(install())
    while not (await asyncio.wait([work], timeout=0.2))[0]:
        share = reporter.linked / reporter.total if reporter.total else None
        progress("Downloading Stan and its compiler (about 210 MB, once)", share)
    work.result()


def ensure_toolchain(progress: Progress) -> Toolchain:
    """The caller holds the cache's lock."""
    if own := _users_own():
        return own
    prefix = cache_folder() / f"cmdstan-{CMDSTAN_VERSION}"
    # Written last, so that an interrupted installation is seen as one and done again.
    finished = prefix / "installed"
    if not (finished.exists() and (prefix / "bin/cmdstan/bin/stanc").exists()):
        downloads = cache_folder() / "downloads"
        shutil.rmtree(prefix, ignore_errors=True)
        if (free := shutil.disk_usage(cache_folder()).free) < _NEEDED_SPACE:
            raise StanError(
                f"Installing Stan takes {_NEEDED_SPACE / 1e9:g} GB, and {cache_folder()} has {free / 1e9:.1f} GB "
                "free. Free some disk space, or set CIRCPC_CACHE to a folder on another disk."
            )
        try:
            # On a thread of its own, because a notebook already has an event loop running on this one.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, _download(prefix, downloads, progress)).result()
        except CircpcError:
            raise
        except Exception as error:  # rattler's errors share no base class
            raise StanError(
                f"Stan could not be installed from conda-forge ({str(error).splitlines()[0]}). Check the "
                "network and the disk, then run `circpc setup`."
            ) from error
        finished.touch()
        shutil.rmtree(downloads, ignore_errors=True)
    compilers = sorted([*prefix.glob("bin/*-conda-*-c++"), *prefix.glob("bin/*-apple-*-clang++")])
    environment = {"CXX": str(compilers[0])} if compilers else {}
    return Toolchain(prefix / "bin/cmdstan", str(prefix / "bin/make"), environment)
