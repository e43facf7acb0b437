"""Report: everything in one file."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from circpc_core.errors import InputError
from circpc_core.report.html import report_html
from circpc_core.report.script import reproducing_script
from circpc_core.ui import analyses, model, regression, state, widgets
from circpc_core.ui.activity import chosen_activity
from circpc_core.ui.prior.keeping import save_button
from circpc_core.ui.server import jobs
from circpc_core.ui.text import plain

EXTRAS = {
    "sensitivity": "Grid of priors",
    "mixtures": "More mixtures",
    "learning_rate": "Learning rate",
    "two_sources": "Two sources",
}

st.title("Report")
inputs, project = model.model_bar(), state.project()
st.markdown(
    "One HTML file that opens offline and prints well. It holds your notes, the data's source and dropped rows, "
    "your prior, the results and diagnostics, any groups, the checks, the comparison of models, a methods "
    "paragraph, and the script below."
)
left, right = st.columns(2, gap="large")
# Outside a form, a click on the download would overtake the last edit of the notes.
with left.form("report.notes", border=False):
    st.session_state["report.typed"] = project.notes
    st.text_area("Notes", key="report.typed")
    st.form_submit_button(
        "Add the notes", on_click=lambda: state.edit(notes=st.session_state["report.typed"])
    )
right.pills(
    "Also in the report",
    [
        name
        for name in EXTRAS
        if name != "two_sources" or project.two_sources.kind or name in project.reported
    ],
    selection_mode="multi",
    format_func=EXTRAS.__getitem__,
    help="Each as you left it on its own page.",
    **state.bound("reported", list(project.reported), lambda names: state.edit(reported=tuple(names))),
)


makers: dict[str, Callable[[], object]] = {
    "sensitivity": partial(analyses.grid, inputs),
    "mixtures": partial(analyses.models, inputs),
    "learning_rate": partial(analyses.rate, inputs),
    "two_sources": partial(analyses.blend, project),
}
results: list[object] = [analyses.fit(inputs), *chosen_activity(inputs)]
for name in filter(project.reported.__contains__, makers):
    # One analysis that cannot be done does not hold back the others.
    try:
        results.append(makers[name]())
    except InputError as error:
        st.warning(plain(f"“{EXTRAS[name]}” is left out. {error}"), icon=":material/warning:")
    except state.Halt:
        if jobs.board().asked.intersection(jobs.board().running):
            raise
        st.caption(f"So “{EXTRAS[name]}” is left out.")
at = regression.chosen_values(inputs)
report = analyses.awaited(
    "report",
    (inputs, project.notes, repr(at), *results[1:]),
    inputs.quickest.settings.engine,
    lambda progress: report_html(results, project.notes, progress, at),
)
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    widgets.download("Download the report", "circpc-report.html", lambda: report, primary=True)
    save_button()
    widgets.figure_format_choice()
st.subheader("Reproduce it in Python", anchor=False)
st.code(reproducing_script(results, project.notes, at), "python")
