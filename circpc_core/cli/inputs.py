"""What every fitting command takes: a file or a project, how to read it, and a prior."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from circpc_core.cli.options import Command, with_groups
from circpc_core.cli.prior_choices import PriorChoices, prior_options
from circpc_core.cli.reading import load, reading_options
from circpc_core.data.options import ReadOptions
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError
from circpc_core.priors.prior import Prior
from circpc_core.project.file import Project, load_project

ProjectOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="A saved project: its prior, reading choices and data. Options override it."
    ),
]


def _files(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="The data. Optional if the project holds them.")
    ] = None,
    project: ProjectOption = None,
) -> tuple[Path | None, Path | None]:
    return file, project


def _resolve(
    file: Path | None, project_file: Path | None, options: ReadOptions, choices: PriorChoices
) -> tuple[Sample, list[Prior]]:
    if file is None and project_file is None:
        raise InputError("There are no data. Give a FILE, or a --project that holds them.")
    project = Project() if project_file is None else load_project(project_file)
    saved = project.reading.to_dict()
    if options.unit or options.period:
        saved = {name: value for name, value in saved.items() if name not in ("unit", "period")}
    options = ReadOptions.from_dict(saved | options.to_dict())
    sample = (
        load(file, options)
        if file
        else Project(data_name=project.data_name, data=project.data, reading=options).read()
    )
    return sample, choices.priors(project.elicitation.suited_to(sample.convention))


def with_inputs(command: Callable[..., None]) -> Command:
    """Add FILE, --project and the reading and prior options; pass the command `sample` and `priors`."""

    @functools.wraps(command)
    def run(
        _files: tuple[Path | None, Path | None], _reading: ReadOptions, _choices: PriorChoices, **own: Any
    ) -> None:
        sample, priors = _resolve(*_files, _reading, _choices)
        command(sample=sample, priors=priors, **own)

    kept = [p for p in inspect.signature(command).parameters.values() if p.name not in ("sample", "priors")]
    run.__signature__ = inspect.Signature(kept)  # type: ignore[attr-defined]
    return with_groups(_files=_files, _choices=prior_options, _reading=reading_options)(run)
