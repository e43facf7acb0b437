import json
import subprocess
import sys
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

import circpc_core as cpc

threadpool_limits(1)


@pytest.fixture(scope="session")
def wind():
    return cpc.load_example("wind")


@pytest.fixture
def circpc(tmp_path):
    """Run the installed command in an empty folder. With --json, a success returns the parsed object."""

    def run(*arguments, env=None):
        command = [Path(sys.executable).parent / "circpc", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=env)
        assert "Traceback" not in done.stderr
        return json.loads(done.stdout) if "--json" in arguments and not done.returncode else done

    return run
