"""What a visitor carries from page to page: their project, and what has been worked out from it."""

import uuid
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import streamlit as st

from circpc_core.priors.prior import Prior
from circpc_core.project.file import Project
from circpc_core.ui.text import plain

T = TypeVar("T")


class Halt(Exception):
    """Ends a page early. After `st.stop`, the router could no longer reach the session."""


@dataclass
class Session:
    """The project changes in one assignment, so an interrupted run cannot leave half of an edit."""

    project: Project = field(default_factory=Project)
    # By role: each file as it was read, and the project from before a change that left a question open.
    sources: dict[str, Any] = field(default_factory=dict)
    settled: dict[str, Project] = field(default_factory=dict)
    results: dict[str, OrderedDict[Hashable, Any]] = field(default_factory=dict)
    messages: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    widgets: dict[str, str] = field(default_factory=dict)
    page: str = ""
    # Counts the changes of page, each of which clears the browser's widgets.
    visits: int = 0


def session() -> Session:
    if "session" not in st.session_state:
        st.session_state["session"] = Session()
    return st.session_state["session"]


def project() -> Project:
    return session().project


def edit(part: str = "", **changes: Any) -> None:
    """Change fields of the project, or of the part of it that is named."""
    own = session()
    if part:
        changes = {part: replace(getattr(own.project, part), **changes)}
    own.project = replace(own.project, **changes)


def bound(key: str, value: Any, change: Callable[[Any], None]) -> dict[str, Any]:
    """Keywords that make a widget show this value, and pass the visitor's own to `change`."""
    # Until a new value reaches the browser, it sends the old one, which would read as the visitor's change.
    # So a value that has changed by other means gets a new widget.
    keys = session().widgets
    if key not in keys or st.session_state.get(keys[key], value) != value:
        keys[key] = f"{key}.{uuid.uuid4().hex}"
    st.session_state[own := keys[key]] = value
    return {"key": own, "on_change": lambda: change(st.session_state[own])}


def choice(part: str, name: str, otherwise: Any = None) -> dict[str, Any]:
    """Keywords that tie a widget to a field of the project. `otherwise` is shown while that is None."""
    value = getattr(getattr(project(), part), name)
    return bound(
        f"{part}.{name}", otherwise if value is None else value, lambda new: edit(part, **{name: new})
    )


def remembered(name: str, inputs: Hashable, compute: Callable[[], T], keep: int = 4) -> T:
    """A result computed once for its inputs. The last few under each name are kept."""
    results = session().results.setdefault(name, OrderedDict())
    if inputs not in results:
        results[inputs] = compute()
        while len(results) > keep:
            results.popitem(last=False)
    results.move_to_end(inputs)
    return results[inputs]


def prior() -> Prior:
    said = project().elicitation
    return remembered("prior", said, said.prior)


def tell(place: str, message: str, level: str = "info") -> None:
    """Leave a message for `show_messages`: a callback runs before the page exists."""
    if message:
        session().messages.setdefault(place, []).append((level, message))


def take_messages(place: str) -> list[tuple[str, str]]:
    return session().messages.pop(place, [])


def show_messages(place: str) -> None:
    # One slot whether or not it is used, so that what follows is not rebuilt.
    slot = st.empty()
    if messages := take_messages(place):
        with slot.container():
            for level, message in messages:
                getattr(st, level)(plain(message))
