"""The Prior page's title and, where the model has several priors, the choice among them."""

import streamlit as st

from circpc_core.priors.sizes import Kind
from circpc_core.priors.tiers import ALL_ANGLES, BETWEEN_SUBJECTS, WITHIN_A_SUBJECT, Tier, noun
from circpc_core.ui import state
from circpc_core.ui.prior.session import elicitation, expects_subjects, has_one_mode
from circpc_core.ui.size_priors import TOPIC, chosen, stated_sizes
from circpc_core.ui.text import plain

# Each topic's label and its title. {} stands for what the angles are.
_TOPICS = {
    "own": ("Concentration", "How concentrated are your angles?"),
    "between": (BETWEEN_SUBJECTS.title, "How closely do your subjects agree?"),
    "bend": ("Bend of the curve", "How far from a von Mises might the shape be?"),
    "turn": ("Effects on the mean {}", "How far might a column move the mean {}?"),
    "ratio": ("Effects on concentration", "How much might a column change the concentration?"),
}
_WITHIN = (WITHIN_A_SUBJECT.title, "How concentrated are one subject's angles?")


def heading() -> tuple[Tier, Kind | None]:
    """The prior that the page is to show: that on a kind of size, if any, or else the tier's."""
    title, beside, unused = st.empty(), st.empty(), st.empty()
    convention, has_subjects = elicitation().convention, expects_subjects()
    kinds: dict[str, Kind] = {size.kind: size.kind for size in stated_sizes()}
    words = _TOPICS | ({"own": _WITHIN} if has_subjects else {})
    topics = ["own", *["between"] * has_subjects, *kinds]
    topic, keywords = chosen(TOPIC, topics)
    if len(topics) > 1:
        beside.segmented_control(
            f"This model takes {len(topics)} kinds of prior"
            if kinds
            else "Repeated measures take two priors",
            topics,
            required=True,
            format_func=lambda name: words[name][0].format(noun(convention)),
            help=f"**Within a subject:** how much one subject's repeated angles scatter.\n\n"
            f"**Between subjects:** how closely {plain(BETWEEN_SUBJECTS.members(convention))} agree."
            if has_subjects
            else None,
            **keywords,
        )
    if state.project().between and not has_subjects:
        with unused.container(horizontal=True, vertical_alignment="center"):
            why = "these data have no subjects. If they do, name their column on the Data page"
            why = why if has_one_mode() else "a mixture or a smooth curve has no level for subjects"
            st.info(f"Your prior between subjects is kept but not used, since {why}.", icon=":material/info:")
            st.button("Forget it", on_click=lambda: state.edit(between=None))
    title.title(words[topic][1].format(noun(convention)))
    tier = BETWEEN_SUBJECTS if topic == "between" else WITHIN_A_SUBJECT if has_subjects else ALL_ANGLES
    return tier, kinds.get(topic)
