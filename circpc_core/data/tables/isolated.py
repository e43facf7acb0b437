"""Asking the `unpacker` process about a file, and saying what its failures mean."""

import os
import pickle
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from circpc_core.data.tables import unpacker
from circpc_core.data.tables.table import MAX_BYTES
from circpc_core.errors import InputError

Ask = Callable[..., Any]

_TOO_LARGE = (
    f"Unpacked, the file is over the limit of {MAX_BYTES // 2**20} MB. Keep only the columns and rows that you "
    "need, and delete any stray cells far from the table."
)
# Other allocators and thread pools reserve much of the cap before they have used any.
_FRUGAL = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1", "RUST_BACKTRACE": "0"}


@contextmanager
def isolated(reader: type, content: bytes, damaged: str) -> Iterator[Ask]:
    """A function that calls a method of `reader(content)` by name. `damaged` is what to say of a bad file."""
    process = subprocess.Popen(
        [sys.executable, "-P", unpacker.__file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | _FRUGAL,
    )

    def ask(*request: Any) -> Any:
        assert process.stdin and process.stdout
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            answer, fault = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            # Rust ends its process when it is refused memory.
            raise InputError(_TOO_LARGE) from None
        if fault.startswith("PasswordError"):
            raise InputError("This workbook has a password. Save a copy without one.")
        if fault:
            raise InputError(_TOO_LARGE if re.search("MemoryError|alloc|limit", fault) else damaged)
        return answer

    try:
        ask(reader.__name__, content)
        yield ask
    finally:
        process.kill()
        with suppress(BrokenPipeError):
            process.communicate()
