"""R with brms, and PyMC, each installed once in a folder of its own.

Run with `pytest tests/external`. CIRCPC_EXPORT_TOOLS names the folder, which takes about 3 GB.
"""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest

from circpc_core.engines.stan.toolchain import cache_folder

TOOLS = Path(os.environ.get("CIRCPC_EXPORT_TOOLS") or cache_folder() / "export-tools")


@pytest.fixture(scope="session")
def r_prefix():
    prefix = TOOLS / "r"
    if not (prefix / "lib/R/library/BH").exists():
        import rattler

        async def install():
            records = await rattler.solve(
                ["conda-forge"],
                ["r-brms", "r-bh", "r-rcppeigen"],
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            await rattler.install(records, prefix, show_progress=False)

        asyncio.run(install())
    return prefix


@pytest.fixture(scope="session")
def pymc_python():
    python = TOOLS / "pymc/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", TOOLS / "pymc"], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "pymc"], check=True)
    return python
