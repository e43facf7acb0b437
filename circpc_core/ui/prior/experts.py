"""Several judgements from several experts: λ fitted to each expert, and their linear pool."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from circpc_core.errors import InputError
from circpc_core.families import FAMILIES
from circpc_core.priors.implications import scales_for
from circpc_core.priors.judgements import JudgementFit
from circpc_core.priors.numbers import parse_number, percent
from circpc_core.priors.prior import Prior
from circpc_core.project import edits
from circpc_core.project.elicitation import LONGEST_NAME, Elicitation, Expert, Judgement
from circpc_core.ui import state
from circpc_core.ui.prior.controls import SCALE_NAMES
from circpc_core.ui.prior.feedback import overlay
from circpc_core.ui.prior.markup import table
from circpc_core.ui.prior.session import edit, elicitation, mirror
from circpc_core.ui.text import plain

_PLACE = "experts"
_BEST = "best"


def _add(said: Elicitation) -> Elicitation:
    name, scale, u, alpha = (
        st.session_state[f"prior.new.{field}"] for field in ("name", "scale", "u", "alpha")
    )
    judgement = Judgement(scale, alpha=parse_number(alpha, "α"), share=said.judgement.share)
    return edits.with_judgement(said, name, judgement.at(parse_number(u, "U"), said.convention))


def _form(said: Elicitation) -> None:
    scales = {scale.name: scale for scale in scales_for(FAMILIES[said.family], said.judgement.share)}

    def titled(name: str) -> str:
        scale = scales[name]
        holding = f" holding {percent(said.judgement.share)}" * (name == "arc")
        unit = scale.unit_suffix(said.convention).strip()
        return f"{SCALE_NAMES[name]}{holding}{f' ({unit})' * bool(unit)}"

    with st.form("prior.new", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Expert", "Me", max_chars=LONGEST_NAME, key="prior.new.name", width=170)
        st.selectbox("Quantity", list(scales), format_func=titled, key="prior.new.scale", width=210)
        st.text_input("is above U", placeholder="0.5", key="prior.new.u", width=110)
        st.text_input("with chance α", placeholder="0.3 or 30%", key="prior.new.alpha", width=130)
        st.form_submit_button("Add judgement", icon=":material/add:", on_click=edit, args=(_PLACE, _add))


def _verdict(fits: list[JudgementFit]) -> str:
    best, points = fits[0], [f"{100 * fit.typical_miss:.1f}" for fit in fits]
    if len(fits) == 1:
        return f"The typical miss is {points[0]} percentage points."
    if best.prior.keeps_boundary and points[0] == points[1]:
        return "Both bases fit equally well. Another judgement, at a different U, can tell them apart."
    if not best.prior.keeps_boundary:
        return f"Before conditioning, the {best.prior.base.title} base fits at least as well. The table is after it."
    return (
        f"The {best.prior.base.title} base fits better: it misses by {points[0]} points, against {points[1]}."
    )


def _fit_table(fits: list[JudgementFit]) -> None:
    rows = [["Judgement", *(f"{fit.prior.base.title.capitalize()} base" for fit in fits)]]
    columns = [zip(fit.achieved, fit.misses, strict=True) for fit in fits]
    for said, *cells in zip(fits[0].statements, *columns, strict=True):
        written = (f"{got:.2f} ({round(miss, 2) + 0.0:+.2f})".replace("-", "−") for got, miss in cells)
        rows.append([str(said), *written])
    table([*rows, ["Rate λ", *(f"{fit.prior.rate:.4g}" for fit in fits)]])


def _set(index: int, field: str, said: Elicitation, value: Any) -> Elicitation:
    change: dict[str, Any] = {field: None if value == _BEST else value}
    return edits.with_expert(said, index, replace(said.experts[index], **change))


def _card(said: Elicitation, index: int, expert: Expert) -> Prior | None:
    """One expert's judgements and settings, and the prior that stands for them."""
    bases, prior = FAMILIES[said.family].bases, None
    st.markdown(f"**{plain(expert.name)}**")
    try:
        asked = (expert.judgements, said.family, said.boundary, said.convention)
        fits = state.remembered("expert fits", asked, lambda: said.fits(expert), keep=24)
        _fit_table(fits)
        st.caption(_verdict(fits))
        prior = expert.chosen(fits).prior
    except InputError as error:
        st.warning(plain(error))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        weight = mirror(_PLACE, f"weight.{index}", float(expert.weight), partial(_set, index, "weight"))
        st.number_input("Weight", 0.0, 1e6, step=1.0, format="%g", width=130, **weight)
        st.selectbox(
            "Base",
            [_BEST, *bases],
            format_func=lambda name: "Better fit" if name == _BEST else name.replace("-", " ").capitalize(),
            width=140,
            **mirror(
                _PLACE,
                f"base.{index}",
                expert.base if expert.base in bases else _BEST,
                partial(_set, index, "base"),
            ),
        )
        with st.popover("Remove", type="tertiary"):
            for place, judgement in enumerate(expert.judgements):
                st.button(
                    plain(judgement.statement(said.convention)),
                    icon=":material/delete:",
                    key=f"prior.remove.{index}.{place}",
                    on_click=edit,
                    args=(_PLACE, partial(edits.without_judgement, index=index, place=place)),
                )
    return prior


def experts() -> None:
    said = elicitation()
    st.caption(
        "Give each expert one or more judgements. λ is fitted to them by least squares, and the table shows "
        "the chance that each base then gives, with its miss. The pool is the experts' weighted average."
    )
    _form(said)
    state.show_messages(_PLACE)
    priors: list[tuple[str, Prior]] = []
    for index, expert in enumerate(said.experts):
        if index % 2 == 0:
            columns = st.columns(2)
        with columns[index % 2].container(border=True):
            if prior := _card(said, index, expert):
                priors.append((expert.name, prior))
    if not priors:
        return
    several, in_use = len(said.experts) > 1, said.kind == "experts"
    if sum(expert.weight > 0 for expert in said.experts) > 1 and len(priors) == len(said.experts):
        priors.insert(0, ("Pool", state.prior() if in_use else said.pooled_prior()))
    st.button(
        "In use as your prior"
        if in_use
        else "Use the pool as my prior"
        if several
        else "Use this as my prior",
        type="primary",
        disabled=in_use,
        on_click=edit,
        args=(_PLACE, lambda said: replace(said, kind="experts")),
    )
    overlay(priors, "experts")
