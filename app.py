"""The app's router. A callable entry point makes deep links work on a fresh server."""

from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from circpc_core.errors import CircpcError
from circpc_core.ui import state
from circpc_core.ui.lessons.catalogue import INDEX, LESSONS
from circpc_core.ui.prior.link import follow_link
from circpc_core.ui.server import jobs
from circpc_core.ui.server.housekeeping import housekeeping, note_visitor
from circpc_core.ui.server.turns import taking_turns
from circpc_core.ui.tab import keep_in_tab
from circpc_core.ui.text import explain_failure, show_error

STEPS = [
    ("prior", "Prior", "tune"),
    ("data", "Data", "upload_file"),
    ("fit", "Fit", "explore"),
    ("sensitivity", "Sensitivity", "compare_arrows"),
    ("checks", "Checks", "fact_check"),
    ("report", "Report", "description"),
]
FURTHER = [
    ("models", "Which model?", "leaderboard"),
    ("groups", "Groups", "workspaces"),
    ("learning_rate", "Learning rate", "speed"),
    ("two_sources", "Two sources", "merge"),
]

STYLE = """<style>
.stMainBlockContainer { padding-top: 4.5rem; max-width: 1400px; }
.st-key-tab { display: none; }
/* On a phone a wide table scrolls, since cells one word wide cannot be read. */
@media (max-width: 640px) { .stTable td { min-width: 8.5rem; } }
</style>"""


def _page(name: str, title: str, icon: str) -> StreamlitPage:
    path = name.replace("_", "-")
    return st.Page(
        f"pages/{name}.py", title=title, icon=f":material/{icon}:", url_path=path, default=name == "prior"
    )


def _sections() -> dict[str, list[StreamlitPage]]:
    lessons = [st.Page(lesson.script, title=lesson.heading, url_path=lesson.url_path) for lesson in LESSONS]
    return {
        "": [_page(*step) for step in STEPS],
        "Go further": [_page(*page) for page in FURTHER],
        "Lessons": [
            st.Page(INDEX, title="All lessons", icon=":material/school:", url_path="lessons"),
            *lessons,
        ],
    }


@taking_turns()
def route() -> None:
    note_visitor()
    st.set_page_config(page_title="circpc", page_icon="🧭", layout="wide")
    st.logo(str(Path(__file__).with_name("pages") / "logo.svg"), size="large")
    st.html(STYLE)
    page = st.navigation(state.remembered("pages", (), _sections), position="top")
    session, board = state.session(), jobs.board()
    session.visits += page.url_path != session.page
    session.page, board.asked = page.url_path, set()
    try:
        follow_link()
        keep_in_tab()
        state.show_messages("")
        page.run()
    except state.Halt:
        pass
    except CircpcError as error:
        show_error(error)
    board.sweep(session.page, session.project)


app = st.App(route, lifespan=housekeeping, on_script_error=explain_failure)
