"""The live panel: two sliders and the pictures that follow them. Python computes; panel.js only draws."""

import json
import uuid
import zlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from importlib.resources import files
from typing import Any

import streamlit as st

from circpc_core.angles import Convention
from circpc_core.families import FAMILIES
from circpc_core.figures import style
from circpc_core.figures.prior_frames import ALPHAS, VIEWS, Frame, statement_frames, still_frame
from circpc_core.priors.numbers import parse_number
from circpc_core.priors.pc import PCPrior
from circpc_core.priors.predictive import ROSE_SIZE
from circpc_core.priors.tiers import Tier
from circpc_core.project.elicitation import Elicitation
from circpc_core.ui import state
from circpc_core.ui.prior.session import edit, elicitation, named

PLACE = "statement"
_VIEW = "prior.view"
Changes = dict[str, Any]
Packed = tuple[str, bytes]


@cache
def _assets() -> dict[str, Any]:
    folder = files("circpc_core.ui.prior")
    html, css, drawing, controls = (
        (folder / name).read_text("utf-8") for name in ("panel.html", "panel.css", "drawing.js", "panel.js")
    )
    colours = f":host {{ --prior: {style.PRIOR}; --grid: {style.GRID}; }}\n"
    return {"html": html, "css": colours + css, "js": drawing + controls}


@dataclass(frozen=True)
class Panel:
    """One prior's panel. Its `name` keeps its edits apart from another's, however quickly the page moves on."""

    name: str

    def _key(self, part: str) -> str:
        return f"prior-panel-{self.name}{part}"

    def _changed(self, apply: Callable[[Changes], None]) -> None:
        changes = st.session_state[self._key("")].get("change") or {}
        st.session_state[self._key(".serial")] = changes.get("serial", 0)
        # The frames that the browser held when it asked for this run need not be sent again.
        st.session_state[self._key(".held")] = changes.get("held", ())
        apply(changes)

    def show(
        self, data: dict[str, Any], sliders: dict[str, Packed], apply: Callable[[Changes], None]
    ) -> None:
        """`apply` gets what the visitor changed: any of `u`, `alpha` and `view`."""
        in_browser = st.session_state.pop(self._key(".held"), ())
        sent = {name: frames for name, frames in sliders.values() if name not in in_browser}
        data = data | {
            "session": st.session_state.setdefault("prior.session", uuid.uuid4().hex),
            "serial": st.session_state.get(self._key(".serial"), 0),
            "messages": state.take_messages(self.name),
            "sliders": {vary: name for vary, (name, _) in sliders.items()} or None,
            "sizes": [[name, len(frames)] for name, frames in sent.items()],
        }
        # The registry belongs to the running server, and registering the same assets again costs nothing.
        mount = st.components.v2.component("circpc_prior_panel", **_assets())
        message = b"".join([_json(data), b"\n", *sent.values()])
        mount(key=self._key(""), data=message, on_change_change=partial(self._changed, apply))


def packed(frames: list[Frame]) -> Packed:
    """A name for the frames, and their JSON compressed to about 40 kB, which a classroom's Wi-Fi can carry."""
    return uuid.uuid4().hex, zlib.compress(_json(frames), 1)


def typed_number(changes: Changes, name: str, suffix: str = "") -> float:
    text = str(changes[name]).strip().removesuffix(suffix.strip())
    return parse_number(text, "U" if name == "u" else "α")


def _restated(said: Elicitation, changes: Changes) -> Elicitation:
    judgement = said.judgement
    if "u" in changes:
        suffix = said.statement.scale.unit_suffix(said.convention)
        judgement = judgement.at(typed_number(changes, "u", suffix), said.convention)
    if "alpha" in changes:
        judgement = replace(judgement, alpha=typed_number(changes, "alpha"))
    return replace(said, judgement=judgement)


def _apply(tier: Tier, changes: Changes) -> None:
    for view in VIEWS:
        if tier.spelled(view) == changes.get("view"):
            st.session_state[named(_VIEW, tier)] = view
    if "u" in changes or "alpha" in changes:
        edit(PLACE, lambda said: _restated(said, changes), tier)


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
def _frames(slider: _Slider) -> Packed:
    return packed(statement_frames(slider.prior, slider.view, slider.vary, slider.tier))


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), check_circular=False).encode()


def _words(tier: Tier, convention: Convention) -> dict[str, str]:
    """The panel's captions, by the name of their place in panel.html."""
    shown = tier.members(convention) if tier.is_between else "one subject's data" if tier.title else "data"
    return {
        "prior": f"Your prior {tier.title.lower()}".strip(),
        "boundary": f"Boundary mass ({tier.boundary(convention)})",
        "distance": "Distance from the base",
        "samples": f"What {shown} would look like",
        "about": f"{ROSE_SIZE} simulated {'subjects' if tier.is_between else 'angles'} at each of three concentrations",
    }


def live_panel(tier: Tier) -> None:
    said, view = elicitation(tier), st.session_state.get(named(_VIEW, tier), VIEWS[0])
    family, sliders = FAMILIES[said.family], {}
    data: dict[str, Any] = {
        "views": [*map(tier.spelled, VIEWS)] if family.is_unbounded else [],
        "view": tier.spelled(view),
        "axial": said.convention.axial,
        "words": _words(tier, said.convention),
    }
    if said.kind == "statement":
        sliders = {vary: _frames(_Slider.of(said, view, vary, tier)) for vary in ("u", "alpha")}
        data |= {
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
    Panel(named(PLACE, tier)).show(data, sliders, partial(_apply, tier))
