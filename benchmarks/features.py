"""Every feature, as it is reached through the API, the command line and the page."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import circpc_core as cpc
from benchmarks.baseline import SIX
from benchmarks.visitor import Visitor
from circpc_core.analysis.dependence import allow_for_dependence
from circpc_core.analysis.groups import split
from circpc_core.report.html import report_html

Steps = Callable[[Visitor], Awaitable[object]]


@dataclass(frozen=True)
class Feature:
    """`api` takes a sample that has been read. `page` starts with the file uploaded, and is None for the upload."""

    name: str
    api: Callable[[cpc.Sample], object]
    command: str
    page: Steps
    grouped: bool = False


def _opening(path: str, **choices: str) -> Steps:
    """Open a page, and make each choice, which is given under the start of its label."""

    async def steps(visitor: Visitor) -> None:
        await visitor.open(path)
        for label, option in choices.items():
            await visitor.choose(label, option)

    return steps


async def _download_report(visitor: Visitor) -> None:
    await visitor.open("report")
    await visitor.wait_for_jobs()
    await visitor.download("Download the report")


def _sensitivity(sample: cpc.Sample) -> object:
    comparison = cpc.compare(sample, SIX, "exact").to_dict()
    return comparison, cpc.sensitivity_plane(sample, SIX[0]), cpc.power_scaling(cpc.fit(sample, engine="exact"))


def _groups(sample: cpc.Sample) -> object:
    grouped = cpc.fit_groups(sample, engine="exact")
    return grouped.to_dict(), grouped.sharing()


def _two_sources(sample: cpc.Sample) -> object:
    sites = split(sample)
    return cpc.two_sources(sites["a"], sites["b"], 50).to_dict()


FEATURES = (
    Feature("Exact fit", lambda s: cpc.fit(s, engine="exact").to_dict(), "fit --engine exact", _opening("fit")),
)
