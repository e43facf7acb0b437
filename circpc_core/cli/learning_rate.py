"""`circpc learning-rate`."""

from pathlib import Path
from typing import Annotated

import typer

from circpc_core.cli.inputs import (
    FileArgument,
    Given,
    Modes,
    Report,
    Terms,
    Timeout,
    Word,
    lowered,
    shared_options,
    term_options,
)
from circpc_core.cli.options import JsonFlag, with_groups
from circpc_core.cli.output import show
from circpc_core.cli.prior_choices import only
from circpc_core.cli.progress import progress_on_stderr
from circpc_core.data.reader import read
from circpc_core.engines.stan.run import Sampling
from circpc_core.errors import InputError
from circpc_core.generalised.one_sample.learning import LearnedRate, learn_rate
from circpc_core.project.data_file import MAIN
from circpc_core.report.writing import write_report
from circpc_core.sections.inputs import data_section, prior_section
from circpc_core.sections.learning_rate import learning_rate_section
from circpc_core.sections.section import Section


def _next_step(result: LearnedRate) -> list[Section]:
    if (loss := result.recommended.model.loss).is_ordinary:
        return []
    options = f"--eta {loss.eta:.3g}" + f" --beta {loss.beta:.3g}" * (loss.beta != 1)
    learn = "To learn β from the data too, run this command with --loss beta."
    can_learn = loss.beta != 1 and result.keywords["loss"] != "beta"
    return [Section("Next", [f"To follow the advice, run circpc fit with {options}.", learn * can_learn])]


@with_groups(terms=term_options, given=shared_options)
def learning_rate_command(
    given: Given,
    terms: Terms,
    file: FileArgument = None,
    held_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Angles that you trust, to calibrate on.")
    ] = None,
    held_out_group: Annotated[
        Word, typer.Option(metavar="LABEL", help="With --by: the group that you trust.")
    ] = None,
    split: Annotated[
        Word, typer.Option(metavar="random|blocks", help="By default, blocks for a series.")
    ] = None,
    held_out_share: Annotated[
        float | None, typer.Option(help="The share that a split holds out; 1/3 by default.")
    ] = None,
    target: Annotated[
        Word, typer.Option(metavar="product|pooled", help="By default, pooled for a series.")
    ] = None,
    loss: Annotated[
        Word, typer.Option(metavar="likelihood|beta", help="The β-loss learns b = 1/β with η.")
    ] = None,
    eta: Annotated[float | None, typer.Option(help="With --loss beta: fix η, and learn only b.")] = None,
    hyperprior: Annotated[
        Word, typer.Option(metavar="uniform|exponential", help="η's prior: on (0, 1], or with mean 3.")
    ] = None,
    splits: Annotated[int, typer.Option(help="How many splits to compare the estimate over.")] = 5,
    engine: Annotated[
        Word, typer.Option(metavar="quick|stan|exact", help="For the fit at the estimate.")
    ] = None,
    modes: Modes = None,
    report: Report = None,
    timeout: Timeout = Sampling.timeout,
    as_json: JsonFlag = False,
) -> None:
    """Learn from held-out angles how far to trust the model."""
    given.protect(file, held_out, report=report)
    sample, project, progress = given.sample(file), given.project, progress_on_stderr()
    prior, keywords = only(given.priors(sample)), lowered(split=split)
    keywords |= {"held_out_group": held_out_group} if held_out_group is not None else {}
    try:
        keywords |= {"held_out": read(held_out, saved=sample.provenance.choices)} if held_out else {}
    except InputError as error:
        raise InputError(f"In the held-out file: {error}") from None
    # One way of holding out replaces the project's, whichever that is, and so does a loss.
    if keywords:
        keywords = project.learning_rate.keywords() | {"split": None} | keywords
    else:
        keywords = project.rate_keywords(lambda role: sample if role == MAIN else project.held(role).read())
    keywords |= {"eta": None} if loss else {}
    keywords |= lowered(loss=loss, eta=eta, share=held_out_share, target=target, hyperprior=hyperprior)
    inputs = given.inputs(sample, prior, "exact", timeout, terms, engine=engine, modes=modes)
    given.sizes.refuse_idle(inputs.model)
    result = learn_rate(inputs, progress=progress, **keywords).advised(progress)
    sections = [data_section(inputs.sample), prior_section(prior, sample.convention, model=inputs.model)]
    sections += [data_section(keywords["held_out"], "Held-out file")] if "held_out" in keywords else []
    sections.append(learning_rate_section(result, result.repeats(splits, progress)))
    if report:
        write_report(result, report, project.notes, progress)
    show(sections + _next_step(result), given.warnings, as_json)
