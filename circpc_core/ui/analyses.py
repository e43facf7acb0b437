"""The project's analyses. A page and the report ask for each in the same way, so it is worked out once.

Each stops the page, showing its progress, until it is ready.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import streamlit as st

from circpc_core.analysis.compare import Comparison, ModelComparison, compare, compare_models
from circpc_core.analysis.fit import Fit, solve
from circpc_core.analysis.inputs import Inputs, Settings
from circpc_core.data.sample import Sample
from circpc_core.engines.progress import Progress, silent
from circpc_core.errors import InputError
from circpc_core.generalised.one_sample.learning import LearnedRate, learn_rate
from circpc_core.generalised.two_sources.analysis import TwoSources, two_sources
from circpc_core.model.shapes import ONE_MODE
from circpc_core.project.choices import ModelChoices
from circpc_core.project.file import Project
from circpc_core.sections.fit import fit_section
from circpc_core.sections.section import Section
from circpc_core.ui import state
from circpc_core.ui.data import source as files
from circpc_core.ui.server import jobs
from circpc_core.ui.text import show_error

T = TypeVar("T")
_MORE_MIXTURES = ("background", "opposed", "2+background", "3")


def awaited(name: str, asked: Hashable, engine: str, work: Callable[[Progress], T]) -> T:
    if (found := jobs.background(name, asked, engine, work)) is None:
        raise state.Halt
    return found


def worked(name: str, asked: Hashable, inputs: Inputs, work: Callable[[Progress], T], queue: str = "") -> T:
    """The work of one exact fit to independent rows is done here and now. The rest goes to the background."""
    if inputs.settings.engine == "exact" and not inputs.model.by_group and inputs.sample.subjects is None:
        return state.remembered(name, asked, lambda: work(silent))
    return awaited(f"{name}, {inputs.settings.engine}", asked, queue or inputs.settings.engine, work)


def section(name: str, fit: Fit, build: Callable[[Progress], Section], *choices: Hashable) -> Section:
    """A section about this fit and these further choices, with its figures made."""

    def work(progress: Progress) -> Section:
        found = build(progress)
        _ = [own.figures for own in found.walk()]
        return found

    return worked(f"{name} section", (fit.inputs, choices), fit.inputs, work, "exact")


def outlined(fit: Fit) -> Fit:
    """The fit, once its smooth curves are fitted."""
    if not fit.is_outlined:
        usual = fit.inputs.changed(level=Settings.level)
        awaited("curves", usual, "exact", fit.outlined)
    return fit


def _fitting(inputs: Inputs) -> tuple[Inputs, Callable[[Progress], Fit]]:
    """At the usual level, so that choosing another runs nothing again."""
    usual = inputs.changed(level=Settings.level)

    def work(progress: Progress) -> Fit:
        (found,) = solve([usual], progress)
        found.independent(progress)
        progress("Scoring", None)
        _ = found.warnings, found.scores
        return found

    return usual, work


def fit(inputs: Inputs) -> Fit:
    usual, work = _fitting(inputs)
    return worked("fit", usual, usual, work).at_level(inputs.settings.level)


def twin(own: Fit) -> Fit | None:
    """The same fit by the other engine, if there is one. The page carries on while Stan runs."""
    inputs = own.inputs
    if inputs.model.by_group or own.engine != inputs.settings.engine:
        return None
    if own.engine == "stan":
        quick = fit(inputs.quickest)
        return None if quick.engine == "stan" else quick
    usual, work = _fitting(inputs.changed(engine="stan"))
    found = jobs.background("fit, stan", usual, "stan", work)
    return found and found.at_level(inputs.settings.level)


def findings(own: Fit, other: Fit | None, checked: bool) -> Section:
    """The fit's section, beside its twin. While a part is being added, the last section stays in view."""
    shown = state.remembered("findings", own.inputs, list[Section], 1)
    try:
        shown[:] = [
            section("fit", own, partial(fit_section, own, other, checked=checked), bool(other), checked)
        ]
    except state.Halt:
        if not shown:
            raise
    return shown[0]


def grid(inputs: Inputs) -> Comparison:
    priors, faults = state.project().grid_priors(inputs)
    with st.container():
        for fault in faults:
            show_error(InputError(f"Grid of priors: {fault}"))
    own = fit(inputs)
    return worked("grid", (inputs, *priors), inputs, lambda progress: compare(own, priors, progress=progress))


def models(inputs: Inputs) -> ModelComparison:
    """Under the prior as it was stated, so that choosing the best leaves the ranking as it is."""
    project, shape = state.project(), inputs.model.shape
    added = _MORE_MIXTURES * ("mixtures" in project.reported) + (shape.name,) * (shape != ONE_MODE)
    between = project.between_prior(inputs.sample)
    origin = inputs.changed(prior=state.prior(), between=between, modes=1, engine=project.engine or "exact")

    def work(progress: Progress) -> ModelComparison:
        found = compare_models(origin, also=added, bend=inputs.model.bend, progress=progress)
        _ = found.table
        return found

    return awaited("models", (origin, added, inputs.model.bend), origin.settings.engine, work)


def rate(inputs: Inputs) -> LearnedRate:
    """From ordinary Bayes, so that applying the rate does not start it again."""
    origin, keywords = inputs.changed(eta=1, beta=1), state.project().rate_keywords(files.sample_of)
    asked = (origin, *keywords.items())
    return awaited(
        "rate", asked, origin.settings.engine, lambda p: learn_rate(origin, progress=p, **keywords).advised(p)
    )


def pair(project: Project) -> tuple[Sample, Sample]:
    chosen = project.two_sources
    asked = (chosen.kind, chosen.trusted, chosen.suspect, files.sample("trusted"), files.sample("suspect"))
    return state.remembered("pair", asked, lambda: project.sources(files.sample_of), 1)


def blend(project: Project) -> TwoSources:
    """Of the model, only the family and the prior apply to two sources."""
    trusted, suspect = pair(project)
    _, model, settings = replace(project, model=ModelChoices(project.model.name)).inputs(trusted)
    keywords = project.two_sources_keywords()
    keywords.update(prior=model.prior, seed=settings.seed, level=settings.level)

    def work(progress: Progress) -> TwoSources:
        found = two_sources(trusted, suspect, progress=progress, **keywords)
        _ = found.path
        return found

    return awaited("two sources", (trusted, suspect, *keywords.items()), "exact", work)


def add_to_report(name: str, wanted: bool = True) -> None:
    others = tuple(own for own in state.project().reported if own != name)
    state.edit(reported=others + (name,) * wanted)


def note_done(name: str) -> None:
    """The page runs again, so that the tab's copy of the project has the change."""
    if name not in state.project().reported:
        add_to_report(name)
        st.rerun()
