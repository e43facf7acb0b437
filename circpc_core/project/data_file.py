"""A file as it was uploaded, with the choices that read it."""

import base64
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from circpc_core.data.angles.choosing import choose_column
from circpc_core.data.examples import EXAMPLES, Example, with_credit
from circpc_core.data.options import OF_A_COLUMN, Question, ReadOptions
from circpc_core.data.reader import load_table, read, with_typed
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError
from circpc_core.project.elicitation import Saved

MAIN = "main"
ROLES = {MAIN: "data", "held-out": "held-out data", "trusted": "trusted source", "suspect": "suspect source"}


@dataclass(frozen=True)
class DataFile:
    """With no `content`, only the name and the choices were saved."""

    name: str | None = None
    content: bytes | None = field(default=None, repr=False)
    reading: ReadOptions = field(default_factory=ReadOptions)

    @property
    def example(self) -> Example | None:
        same = (own for own in EXAMPLES.values() if own.file_name == self.name)
        return next((own for own in same if own.content() == self.content), None)

    def credited(self, sample: Sample) -> Sample:
        """Its sample, with what a report needs to cite the data and read them again."""
        example = self.example
        return with_credit(sample, example.credit) if example else with_typed(sample, self.content or b"")

    def read(self, **choices: Any) -> Sample:
        """With the saved choices, except those given and those that were about another column."""
        saved = self.reading
        if choices.get("column") and saved != saved.without(OF_A_COLUMN):
            table = load_table(self.content, ReadOptions.from_dict(saved.to_dict() | choices), self.name)
            with suppress(Question):
                if choose_column(table, saved)[0] != choose_column(table, ReadOptions(choices["column"]))[0]:
                    saved = saved.without(OF_A_COLUMN)
        return self.credited(read(self.content, name=self.name, saved=saved.to_dict(), **choices))

    def saved(self) -> "SavedFile":
        text = None if self.content is None else base64.b64encode(self.content).decode()
        return SavedFile(self.reading.to_dict(), self.name, text)


@dataclass(frozen=True)
class SavedFile(Saved):
    reading: dict[str, Any] = field(default_factory=dict)
    data_name: str | None = None
    data_base64: str | None = None

    def opened(self) -> DataFile:
        try:
            content = None if self.data_base64 is None else base64.b64decode(self.data_base64, validate=True)
        except ValueError:
            raise InputError("The data in it are damaged. Remove “data_base64” to open the rest.") from None
        return DataFile(self.data_name, content, ReadOptions.from_dict(self.reading))
