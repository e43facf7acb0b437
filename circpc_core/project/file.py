"""The project file: versioned JSON with the prior, notes, reading choices and, if wished, the data."""

import base64
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any

from circpc_core.data.options import ReadOptions
from circpc_core.data.reader import read
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError
from circpc_core.priors.prior import Prior
from circpc_core.project.elicitation import Elicitation, Saved
from circpc_core.project.validation import check_version, validated
from circpc_core.saving import save

FORMAT = "circpc-project"
VERSION = 1


@dataclass(frozen=True)
class _Contents(Saved):
    prior: Elicitation
    notes: str = ""
    reading: dict[str, Any] = field(default_factory=dict)
    data_name: str | None = None
    data_base64: str | None = None


@dataclass(frozen=True)
class Project:
    """`data` is the data file as it was uploaded, and `reading` says how to read it."""

    elicitation: Elicitation = field(default_factory=Elicitation)
    notes: str = ""
    reading: ReadOptions = field(default_factory=ReadOptions)
    data_name: str | None = None
    data: bytes | None = field(default=None, repr=False)

    def prior(self, sample: Sample | None = None) -> Prior:
        """The prior in use: for this sample's convention, or else for the one it was saved with."""
        said = self.elicitation
        return (said if sample is None else said.suited_to(sample.convention)).prior()

    def read(self, source: Any = None, **choices: Any) -> Sample:
        """The saved data, or `source`, read with the saved choices except for those given."""
        choices = self.reading.to_dict() | choices
        if source is not None:
            return read(source, **choices)
        if self.data is None:
            was = f" It was saved with {self.data_name}." if self.data_name else ""
            raise InputError(f"The project holds no data, so give the data file too.{was}")
        return read(self.data, name=self.data_name, **choices)

    def to_json(self) -> str:
        data = None if self.data is None else base64.b64encode(self.data).decode()
        contents = _Contents(self.elicitation, self.notes, self.reading.to_dict(), self.data_name, data)
        return json.dumps({"format": FORMAT, "version": VERSION} | asdict(contents), indent=2) + "\n"

    def save(self, path: str | Path) -> None:
        save(path, self.to_json().encode())


def _parse(content: bytes | str) -> Project:
    try:
        values = json.loads(content)
    except (ValueError, RecursionError) as error:
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"It is not valid JSON{where}. Choose a project file that circpc saved.") from None
    if not isinstance(values, dict) or values.pop("format", None) != FORMAT:
        raise InputError("It is JSON, but not a circpc project. Choose a project file that circpc saved.")
    check_version(values.pop("version", "missing"), VERSION)
    saved = validated(_Contents, values)
    try:
        data = None if saved.data_base64 is None else base64.b64decode(saved.data_base64, validate=True)
    except ValueError:
        raise InputError("The data in it are damaged. Remove “data_base64” to open the rest.") from None
    return Project(
        saved.prior.checked(), saved.notes, ReadOptions.from_dict(saved.reading), saved.data_name, data
    )


def load_project(source: str | Path | bytes | IO[Any]) -> Project:
    """A project from a path, a file object or the file's bytes."""
    try:
        if isinstance(source, str | Path):
            source = Path(source).read_bytes()
        return _parse(source if isinstance(source, bytes) else source.read())
    except OSError as error:
        raise InputError(
            f"The project {error.filename} cannot be opened: {error.strerror}. Check its path."
        ) from None
    except InputError as error:
        raise InputError(f"The project cannot be opened. {error}") from None
