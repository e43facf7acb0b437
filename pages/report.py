"""Report: everything in one file."""

from functools import partial

import streamlit as st
from circpc_core.analysis.dependence import Allowance

from circpc_core.analysis.fit import Fit
from circpc_core.report.html import report_html
from circpc_core.report.script import reproducing_script
from circpc_core.ui import model, widgets

st.title("Report")
sample = widgets.require_sample()
result = model.chosen_fit(sample)
if isinstance(result.independent, Fit) and (sampled := model.stan_twin(result.independent)):
    result = Allowance(sampled, result.widened)

st.markdown(
    "One HTML file that opens offline and prints well. It holds the data's source and dropped rows, your prior, the "
    "results and diagnostics, the comparison of models and any groups, the checks, a methods paragraph, and the "
    "script below."
)
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    widgets.download("Download the report", "circpc-report.html", partial(report_html, result), primary=True)
    widgets.figure_format_choice()
st.subheader("Reproduce it in Python", anchor=False)
st.code(reproducing_script(result.independent), "python")
