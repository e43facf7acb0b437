"""The app's router. A callable entry point makes deep links work on a fresh server."""

import streamlit as st

from circpc_core.ui.text import explain_failure

STEPS = [
    ("prior", "Prior", "tune"),
    ("data", "Data", "upload_file"),
    ("fit", "Fit", "explore"),
    ("sensitivity", "Sensitivity", "compare_arrows"),
    ("checks", "Checks", "fact_check"),
]


def route() -> None:
    st.set_page_config(page_title="circpc", page_icon="🧭", layout="wide")
    pages = [
        st.Page(f"pages/{name}.py", title=title, icon=f":material/{icon}:", default=name == "prior")
        for name, title, icon in STEPS
    ]
    st.navigation(pages, position="top").run()


app = st.App(route, on_script_error=explain_failure)
