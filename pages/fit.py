"""Fit: the exact posterior at once, and Stan's beside it."""

from functools import partial

import streamlit as st
from circpc_core.analysis.dependence import Allowance

from circpc_core.analysis.fit import ENGINES, Fit
from circpc_core.figures.posterior import concentration_figure, direction_figure, trace_figures
from circpc_core.figures.rose import rose
from circpc_core.report import tables
from circpc_core.report.files import netcdf_bytes
from circpc_core.ui import model, state, widgets
from circpc_core.ui.glossary import HELP
from circpc_core.ui.text import plain

st.title("Fit")
sample = widgets.require_sample()
result = model.chosen_fit(sample)
lead, independent = result.leading, result.independent

with st.container(border=True):
    st.markdown(plain(f"{lead.explain()} {result.notice}"))
if sample.groups is not None:
    st.page_link(
        "pages/groups.py", label="This fit pools your groups. Fit them apart", icon=":material/workspaces:"
    )
cautions = st.container()
left, right = st.columns([2, 3], gap="large")
with left:
    st.subheader("Data and model", help=HELP["rose"], anchor=False)
    widgets.chart(state.remembered("rose", lead, lambda: rose(sample, {"Fitted density": lead.predictive})))
right.subheader("Posterior", help=HELP["summary"], anchor=False)
table, progress = right.empty(), right.container()

# The exact results are drawn before Stan is waited for.
fits = result.named()
with table:
    widgets.text_table(tables.summary_table(fits))
sampled = independent if independent.engine == "stan" else None
if isinstance(independent, Fit):
    st.subheader("Prior against posterior", help=HELP["prior_posterior"], anchor=False)
    for column, draw in zip(
        st.columns(2, gap="large"), (concentration_figure, direction_figure), strict=True
    ):
        with column:
            widgets.chart(state.remembered(draw.__name__, lead, partial(draw, result.curves(), lead.prior)))
    with progress:
        sampled = model.stan_twin(independent)
    if sampled:
        fits = Allowance(sampled, result.widened).named()
        with table:
            widgets.text_table(tables.summary_table(fits))
with cautions:
    widgets.show_warnings((sampled or independent).warnings)

if sampled:
    st.subheader("Stan's diagnostics", help=HELP["diagnostics"], anchor=False)
    found = sampled.diagnostics
    with st.container(horizontal=True, gap="medium"):
        st.metric("R-hat, worst", f"{found['rhat']:.3f}", width="content")
        st.metric("Bulk ESS, least", f"{found['ess_bulk']:,.0f}", width="content")
        st.metric("Tail ESS, least", f"{found['ess_tail']:,.0f}", width="content")
        st.metric("Divergences", f"{found['divergences']} of {found['draws']:,}", width="content")
    columns = st.columns(2, gap="large")
    for index, figure in enumerate(state.remembered("traces", sampled, partial(trace_figures, sampled))):
        with columns[index % 2]:
            widgets.chart(figure)

st.subheader("Take it away", anchor=False)
drawn = lead if result.widened else sampled or lead
with st.container(horizontal=True, vertical_alignment="bottom"):
    widgets.download_csv("Summary", "summary", lambda: tables.summaries(fits))
    source = "Widened" if result.widened else ENGINES[drawn.engine]
    widgets.download_csv(f"{source} draws", "draws", drawn.draws_table)
    widgets.download(f"{source} draws (ArviZ)", "draws.nc", lambda: netcdf_bytes(drawn))
    if result.widened and sampled:
        widgets.download_csv("Stan draws, if independent", "stan-draws", sampled.draws_table)
    widgets.figure_format_choice()
widgets.next_step("sensitivity", "does the prior matter?")
