"""The choices above the sliders."""

from dataclasses import replace

import streamlit as st

from circpc_core.angles import PERIODS, unit_convention
from circpc_core.families import FAMILIES
from circpc_core.model.model import MODELS, TITLES
from circpc_core.priors.implications import scales_for
from circpc_core.priors.tiers import Tier
from circpc_core.project import edits
from circpc_core.project.elicitation import Elicitation
from circpc_core.ui import model, state
from circpc_core.ui.data import source as files
from circpc_core.ui.prior.panel import PLACE
from circpc_core.ui.prior.session import edit, elicitation, mirror
from circpc_core.ui.text import plain

SCALE_NAMES = {"resultant": "Resultant ψ", "spread": "Spread", "circular-sd": "Circular SD", "arc": "Arc"}
_HINTS = {
    "resultant": "ψ runs from 0, for no preferred direction, to 1, for identical angles.",
    "spread": "The spread runs from 0, for identical angles, to 2π, for no preferred direction.",
    "circular-sd": "For tight data, the circular SD reads like an ordinary one.",
    "arc": "The arc is centred on the mean direction, wherever that is.",
}
_BETWEEN_HINTS = {
    "resultant": "ψ runs from 0, for {boundary}, to 1, where every subject agrees.",
    "spread": "The spread runs from 0, where every subject agrees, to 2π, for {boundary}.",
    "circular-sd": "Where subjects agree closely, the circular SD reads like an ordinary one.",
    "arc": "The narrower the arc, the closer the agreement.",
}
_BASE_HELP = (
    "The simple model that the prior pulls towards, unless the data say otherwise.\n\n"
    "**Uniform:** no preferred direction. The cautious choice.\n\n"
    "**Point mass:** every angle the same. Suits data that you expect to be tight. "
    "The cardioid's counterpart is its most concentrated member."
)
_SCALE_HELP = (
    "Switching keeps your belief, and restates it.\n\n"
    "**Resultant ψ:** the mean resultant length, from 0 (no direction) to 1 (all alike).\n\n"
    "**Spread:** 2π/(1 + κ), in radians, where κ is the von Mises concentration.\n\n"
    "**Circular SD:** √(−2 log ψ), like an ordinary SD for tight data.\n\n"
    "**Arc:** the width of the central arc that holds a share of the {members}. Often the easiest to judge."
)
_BOUNDARY_HELP = (
    "This base gives some probability to there being {boundary}.\n\n"
    "**Keep** fits the prior that you stated.\n\n"
    "**Condition** drops that mass, as the PC-prior tutorial's Stan programs do, which changes α."
)


def _in_family(said: Elicitation, name: str) -> Elicitation:
    changed, notice = edits.in_family(said, name)
    state.tell(PLACE, notice, "warning")
    return changed


def _share_choice(said: Elicitation, tier: Tier) -> None:
    st.number_input(
        f"Share of {'subjects' if tier.is_between else 'observations'} that the arc holds (%)",
        1.0,
        99.9,
        step=5.0,
        format="%g",
        width=260 if tier.is_between else "stretch",
        **mirror(
            PLACE,
            "share",
            round(100 * said.judgement.share, 8),
            lambda said, share: edits.on_scale(said, "arc", round(share / 100, 10)),
            tier,
        ),
    )


def _more(said: Elicitation, tier: Tier) -> None:
    st.radio(
        "Family",
        list(FAMILIES),
        format_func=lambda name: FAMILIES[name].title,
        help="The von Mises is the circle's normal distribution. The wrapped Cauchy has heavier tails, and "
        "the cardioid suits weak preferences.",
        **mirror(PLACE, "family", said.family, _in_family),
    )
    _share_choice(said, tier)
    if files.sample() is not None:
        st.caption("Angles are in your data's unit.")
        return
    st.selectbox(
        "Unit of angles",
        list(dict.fromkeys([*PERIODS, said.convention.unit])),
        help="Once you load data, their unit takes over and your belief is converted.",
        **mirror(
            PLACE,
            "unit",
            said.convention.unit,
            lambda said, unit: said.suited_to(unit_convention(unit, said.convention.axial)),
        ),
    )


def _base_choice(said: Elicitation) -> None:
    st.segmented_control(
        "Base model",
        list(FAMILIES[said.family].bases),
        format_func=lambda name: name.replace("-", " ").capitalize(),
        required=True,
        help=_BASE_HELP,
        **mirror(PLACE, "base", said.base, lambda said, base: replace(said, base=base)),
    )


def _scale_choice(said: Elicitation, tier: Tier) -> None:
    st.segmented_control(
        "Scale",
        [scale.name for scale in scales_for(FAMILIES[said.family])],
        format_func=SCALE_NAMES.__getitem__,
        required=True,
        help=tier.spelled(_SCALE_HELP).format(members=tier.members(said.convention)),
        **mirror(PLACE, "scale", said.judgement.scale, edits.on_scale, tier),
    )


def _boundary_choice(said: Elicitation, tier: Tier) -> None:
    st.segmented_control(
        "Boundary mass",
        ["keep", "condition"],
        format_func=str.capitalize,
        required=True,
        help=_BOUNDARY_HELP.format(boundary=tier.boundary(said.convention)),
        **mirror(PLACE, "boundary", said.boundary, lambda said, way: replace(said, boundary=way), tier),
    )


def _between_subjects(tier: Tier) -> None:
    said = elicitation(tier)
    hint = _BETWEEN_HINTS[said.judgement.scale].format(boundary=tier.boundary(said.convention))
    st.caption(
        f"Say how closely you expect {tier.members(said.convention)} to agree. This PC prior pulls towards "
        f"full agreement, and τ is the concentration between subjects. {hint}"
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _scale_choice(said, tier)
        _boundary_choice(said, tier)
        if said.judgement.scale == "arc":
            _share_choice(said, tier)


def _of_the_angles(tier: Tier) -> None:
    said = elicitation()
    hint = _HINTS[said.judgement.scale] if said.kind == "statement" else ""
    st.caption(
        f"Say what you believe before seeing the data, to set a penalised-complexity (PC) prior. {hint}"
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if said.kind == "statement":
            _base_choice(said)
            _scale_choice(said, tier)
        else:
            back = (PLACE, lambda said: replace(said, kind="statement"))
            st.button("Back to one statement", icon=":material/undo:", on_click=edit, args=back)
        pooled = said.kind == "experts" and len(FAMILIES[said.family].bases) > 1
        if pooled or (said.kind == "statement" and said.base != "uniform"):
            _boundary_choice(said, tier)
        with st.popover(f"Family: {FAMILIES[said.family].title}", icon=":material/tune:", key="prior-more"):
            _more(said, tier)
    if MODELS[name := model.model_name()][0].name != said.family:
        with st.container(horizontal=True, vertical_alignment="center"):
            carried = f"The other pages fit the {TITLES[name]}, and carry this prior over to it."
            st.info(plain(f"{carried} {model.carrying_note()}"), icon=":material/info:")
            st.button(f"Fit the {TITLES[said.family]}", on_click=model.choose_model, args=(said.family,))


def controls(tier: Tier) -> None:
    (_between_subjects if tier.is_between else _of_the_angles)(tier)
