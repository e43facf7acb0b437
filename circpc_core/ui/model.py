"""The bar that chooses the model and its settings, for every page at once."""

from functools import partial

import streamlit as st

from circpc_core.analysis.inputs import ENGINES, Inputs
from circpc_core.data.options import NONE, ROWS
from circpc_core.data.sample import Sample
from circpc_core.model.model import MODELS, TITLES
from circpc_core.priors.carrying import carry
from circpc_core.priors.numbers import percent
from circpc_core.priors.tiers import BETWEEN_SUBJECTS
from circpc_core.project.data_file import MAIN
from circpc_core.ui import state
from circpc_core.ui.data import source as files
from circpc_core.ui.data.picker import require_sample, stop_for
from circpc_core.ui.text import plain

_LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)


def model_name() -> str:
    return state.project().model.name or state.project().elicitation.family


def choose_model(name: str) -> None:
    state.edit("model", name=None if name == state.project().elicitation.family else name)


def adopt_rate(eta: float = 1.0, beta: float = 1.0) -> None:
    state.edit("model", eta=eta, beta=beta)


def carrying_note() -> str:
    """What had to change for the prior to suit the chosen model's family."""
    prior, family = state.prior(), MODELS[model_name()][0]
    return state.remembered("carried", (prior, family), lambda: carry(prior, family)[1])


def inputs_on(sample: Sample) -> Inputs:
    project = state.project()
    asked = (sample, project.elicitation, project.between, project.model, project.settings)
    return state.remembered("inputs", asked, partial(project.inputs, sample))


def model_choice() -> None:
    st.selectbox(
        "Model",
        list(MODELS),
        format_func=TITLES.__getitem__,
        width=320,
        help="It holds on every page. Your statement about concentration carries over to it.",
        **state.bound("model.name", model_name(), choose_model),
    )


def level_choice() -> None:
    levels = sorted({*_LEVELS, state.project().settings.level})
    st.selectbox("Intervals", levels, format_func=percent, width=110, **state.choice("settings", "level"))


def seed_choice() -> None:
    st.number_input("Seed", 0, 2**31 - 1, help="Of splits and of Stan.", **state.choice("settings", "seed"))


def _engine_choice() -> None:
    needs_stan = MODELS[model_name()][1].is_mixture
    engine = "stan" if needs_stan else state.project().engine or "exact"
    st.segmented_control(
        "Engine",
        list(ENGINES),
        required=True,
        format_func=ENGINES.__getitem__,
        disabled=needs_stan,
        help="Exact is instant, and has no simulation noise. Stan samples the same posteriors with NUTS. "
        "A mixture needs Stan.",
        **state.bound("settings.engine", engine, lambda new: state.edit("settings", engine=new)),
    )


def series_choice(sample: Sample) -> None:
    """Shown only where the rows are a series, or are said not to be. A stated column is changed on the Data page."""
    if sample.series not in (ROWS, NONE) and (sample.series or not sample.is_series):
        return

    def choose(is_series: bool) -> None:
        files.change(MAIN, series=None if is_series else NONE)
        if is_series and not ((found := files.sample()) and found.is_series):
            files.change(MAIN, series=ROWS)

    st.segmented_control(
        "Rows are",
        [True, False],
        required=True,
        format_func={
            True: "In time order",
            False: "Independent" if sample.subjects is None else "No series",
        }.__getitem__,
        help="Neighbouring rows that resemble each other are worth fewer independent ones, so in time order "
        "the intervals are widened to match.",
        **state.bound("model.series", sample.is_series, choose),
    )


def _describe(inputs: Inputs) -> str:
    source, prior = inputs.sample.provenance, inputs.model.prior
    dropped = f", {sum(source.dropped.values()):,} dropped" if any(source.dropped.values()) else ""
    expecting = ", with an expected direction" if prior.direction.kappa else ""
    between, subjects = inputs.model.between, inputs.sample.known_design.subjects
    whose = f", of {subjects:,} subjects" * bool(subjects)
    among = f" **Between subjects:** {plain(BETWEEN_SUBJECTS.spelled(between.label))}." if between else ""
    return (
        f"**Data:** {plain(source.source)}, {plain(source.column)}, {inputs.sample.n:,} used{whose}{dropped}. "
        f"**Prior{' within a subject' * bool(between)}:** {plain(prior.family.title)}, {plain(prior.label)}"
        f"{expecting}.{among} {plain(carrying_note())}"
    )


def model_bar(example: str = "wind") -> Inputs:
    """The page stops here until there are data, and offers the `example`."""
    sample, project = require_sample(example), state.project()
    if project.elicitation.convention != sample.convention:
        stop_for("prior", "Go to the Prior page")
    described = st.empty()
    with st.container(horizontal=True, gap="medium"):
        model_choice()
        _engine_choice()
        level_choice()
        series_choice(sample)
        if sample.groups is not None:
            st.segmented_control(
                "Groups are",
                [False, True],
                required=True,
                format_func=lambda pooled: "Pooled" if pooled else "Fitted apart",
                **state.choice("model", "pooled"),
            )
    if not project.model.loss.is_ordinary:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(f"A learning rate is applied: {project.model.loss}.", icon=":material/speed:")
            st.button("Back to ordinary Bayes", on_click=adopt_rate)
    described.caption(_describe(inputs := inputs_on(sample)))
    return inputs
