"""Progress on standard error."""

import sys
import time

from circpc_core.cli.output import tell
from circpc_core.engines.progress import Progress

# Work that ends within this many seconds needs no commentary.
_QUIET = 0.5


def progress_on_stderr() -> Progress:
    """Each new stage on a line of its own, with the share done if a person is watching."""
    last, quiet_until = "", time.monotonic() + _QUIET

    def report(stage: str, share: float | None) -> None:
        nonlocal last
        if time.monotonic() < quiet_until:
            return
        if stage != last:
            tell(f"{stage}…")
            last = stage
        if share and sys.stderr.isatty():
            print(f"{share:4.0%}", end="\r", file=sys.stderr)

    return report
