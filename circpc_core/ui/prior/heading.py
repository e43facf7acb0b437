"""The Prior page's title and, where there are subjects, the choice between its two priors."""

import streamlit as st

from circpc_core.model.shapes import MIXTURES
from circpc_core.priors.tiers import ALL_ANGLES, BETWEEN_SUBJECTS, WITHIN_A_SUBJECT, Tier
from circpc_core.ui import state
from circpc_core.ui.prior.session import elicitation, expects_subjects
from circpc_core.ui.text import plain

_TITLES = {
    ALL_ANGLES: "How concentrated are your angles?",
    WITHIN_A_SUBJECT: "How concentrated are one subject's angles?",
    BETWEEN_SUBJECTS: "How closely do your subjects agree?",
}


def _choice(own: Tier) -> Tier:
    members = BETWEEN_SUBJECTS.members(elicitation().convention)
    is_between = st.segmented_control(
        "Repeated measures take two priors",
        [False, True],
        default=False,
        required=True,
        format_func=lambda between: (BETWEEN_SUBJECTS if between else WITHIN_A_SUBJECT).title,
        help=f"**Within a subject:** how much one subject's repeated angles scatter.\n\n"
        f"**Between subjects:** how closely {plain(members)} agree.",
        key="prior.tier",
        persist_state="session",
    )
    return BETWEEN_SUBJECTS if is_between else own


def heading() -> Tier:
    """The tier whose prior the page is to show."""
    title, beside = st.empty(), st.empty()
    tier = ALL_ANGLES
    if expects_subjects():
        with beside:
            tier = _choice(WITHIN_A_SUBJECT)
    elif state.project().between:
        with beside.container(horizontal=True, vertical_alignment="center"):
            why = "these data have no subjects. If they do, name their column on the Data page"
            why = "a mixture has no level for subjects" if state.project().model.name in MIXTURES else why
            st.info(f"Your prior between subjects is kept but not used, since {why}.", icon=":material/info:")
            st.button("Forget it", on_click=lambda: state.edit(between=None))
    title.title(_TITLES[tier])
    return tier
