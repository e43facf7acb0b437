"""What the reader could not decide, put to the visitor."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from circpc_core.data.options import CHOICES, NONE, ROWS, Question, ReadOptions, listed
from circpc_core.sections.files import inert
from circpc_core.ui import state
from circpc_core.ui.data.controls import in_words
from circpc_core.ui.data.source import Source, change, go_back
from circpc_core.ui.text import plain
from circpc_core.ui.titles import place_of, unflagged

_MOST_BUTTONS = 8
# With no table yet there is no box to choose a sheet from.
_MOST_SHEETS = 60
# The words on the button for an answer, by option. None stands for the name of any column.
_BUTTONS: dict[str, dict[str | None, str]] = {
    "decimal": {"comma": "One number", "point": "Two columns"},
    "axial": {"axes": "They are axes", "directions": "They are directions"},
    "count": {NONE: "Each row is one observation", None: "Use {} as counts"},
    "exposure": {NONE: "Study the counts as they are", None: "Allow for {}"},
    "series": {ROWS: "They are in time order", NONE: "They were only sorted or stacked"},
    "subject": {NONE: "The rows are independent", None: "Each {} is an individual or site"},
}
_HINTS = {
    "column": "Choose under “Column”, or change the other choices for this file.",
    "unit": f"Choose under “Unit”, or give the {place_of('period')}.",
    "separator": "Split them into columns in a spreadsheet and save them as CSV.",
}
# A button under each warning that ends like this.
_REMEDIES: dict[str, tuple[str, dict[str, Any]]] = {
    "as axial.": ("Read as axial", {"axial": True}),
    "(--na label).": ("Keep NA as a label", {"na": "label"}),
}


def buttons(question: Question, options: ReadOptions) -> dict[str, Mapping[str, Any]]:
    """The choices that answer a question, under the words on their buttons."""
    option, words = question.option, _BUTTONS.get(question.option, {})
    if option == "labels":
        return {
            f"O is {side}": {option: (*options.labels, ("O", side[0].upper()))} for side in ("east", "west")
        }
    found: dict[str, Mapping[str, Any]] = {}
    if len(question.answers) <= (_MOST_SHEETS if option == "sheet" else _MOST_BUTTONS):
        for answer in question.answers:
            text = words.get(answer, words.get(None, "{}"))
            shown = in_words(answer, option) if option in CHOICES else plain(answer)
            found[text.format(shown)] = {option: answer == "axes" if option == "axial" else answer}
    return found | question.instead


def wording(question: Question, has_buttons: bool) -> str:
    hint = _HINTS.get(question.option, f"Choose or change it under {place_of(question.option)}.")
    return unflagged(question.problem) + f" {hint}" * (question.option == "unit" or not has_buttons)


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
        st.error(plain(unflagged(question)), icon=":material/error:")
    elif question.option == "labels" and question.answers != ("O",):
        # The table lists the labels.
        st.warning(
            plain(question.problem.removesuffix(f": {listed(question.answers, 40)}.") + "."),
            icon=":material/help:",
        )
        label_table(source, question.answers)
    else:
        answers = buttons(question, source.options)
        st.warning(plain(wording(question, bool(answers))), icon=":material/help:")
        with st.container(horizontal=True):
            for text, choice in answers.items():
                st.button(
                    text,
                    f"{source.role}.answer.{text}",
                    on_click=change,
                    args=(source.role,),
                    kwargs=dict(choice),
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
        st.warning(plain(unflagged(warning)), icon=":material/visibility:")
        for ending, (text, choice) in _REMEDIES.items():
            if warning.endswith(ending):
                st.button(
                    text,
                    f"{source.role}.remedy.{warning}",
                    on_click=change,
                    args=(source.role,),
                    kwargs=choice,
                )
