"""Which sections a report holds, and in what order."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import singledispatch
from typing import Any

from circpc_core.analysis.activity import Activity
from circpc_core.analysis.checks import check
from circpc_core.analysis.compare import Comparison, ModelComparison, compare_models
from circpc_core.analysis.dropping import dropped
from circpc_core.analysis.fit import Fit, fit_of, solve
from circpc_core.engines.progress import Progress
from circpc_core.errors import InputError
from circpc_core.generalised.one_sample.learning import LearnedRate
from circpc_core.generalised.two_sources.analysis import TwoSources
from circpc_core.sections.activity import activity_section, activity_sections
from circpc_core.sections.checks import checks_section
from circpc_core.sections.direction import PATTERN, direction_section
from circpc_core.sections.effects import DROPS, drops_section, is_quick_to_drop, predictions_section
from circpc_core.sections.fit import diagnostics_section, fit_section
from circpc_core.sections.groups import comparisons_of_groups, roses_section
from circpc_core.sections.inputs import data_section, prior_section
from circpc_core.sections.learning_rate import learning_rate_section
from circpc_core.sections.methods import methods_section, two_sources_methods
from circpc_core.sections.ranking import RANKING, ranking_section
from circpc_core.sections.section import Section
from circpc_core.sections.sensitivity import plane_section, power_scaling_section, sensitivity_section
from circpc_core.sections.two_sources import two_sources_section

_MOST_ROSES = 24


@singledispatch
def _sections_of(result: Any) -> list[Section]:
    raise InputError(f"A report takes fits and the results of analyses, not a {type(result).__name__}.")


@_sections_of.register
def _(result: Fit) -> list[Section]:
    return [fit_section(result)]


@_sections_of.register
def _(result: Comparison) -> list[Section]:
    return [sensitivity_section(result), *([plane_section(result.plane)] if result.is_of_priors else [])]


@_sections_of.register
def _(result: ModelComparison) -> list[Section]:
    return [ranking_section(result)]


@_sections_of.register
def _(result: LearnedRate) -> list[Section]:
    return [learning_rate_section(result)]


@_sections_of.register
def _(result: TwoSources) -> list[Section]:
    sources = [data_section(result.trusted, "Trusted source"), data_section(result.suspect, "Suspect source")]
    return [two_sources_section(result), *sources, two_sources_methods(result)]


def _unless_refused(title: str, build: Callable[[], Section]) -> Section:
    try:
        return build()
    except InputError as error:
        return Section(title, warnings=[str(error)])


def _groups(fit: Fit, curves: list[Section], progress: Progress) -> list[Section]:
    try:
        apart = fit if fit.groups else solve([fit.inputs.changed(by_group=True).quickest], progress)[0]
    except InputError as error:
        return [Section("Groups", warnings=[str(error)]), *curves]
    if fit.model.terms:
        return [fit_section(apart), *(curves or activity_sections(apart, progress))]
    has_roses = len(apart.groups) <= _MOST_ROSES
    return [
        fit_section(apart),
        *(curves or activity_sections(apart, progress)),
        *([roses_section(apart, list(apart.groups))] if has_roses else []),
        *comparisons_of_groups(apart, progress),
    ]


def _results(fit: Fit, curves: list[Section], at: Sequence[Any], progress: Progress) -> Iterator[Section]:
    """Chosen `curves` of activity replace the usual ones. Groups that a regression pools are not fitted apart."""
    if is_apart := fit.sample.groups is not None and (fit.groups or not fit.model.terms):
        yield from _groups(fit, curves, progress)
    if not fit.groups:
        yield fit_section(fit, progress=progress)
    if at:
        yield predictions_section(fit, at)
    if is_quick_to_drop(fit):
        yield _unless_refused(DROPS, lambda: drops_section(dropped(fit, fit.model.terms, progress)))
    if not is_apart:
        yield from curves or activity_sections(fit, progress)


def _about(fit: Fit, added: list[Section], is_ranked: bool, progress: Progress) -> Iterator[Section]:
    yield data_section(fit.sample)
    yield prior_section(fit.model.prior, fit.sample.convention, fit.model.between, model=fit.model)
    yield diagnostics_section(fit)
    yield _unless_refused("Checks", lambda: checks_section(check(fit, progress)))
    if not is_ranked and fit.model.parameters:
        yield _unless_refused(
            RANKING, lambda: ranking_section(compare_models(fit, engine="exact", progress=progress))
        )
    yield _unless_refused(PATTERN, lambda: direction_section(fit, progress, with_map=False))
    yield _unless_refused("Power-scaling", lambda: power_scaling_section(fit))
    yield from added
    yield methods_section(fit)


def report_sections(results: Sequence[Any], progress: Progress, at: Sequence[Any] = ()) -> list[Section]:
    """The first result's fit, if it has one, is reported in full. The other results add their own sections."""
    fit = None
    with suppress(InputError):
        fit = fit_of(results[0])
    curves = [activity_section(own) for own in results if type(own) is Activity]
    others = [own for own in results if own is not fit and type(own) is not Activity]
    added = [section for result in others for section in _sections_of(result)]
    if fit:
        is_ranked = ModelComparison in map(type, results)
        return [*_results(fit, curves, at, progress), *_about(fit, added, is_ranked, progress)]
    return curves + added + [data_section(own.sample) for own in getattr(results[0], "fits", ())[:1]]
