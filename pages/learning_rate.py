"""Learning rate: how far to trust the model, learned from held-out angles."""

from functools import partial

import pandas as pd
import streamlit as st

from circpc_core.engines.progress import Progress
from circpc_core.figures.learning_rate import discount_figure, rate_figure
from circpc_core.figures.posterior import concentration_figure, direction_figure
from circpc_core.generalised.one_sample import LearnedRate, discounts, learn_rate, wording
from circpc_core.report import tables
from circpc_core.ui import model, state, widgets
from circpc_core.ui.learning_rate import choose_calibration
from circpc_core.ui.server import jobs
from circpc_core.ui.text import plain

st.title("Learning rate")
st.markdown(
    "Outliers, heavy tails and serial dependence make ordinary Bayes too sure of itself. "
    "Angles that the model has not seen can tell you how far to trust it."
)
sample = widgets.require_sample()
model.describe_inputs(sample)
model.model_choice(families_only=True)
prior, settings = model.single_prior(), choose_calibration(sample)
if settings is None:
    st.stop()
inputs = (sample, prior, tuple(settings.items()))


def learn(progress: Progress) -> tuple[LearnedRate, pd.DataFrame, pd.DataFrame]:
    found = learn_rate(sample, prior, progress=progress, **(settings or {}))
    return found, wording.estimators_table(found), tables.summary_table(found.fits)


learned = jobs.background("rate", inputs, "exact", learn)
if learned is None:
    st.stop()
result, estimators, summary = learned

with st.container(border=True):
    st.markdown(plain(result.explain()))
    with st.container(horizontal=True, vertical_alignment="center"):
        offers = {(fit.eta, fit.beta): fit for fit in (result.recommended, result.fit, result.widened) if fit}
        for rates, offer in offers.items():
            source = "the effective sample size" if offer is result.widened else "the calibrated rate"
            st.button(
                "Use ordinary Bayes" if offer.is_ordinary else f"Use {source}: {wording.rates(*rates)}",
                type="primary" if offer is result.recommended else "secondary",
                disabled=model.adopted_rate() == rates,
                on_click=model.adopt_rate,
                args=rates,
            )
    if model.adopted_rate() != (1, 1):
        alone = f", on {sample.provenance.source} alone" if result.split.kind == "file" else ""
        st.success(
            plain(f"Fit, Checks and Report now use {wording.rates(*model.adopted_rate())}{alone}."),
            icon=":material/check:",
        )
st.caption(plain(wording.method(result)))

left, right = st.columns([3, 2], gap="large")
with right:
    st.subheader(
        "Estimators",
        anchor=False,
        help="The estimate is the mean, or the mode if that is at an edge such as ordinary Bayes. WAIC serves "
        "only the product target, and the harmonic mean only a posterior that vanishes at 0.",
    )
    widgets.text_table(estimators)
with left:
    st.subheader("What the held-out angles say", anchor=False)
    plot = st.container()
    repeats = jobs.background("rate.splits", result, "exact", partial(result.repeats, 5))
    with plot:
        widgets.chart(
            state.remembered("rate.figure", (result, repeats is None), lambda: rate_figure(result, repeats))
        )
    st.markdown(plain(" ".join([*result.notes, "" if repeats is None else wording.stability(repeats)])))

st.subheader("Beside ordinary Bayes", anchor=False)
widgets.text_table(summary)
widgets.show_warnings(result.fit.warnings)
for column, draw in zip(st.columns(2, gap="large"), (concentration_figure, direction_figure), strict=True):
    with column:
        widgets.chart(state.remembered(f"rate.{draw.__name__}", result, partial(draw, result.fits)))

if result.beta != 1:
    st.subheader("Which angles are discounted", anchor=False)
    weights = state.remembered("rate.weights", result, lambda: discounts(result.fit))
    st.markdown(plain(wording.discounting(weights, result.beta)))
    widgets.chart(state.remembered("rate.discounts", result, lambda: discount_figure(result.fit)))

with st.container(horizontal=True):
    widgets.download_csv(
        "Posterior of the rate", "learning-rate", lambda: result.summary().reset_index(names="rate")
    )
    widgets.download_csv("Fits", "calibrated-fits", lambda: tables.summaries(result.fits))
    if result.beta != 1:
        widgets.download_csv("Weights of the angles", "weights", lambda: discounts(result.fit))
widgets.next_step("checks", "does the model fit?")
