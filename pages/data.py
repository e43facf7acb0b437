import streamlit as st

from circpc_core.ui.data import source as data_source
from circpc_core.ui.data import view as data_view
from circpc_core.ui.data.choices import all_choices
from circpc_core.ui.data.picker import example_gallery, pick_source
from circpc_core.ui.data.questions import ask, label_table
from circpc_core.ui.text import show_error
from circpc_core.ui.widgets import next_step

st.title("Data")
st.caption("Directions, axes, times of day or dates. Check that they were understood before you fit them.")
pick_source()
# The slot is always there, so that an error does not shift and reset the widgets below it.
with st.container():
    if refusal := data_source.take_refusal():
        show_error(refusal)

source = data_source.draft()
if source is None:
    example_gallery()
else:
    data_view.heading(source)
    choices, result = st.columns([2, 3], gap="large")
    with choices:
        all_choices(source)
        if source.reading:
            if source.options.labels:
                with st.expander("Labels"):
                    label_table(source)
            data_view.reasons(source.reading.sample)
    with result:
        if source.reading:
            data_view.summary(source.reading)
            next_step("fit", "fit these data")
        else:
            ask(source)
    if source.table:
        data_view.rows(source.table, source.reading)
