"""A copy of the project in the visitor's own browser tab, which a new session takes up again."""

import base64
import json
import uuid
import zlib
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files as resources
from typing import Any

import streamlit as st

from circpc_core.errors import InputError
from circpc_core.project.file import Project, load_project
from circpc_core.ui import state
from circpc_core.ui.data import source as files
from circpc_core.ui.prior.link import apply_link

# Browsers give a tab five million characters, and base64 makes data a third larger.
MOST_PACKED = 3 * 2**20
# A larger file would seldom fit, and trying would hold up the page.
_MOST_BYTES = 6 * MOST_PACKED
_KEY = "tab"


@dataclass
class _Copy:
    """`edition` names the `contents` that were last packed. They are sent once, and again if the tab asks."""

    session: str = field(default_factory=lambda: uuid.uuid4().hex)
    adopted: str = ""
    contents: dict[str, bytes] = field(default_factory=dict)
    edition: str = ""
    left_out: set[str] = field(default_factory=set)
    is_sent: bool = False


def _copy() -> _Copy:
    return st.session_state.setdefault("tab.copy", _Copy())


def is_too_large(role: str) -> bool:
    return role in _copy().left_out


def _packed(contents: dict[str, bytes]) -> dict[str, str]:
    packed, room = {}, MOST_PACKED
    for role, content in contents.items():
        if len(content) <= _MOST_BYTES and len(small := zlib.compress(content, 3)) <= room:
            packed[role], room = base64.b64encode(small).decode(), room - len(small)
    return packed


def _unpacked(kept: dict[str, Any]) -> Project:
    project, found = load_project(kept["project"].encode()), {}
    for role, text in json.loads(kept["files"] or "{}").items():
        content = zlib.decompressobj().decompress(base64.b64decode(text), _MOST_BYTES)
        found[role] = replace(project.files[role], content=content)
    return replace(project, files=project.files | found)


def _restore() -> None:
    kept, copy = st.session_state[_KEY].get("restore"), _copy()
    if not kept or kept["session"] == copy.adopted:
        return
    try:
        files.use(_unpacked(kept))
        apply_link()
    except (InputError, ValueError, KeyError, zlib.error):
        state.tell("", "The analysis that this tab held cannot be read, so this is a new one.", "warning")
    copy.adopted, copy.is_sent = kept["session"], False


def _send_again() -> None:
    _copy().is_sent = False


@cache
def _script() -> str:
    return (resources("circpc_core.ui") / "tab.js").read_text("utf-8")


def keep_in_tab() -> None:
    """No page waits for the tab's answer. A client that is no browser has no address, and no tab."""
    if not st.context.url:
        return
    project, copy = state.project(), _copy()
    contents = {role: file.content for role, file in project.files.items() if file.content is not None}
    data = {"session": copy.session, "adopted": copy.adopted, "project": project.without_data().to_json()}
    if contents != copy.contents or not copy.is_sent:
        packed = _packed(contents)
        data["files"] = json.dumps(packed)
        copy.contents, copy.edition, copy.left_out = contents, uuid.uuid4().hex, contents.keys() - packed
    mount = st.components.v2.component("circpc_tab", js=_script())
    mount(
        key=_KEY,
        data=data | {"edition": copy.edition},
        on_restore_change=_restore,
        on_lost_change=_send_again,
    )
    copy.is_sent = True
