"""The visitor's elicitation. Widgets only mirror it, and a change that fails leaves it as it was."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from circpc_core.errors import InputError
from circpc_core.families import FAMILIES
from circpc_core.project.edits import made_meetable
from circpc_core.project.elicitation import Elicitation
from circpc_core.ui import state


def elicitation() -> Elicitation:
    return state.project().elicitation


def use_elicitation(said: Elicitation) -> None:
    """Make this the prior on every page, or raise an `InputError` and change nothing."""
    said.stated_prior()
    state.remembered("prior", said, said.prior)
    model = state.project().model
    # Of two choices of family, the later one holds.
    is_outdated = said.family != elicitation().family and model.name in FAMILIES
    state.edit(elicitation=said, model=replace(model, name=None) if is_outdated else model)


def edit(place: str, change: Callable[[Elicitation], Elicitation]) -> None:
    try:
        said, notice = made_meetable(change(elicitation()))
        use_elicitation(said)
        state.tell(place, notice, "warning")
    except InputError as error:
        state.tell(place, f"{error} The prior has not changed.", "error")


def mirror(
    place: str, name: str, value: Any, change: Callable[[Elicitation, Any], Elicitation]
) -> dict[str, Any]:
    """Keywords that make a widget show this value, and edit the elicitation when the visitor changes it."""
    return state.bound(f"prior.{name}", value, lambda new: edit(place, lambda said: change(said, new)))
