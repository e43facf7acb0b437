"""Every feature, as it is reached through the API, the command line and the page."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import circpc_core as cpc
from benchmarks.baseline import SIX
from benchmarks.visitor import Visitor
from circpc_core.analysis.fit import Fit
from circpc_core.report.html import report_html

# From a visitor who has uploaded the file, to the seconds that they wait for the feature's result.
OnPage = Callable[[Visitor], Awaitable[float]]


@dataclass(frozen=True)
class Feature:
    """`api` takes a sample that has been read, and `command` comes before the file's name."""

    name: str
    api: Callable[[cpc.Sample], object]
    command: str
    page: OnPage
    is_grouped: bool = False


def _opening(path: str, then: Callable[[Visitor], Awaitable[object]] | None = None) -> OnPage:
    """Timed from opening the page, or from the step after that, until no job is left."""

    async def seconds(visitor: Visitor) -> float:
        start = time.perf_counter()
        await visitor.open(path)
        if then:
            await visitor.wait_for_jobs()
            start = time.perf_counter()
            await then(visitor)
        await visitor.wait_for_jobs()
        return time.perf_counter() - start

    return seconds


async def _exact_results(visitor: Visitor) -> float:
    """The Fit page shows them before it turns to Stan."""
    start = time.perf_counter()
    await visitor.open("fit")
    shown = visitor.arrivals["table"] - start
    await visitor.wait_for_jobs()
    return shown


def _exact(sample: cpc.Sample) -> Fit:
    return cpc.fit(sample, engine="exact")


def _sensitivity(sample: cpc.Sample) -> object:
    comparison = cpc.compare(sample, SIX, "exact").to_dict()
    return comparison, cpc.sensitivity_plane(sample, SIX[0]), cpc.power_scaling(_exact(sample))


def _groups(sample: cpc.Sample) -> object:
    grouped = cpc.fit_groups(sample, engine="exact")
    return grouped.to_dict(), grouped.sharing()


def _two_sources(sample: cpc.Sample) -> object:
    return cpc.two_sources(sample.group("a"), sample.group("b"), 50).to_dict()


FEATURES = (
    Feature("Exact fit", lambda s: _exact(s).to_dict(), "fit --engine exact", _exact_results),
    Feature("Stan fit", lambda s: cpc.fit(s).to_dict(), "fit", _opening("fit")),
    Feature(
        "Sensitivity",
        _sensitivity,
        "compare --engine exact --base uniform,point-mass --scale spread --u pi,pi/2,pi/4",
        _opening("sensitivity"),
    ),
    Feature("Checks", lambda s: cpc.check(_exact(s)), "fit --engine exact --checks", _opening("checks")),
    Feature(
        "Report",
        lambda s: report_html([_exact(s)]),
        "fit --engine exact --report report.html",
        _opening("report"),
    ),
    Feature(
        "Which model?",
        lambda s: (cpc.compare_models(s, engine="exact").to_dict(), cpc.direction_test(s)),
        "compare --engine exact --all-families",
        _opening("models"),
    ),
    Feature("Groups", _groups, "fit --engine exact --by site", _opening("groups"), is_grouped=True),
    Feature("Learning η", lambda s: cpc.learn_rate(s).to_dict(), "learning-rate", _opening("learning-rate")),
    Feature(
        "Learning η and b",
        lambda s: cpc.learn_rate(s, loss="beta").to_dict(),
        "learning-rate --loss beta",
        _opening("learning-rate", lambda visitor: visitor.choose("Learn", "Both")),
    ),
    Feature(
        "Two sources",
        _two_sources,
        "two-sources --offset-kappa 50 --by site --trusted-group a --suspect-group b",
        _opening("two-sources"),
        is_grouped=True,
    ),
    Feature(
        "Two free modes",
        lambda s: cpc.fit_modes(s).to_dict(),
        "fit --modes 2",
        _opening("fit", lambda visitor: visitor.choose("Model", "mixture of two free modes")),
    ),
)
