"""A project: the whole of an analysis as one frozen value, and its versioned JSON file."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import IO, Any, Literal, Self

from circpc_core.analysis.inputs import Inputs
from circpc_core.angles import Convention
from circpc_core.data.options import ReadOptions
from circpc_core.data.reader import read
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError, choose
from circpc_core.generalised.two_sources.example import simulated_vanes
from circpc_core.model.model import MODELS, Model
from circpc_core.priors.carrying import carry
from circpc_core.priors.prior import Prior
from circpc_core.project.choices import (
    ActivityChoices,
    ModelChoices,
    RateChoices,
    SettingChoices,
    SourceChoices,
)
from circpc_core.project.data_file import MAIN, ROLES, DataFile, SavedFile
from circpc_core.project.elicitation import Agreement, Elicitation, Saved
from circpc_core.project.grid import Grid
from circpc_core.project.validation import check_version, validated
from circpc_core.saving import save

FORMAT = "circpc-project"
VERSION = 3
_SAME_SOURCE = "The trusted and the suspect source are the same data. Change one of them."

# Gives the sample of a role's file, for a caller that has read it already.
Reader = Callable[[str], Sample]


@dataclass(frozen=True, kw_only=True)
class _Choices(Saved):
    """What the file holds just as the project does. `reported` names what the app's report adds to the fit.

    `between` is the prior between subjects, or None until one is stated.
    """

    between: Agreement | None = None
    notes: str = ""
    model: ModelChoices = field(default_factory=ModelChoices)
    settings: SettingChoices = field(default_factory=SettingChoices)
    grid: Grid = field(default_factory=Grid)
    activity: ActivityChoices = field(default_factory=ActivityChoices)
    # By column, the values at which to predict, as they were typed.
    predicted: tuple[tuple[str, tuple[str, ...]], ...] = ()
    learning_rate: RateChoices = field(default_factory=RateChoices)
    two_sources: SourceChoices = field(default_factory=SourceChoices)
    reported: tuple[Literal["sensitivity", "mixtures", "learning_rate", "two_sources"], ...] = ()

    def _choices(self) -> dict[str, Any]:
        return {own.name: getattr(self, own.name) for own in fields(_Choices)}


@dataclass(frozen=True, kw_only=True)
class _Contents(SavedFile, _Choices):
    prior: Elicitation
    files: dict[str, SavedFile] = field(default_factory=dict)


@dataclass(frozen=True)
class Project(_Choices):
    """`files` are by their role, one of `ROLES`."""

    elicitation: Elicitation = field(default_factory=Elicitation)
    files: dict[str, DataFile] = field(default_factory=dict)

    def file(self, role: str = MAIN) -> DataFile:
        return self.files.get(role, DataFile())

    @property
    def reading(self) -> ReadOptions:
        return self.file().reading

    @property
    def data_name(self) -> str | None:
        return self.file().name

    @property
    def data(self) -> bytes | None:
        return self.file().content

    @property
    def engine(self) -> str | None:
        return self.settings.engine

    @property
    def has_grid(self) -> bool:
        return self.grid != Grid()

    def without_data(self) -> Self:
        return replace(self, files={role: replace(own, content=None) for role, own in self.files.items()})

    def prior(self, sample: Sample | None = None) -> Prior:
        """The prior as stated: for this sample's convention, or else for the one it was saved with."""
        said = self.elicitation
        return (said if sample is None else said.suited_to(sample.convention)).prior()

    def between_prior(self, sample: Sample) -> Prior | None:
        """The prior between this sample's subjects, as stated or else the usual one. None if it has no subjects."""
        return None if sample.subjects is None else (self.between or Agreement()).prior(sample.convention)

    def held(self, role: str) -> DataFile:
        if (file := self.file(role)).content is None:
            was = f" It was saved with {file.name}." if file.name else ""
            raise InputError(f"The project holds no {ROLES[role]}, so give the data file too.{was}")
        return file

    def _sample(self, role: str, reader: Reader | None) -> Sample:
        return reader(role) if reader else self.held(role).read()

    def read(self, source: Any = None, **choices: Any) -> Sample:
        """The saved data, or `source`, read with the saved choices except for those given."""
        if source is None:
            return self.held(MAIN).read(**choices)
        return read(source, saved=self.reading.to_dict(), **choices)

    def stated_model(self, prior: Prior, convention: Convention, between: Prior | None = None) -> Model:
        """The saved shape and terms under this prior, with no need of data. A shape holds only if it suits it."""
        chosen = self.model
        family, shape = MODELS[chosen.name or self.elicitation.family]
        return Model(
            prior,
            shape if prior.family is family else MODELS[prior.family.name][1],
            chosen.loss,
            between=between,
            bend=chosen.size("bend", (), convention).prior(convention),
            terms=tuple(chosen.term(*own, convention) for own in chosen.used_terms),
        )

    def inputs(self, sample: Sample | None = None, prior: Prior | None = None) -> Inputs:
        """The saved model, terms and settings on a `sample`, by default the saved data, for `fit` or any analysis.

        A `prior` replaces the saved one and names the family. A saved mixture then holds only if it suits that.
        """
        sample = sample or self.read()
        prior = prior or carry(self.prior(sample), MODELS[self.model.name or self.elicitation.family][0])[0]
        model = self.stated_model(prior, sample.convention)
        # Within one group its own column is constant, so a term that names it takes the groups' place.
        is_term = any(sample.provenance.choices.get("by") in own.columns for own in model.terms)
        model = replace(model, by_group=sample.groups is not None and not (self.model.pooled or is_term))
        return Inputs(sample, model, self.settings.settings()).changed(between=self.between_prior(sample))

    def grid_priors(self, inputs: Inputs) -> tuple[list[Prior], list[str]]:
        """The prior of the `inputs` and then the grid's, and a message for each faulty row."""
        return self.grid.priors(inputs.model.prior, inputs.sample.convention)

    def rate_keywords(self, reader: Reader | None = None) -> dict[str, Any]:
        """The saved keywords of `learn_rate`, less the defaults."""
        chosen = self.learning_rate
        if chosen.hold_out == "file":
            return chosen.keywords() | {"held_out": self._sample("held-out", reader)}
        if chosen.hold_out == "group":
            label = chosen.group or next(iter(self._sample(MAIN, reader).group_rows))
            return chosen.keywords() | {"held_out_group": label}
        return chosen.keywords()

    def sources(self, reader: Reader | None = None) -> tuple[Sample, Sample]:
        """The trusted and the suspect sample."""
        chosen = self.two_sources
        if chosen.kind == "example":
            return simulated_vanes()
        if chosen.kind != "groups":
            if self.held("trusted") == self.held("suspect"):
                raise InputError(_SAME_SOURCE)
            return self._sample("trusted", reader), self._sample("suspect", reader)
        sample = self._sample(MAIN, reader)
        labels = list(sample.group_rows)[:2]
        trusted, suspect = chosen.trusted or labels[0], chosen.suspect or labels[-1]
        if trusted == suspect:
            raise InputError(_SAME_SOURCE)
        return sample.group(trusted), sample.group(suspect)

    def two_sources_keywords(self) -> dict[str, Any]:
        """The saved keywords of `two_sources`, less the defaults."""
        return self.two_sources.keywords()

    def to_json(self) -> str:
        files = {role: own.saved() for role, own in self.files.items()}
        main = files.pop(MAIN, SavedFile())
        contents = _Contents(prior=self.elicitation, files=files, **vars(main), **self._choices())
        return json.dumps({"format": FORMAT, "version": VERSION} | asdict(contents), indent=2) + "\n"

    def save(self, path: str | Path) -> None:
        save(path, self.to_json().encode())


def _as_it_was_read(file: DataFile, is_clock: bool) -> DataFile:
    """Until version 3, a series stated the whole design, and these choices were made without asking."""
    old = file.reading
    subject, clock = old.subject or ("none" if old.series else None), "24-hour" if is_clock else None
    reading = replace(old, subject=subject, axial=bool(old.axial), clock=clock, still="keep")
    if old.by or old.where:
        reading = replace(reading, letter_case="ignore", na="missing")
    return file if file == DataFile() else replace(file, reading=reading)


def _parse(content: bytes | str) -> Project:
    try:
        values = json.loads(content)
    except (ValueError, RecursionError) as error:
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"It is not valid JSON{where}. Choose a project file that circpc saved.") from None
    if not isinstance(values, dict) or values.pop("format", None) != FORMAT:
        raise InputError("It is JSON, but not a circpc project. Choose a project file that circpc saved.")
    check_version(version := values.pop("version", "missing"), VERSION)
    saved = validated(_Contents, values)
    for role in saved.files:
        choose(ROLES, role, "role of a file")
    files = {role: own.opened() for role, own in (saved.files | {MAIN: saved}).items()}
    if int(version) < 3:
        is_clock = saved.prior.convention.unit == "hours"
        files = {role: _as_it_was_read(file, is_clock and role == MAIN) for role, file in files.items()}
    held = {role: file for role, file in files.items() if file != DataFile()}
    if saved.between:
        saved.between.prior(saved.prior.convention)
    return Project(saved.prior.checked(), held, **saved._choices())


def load_project(source: str | Path | bytes | IO[Any]) -> Project:
    """The project that the app saved, of any version so far. `source`: a path, a file object or the file's bytes.

    `read()` gives its data and `prior(data)` its prior. `inputs()` adds its model, its settings and any
    prior between subjects, for `fit`.

    >>> project = cpc.load_project(b'{"format": "circpc-project", "version": 2, "prior": {"base": "point-mass"}}')
    >>> cpc.fit(project.inputs(cpc.load_example("ants"))).model.prior.base.name
    'point-mass'
    """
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
