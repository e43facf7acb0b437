"""Stating the prior on the smooth curve's bend, or on each term's effect, in the live panel."""

import math
import zlib
from dataclasses import replace
from functools import partial

import streamlit as st

from circpc_core.angles import floats
from circpc_core.data.covariates import Covariate
from circpc_core.errors import InputError
from circpc_core.figures.prior_frames import ALPHAS
from circpc_core.figures.prior_size_frames import LINES, SizePicture
from circpc_core.model.columns import NUMERIC, Coding
from circpc_core.model.model import MODELS
from circpc_core.model.wording import leading_first
from circpc_core.priors.sizes import Kind
from circpc_core.project.sizes import Columns, Size
from circpc_core.ui import state
from circpc_core.ui.data import source as files
from circpc_core.ui.prior import markup
from circpc_core.ui.prior.panel import Changes, Panel, packed, typed_number
from circpc_core.ui.size_priors import chosen, claim, stated_sizes
from circpc_core.ui.text import plain
from circpc_core.ui.titles import unflagged

_HINTS = {
    "bend": "The smooth curve starts from a von Mises, and the data bend it only as far as they must. Say how "
    "large a bend you expect: 0.2 is a slight skew, 1 can make a second peak, and 2 is any shape.",
    "turn": "Say how large an effect you expect, in either direction, before seeing the data. This PC prior "
    "pulls towards no effect.",
}
_HINTS["ratio"] = f"{_HINTS['turn']} A ratio of 2 means double or half."


def _picture(kind: Kind, term: Columns) -> tuple[SizePicture, Covariate | None]:
    """With the term's leading column. Until the data give one, each column is taken to be a number."""
    project, sample = state.project(), files.sample()
    family = MODELS[project.model.name or project.elicitation.family][0]
    picture = partial(SizePicture, kind, project.elicitation.convention, family)
    if sample and term:
        try:
            names = [name for _, own in project.model.used_terms for name in own if name in sample.columns]
            sample = sample.complete_in(names)
            codings = state.remembered(
                "codings", (sample, term), lambda: tuple(Coding.of(sample, name) for name in term)
            )
            return picture(codings), sample.columns[leading_first(codings)[0].name]
        except InputError as error:
            st.warning(plain(unflagged(error)), icon=":material/warning:")
    return picture(tuple(Coding(name, NUMERIC) for name in term)), None


def _apply(place: str, picture: SizePicture, term: Columns, changes: Changes) -> None:
    if "u" not in changes and "alpha" not in changes:
        return None
    model, convention = state.project().model, picture.convention
    size = model.size(picture.kind, term, convention)
    try:
        if "u" in changes:
            size = size.at(typed_number(changes, "u", picture.suffix), convention)
        if "alpha" in changes:
            size = replace(size, alpha=typed_number(changes, "alpha"))
        size.prior(convention)
    except InputError as error:
        return state.tell(place, f"{error} The prior has not changed.", "error")
    if size.alpha > (most := float(picture.most_alpha(floats(size.shown(convention))))) - 1e-6:
        size = replace(size, alpha=math.ceil(most * 100 - 1.01) / 100 if most > 0.011 else most / 2)
        why = f"Even if every turn is equally likely, the chance of one above this U is only {most:.3f}."
        state.tell(place, f"{why} So α is now {size.alpha:.3g}.", "warning")
    return state.edit(model=model.stating(size))


def _words(kind: Kind) -> dict[str, str]:
    is_bend = kind == "bend"
    return {
        "prior": "Your prior on the bend" if is_bend else "Your prior on the effect's size",
        "distance": "Bends that it allows" if is_bend else "Curves that it allows",
        "key": f"{LINES[kind]} equally likely ones. Blue ones exceed U.",
        "samples": "Shapes that it allows" if is_bend else "What it would do to the angles",
        "about": "Two shapes at each bend, from the dashed von Mises"
        if is_bend
        else "The effect either way, beside a dashed example with none",
    }


def _panel(size: Size) -> None:
    picture, column = _picture(size.kind, size.term)
    shown = size.shown(picture.convention)
    # These frames hold a visitor's column names, so they stay in the session.
    remembered = partial(state.remembered, "size frames", keep=8)
    sliders = {
        "u": remembered(
            (picture, "u", size.alpha), lambda: packed(picture.frames(picture.stops, size.alpha))
        ),
        "alpha": remembered((picture, "alpha", shown), lambda: packed(picture.frames(shown, ALPHAS))),
    }
    data = {
        "views": [],
        "axial": picture.convention.axial,
        "words": _words(size.kind),
        "unit": picture.suffix.strip(),
        "alpha": size.alpha,
        "shared": picture.shared(column),
    }
    if size.alpha not in ALPHAS:
        data["frame"] = picture.frames(shown, size.alpha)[0]
    place = f"{size.kind}-{zlib.crc32(repr(size.term).encode())}"
    Panel(place).show(data, sliders, partial(_apply, place, picture, size.term))


def _for_every_term(kind: Kind, term: Columns) -> None:
    """The statement is read at the click, since a slider may have moved since the page was drawn."""
    project = state.project()
    size = replace(project.model.size(kind, term, project.elicitation.convention), term=())
    state.edit("model", sizes=(*(own for own in project.model.sizes if own.kind != kind), size))


def _back_to_usual(kind: Kind, term: Columns) -> None:
    project = state.project()
    model, usual = project.model.forgetting(kind, term), Size.usual(kind, project.elicitation.convention)
    state.edit(model=model.stating(replace(usual, term=term)) if model.stated(kind) else model)


def size_prior(kind: Kind) -> None:
    sizes = {size.term: size for size in stated_sizes() if size.kind == kind}
    convention = state.project().elicitation.convention
    st.caption(_HINTS[kind])
    term = next(iter(sizes))
    # One slot whether or not it is used, so that the panel is not rebuilt.
    with st.empty():
        if len(sizes) > 1:
            term, keywords = chosen(kind, list(sizes))
            st.pills(
                "Effect of",
                list(sizes),
                required=True,
                format_func=lambda own: plain(" × ".join(own)),
                **keywords,
            )
    _panel(sizes[term])
    with st.container(horizontal=True):
        key = f"{kind}.{zlib.crc32(repr(term).encode())}"
        if len(sizes) > 1:
            st.button(
                "Use this for every term", key=f"every.{key}", on_click=_for_every_term, args=(kind, term)
            )
        st.button("Back to the default", key=f"usual.{key}", on_click=_back_to_usual, args=(kind, term))
    if len(sizes) > 1:
        markup.table([["Your priors"], *([claim(size, convention)] for size in sizes.values())])
