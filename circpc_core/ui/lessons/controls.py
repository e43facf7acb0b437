"""A lesson's controls. The page's address holds their values, so a link and the Back button restore them.

Streamlit's own `bind="query-params"` would drop a bad value without a word, and the class would then
see something other than what the teacher meant.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from circpc_core.ui.text import plain

_SHOWN = "lesson.controls"


def _key(name: str) -> str:
    return f"lesson.{name}"


def _write_address() -> None:
    """All the controls at once, since the address that came with this click may be a step behind."""
    values = {name: st.session_state[_key(name)] for name in st.session_state[_SHOWN]}
    st.query_params.update({name: v if isinstance(v, str) else f"{v:g}" for name, v in values.items()})


@dataclass(frozen=True)
class Slider:
    name: str
    label: str
    stops: Sequence[float]
    default: float
    suffix: str = ""

    def text(self, value: float) -> str:
        return f"{value:,g}{self.suffix}"

    def read(self, given: str) -> tuple[float, str]:
        """The stop that a link asks for, and what is wrong with the request, if anything."""
        try:
            wanted = float(given)
        except ValueError:
            wanted = math.nan
        if not self.stops[0] <= wanted <= self.stops[-1]:
            return self.default, f"is not a number from {self.stops[0]:g} to {self.stops[-1]:g}"
        nearest = min(self.stops, key=lambda stop: abs(stop - wanted))
        return nearest, "" if math.isclose(nearest, wanted) else "lies between the slider's stops"

    def draw(self) -> None:
        st.select_slider(
            self.label, self.stops, format_func=self.text, key=_key(self.name), on_change=_write_address
        )


@dataclass(frozen=True)
class Choice:
    """`options` maps the word in a link to its label."""

    name: str
    label: str
    options: Mapping[str, str]

    @property
    def default(self) -> str:
        return next(iter(self.options))

    def text(self, value: str) -> str:
        return self.options[value]

    def read(self, given: str) -> tuple[str, str]:
        word = given.strip().lower()
        return (
            (word, "") if word in self.options else (self.default, f"is not one of {', '.join(self.options)}")
        )

    def draw(self) -> None:
        st.segmented_control(
            self.label,
            list(self.options),
            required=True,
            format_func=self.text,
            key=_key(self.name),
            on_change=_write_address,
        )


Control = Slider | Choice


def setting(control: Control) -> tuple[Any, str]:
    given = st.query_params.get(control.name)
    return (control.default, "") if given is None else control.read(given)


def controls(*shown: Control) -> list[Any]:
    """Draw the controls side by side, and return their values."""
    st.session_state[_SHOWN] = [control.name for control in shown]
    values, complaints = [], []
    for column, control in zip(st.columns(len(shown), gap="medium"), shown, strict=True):
        value, fault = setting(control)
        if fault:
            asked = f"{control.name}={st.query_params[control.name][:40]}"
            complaints.append(
                f"This link has “{asked}”, which {fault}. Showing {control.text(value)} instead."
            )
        st.session_state[_key(control.name)] = value
        with column:
            control.draw()
        values.append(value)
    # One slot whether or not it is used, so that the pictures below are not rebuilt.
    slot = st.empty()
    if complaints:
        slot.warning(plain(" ".join(complaints)), icon=":material/link_off:")
    return values
