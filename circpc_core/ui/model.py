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
from circpc_core.ui import state, terms
from circpc_core.ui.data import source as files
from circpc_core.ui.data.picker import require_sample, stop_for
from circpc_core.ui.size_priors import size_priors_link
from circpc_core.ui.text import plain

_LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)
_WITH = "+background"
_ENGINE_HELP = {
    "exact": "**Exact** is instant, and has no simulation noise.",
    "quick": "This model has too many parameters for the exact engine. **Quick** draws from an approximation and "
    "corrects it by importance sampling. If that fails its own check, Stan takes over.",
}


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


def _applied(sample: Sample) -> terms.Applied:
    project = state.project()
    asked = (sample, project.elicitation, project.between, project.model, project.settings)
    return state.remembered("inputs", asked, partial(terms.applied, project, sample))


def _choose_modes(base: str) -> None:
    choose_model(base + _WITH * model_name().endswith(_WITH))


def _choose_background(is_wanted: bool) -> None:
    if (name := model_name().removesuffix(_WITH) + _WITH * is_wanted) in MODELS:
        choose_model(name)


def model_choice() -> None:
    """The mixtures of free modes share one entry. Their number, and any background, have controls of their own."""
    base = model_name().removesuffix(_WITH)
    bases = list(dict.fromkeys(name.removesuffix(_WITH) for name in MODELS))
    st.selectbox(
        "Model",
        [own for own in bases if not own.isdigit() or own == (base if base.isdigit() else "2")],
        format_func=TITLES.__getitem__,
        width=320,
        help="It holds on every page. Your statement about concentration carries over to it. The smooth curve "
        "takes any shape. Choose free modes for up to four, with or without a uniform background.",
        **state.bound("model.name", base, choose_model),
    )
    if base.isdigit():
        counts = sorted(filter(str.isdigit, bases))
        st.segmented_control(
            "Modes", counts, required=True, **state.bound("model.count", base, _choose_modes)
        )
    if base + _WITH in MODELS:
        st.segmented_control(
            "Uniform background",
            [False, True],
            required=True,
            format_func=lambda has: "With" if has else "Without",
            help="A share of the angles that belongs to no mode, and is spread evenly.",
            **state.bound("model.background", base != model_name(), _choose_background),
        )


def level_choice() -> None:
    levels = sorted({*_LEVELS, state.project().settings.level})
    st.selectbox("Intervals", levels, format_func=percent, width=110, **state.choice("settings", "level"))


def seed_choice() -> None:
    st.number_input("Seed", 0, 2**31 - 1, help="Of splits and of draws.", **state.choice("settings", "seed"))


def _engine_choice(inputs: Inputs) -> None:
    instant = inputs.quickest.settings.engine
    st.segmented_control(
        "Engine",
        [instant, "stan"],
        required=True,
        format_func=ENGINES.__getitem__,
        help=f"{_ENGINE_HELP[instant]} **Stan** is slower, and draws from the same posterior by MCMC.",
        **state.bound(
            f"settings.engine.{instant}",
            inputs.settings.engine,
            lambda new: state.edit("settings", engine=new),
        ),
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


def _grouping_choice(inputs: Inputs) -> None:
    is_term = any(inputs.sample.provenance.choices.get("by") in own.columns for own in inputs.model.terms)
    st.segmented_control(
        "Groups are",
        [False, True],
        required=True,
        format_func=lambda pooled: "Fitted apart" if not pooled else "A term" if is_term else "Pooled",
        disabled=is_term,
        **state.bound(
            f"model.pooled.{is_term}", not inputs.model.by_group, lambda new: state.edit("model", pooled=new)
        ),
    )


def _describe(inputs: Inputs) -> str:
    source, prior = inputs.sample.provenance, inputs.model.prior
    dropped = f", {sum(source.dropped.values()):,} dropped" if any(source.dropped.values()) else ""
    expecting = ", with an expected direction" if prior.direction.kappa else ""
    between, subjects = inputs.model.between, inputs.sample.known_design.subjects
    whose = f", of {subjects:,} subjects" * bool(subjects)
    among = f" **Between subjects:** {plain(BETWEEN_SUBJECTS.spelled(between.label))}." if between else ""
    return (
        f"**Data:** {plain(source.source)}, {plain(source.column)}, {inputs.sample.size:,} used{whose}{dropped}. "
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
        engine = st.empty()
        level_choice()
        series_choice(sample)
        grouping = st.empty()
    terms.picker(sample)
    size_priors_link()
    if not project.model.loss.is_ordinary:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(f"A learning rate is applied: {project.model.loss}.", icon=":material/speed:")
            st.button("Back to ordinary Bayes", on_click=adopt_rate)
    # Last, so that a choice which cannot be fitted can be taken back.
    inputs, aside = _applied(sample)
    terms.show_aside(aside)
    with engine:
        _engine_choice(inputs)
    if sample.groups is not None:
        with grouping:
            _grouping_choice(inputs)
    described.caption(_describe(inputs))
    return inputs
