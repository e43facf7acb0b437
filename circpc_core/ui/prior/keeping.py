"""Taking the prior away as code or words, and keeping the work as a link or a project file."""

from dataclasses import replace
from urllib.parse import urlencode

import streamlit as st

from circpc_core.data.options import ReadOptions
from circpc_core.errors import InputError
from circpc_core.priors.export import EXPORTS
from circpc_core.project.file import Project, load_project
from circpc_core.ui import state
from circpc_core.ui.data import source as data_source
from circpc_core.ui.prior.link import AWAITED, link_parameters
from circpc_core.ui.prior.session import elicitation, show_messages, tell, use_elicitation
from circpc_core.ui.uploads import upload_box
from circpc_core.ui.widgets import download

_PLACE, _NOTES, _WITH_DATA = "keeping", "prior.notes", "prior.with_data"
# Base64 makes data a third larger, and the project must fit through the uploader again.
_LARGEST_DATA = 140 * 2**20
_FORMATS = {
    "Methods paragraph": ("methods", None, "txt"),
    "Stan": ("stan", "cpp", "stan"),
    "brms": ("brms", "r", "R"),
    "PyMC": ("pymc", "python", "py"),
    "circpc": ("python", "python", "py"),
}


def exports() -> None:
    choice = st.segmented_control(
        "Take the prior away as",
        list(_FORMATS),
        default="Methods paragraph",
        required=True,
        key="prior.export",
        persist_state="session",
    )
    name, language, extension = _FORMATS[choice or "Stan"]
    text = EXPORTS[name](state.prior(), elicitation().convention)
    st.code(text, language, wrap_lines=language is None, height=420 if text.count("\n") > 20 else "content")
    download("Download", f"prior.{extension}", lambda: text)


def _load_data(project: Project) -> str:
    """Load the project's data or apply its reading choices, and say what is left to do."""
    if project.data is not None:
        data_source.use_source(project.data_name or "data", project.data, project.reading)
    elif project.data_name:
        source = data_source.current_source()
        if source is None or source[0] != project.data_name:
            st.session_state[AWAITED] = (project.data_name, project.reading)
            return f" It holds no data: upload {project.data_name} on the Data page to apply its reading choices."
        data_source.use_source(source[0], source[1], project.reading)
    st.session_state.pop(AWAITED, None)
    return ""


def _open(name: str, content: bytes) -> None:
    try:
        project = load_project(content)
        remark = _load_data(project)
    except InputError as error:
        tell(_PLACE, f"{error} Nothing has changed.", "error")
        return
    use_elicitation(project.elicitation)
    st.session_state[_NOTES] = project.notes
    st.session_state[_WITH_DATA] = project.data is not None
    tell(_PLACE, f"Opened {name}.{remark}", "success")


# A download button beside the notes would be clicked before their last edit reached the server.
@st.dialog("Save project")
def _save(notes: str) -> None:
    st.markdown("The file holds your prior, experts, notes and reading choices.")
    name, reading = st.session_state.get(AWAITED) or (None, ReadOptions())
    project = Project(elicitation(), notes, reading, name)
    if source := data_source.current_source():
        name, content, reading = source
        too_large = len(content) > _LARGEST_DATA
        included = st.checkbox(
            "Include the data",
            disabled=too_large,
            help="The whole file, with every column. Up to 140 MB.",
            key=_WITH_DATA,
            persist_state="session",
        )
        project = replace(
            project, reading=reading, data_name=name, data=content if included and not too_large else None
        )
    download("Download", "circpc-project.json", project.to_json, primary=True)


def keeping() -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown("**Save a project:** the prior, experts, notes and reading choices")
        notes = st.text_area(
            "Notes", placeholder="Who was asked, and why they believe it", key=_NOTES, persist_state="session"
        )
        if st.button("Save project…", icon=":material/save:"):
            _save(notes)
    with right:
        st.markdown("**Share a link:** it holds the prior and experts, never data or notes")
        query = urlencode(link_parameters())
        st.code(f"{st.context.url or ''}{'?' * bool(query)}{query}", None)
        upload_box("Open a project", "prior.upload", _open, type="json")
        show_messages(_PLACE)
