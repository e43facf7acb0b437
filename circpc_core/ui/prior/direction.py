"""An expected direction: a von Mises prior on the mean, stated as a direction and an arc."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from circpc_core.angles import Convention
from circpc_core.figures.priors import direction_figure
from circpc_core.priors.numbers import parse_number
from circpc_core.priors.wording import direction_sentence
from circpc_core.project.elicitation import Elicitation, Expectation
from circpc_core.ui import state
from circpc_core.ui.prior.session import elicitation, mirror
from circpc_core.ui.text import plain
from circpc_core.ui.widgets import chart

_PLACE, _SHELVED = "direction", "prior.shelved_direction"


def _toggle(said: Elicitation, wanted: bool) -> Elicitation:
    if wanted:
        return replace(said, expected=st.session_state.pop(_SHELVED, None) or Expectation(0.0, 90.0))
    st.session_state[_SHELVED] = said.expected
    return replace(said, expected=None)


def _degrees(text: str, what: str, convention: Convention) -> float:
    return parse_number(text.strip().removesuffix(convention.suffix.strip()), what) * 360 / convention.period


def _set(field: str, said: Elicitation, typed: Any) -> Elicitation:
    assert said.expected is not None
    value = typed / 100 if field == "probability" else _degrees(typed, f"The {field}", said.convention)
    return replace(said, expected=replace(said.expected, **{field: float(f"{value:.14g}")}))


def direction() -> None:
    said = elicitation()
    expected, convention = said.expected, said.convention
    unit = f" ({convention.suffix.strip()})" if convention.suffix else ""
    left, right = st.columns(2, gap="large")
    with left:
        st.toggle(
            "I expect a direction",
            help="From theory or earlier studies, such as the way home. Never take it from the data to be fitted.",
            **mirror(_PLACE, "expects", expected is not None, _toggle),
        )
        if expected:
            for field, label in (
                ("direction", "Expected direction"),
                ("arc", "Whole width of the arc around it"),
            ):
                shown = f"{convention.from_degrees(getattr(expected, field)):.6g}"
                st.text_input(
                    label + unit, **mirror(_PLACE, f"expected.{field}", shown, partial(_set, field))
                )
            chance = mirror(
                _PLACE, "expected.chance", round(100 * expected.probability, 8), partial(_set, "probability")
            )
            st.number_input(
                "Chance that the mean lies in that arc (%)", 1.0, 99.9, step=5.0, format="%g", **chance
            )
        state.show_messages(_PLACE)
        st.markdown(plain(direction_sentence(state.prior(), convention)))
    with right:
        chart(direction_figure(said.direction, convention), "prior-direction")
