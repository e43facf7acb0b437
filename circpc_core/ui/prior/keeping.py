"""Taking the prior away as code or words, and keeping the work as a link or a project file."""

from dataclasses import replace
from urllib.parse import urlencode

import streamlit as st

from circpc_core.errors import InputError
from circpc_core.model.model import MODELS
from circpc_core.priors.carrying import carry
from circpc_core.priors.tiers import BETWEEN_SUBJECTS
from circpc_core.project.data_file import MAIN
from circpc_core.project.export import model_code
from circpc_core.project.file import Project, load_project
from circpc_core.project.link import link_of
from circpc_core.ui import state, terms
from circpc_core.ui.data import source as files
from circpc_core.ui.prior.session import elicitation, expects_subjects, prior_of
from circpc_core.ui.uploads import upload_box
from circpc_core.ui.widgets import download

_PLACE, _WITH_DATA = "keeping", "prior.with_data"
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
    project, sample, convention = state.project(), files.sample(), elicitation().convention
    if sample and project.model.used_terms and sample.convention == convention:
        sample, model, _ = terms.applied(project, sample).inputs
    else:
        prior = carry(state.prior(), MODELS[project.model.name or elicitation().family][0])[0]
        between = prior_of(BETWEEN_SUBJECTS) if expects_subjects() else None
        sample, model = None, project.stated_model(prior, convention, between)
    text = model_code(name, model, convention, sample)
    st.code(text, language, wrap_lines=language is None, height=420 if text.count("\n") > 20 else "content")
    download("Download", f"prior.{extension}", lambda: text)


def _with_loaded_files(project: Project) -> Project:
    """Files that are loaded stand in for those that the project only names, or for all if it names none."""
    loaded = state.project()
    named = {
        role: replace(file, content=loaded.file(role).content)
        for role, file in project.files.items()
        if file.content is None and file.name == loaded.file(role).name
    }
    return replace(project, files=project.files | named or loaded.files)


def _open(name: str, content: bytes) -> None:
    try:
        saved = load_project(content)
        project = _with_loaded_files(saved)
        read = [files.read(MAIN, project.file())] if project.data is not None else []
        if read and read[0].problem:
            raise read[0].problem
    except InputError as error:
        return state.tell(_PLACE, f"{error} Nothing has changed.", "error")
    files.use(project, *read)
    st.session_state[_WITH_DATA] = saved.data is not None
    return state.tell(_PLACE, f"Opened {name}. {files.awaited()}", "success")


# A download button beside the notes would be clicked before their last edit reached the server.
@st.dialog("Save project")
def _save() -> None:
    st.markdown(
        "The file holds your priors, experts, notes, reading choices, model, terms, settings and grid of priors."
    )
    project, main = state.project(), files.draft()
    if size := sum(len(file.content or b"") for file in project.files.values()):
        cannot = size > _LARGEST_DATA or bool(main and main.problem)
        included = st.checkbox(
            "Include the data",
            disabled=cannot,
            help="Each whole file, with every column. Up to 140 MB, once the Data page has no open question.",
            key=_WITH_DATA,
            persist_state="session",
        )
        project = project if included and not cannot else project.without_data()
    download("Download", "circpc-project.json", project.to_json, primary=True)


def save_button() -> None:
    if st.button("Save project…", icon=":material/save:"):
        _save()


def _start_again() -> None:
    st.session_state["data.pasted"] = ""
    files.use(Project())


def keeping() -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown("**Save a project:** the whole analysis, with or without the data")
        notes = state.bound("notes", state.project().notes, lambda new: state.edit(notes=new))
        st.text_area("Notes", placeholder="Who was asked, and why they believe it", **notes)
        save_button()
        with st.popover("Start again", icon=":material/restart_alt:", type="tertiary"):
            st.button("Forget the prior, the data and every choice", on_click=_start_again)
    with right:
        st.markdown("**Share a link:** it holds the priors, experts and model, never data or notes")
        query = urlencode(link_of(state.project()))
        st.code(f"{st.context.url or ''}{'?' * bool(query)}{query}", None)
        upload_box("Open a project", "prior.upload", _open, type="json")
        state.show_messages(_PLACE)
