"""The project's files as they were read, by role, and the changes that a visitor can make to them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from circpc_core.data.examples import EXAMPLES, Example
from circpc_core.data.options import OF_A_COLUMN, OF_A_TABLE, Question, ReadOptions
from circpc_core.data.reader import Reading, interpret
from circpc_core.data.sample import Sample
from circpc_core.data.tables.containers import parse
from circpc_core.data.tables.table import Table
from circpc_core.errors import InputError, choose
from circpc_core.project import edits
from circpc_core.project.data_file import MAIN, ROLES, DataFile
from circpc_core.project.file import Project
from circpc_core.ui import state
from circpc_core.ui.server import jobs
from circpc_core.ui.titles import place_of, unflagged


@dataclass(frozen=True, eq=False)
class Source:
    """It has a `reading` or a `problem`. `memo` holds what was worked out from the table."""

    role: str
    file: DataFile
    table: Table | None = None
    reading: Reading | None = None
    problem: InputError | None = None
    memo: dict[Any, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.file.name or "data"

    @property
    def example(self) -> Example | None:
        return self.file.example

    @property
    def options(self) -> ReadOptions:
        return self.file.reading

    @property
    def trouble(self) -> str:
        return unflagged(self.problem.problem if isinstance(self.problem, Question) else self.problem)

    @property
    def column(self) -> str | None:
        return self.sample.provenance.column if self.sample else self.options.column

    @property
    def sample(self) -> Sample | None:
        return self.reading.sample if self.reading else None


def read(role: str, file: DataFile) -> Source:
    """The table is parsed again only if it has to be."""
    known, source = state.session().sources.get(role), Source(role, file)
    if known and known.file == file:
        return known
    if (
        known
        and known.table
        and known.file.content is file.content
        and known.options.parsing == file.reading.parsing
    ):
        source = replace(source, table=known.table, memo=known.memo)
    try:
        table = source.table or parse(file.content or b"", file.reading, source.name)
        source = replace(source, table=table)
        reading = interpret(table, file.reading)
    except InputError as problem:
        # Its traceback would keep the reader's working arrays in the session.
        problem.__context__ = None
        return replace(source, problem=problem.with_traceback(None))
    return replace(source, reading=replace(reading, sample=file.credited(reading.sample)))


def use(project: Project, *known: Source) -> None:
    """Make this the project, with its files read."""
    own, sources = state.session(), {source.role: source for source in known}
    for role, file in project.files.items():
        if file.content is not None and role not in sources:
            sources[role] = read(role, file)
    if sources.get(MAIN) is not own.sources.get(MAIN):
        # Results hold the sample that made them, and would keep a large one in memory.
        jobs.board().drop_all()
        own.results = {}
    was = {role: own.project for role, source in own.sources.items() if source.reading}
    own.settled = {r: p for r, p in (own.settled | was).items() if r in sources and sources[r].problem}
    own.project, own.sources = project, sources


def draft(role: str = MAIN) -> Source | None:
    """The file as it stands, perhaps with an open question."""
    return state.session().sources.get(role)


def sample(role: str = MAIN) -> Sample | None:
    """None while a question about the file is open."""
    return source.sample if (source := draft(role)) else None


def sample_of(role: str) -> Sample:
    if found := sample(role):
        return found
    raise InputError(
        f"The {ROLES[role]} cannot be read yet. Load the file, and answer any question about it."
    )


def awaited(role: str = MAIN) -> str:
    """Says which file the project names without holding it, if there is one."""
    file = state.project().file(role)
    if file.name is None or file.content is not None:
        return ""
    return f"This analysis is of {file.name}, which was not kept with it. Upload it again, and it is read as before."


def offer(role: str, file: DataFile) -> None:
    """Start on a new file. If it holds no table, everything stays as it was."""
    project = state.project()
    if (saved := project.file(role)).content is None and saved.name == file.name:
        source = read(role, replace(file, reading=saved.reading))
        if source.reading:
            return use(edits.with_file(project, role, source.file), source)
        state.tell(role, f"The saved reading choices do not fit this file. {source.trouble}", "warning")
    source = read(role, file)
    if source.table is None and not isinstance(source.problem, Question):
        return state.tell(role, f"{file.name} was not loaded. {source.trouble}", "error")
    return use(edits.with_new_file(project, role, file), source)


def use_source(name: str, content: bytes, options: ReadOptions) -> None:
    offer(MAIN, DataFile(name, content, options))


def use_example(name: str) -> None:
    example = choose(EXAMPLES, name, "example")
    use_source(example.file_name, example.content(), example.options)


def _changed(was: Source, choices: dict[str, Any]) -> Source:
    def read_without(outdated: Iterable[str]) -> Source:
        options = ReadOptions(**was.options.without(outdated).to_dict() | choices)
        return read(was.role, replace(was.file, reading=options))

    if {"sheet", "header_row", "separator"} & set(choices):
        return read_without([*OF_A_TABLE, *["header_row"] * ("sheet" in choices)])
    outdated = ["sample_size", "exposure"] * ("count" in choices)
    is_first_column = (
        isinstance(asked := was.problem, Question) and asked.option == "column" and asked.answers
    )
    if "column" in choices and not is_first_column:
        return read_without([*outdated, *OF_A_COLUMN])
    now = read_without(outdated)
    # Another choice, such as the unit, can lead the reader to another column.
    return read_without([*outdated, *OF_A_COLUMN]) if len({was.column, now.column} - {None}) > 1 else now


def change(role: str, **choices: Any) -> None:
    """Read a file again with other choices, forgetting those that were about another column or sheet.

    A new choice that can do nothing is refused, and an earlier one that no longer can is forgotten.
    """
    project = state.project()
    try:
        source = _changed(draft(role) or Source(role, project.file(role)), choices)
    except InputError as refusal:
        return state.tell(role, unflagged(refusal), "error")
    if source.reading and source.sample and source.reading.idle:
        for option, why in source.reading.idle.items():
            state.tell(
                role, f"{why} So that choice under {place_of(option)} cannot apply, and is undone.", "warning"
            )
        acting = source.sample.provenance.choices
        own: dict[str, Any] = {name: acting.get(name) for name in source.reading.idle}
        source = read(role, replace(source.file, reading=replace(source.options, **own)))
    return use(edits.with_file(project, role, source.file), source)


def go_back(role: str) -> None:
    """To the file and the choices from before the open question, with any rate that was applied to them."""
    project = state.project()
    if earlier := state.session().settled.get(role):
        files = earlier.files | project.files | {role: earlier.file(role)}
        kept = replace(earlier, elicitation=project.elicitation, between=project.between, notes=project.notes)
        use(replace(kept if role == MAIN else project, files=files))
