"""Running NUTS with progress, a time limit and a way to stop, leaving no process or file behind."""

import os
import shutil
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from circpc_core.angles import Floats
from circpc_core.engines.progress import Progress
from circpc_core.engines.stan.build import compiled
from circpc_core.errors import InputError, StanError

_REMEDY = "Try again, or use the exact engine."


@dataclass(frozen=True)
class Sampling:
    """Stan's settings: the `chains`, each one's `warmup` steps and `draws`, and a `timeout` in seconds.

    >>> brief = cpc.Sampling(chains=2, warmup=300, draws=200)
    >>> len(cpc.fit(cpc.load_example("ants"), sampling=brief).draws_table())
    400
    """

    chains: int = 4
    warmup: int = 1000
    draws: int = 1000
    timeout: float = 300.0

    def __post_init__(self) -> None:
        if not (
            2 <= self.chains <= 16
            and 100 <= min(self.warmup, self.draws) <= max(self.warmup, self.draws) <= 20_000
        ):
            raise InputError("Stan takes 2 to 16 chains, and 100 to 20,000 warm-up steps and draws in each.")
        if not self.timeout > 0:
            raise InputError(f"The time limit must be a positive number of seconds, not {self.timeout:g}.")


def _stop_chains(folder: str) -> None:
    """cmdstanpy keeps its processes to itself; ours are the children that write to this folder."""
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if any(folder in word for word in child.cmdline()):
                child.kill()


def _require_space(folder: str) -> None:
    """A chain that cannot write does not say so."""
    if shutil.disk_usage(folder).free < 2**20:
        raise StanError(
            f"Stan could not write its draws: the disk that holds {Path(folder).parent} is full. Free some "
            "space or set TMPDIR, or use the exact engine."
        )


def _share_drawn(folder: str, sampling: Sampling) -> float:
    rows = sum(path.read_bytes().count(b"\n") for path in Path(folder).glob("*.csv"))
    # Each file starts with about 50 lines of comment.
    return min(1.0, rows / (sampling.chains * (sampling.draws + 50)))


def run_nuts(
    program: Path,
    data: Mapping[str, Any],
    seed: int,
    sampling: Sampling,
    progress: Progress,
    inits: float | Sequence[Mapping[str, Any]] = 2.0,
    adapt_delta: float = 0.8,
    max_depth: int = 10,
) -> dict[str, Floats]:
    """Every variable's draws, shaped (chain, draw, …), with the sampler's own such as `divergent__`."""
    model = compiled(program, progress)
    deadline = time.monotonic() + sampling.timeout
    try:
        with tempfile.TemporaryDirectory(prefix="circpc-") as folder, ThreadPoolExecutor(1) as thread:
            running = thread.submit(
                model.sample,
                data,
                chains=sampling.chains,
                parallel_chains=min(sampling.chains, os.cpu_count() or 1),
                iter_warmup=sampling.warmup,
                iter_sampling=sampling.draws,
                seed=seed,
                inits=inits,
                adapt_delta=adapt_delta,
                max_treedepth=max_depth,
                output_dir=folder,
                sig_figs=14,
                refresh=sampling.warmup + sampling.draws,
                show_progress=False,
            )
            try:
                progress("Sampling", 0.0)
                while not wait([running], timeout=min(0.2, sampling.timeout)).done:
                    if time.monotonic() > deadline:
                        raise StanError(f"Stan ran past its time limit of {sampling.timeout:g} s. {_REMEDY}")
                    progress("Sampling", _share_drawn(folder, sampling))
            finally:
                while not running.done():
                    _stop_chains(folder)
                    wait([running], timeout=0.05)
            if running.exception():
                _require_space(folder)
            fit = running.result()
            table = np.swapaxes(fit.draws(), 0, 1)
            variables = fit.metadata.stan_vars | fit.metadata.method_vars
            return {name: variable.extract_reshape(table) for name, variable in variables.items()}
    except StanError:
        raise
    except (RuntimeError, ValueError, OSError) as error:
        reason = str(error).split("Command and output files")[0].replace("Error during sampling:", "").strip()
        cause = reason.splitlines()[0][:200] if reason else "a chain was stopped from outside"
        raise StanError(f"Stan did not finish ({cause}). {_REMEDY}") from error
