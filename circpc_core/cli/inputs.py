"""What every fitting command takes: files or a project, how to read them, a prior and settings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from circpc_core.analysis.effects.predictions import crossed
from circpc_core.analysis.inputs import Inputs
from circpc_core.cli.between_choices import BetweenChoices, between_options
from circpc_core.cli.options import with_groups
from circpc_core.cli.prior_choices import PriorChoices, prior_options
from circpc_core.cli.reading import reading_options
from circpc_core.cli.size_choices import SizeChoices, size_options
from circpc_core.data.options import NONE, ReadOptions
from circpc_core.data.reader import read
from circpc_core.data.sample import Sample
from circpc_core.engines.stan.run import Sampling
from circpc_core.errors import InputError
from circpc_core.model.model import MODELS
from circpc_core.priors.carrying import carry
from circpc_core.priors.prior import Prior
from circpc_core.project.data_file import MAIN
from circpc_core.project.file import Project, load_project

Word = str | None
Terms = dict[str, Any]
FileArgument = Annotated[
    Path | None, typer.Argument(metavar="FILE", help="The data. Optional if the project holds them.")
]
ProjectOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A saved project, with its data. Options override it.")
]
Engine = Annotated[
    Word,
    typer.Option(
        metavar="stan|quick|exact",
        help="stan is NUTS. quick needs no Stan: it is exact, which is quadrature, wherever that applies, and "
        "otherwise importance sampling.",
    ),
]
Modes = Annotated[
    Word,
    typer.Option(
        metavar="1|2|3|4|opposed|background|any",
        help="any is a smooth curve; 2+background adds a uniform part.",
    ),
]
Report = Annotated[Path | None, typer.Option(metavar="OUT.html", help="Save a report.")]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="Stan's time limit for each fit.")]


def lowered(**choices: Any) -> dict[str, Any]:
    """The options that were given, with words in lower case."""
    return {k: v.lower() if isinstance(v, str) else v for k, v in choices.items() if v is not None}


def term_options(
    mean: Annotated[
        Word,
        typer.Option(metavar="A,B,A:B", help="Columns that turn the mean direction. A:B is an interaction."),
    ] = None,
    concentration: Annotated[
        Word, typer.Option(metavar="A,B,A:B", help="Columns that change the concentration.")
    ] = None,
) -> Terms:
    """Names keep their case, and "none" clears a project's."""
    return {part: [] if names == NONE else names for part, names in locals().items() if names is not None}


def predicted_at(typed: Sequence[str], sample: Sample) -> list[dict[str, Any]]:
    """Each text is like "distance=10,50,maze=wormholes", and stands for every combination of its values."""
    found = []
    for text in typed:
        chosen = {}
        for piece in re.split(r",(?=[^,=]*=)", text):
            name, is_pair, values = piece.partition("=")
            if not is_pair:
                raise InputError(f"--predict takes COLUMN=VALUE, such as distance=10,50, not {text!r}.")
            is_level = name in sample.columns and values in sample.columns[name].levels
            chosen[name.strip()] = [values] if is_level else values.split(",")
        found += crossed(chosen)
    return found


@dataclass
class Given:
    """The shared options over the project's choices. `warnings` gathers what was skipped or changed on the way."""

    project: Project
    project_file: Path | None
    reading: ReadOptions
    choices: PriorChoices
    between: BetweenChoices
    sizes: SizeChoices
    settings: dict[str, Any]
    warnings: list[str]

    def sample(self, file: Path | None, role: str = MAIN, is_shared: bool = False) -> Sample:
        """Options that are shared with another file, and suit that one, need not all apply to this."""
        if file is None and self.project_file is None:
            raise InputError("There are no data. Give a FILE, or a --project that holds them.")
        # A unit or a period replaces both of the saved ones.
        unit = {"unit": None, "period": None} if self.reading.unit or self.reading.period else {}
        options = unit | self.reading.to_dict()
        if file is None:
            return self.project.held(role).read(**options)
        saved = self.project.file(role).reading.to_dict()
        return read(file, saved=saved | options) if is_shared else read(file, saved=saved, **options)

    def priors(self, sample: Sample) -> list[Prior]:
        if self.between.typed and sample.subjects is None:
            raise InputError(
                f"These data have no subjects, so there is no prior between them to set with {self.between.typed}. "
                "Name their column with --subject COLUMN, or drop that."
            )
        priors, skipped = self.choices.priors(self.project.elicitation.suited_to(sample.convention))
        self.warnings += skipped
        if self.choices.family or not self.project.model.name:
            return priors
        carried = [carry(prior, MODELS[self.project.model.name][0]) for prior in priors]
        self.warnings += [note for _, note in carried if note]
        return [prior for prior, _ in carried]

    def inputs(
        self, sample: Sample, prior: Prior, usual_engine: str, timeout: float, terms: Terms, **choices: Any
    ) -> Inputs:
        # A part that is typed replaces the project's, whose columns this file may lack.
        kept = replace(self.project.model, **dict.fromkeys(terms, ()))  # type: ignore[arg-type]
        saved = replace(self.project, model=kept).inputs(sample, prior)
        saved = saved._replace(settings=replace(saved.settings, engine=self.project.engine or usual_engine))
        if sample.subjects is not None:
            choices["between"] = self.between.prior(self.project.between, sample.convention)
        choices = lowered(**choices) | terms | self.settings
        inputs = saved.changed(sampling=Sampling(timeout=timeout), **choices)
        if self.between.typed and inputs.model.between is None:
            raise InputError(
                f"This model has no prior between subjects. Drop {self.between.typed}, or fit --modes 1."
            )
        # An engine that was named stands, so that one which cannot fit this model is refused.
        return self.sizes.applied(inputs, self.project.model)._replace(settings=inputs.settings)

    def protect(self, *files: Path | None, report: Path | None = None, draws: Path | None = None) -> None:
        """Refuse, before any work, an output that has the wrong ending or is an input under any name."""
        sources = [file.expanduser() for file in (*files, self.project_file) if file]
        for option, path, endings in (
            ("--report", report, (".html", ".htm")),
            ("--draws", draws, (".csv", ".nc")),
        ):
            if path and path.suffix.lower() not in endings:
                raise InputError(f"{path} should end in {' or '.join(endings)}.")
            if path and path.exists() and any(own.exists() and path.samefile(own) for own in sources):
                raise InputError(f"{option} would overwrite the data in {path}. Choose another name.")


@with_groups(reading=reading_options, choices=prior_options, between=between_options, sizes=size_options)
def shared_options(
    reading: ReadOptions,
    choices: PriorChoices,
    between: BetweenChoices,
    sizes: SizeChoices,
    project: ProjectOption = None,
    level: Annotated[
        float | None, typer.Option(metavar="P", help="The intervals' probability; 0.9 by default.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="For draws and random splits; 1 by default.")] = None,
) -> Given:
    saved = Project() if project is None else load_project(project)
    return Given(saved, project, reading, choices, between, sizes, lowered(level=level, seed=seed), [])
