import streamlit as st

from circpc_core.project.data_file import MAIN
from circpc_core.ui import tab
from circpc_core.ui.data import source as files
from circpc_core.ui.data import view as data_view
from circpc_core.ui.data.choices import all_choices
from circpc_core.ui.data.picker import example_gallery, pick_data
from circpc_core.ui.data.questions import ask
from circpc_core.ui.widgets import next_step

st.title("Data")
st.caption("Directions, axes, times of day or dates. Check that they were understood before you fit them.")
pick_data()

source = files.draft()
if source is None:
    example_gallery()
else:
    data_view.heading(source)
    choices, result = st.columns([2, 3], gap="large")
    with choices:
        all_choices(source)
        if source.reading:
            data_view.reasons(source.reading.sample)
    with result:
        if source.reading:
            data_view.summary(source, source.reading.sample)
            data_view.prior_between(source.reading.sample)
            next_step("fit", "fit these data")
        else:
            ask(source)
    if tab.is_too_large(MAIN):
        st.caption("This file is too large for your tab to keep. A reload brings back everything else.")
    if source.table:
        data_view.rows(source.table, source.reading)
