"""What the reader could not decide, put to the visitor."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import streamlit as st

from circpc_core.data.design.deciding import GROUP_HINT
from circpc_core.data.options import CHOICES, NONE, ROWS, Question, listed
from circpc_core.sections.files import inert
from circpc_core.ui import state
from circpc_core.ui.data.controls import in_words
from circpc_core.ui.data.source import Source, change, go_back
from circpc_core.ui.text import plain, show_error

_MOST_BUTTONS = 8
# With no table yet there is no box to choose a sheet from.
_MOST_SHEETS = 60
_DECIMALS = {"comma": "One number", "point": "Two columns"}
_GROUP_HINT = "To compare them, choose that column under “Groups”."
_WHERE_TO_ANSWER = {
    "column": "Choose one under “Column”.",
    "unit": "Choose under “Unit”, or give the length of one turn under “Values and codes”.",
    "count": "Choose under “Counts”.",
    "series": "Choose under “Time order”.",
    "subject": "Choose under “Subjects”.",
    "exposure": "Change it among the choices for this file.",
    "observed": "Change it among the choices for this file.",
    "separator": "Split them into columns in a spreadsheet and save them as CSV.",
    "encoding": "Change it under “File layout”.",
    "by": "Choose under “Groups”.",
    "sample_size": "Enter the number of observations under “Sample size”.",
    "where": "Change it under “Filter rows”.",
    "header_row": "Change it under “File layout”.",
    "resolution": "Change it under “Values and codes”.",
}


def _wording(option: str, answer: str) -> str:
    if option == "decimal":
        return _DECIMALS[answer]
    if option == "count":
        return "Each row is one observation" if answer == NONE else f"Use {plain(answer)} as counts"
    if option == "exposure":
        return "Study the counts as they are" if answer == NONE else f"Allow for {plain(answer)}"
    if option == "series":
        return "They are in time order" if answer == ROWS else "They were only sorted or stacked"
    if option == "subject":
        return (
            "The rows are independent" if answer == NONE else f"Each {plain(answer)} is an individual or site"
        )
    return in_words(answer) if option in CHOICES else plain(answer)


def label_table(source: Source, unknown: Sequence[str] = ()) -> None:
    """The labels that the visitor has explained, and any that they have yet to."""
    meanings = dict.fromkeys(unknown, "") | dict(source.options.labels)
    key = f"{source.role}.labels.{hash(tuple(meanings.items()))}"

    def apply() -> None:
        labels = list(meanings)
        edits = st.session_state[key]["edited_rows"].items()
        change(
            source.role, labels=meanings | {labels[int(row)]: edit.get("Means") or "" for row, edit in edits}
        )

    with st.form(f"{source.role}.labels", border=False):
        st.caption(
            "Type an angle, a compass point such as NW, or a time. Rows with a label left blank are dropped."
        )
        st.data_editor(
            inert(pd.DataFrame({"Label": list(meanings), "Means": list(meanings.values())})),
            disabled=["Label"],
            hide_index=True,
            key=key,
        )
        st.form_submit_button("Use these meanings", on_click=apply, type="primary")


def ask(source: Source) -> None:
    question = source.problem
    assert question is not None
    if not isinstance(question, Question):
        show_error(question)
    elif question.option == "labels" and question.answers != ("O",):
        # The table lists the labels.
        st.warning(
            plain(question.problem.removesuffix(f": {listed(question.answers, 40)}.") + "."),
            icon=":material/help:",
        )
        label_table(source, question.answers)
    else:
        has_buttons = (
            0 < len(question.answers) <= (_MOST_SHEETS if question.option == "sheet" else _MOST_BUTTONS)
        )
        where = "" if has_buttons and question.option != "unit" else _WHERE_TO_ANSWER.get(question.option, "")
        st.warning(f"{plain(question.problem)} {where}", icon=":material/help:")
        answers: dict[str, dict[str, object]] = {
            _wording(question.option, answer): {question.option: answer}
            for answer in question.answers * has_buttons
        }
        if question.option == "labels":
            sides = {"O is east": "E", "O is west": "W"}
            answers = {
                text: {"labels": (*source.options.labels, ("O", side))} for text, side in sides.items()
            }
        if question.option == "subject" and has_buttons:
            by = ",".join(filter(None, [source.options.by, question.answers[0]]))
            answers["They are groups to compare"] = {"by": by}
        with st.container(horizontal=True):
            for text, choice in answers.items():
                st.button(
                    text, f"{source.role}.answer.{text}", on_click=change, args=(source.role,), kwargs=choice
                )
    if earlier := state.session().settled.get(source.role):
        file = earlier.file(source.role)
        st.button(
            "Undo the change" if file.content is source.file.content else f"Go back to {plain(file.name)}",
            f"{source.role}.back",
            on_click=go_back,
            args=(source.role,),
            type="tertiary",
            icon=":material/undo:",
        )


def warn(source: Source) -> None:
    """What the reader noticed in a file that it could read."""
    for warning in source.sample.provenance.warnings if source.sample else ():
        st.warning(plain(warning.replace(GROUP_HINT, _GROUP_HINT)), icon=":material/visibility:")
        if warning.endswith("as axial."):
            axial = partial(change, source.role, axial=True)
            st.button("Read as axial", f"{source.role}.as_axial.{warning}", on_click=axial)
