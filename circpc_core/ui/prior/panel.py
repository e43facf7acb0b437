"""The live panel: two sliders and the pictures that follow them. Python computes; panel.js only draws."""

import json
import uuid
import zlib
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from importlib.resources import files
from typing import Any

import streamlit as st

from circpc_core.angles import Convention
from circpc_core.families import FAMILIES
from circpc_core.figures import style
from circpc_core.figures.prior_frames import ALPHAS, VIEWS, statement_frames, still_frame
from circpc_core.priors.numbers import parse_number
from circpc_core.priors.pc import PCPrior
from circpc_core.priors.predictive import ROSE_SIZE
from circpc_core.priors.tiers import Tier
from circpc_core.project.elicitation import Elicitation
from circpc_core.ui import state
from circpc_core.ui.prior.session import edit, elicitation, named

PLACE = "statement"
_KEY, _VIEW, _SERIAL = "prior-panel", "prior.view", "prior.serial"
# The frames that the browser held when it asked for this run, which need not be sent again.
_IN_BROWSER = "prior.in_browser"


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


def _changed(tier: Tier) -> None:
    changes = st.session_state[named(_KEY, tier)].get("change") or {}
    st.session_state[named(_SERIAL, tier)] = changes.get("serial", 0)
    st.session_state[named(_IN_BROWSER, tier)] = changes.get("held", ())
    for view in VIEWS:
        if tier.spelled(view) == changes.get("view"):
            st.session_state[named(_VIEW, tier)] = view
    if "u" in changes or "alpha" in changes:
        edit(PLACE, lambda said: _apply(said, changes), tier)


@dataclass(frozen=True)
class _Slider:
    """Sliders are equal if their frames are. Those do not depend on where the slider itself is."""

    prior: PCPrior = field(compare=False)
    view: str
    vary: str
    tier: Tier
    held: Hashable

    @classmethod
    def of(cls, said: Elicitation, view: str, vary: str, tier: Tier) -> "_Slider":
        other = replace(said.judgement, **{vary: 0.5})  # type: ignore[arg-type]
        return cls(
            said.stated_prior(),
            view,
            vary,
            tier,
            (said.family, said.base, said.boundary, said.convention, other),
        )


# A class stays on the same few settings, and no data enter these frames, so visitors share them.
@lru_cache(1000)
def _frames(slider: _Slider) -> tuple[str, bytes]:
    """A name for the frames, and their JSON compressed to about 40 kB, which a classroom's Wi-Fi can carry."""
    frames = statement_frames(slider.prior, slider.view, slider.vary, slider.tier)
    return uuid.uuid4().hex, zlib.compress(_json(frames), 1)


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), check_circular=False).encode()


def _words(tier: Tier, convention: Convention) -> dict[str, str]:
    """The panel's captions, by the name of their place in panel.html."""
    shown = tier.members(convention) if tier.is_between else "one subject's data" if tier.title else "data"
    return {
        "prior": f"Your prior {tier.title.lower()}".strip(),
        "boundary": f"Boundary mass ({tier.boundary(convention)})",
        "samples": f"What {shown} would look like",
        "about": f"{ROSE_SIZE} simulated {'subjects' if tier.is_between else 'angles'} at each of three concentrations",
    }


def live_panel(tier: Tier) -> None:
    said, view = elicitation(tier), st.session_state.get(named(_VIEW, tier), VIEWS[0])
    family, in_browser = FAMILIES[said.family], st.session_state.pop(named(_IN_BROWSER, tier), ())
    data: dict[str, Any] = {
        "session": st.session_state.setdefault("prior.session", uuid.uuid4().hex),
        "serial": st.session_state.get(named(_SERIAL, tier), 0),
        "views": [*map(tier.spelled, VIEWS)] if family.is_unbounded else [],
        "view": tier.spelled(view),
        "messages": state.take_messages(named(PLACE, tier)),
        "axial": said.convention.axial,
        "words": _words(tier, said.convention),
    }
    sent: dict[str, bytes] = {}
    if said.kind == "statement":
        sliders = {vary: _frames(_Slider.of(said, view, vary, tier)) for vary in ("u", "alpha")}
        sent = {name: frames for name, frames in sliders.values() if name not in in_browser}
        data |= {
            "sliders": {vary: name for vary, (name, _) in sliders.items()},
            "sizes": [[name, len(frames)] for name, frames in sent.items()],
            "alpha": said.judgement.alpha,
            "unit": said.statement.scale.unit_suffix(said.convention).strip(),
        }
        # Only a typed α is missing from its slider's frames.
        if said.judgement.alpha not in ALPHAS:
            data["frame"] = statement_frames(said.stated_prior(), view, tier=tier)[0]
    else:
        prior = state.prior()
        base = getattr(prior, "base", family.bases[said.base])
        data["frame"] = state.remembered(
            "prior still", (said, view, tier), lambda: still_frame(prior, base, view, said.convention, tier)
        )
    # The registry belongs to the running server, and registering the same assets again costs nothing.
    mount = st.components.v2.component("circpc_prior_panel", **_assets())
    message = b"".join([_json(data), b"\n", *sent.values()])
    mount(key=named(_KEY, tier), data=message, on_change_change=partial(_changed, tier))
