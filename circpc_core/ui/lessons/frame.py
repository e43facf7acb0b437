"""What every lesson shares: its heading, pictures, conclusion, prompt, and the ways onward."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from circpc_core.angles import Floats
from circpc_core.data.options import ReadOptions
from circpc_core.engines.progress import Progress
from circpc_core.lessons.view import View
from circpc_core.model.loss import Loss
from circpc_core.model.shapes import CURVE
from circpc_core.priors.sizes import SizePrior
from circpc_core.project.data_file import MAIN, DataFile
from circpc_core.project.elicitation import Agreement, Elicitation
from circpc_core.project.sizes import Size
from circpc_core.sections.files import csv_bytes
from circpc_core.ui import model, state, widgets
from circpc_core.ui.data import source as files
from circpc_core.ui.lessons.catalogue import INDEX, LESSONS
from circpc_core.ui.prior.session import elicitation, use_priors
from circpc_core.ui.text import plain

_SIMULATED = "Simulated, "
_ONWARD = ":material/open_in_new:"
# Large type for the back of a room, and the controls and pictures together on one projected screen.
_STYLE = """<style>
[data-testid="stMainBlockContainer"].stMainBlockContainer { padding-top: 3rem; max-width: none; }
[data-testid="stMain"] h1 { padding-bottom: 0.4rem; }
.st-key-idea p, .st-key-conclusion p, .st-key-try_this p { font-size: clamp(1rem, 1.35vw, 1.6rem); }
[data-testid="stMain"] [data-testid="stWidgetLabel"] p,
[data-testid="stMain"] [data-testid="stButtonGroup"] p,
[data-testid="stMain"] [data-testid="stTable"] [data-testid="stMarkdownContainer"] p {
    font-size: clamp(0.875rem, 1.2vw, 1.3rem);
}
[data-testid="stSliderThumbValue"] p { font-size: 1rem; }
[class*="st-key-caption"] p { font-size: clamp(1rem, 1.2vw, 1.4rem); }
</style>"""


def begin(number: int, idea: str) -> None:
    st.html(_STYLE)
    st.title(LESSONS[number - 1].heading, anchor=False)
    st.container(key="idea").markdown(idea)


# A class tries the same few settings, and a lesson holds no one's data.
@st.cache_resource(max_entries=300, show_spinner=False)
def _viewed(name: str, settings: tuple[Any, ...], _view: Callable[..., View]) -> View:
    return _view(*settings)


def show(view: Callable[..., View], *settings: Any) -> None:
    """The pictures stand side by side under their captions, or one below another on a phone."""
    pictures, conclusion, try_this, rows = _viewed(f"{view.__module__}.{view.__name__}", settings, view)
    for place, (column, caption) in enumerate(
        zip(st.columns(len(pictures), gap="medium"), pictures, strict=True)
    ):
        with column, st.container(key=f"caption_{place}", gap=None):
            st.markdown(f"**{plain(caption)}**")
            widgets.chart(pictures[caption], key=f"picture_{place}")
    st.container(key="conclusion").success(plain(conclusion), icon=":material/lightbulb:")
    st.container(key="try_this").markdown(f":material/touch_app: **Try this.** {plain(try_this)}")
    if rows:
        widgets.text_table(pd.DataFrame(rows))


def prepare(work: Callable[[Any, Progress], object], setting: Any) -> None:
    """Slow work that keeps its result, with a bar if it reports. Moving a control stops it at its next report."""
    slot = st.empty()

    def report(stage: str, share: float | None) -> None:
        slot.progress(share or 0.0, plain(stage) + "…")

    work(setting, report)
    slot.empty()


@dataclass(frozen=True)
class Carry:
    """A button that takes a prior, and perhaps data, into the working pages.

    `data` is an example's name, or a name and angles in radians. `loss` is applied to them. With `animals`, the
    label of each angle's own, they are fitted under the usual prior between subjects. With a prior on the `bend`, the
    model is the smooth curve.
    """

    label: str
    prior: Elicitation
    data: str | tuple[str, Floats] | None = None
    loss: Loss = field(default_factory=Loss)
    animals: "pd.Categorical | None" = None
    bend: SizePrior | None = None

    def go(self) -> None:
        if isinstance(self.data, str):
            files.use_example(self.data)
        elif self.data:
            name, angles = self.data
            table = pd.DataFrame({"degrees": np.degrees(angles) % 360})
            options = ReadOptions(unit="degrees", axial=False, resolution=0.0, zero="north", series="none")
            if self.animals is not None:
                table, options = table.assign(animal=self.animals), replace(options, subject="animal")
            files.offer(MAIN, DataFile(f"{_SIMULATED}{name}.csv", csv_bytes(table), options))
            state.edit("model", mean=(), concentration=())
        sample, between = files.sample(), state.project().between if self.animals is None else None
        use_priors(self.prior.suited_to(sample.convention) if sample else self.prior, between)
        st.session_state["lesson.carried"] = self.prior
        model.choose_model(CURVE.name if self.bend else self.prior.family)
        if self.bend:
            st.session_state["lesson.bend"] = size = Size("bend", self.bend.u, self.bend.alpha)
            state.edit(model=state.project().model.stating(size))
        if self.data:
            model.adopt_rate(self.loss.eta, self.loss.beta)
        st.switch_page("pages/fit.py" if self.data else "pages/prior.py")


def _own_work(carry: Carry) -> list[str]:
    """What the visitor entered themselves, and this button would replace."""
    file, said = state.project().file(), elicitation()
    known = (Elicitation(), st.session_state.get("lesson.carried", carry.prior), carry.prior)
    own_prior = all(said != other.suited_to(said.convention) for other in known)
    own_prior |= carry.animals is not None and state.project().between not in (None, Agreement())
    bend = state.project().model.stated("bend")
    own_prior |= carry.bend is not None and bend not in (None, st.session_state.get("lesson.bend"))
    own_data = carry.data and file.content and not (file.example or str(file.name).startswith(_SIMULATED))
    return ["prior"] * own_prior + ["data"] * bool(own_data)


def _carry_button(carry: Carry) -> None:
    if at_stake := _own_work(carry):
        with st.popover(carry.label, icon=_ONWARD, type="primary"):
            st.markdown(f"This replaces your own {' and '.join(at_stake)} on the working pages.")
            chosen = st.button("Replace", key=f"replace {carry.label}", type="primary")
    else:
        chosen = st.button(carry.label, icon=_ONWARD, type="primary")
    if chosen:
        carry.go()


def end(number: int, *carries: Carry, working_page: tuple[str, str] | None = None) -> None:
    """A lesson with nothing to carry may name the working page that puts it to use, with a label."""
    with st.container(horizontal=True, key="carry"):
        for carry in carries:
            _carry_button(carry)
        if working_page and st.button(working_page[1], icon=_ONWARD, type="primary"):
            st.switch_page(f"pages/{working_page[0]}.py")
    with st.container(horizontal=True):
        if number > 1:
            before = LESSONS[number - 2]
            st.page_link(before.script, label=before.title, icon=":material/arrow_back:")
        st.page_link(INDEX, label="All lessons", icon=":material/school:")
        if number < len(LESSONS):
            after = LESSONS[number]
            st.page_link(after.script, label=f"**Next:** {after.title}", icon=":material/arrow_forward:")
