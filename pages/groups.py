"""Groups: the same model fitted to each, and how they differ."""

from functools import partial

import streamlit as st

from circpc_core.analysis.compare import Comparison
from circpc_core.analysis.groups import ALL_PAIRS_UP_TO, GroupedFit, fit_groups
from circpc_core.engines.progress import Progress
from circpc_core.figures.groups import concentration_forest, direction_forest, group_rose
from circpc_core.report import tables
from circpc_core.ui import model, state, widgets
from circpc_core.ui.glossary import HELP
from circpc_core.ui.server import jobs
from circpc_core.ui.text import plain

ROSES_AT_ONCE = 12

st.title("Do groups differ?")
sample = widgets.require_sample("pigeons")
if sample.groups is None:
    widgets.offer_example("pigeons", "These data have no groups. Choose a group column on the Data page.")
model.describe_inputs(sample)
with st.container(horizontal=True, gap="medium"):
    model.model_choice(families_only=True)
    engine = widgets.engine_choice("groups_engine")
prior = model.single_prior()


def fitted(progress: Progress) -> GroupedFit:
    result = fit_groups(sample, prior, engine, progress=progress)
    progress("Comparing the groups", None)
    result.to_dict()
    return result


def shared(progress: Progress) -> Comparison:
    assert grouped is not None
    return grouped.sharing(progress)


grouped = jobs.background("groups", (sample, prior, engine), engine, fitted)
if grouped is None:
    st.stop()
verdict = st.container()
labels = list(grouped.fits)
widgets.show_warnings(grouped.warnings)

first = 0
if len(labels) > ROSES_AT_ONCE:
    starts = range(0, len(labels), ROSES_AT_ONCE)
    first = st.selectbox(
        "Roses of groups",
        starts,
        format_func=lambda i: f"{i + 1} to {min(i + ROSES_AT_ONCE, len(labels))}",
        width=200,
    )
shown = labels[first : first + ROSES_AT_ONCE]
across = min(4, max(2, len(shown)))
for start in range(0, len(shown), across):
    for column, label in zip(st.columns(across), shown[start : start + across], strict=False):
        with column:
            draw = partial(group_rose, grouped, label)
            figure = state.remembered("group_roses", (grouped, label), draw, ROSES_AT_ONCE)
            widgets.chart(figure, key=f"rose_{labels.index(label)}")
for column, forest in zip(st.columns(2, gap="large"), (direction_forest, concentration_forest), strict=True):
    with column:
        widgets.chart(forest(grouped))

st.subheader("Each group", help=f"{HELP['summary']}\n\n{HELP['bayes_factor']}", anchor=False)
widgets.text_table(tables.groups_table(grouped))
widgets.download_csv("Groups", "groups", grouped.table)
if len(labels) < 2:
    st.stop()

st.subheader("Differences", help=HELP["contrasts"], anchor=False)
contrasts = grouped.contrasts
if len(labels) > ALL_PAIRS_UP_TO:
    pair = st.multiselect("Each group is set against the largest. Or pick any two:", labels, max_selections=2)
    contrasts = [grouped.contrast(*pair)] if len(pair) == 2 else contrasts
widgets.text_table(tables.contrasts_table(contrasts, sample.convention, prior.family.symbol))
widgets.download_csv(
    "Differences", "differences", lambda: tables.contrast_numbers(contrasts, sample.convention)
)

st.subheader("Shared or separate?", help=HELP["scores"], anchor=False)
if sharing := jobs.background("sharing", grouped, "exact", shared):
    verdict.container(border=True).markdown(plain(" ".join([sharing.explain(), *sharing.notes])))
    widgets.text_table(tables.ranking_table(sharing))
    widgets.download_csv("Scores", "shared-or-separate", sharing.table)
widgets.next_step("report", "save a report")
