"""A file past the limits is refused before it is unpacked, and one just inside them is read."""

import re
import subprocess
import sys

import numpy as np
import pytest

import circpc_core as cpc
from tests.data.oversized import FILES, parquet, xlsx

# The cap is far below what any of these files stands for.
CAPPED = """
import pathlib, resource, sys
import circpc_core as cpc
resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30,) * 2)
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    try:
        cpc.read(path)
    except cpc.InputError as error:
        print(path.name, error, sep=": ", flush=True)
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oversized")
    for name, make in FILES.items():
        (folder / name).write_bytes(make())
    done = subprocess.run([sys.executable, "-c", CAPPED, folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    *lines, peak_kb = done.stdout.splitlines()
    return dict(line.split(": ", 1) for line in lines), int(peak_kb)


@pytest.mark.parametrize("name", FILES)
def test_each_is_refused_with_its_cause(refusals, name):
    assert re.search("damaged" if "understates" in name else "over the limit", refusals[0][name])


def test_refusing_takes_under_a_gigabyte(refusals):
    assert refusals[1] < 2**20


def test_the_largest_files_allowed_fit_under_the_unpackers_cap():
    row = b"<row>" + b'<c s="1"><v>123.456789012</v></c>' * 6 + b"</row>"
    assert cpc.read(xlsx(*[row * 10_000] * 98), column="1", unit="degrees").n == 980_000
    column = np.random.default_rng(0).uniform(0, 360, 5_000_000)
    assert cpc.read(parquet(dict.fromkeys("abcde", column)), column="a", unit="degrees").n == 5_000_000
