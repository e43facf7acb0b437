"""The visitor's elicitation. Widgets only mirror it, and a change that fails leaves it as it was.

Each widget is tied to its tier when it is drawn, by its key and its callback. So an edit goes to the prior that the
visitor was looking at, whichever one the page has moved on to.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from circpc_core.errors import InputError
from circpc_core.families import FAMILIES
from circpc_core.priors.prior import Prior
from circpc_core.priors.tiers import ALL_ANGLES, Tier
from circpc_core.project.edits import made_meetable
from circpc_core.project.elicitation import Agreement, Elicitation
from circpc_core.ui import state
from circpc_core.ui.data import source as files


def named(name: str, tier: Tier) -> str:
    """The tier's own name for a widget, a piece of state or a place for messages."""
    return f"between-{name}" if tier.is_between else name


def has_subjects() -> bool:
    sample = files.sample()
    return sample is not None and sample.subjects is not None


def has_one_mode() -> bool:
    return state.project().model.name in (None, *FAMILIES)


def expects_subjects() -> bool:
    """Whether the model has a level for subjects. Until there are data, a stated prior between them says so."""
    project = state.project()
    has_some = has_subjects() or (files.sample() is None and project.between is not None)
    return has_some and has_one_mode()


def elicitation(tier: Tier = ALL_ANGLES) -> Elicitation:
    project = state.project()
    said = project.elicitation
    return (project.between or Agreement()).elicitation(said.convention) if tier.is_between else said


def prior_of(tier: Tier) -> Prior:
    said = elicitation(tier)
    return state.remembered("prior", said, said.prior)


def use_priors(said: Elicitation, between: Agreement | None) -> None:
    """Make these the priors on every page, or raise an `InputError` and change nothing."""
    said.stated_prior()
    state.remembered("prior", said, said.prior)
    if between:
        between.prior(said.convention)
    model = state.project().model
    # Of two choices of family, the later one holds.
    is_outdated = said.family != elicitation().family and model.name in FAMILIES
    state.edit(elicitation=said, between=between, model=replace(model, name=None) if is_outdated else model)


def use_elicitation(said: Elicitation, tier: Tier = ALL_ANGLES) -> None:
    if tier.is_between:
        use_priors(elicitation(), Agreement(said.judgement, said.boundary))
    else:
        use_priors(said, state.project().between)


def edit(place: str, change: Callable[[Elicitation], Elicitation], tier: Tier = ALL_ANGLES) -> None:
    try:
        said, notice = made_meetable(change(elicitation(tier)))
        use_elicitation(said, tier)
        state.tell(named(place, tier), notice, "warning")
    except InputError as error:
        state.tell(named(place, tier), f"{error} The prior has not changed.", "error")


def mirror(
    place: str,
    name: str,
    value: Any,
    change: Callable[[Elicitation, Any], Elicitation],
    tier: Tier = ALL_ANGLES,
) -> dict[str, Any]:
    """Keywords that make a widget show this value, and edit the elicitation when the visitor changes it."""
    key = named(f"prior.{name}", tier)
    return state.bound(key, value, lambda new: edit(place, lambda said: change(said, new), tier))
