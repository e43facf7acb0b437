"""Which priors on sizes the model has, and the way to them from the pages where the model is chosen."""

from collections.abc import Sequence
from typing import Any, TypeVar

import streamlit as st

from circpc_core.angles import Convention
from circpc_core.model.shapes import CURVE
from circpc_core.model.wording import size_event
from circpc_core.priors.numbers import percent
from circpc_core.project.sizes import KINDS, Size
from circpc_core.ui import state
from circpc_core.ui.text import plain

T = TypeVar("T")
TOPIC = "topic"


def stated_sizes() -> list[Size]:
    """The statement in force for the bend, or for each term."""
    model, convention = state.project().model, state.project().elicitation.convention
    if model.name == CURVE.name:
        return [model.size("bend", (), convention)]
    return [model.size(KINDS[part], columns, convention) for part, columns in model.used_terms]


def claim(size: Size, convention: Convention) -> str:
    threshold = f"{size.shown(convention):.4g}{convention.suffix * (size.kind == 'turn')}"
    return f"{percent(size.alpha)} chance that {size_event(size.kind, size.term, convention)} {threshold}."


def chosen(name: str, options: Sequence[T]) -> tuple[T, dict[str, Any]]:
    """Which of the options the Prior page shows, and the keywords of the widget that changes it."""
    key = f"prior.shown.{name}"
    value = next((own for own in options if own == st.session_state.get(key)), options[0])
    return value, state.bound(key, value, lambda new: st.session_state.update({key: new}))


def size_priors_link() -> None:
    """Draws nothing unless the model has terms or is the smooth curve."""
    if not (sizes := stated_sizes()):
        return
    convention, is_bend = state.project().elicitation.convention, sizes[0].kind == "bend"
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "State the prior on the bend" if is_bend else "State the priors on effects"
        if st.button(label, icon=":material/tune:", key="prior.reach"):
            st.session_state[f"prior.shown.{TOPIC}"] = sizes[0].kind
            st.switch_page("pages/prior.py")
        more = f" And {len(sizes) - 2} more." * (len(sizes) > 2)
        st.caption(plain(f"Now: {' '.join(claim(size, convention) for size in sizes[:2])}{more}"))
