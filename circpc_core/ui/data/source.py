"""The project's files as they were read, by role, and the changes that a visitor can make to them."""

from dataclasses import dataclass, field, replace
from typing import Any

from circpc_core.data.examples import EXAMPLES, Example
from circpc_core.data.options import Question, ReadOptions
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

_OF_A_COLUMN: tuple[str, ...] = (
    "unit",
    "period",
    "labels",
    "zero",
    "resolution",
    "out_of_range",
    "date_order",
    "dial",
)
_OF_A_COLUMN += ("whole_hours", "observed", "exposure")
_OF_A_TABLE = (*_OF_A_COLUMN, "column", "count", "sample_size", "by", "where", "series", "subject")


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
        state.tell(role, f"The saved reading choices do not fit this file. {source.problem}", "warning")
    source = read(role, file)
    if source.table is None and not isinstance(source.problem, Question):
        return state.tell(role, f"{file.name} was not loaded. {source.problem}", "error")
    return use(edits.with_new_file(project, role, file), source)


def use_source(name: str, content: bytes, options: ReadOptions) -> None:
    offer(MAIN, DataFile(name, content, options))


def use_example(name: str) -> None:
    example = choose(EXAMPLES, name, "example")
    use_source(example.file_name, example.content(), example.options)


def change(role: str, **choices: Any) -> None:
    """Read a file again with other choices, forgetting those that were about another column or sheet."""
    project = state.project()
    file, is_new_table = project.file(role), {"sheet", "header_row", "separator"} & set(choices)
    outdated = _OF_A_TABLE if is_new_table else _OF_A_COLUMN if "column" in choices else ()
    outdated += ("header_row",) * ("sheet" in choices)
    kept = {name: value for name, value in file.reading.to_dict().items() if name not in outdated}
    try:
        use(edits.with_file(project, role, replace(file, reading=ReadOptions(**kept | choices))))
    except InputError as refusal:
        state.tell(role, str(refusal), "error")


def go_back(role: str) -> None:
    """To the file and the choices from before the open question, with any rate that was applied to them."""
    project = state.project()
    if earlier := state.session().settled.get(role):
        files = earlier.files | project.files | {role: earlier.file(role)}
        kept = replace(earlier, elicitation=project.elicitation, between=project.between, notes=project.notes)
        use(replace(kept if role == MAIN else project, files=files))
