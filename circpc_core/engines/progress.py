"""How a long job tells its caller where it is, and learns that it should stop."""

from collections.abc import Callable

# Called often, with what is happening and the share done if that is known. It stops the job by raising.
Progress = Callable[[str, float | None], None]


def silent(stage: str, share: float | None) -> None:
    pass


def part_of(progress: Progress, index: int, total: int, label: str) -> Progress:
    """The progress of one job among several."""
    if total == 1:
        return progress
    return lambda stage, share: progress(
        f"{label} {index + 1} of {total}: {stage}", None if share is None else (index + share) / total
    )
