"""Asking the `unpacker` process about a file, and saying what its failures mean."""

import inspect
import os
import pickle
import re
import signal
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
def isolated(reader: Any, what: str, *arguments: Any) -> Iterator[Ask]:
    """A function that calls a method of `reader(*arguments)` by name. `what` names the kind of file."""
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
            answer, fault = None, "a crash" if process.wait() == -signal.SIGSEGV else "a crash, or a limit"
        if not fault:
            return answer
        if request[0] == "load" or re.match("ImportError|ModuleNotFound", fault):
            raise InputError(
                f"The library {reader.library}, which reads this {what}, failed to load ({fault[:200]}). "
                "The file may be sound: install circpc again, or save the data as CSV."
            )
        if fault.startswith("PasswordError"):
            raise InputError("This workbook has a password. Save a copy without one.")
        if re.search("MemoryError|alloc|limit", fault):
            raise InputError(_TOO_LARGE)
        raise InputError(
            f"This {what} is damaged or cut short, or holds something that circpc cannot read. "
            "Save the table again on its own, or as CSV."
        )

    try:
        ask("load", reader.library)
        ask(reader.__name__, inspect.getfile(reader), *arguments)
        yield ask
    finally:
        process.kill()
        with suppress(BrokenPipeError):
            process.communicate()
