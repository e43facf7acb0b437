"""Progress on standard error."""

import sys

from circpc_core.cli.output import tell
from circpc_core.engines.progress import Progress


def progress_on_stderr() -> Progress:
    """Each new stage on a line of its own, with the share done if a person is watching."""
    last = ""

    def report(stage: str, share: float | None) -> None:
        nonlocal last
        if stage != last:
            tell(f"{stage}…")
            last = stage
        if share and sys.stderr.isatty():
            print(f"{share:4.0%}", end="\r", file=sys.stderr)

    return report
