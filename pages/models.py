"""Models: is there a direction at all, and which family describes it best?"""

from functools import partial

import streamlit as st
from circpc_core.analysis.models import MODELS, compare_models

from circpc_core.analysis import words
from circpc_core.analysis.compare import Comparison
from circpc_core.analysis.plane import sensitivity_plane
from circpc_core.analysis.uniformity import OPPOSED_MODES, direction_test
from circpc_core.engines.progress import Progress
from circpc_core.engines.stan.target import MODES
from circpc_core.figures.comparison import plane_figure, ranking_figure
from circpc_core.figures.rose import rose_of_models
from circpc_core.priors.direction import DirectionPrior
from circpc_core.priors.pc import PCPrior, pc_prior
from circpc_core.report import tables
from circpc_core.ui import model, state, widgets
from circpc_core.ui.glossary import HELP
from circpc_core.ui.text import plain

st.title("Which model?")
sample = widgets.require_sample("turtles")
model.describe_inputs(sample)
prior, what = state.prior(), words.noun(sample.convention)

with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
    engine = widgets.engine_choice("models_engine")
    with_modes = st.toggle(
        "Add the two-mode models (Stan, a few seconds)", key="with_modes", persist_state="session"
    )
modes = tuple(MODES) if with_modes else ()


def ranked(progress: Progress) -> Comparison:
    result = compare_models(sample, prior, engine, modes=modes, progress=progress)
    result.to_dict()
    return result


comparison = widgets.on_engine("models", (sample, prior, modes, engine), "stan" if modes else engine, ranked)
if comparison:
    with st.container(border=True):
        st.markdown(plain(" ".join([comparison.explain(), *comparison.notes])))
        best = next((name for name, title in MODELS.items() if title == comparison.best.title), None)
        if best and st.button(f"Fit the {MODELS[best]}", type="primary"):
            model.choose_model(best)
            st.switch_page("pages/fit.py")
    if model.effective_rate_of(sample) < 1:
        st.caption(
            "This ranking takes the rows as independent. Yours are not, so it overstates the differences."
        )
    left, right = st.columns(2, gap="large", vertical_alignment="center")
    with left:
        widgets.chart(state.remembered("models_rose", comparison, partial(rose_of_models, comparison)))
    with right:
        widgets.chart(ranking_figure(comparison))
    st.subheader("Ranking", help=HELP["scores"], anchor=False)
    widgets.text_table(tables.ranking_table(comparison))
    widgets.show_warnings(comparison.sampling_warnings)
    widgets.download_csv("Ranking", "models", comparison.table)

st.header(f"Is there a preferred {what}?", help=HELP["bayes_factor"], anchor=False)
own = model.single_prior()
test = state.remembered("direction_test", own, lambda: direction_test(sample, own))
left, right = st.columns([2, 3], gap="large")
with left:
    st.markdown(plain(f"{test.verdict} {OPPOSED_MODES}"))
    widgets.text_table(tables.direction_table(test))
    if not own.direction.kappa:
        st.page_link(
            "pages/prior.py",
            label=f"Expecting a particular {what}? State it in your prior",
            icon=":material/tune:",
        )
with right:
    around = (own if isinstance(own, PCPrior) else pc_prior(own.family.name)).expecting(DirectionPrior())
    plane = state.remembered("factor_plane", around, lambda: sensitivity_plane(sample, around, eta=test.eta))
    st.markdown(plain(plane.explain("log_bayes_factor")), help=HELP["plane"])
    widgets.chart(plane_figure(plane, "log_bayes_factor"))
widgets.next_step("groups", "do groups differ?")
