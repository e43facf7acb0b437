"""A box for files that holds none: each is handed over as it arrives, and Streamlit's copy is released."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile


def upload_box(label: str, name: str, take: Callable[[str, bytes], None], **look: Any) -> None:
    """`take` gets the file's name and content. The box then empties, so it never shows a file not in use."""
    taken = st.session_state.get(f"{name}.taken", 0)
    key = f"{name}.{taken}"

    def arrived() -> None:
        # A hurried second click can name a file that has been taken already.
        if isinstance(file := st.session_state.get(key), UploadedFile) and (run := get_script_run_ctx()):
            st.session_state[f"{name}.taken"] = taken + 1
            # Streamlit would keep every file that a visitor ever sent until they leave.
            run.uploaded_file_mgr.remove_file(run.session_id, file.file_id)  # type: ignore[attr-defined]
            take(file.name, file.getvalue())

    st.file_uploader(label, key=key, on_change=arrived, **look)
