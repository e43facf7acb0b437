"""Regression against brms, in effective draws of the worst parameter for each second of processor time.

brms writes its program and data for each study when this runs. It is installed once, in about 2 GB, in the
folder that `make check-exports` uses. Its time is that of its chains alone; ours is that of the whole fit.
"""

import json
import os
import resource
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import circpc_core as cpc
from benchmarks.data import on_subjects, recorded
from benchmarks.timing import Row, best_in_turns, times
from circpc_core.angles import wrap
from circpc_core.engines.marginals import array_stats
from circpc_core.engines.progress import silent
from circpc_core.engines.stan.build import compiled
from circpc_core.engines.stan.run import run_nuts
from circpc_core.engines.stan.toolchain import cache_folder

_R = Path(os.environ.get("CIRCPC_EXPORT_TOOLS") or cache_folder() / "export-tools") / "r"
_WRITER = """
d <- read.csv("study.csv")
model <- y ~ x + (1 | animal)
writeLines(brms::stancode(model, d, brms::von_mises()), "peer.stan")
data <- brms::standata(model, d, brms::von_mises())
listed <- function(v) sprintf("[%s]", paste(v, collapse = ","))
written <- function(v) if (is.matrix(v)) listed(apply(v, 1, listed)) else if (length(v) > 1) listed(v) else v
writeLines(sprintf("{%s}", paste0('"', names(data), '":', lapply(data, written), collapse = ",")), "peer.json")
"""
_RNG = np.random.default_rng()
_ANGLES = 25


def _install() -> None:
    import asyncio

    import rattler

    async def install() -> None:
        wanted, here = ["r-brms", "r-bh", "r-rcppeigen"], rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], wanted, virtual_packages=here)
        await rattler.install(records, _R, show_progress=False)

    if not (_R / "lib/R/library/BH").exists():
        asyncio.run(install())


def _study(subjects: int) -> pd.DataFrame:
    """The mean is near 0, where the link of brms does best."""
    animal = np.repeat(np.arange(subjects), _ANGLES)
    x, own = _RNG.normal(size=len(animal)), _RNG.vonmises(_RNG.uniform(-0.5, 0.5), 8, subjects)
    y = own[animal] + 2 * np.arctan(_RNG.uniform(0.1, 0.3) * x) + _RNG.vonmises(0, 5, len(x))
    return pd.DataFrame({"y": wrap(y), "x": x, "animal": animal})


def _spent(*whose: int) -> float:
    return sum(sum(resource.getrusage(own)[:2]) for own in whose)


def _peer(study: pd.DataFrame, chains: int) -> float:
    """With its usual 1,000 warm-up steps and 1,000 draws. The subjects' own effects are not counted."""
    with tempfile.TemporaryDirectory() as name:
        study.to_csv((folder := Path(name)) / "study.csv", index=False)
        subprocess.run([_R / "bin/Rscript", "-e", _WRITER], cwd=folder, check=True, capture_output=True)
        compiled(program := folder / "peer.stan")
        data, start = json.loads((folder / "peer.json").read_text()), _spent(resource.RUSAGE_CHILDREN)
        draws = run_nuts(program, data, 1, cpc.Sampling(chains, timeout=7200), silent)
        seconds = _spent(resource.RUSAGE_CHILDREN) - start
    each = [draws[own].reshape(chains, -1) for own in ("b_Intercept", "b", "sd_1", "kappa")]
    return float(array_stats().ess(np.array(each)).min()) / seconds


def _ours(study: pd.DataFrame, engine: str) -> float:
    sample = cpc.with_columns(recorded(study["y"].to_numpy(), 0), study[["x"]])
    sample = on_subjects(sample, study["animal"].to_numpy())
    # What is compiled or imported only once is not timed.
    cpc.fit(sample.take(np.arange(200)), engine=engine, mean="x")
    start = _spent(resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    posterior = cpc.fit(sample, engine=engine, mean="x", sampling=cpc.Sampling(timeout=7200)).posterior
    seconds = _spent(resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN) - start
    assert posterior.engine == engine
    return posterior.diagnostics["ess_bulk"] / seconds


def _wide(rows: int, columns: int) -> Callable[[], object]:
    x = _RNG.normal(size=(rows, columns))
    y = 2 * np.arctan(x @ _RNG.normal(0, 0.05, columns)) + _RNG.vonmises(1, 5, rows)
    sample = cpc.with_columns(recorded(y, 0), {f"x{place}": own for place, own in enumerate(x.T)})
    fit = partial(cpc.fit, engine="quick", mean=[f"x{place}" for place in range(columns)])
    return lambda: fit(replace(sample)).scores


def run() -> Iterator[Row]:
    _install()
    for subjects, chains in ((40, 4), (400, 2)):
        peer = _peer(study := _study(subjects), chains)
        for engine, title, target in (("stan", "Stan", 10), ("quick", "the quick engine", 100)):
            ours = _ours(study, engine)
            measured = f"{ours / peer:,.0f}× ({ours:,.0f} against {peer:,.1f} effective draws a second)"
            work = f"Regression on {subjects} subjects × {_ANGLES} angles: {title} against brms"
            yield work, measured, f"{target}×" if subjects == 40 else ""
    growth = best_in_turns(1, _wide(100_000, 50), _wide(10_000, 50))
    yield "50 coefficients with LOO: 100,000 rows against 10,000", times(*growth), "10×"
