"""Writing a user's file whole or not at all, so that a full disk cannot cost them the one it replaces."""

import shutil
import tempfile
from os import PathLike
from pathlib import Path

from circpc_core.errors import InputError


def save(path: str | PathLike[str], content: bytes) -> None:
    target = Path(path).resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".circpc-", dir=target.parent) as scratch:
            draft = Path(scratch, target.name)
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Could not write {path}: {error.strerror}. Choose another place.") from None
