"""Sensitivity: how much the results depend on the prior."""

from functools import partial

import streamlit as st

from circpc_core.analysis.compare import Comparison, compare
from circpc_core.analysis.fit import Fit, fit
from circpc_core.analysis.plane import sensitivity_plane
from circpc_core.analysis.power_scaling import power_scaling
from circpc_core.engines.progress import Progress
from circpc_core.figures.comparison import plane_figure
from circpc_core.figures.posterior import concentration_figure, direction_figure
from circpc_core.priors.pc import PCPrior, pc_prior
from circpc_core.report import tables
from circpc_core.ui import model, state, widgets
from circpc_core.ui.glossary import HELP
from circpc_core.ui.grid import prior_grid
from circpc_core.ui.text import plain

st.title("Does the prior matter?")
sample = widgets.require_sample()
model.describe_inputs(sample)
with st.container(horizontal=True, gap="medium"):
    model.model_choice(families_only=True)
    engine = widgets.engine_choice("sensitivity_engine")
own = model.single_prior()
named = prior_grid(own)
priors = tuple(named.values())


def compared(progress: Progress) -> Comparison:
    result = compare(sample, priors, engine, progress=progress)
    result.to_dict()
    return result


comparison = widgets.on_engine("sensitivity", (sample, priors), engine, compared)
if comparison:
    fits = {name: one for name, one in zip(named, comparison.fits, strict=True) if isinstance(one, Fit)}
    with st.container(border=True):
        st.markdown(plain(f"{comparison.explain_posteriors()} {comparison.explain()}"))
    if model.effective_rate_of(sample) < 1:
        st.caption(
            "This page takes the rows as independent, as the tutorial does. The Fit page widens the intervals."
        )
    numbered = {("Yours" if i == 0 else str(i)): one for i, one in enumerate(fits.values())}
    names = [name if i == 0 else f"{i}: {name}" for i, name in enumerate(fits)]
    for column, draw in zip(
        st.columns(2, gap="large"), (concentration_figure, direction_figure), strict=True
    ):
        with column:
            widgets.chart(state.remembered(f"overlaid_{draw.__name__}", comparison, partial(draw, numbered)))
    st.subheader("Posteriors", help=HELP["summary"], anchor=False)
    widgets.text_table(tables.posteriors_table(dict(zip(names, fits.values(), strict=True)), "Prior"))
    st.subheader("Predictive scores", help=HELP["scores"], anchor=False)
    widgets.text_table(tables.scores_table(comparison, list(numbered), "Prior"))
    widgets.show_warnings(comparison.sampling_warnings)
    with st.container(horizontal=True):
        widgets.download_csv("Posteriors", "posteriors", comparison.posteriors)
        widgets.download_csv("Scores", "scores", comparison.table)

st.subheader("Every statement at once", help=HELP["plane"], anchor=False)
around = own if isinstance(own, PCPrior) else pc_prior(own.family.name).expecting(own.direction)
plane = state.remembered("plane", around, lambda: sensitivity_plane(sample, around))
summary = st.selectbox(
    "Show",
    list(plane.values),
    format_func=plane.title,
    key="plane_summary",
    persist_state="session",
    width=340,
)
st.markdown(plain(f"PC priors on the {around.base.title} base. {plane.explain(summary)}"))
widgets.chart(plane_figure(plane, summary))

st.subheader("Power-scaling", help=HELP["power_scaling"], anchor=False)
scaled = state.remembered("power_scaling", own, lambda: power_scaling(fit(sample, own, "exact")))
widgets.text_table(tables.power_scaling_table(scaled))
widgets.next_step("checks", "does the model fit?")
