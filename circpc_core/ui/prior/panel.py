"""The live panel: two sliders and the pictures that follow them. Python computes; panel.js only draws."""

import json
import uuid
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st

from circpc_core.families import FAMILIES, VON_MISES
from circpc_core.figures import style
from circpc_core.figures.prior_frames import VIEWS, statement_frames, still_frame
from circpc_core.priors.numbers import parse_number
from circpc_core.priors.predictive import ROSE_SIZE
from circpc_core.project.elicitation import Elicitation
from circpc_core.ui import state
from circpc_core.ui.prior.session import edit, elicitation, take_messages

PLACE = "statement"
_KEY, _VIEW, _SERIAL = "prior-panel", "prior.view", "prior.serial"


@cache
def _assets() -> dict[str, Any]:
    folder = files("circpc_core.ui.prior")
    html, css, drawing, controls = (
        (folder / name).read_text("utf-8") for name in ("panel.html", "panel.css", "drawing.js", "panel.js")
    )
    colours = f":host {{ --prior: {style.PRIOR}; --grid: {style.GRID}; }}\n"
    return {"html": html, "css": colours + css, "js": drawing + controls}


def _apply(said: Elicitation, changes: dict[str, Any]) -> Elicitation:
    judgement = said.judgement
    if "u" in changes:
        suffix = said.statement.scale.unit_suffix(said.convention).strip()
        typed = str(changes["u"]).strip().removesuffix(suffix)
        judgement = judgement.at(parse_number(typed, "U"), said.convention)
    if "alpha" in changes:
        judgement = replace(judgement, alpha=parse_number(str(changes["alpha"]), "α"))
    return replace(said, judgement=judgement)


def _changed() -> None:
    changes = st.session_state[_KEY].get("change") or {}
    st.session_state[_SERIAL] = changes.get("serial", 0)
    if changes.get("view") in VIEWS:
        st.session_state[_VIEW] = changes["view"]
    if "u" in changes or "alpha" in changes:
        edit(PLACE, lambda said: _apply(said, changes))


def _slider(said: Elicitation, view: str, vary: str) -> str:
    """A slider's frames as JSON. They do not depend on where that slider itself is."""
    held = (said.family, said.base, said.boundary, said.convention, replace(said.judgement, **{vary: 0.5}))  # type: ignore[arg-type]
    return state.remembered(
        f"prior frames {vary}",
        (held, view),
        lambda: json.dumps(statement_frames(said.stated_prior(), view, vary), ensure_ascii=False),
    )


def live_panel() -> None:
    said, view = elicitation(), st.session_state.get(_VIEW, VIEWS[0])
    family = FAMILIES[said.family]
    data: dict[str, Any] = {
        "session": st.session_state.setdefault("prior.session", uuid.uuid4().hex),
        "serial": st.session_state.get(_SERIAL, 0),
        "views": VIEWS if family is VON_MISES else [],
        "view": view,
        "messages": take_messages(PLACE),
        "axial": said.convention.axial,
        "roseSize": ROSE_SIZE,
    }
    if said.kind == "statement":
        scale = said.statement.scale
        data |= {
            "frame": statement_frames(said.stated_prior(), view)[0],
            "sliders": {name: _slider(said, view, name) for name in ("u", "alpha")},
            "unit": scale.unit_suffix(said.convention).strip(),
        }
    else:
        prior = state.prior()
        base = getattr(prior, "base", family.bases[said.base])
        data["frame"] = state.remembered(
            "prior still", (said, view), lambda: still_frame(prior, base, view, said.convention)
        )
    # The registry belongs to the running server, and registering the same assets again costs nothing.
    mount = st.components.v2.component("circpc_prior_panel", **_assets())
    mount(key=_KEY, data=data, on_change_change=_changed)
