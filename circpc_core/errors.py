"""Errors meant for users: each message names the cause and a remedy."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


class CircpcError(Exception):
    """Shown to the user as it is, never with a traceback."""


class InputError(CircpcError, ValueError):
    """The data, the prior or an option cannot be used as given."""


class StanError(CircpcError, RuntimeError):
    """Stan could not be set up or did not finish. The exact engine still works."""


class Cancelled(CircpcError):
    """The user stopped a running job."""


def choose(options: Mapping[str, T], name: str, what: str) -> T:
    """Look up a user's choice, listing the valid ones if it is not among them."""
    if name not in options:
        raise InputError(f"Unknown {what} {name!r}. Choose one of: {', '.join(options)}.")
    return options[name]
