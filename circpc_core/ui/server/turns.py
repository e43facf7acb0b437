"""Pages take turns. Run side by side they fight over the interpreter, and a busy server does a third less."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Longer than most pages need. A slower one carries on beside the others.
_TURN = 0.04


class _Turn:
    def __init__(self) -> None:
        self.begun, self.finished, self.ends = threading.Event(), threading.Event(), 0.0


_joining = threading.Lock()
_last: _Turn | None = None


@contextmanager
def taking_turns() -> Iterator[None]:
    global _last
    with _joining:
        before, _last = _last, (own := _Turn())
    if before:
        before.begun.wait()
        before.finished.wait(before.ends - time.monotonic())
    own.ends = time.monotonic() + _TURN
    own.begun.set()
    try:
        yield
    finally:
        own.finished.set()
