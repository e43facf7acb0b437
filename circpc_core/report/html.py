"""The report: one HTML file that needs nothing else."""

import datetime
import json
import platform
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.metadata import version

import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs

from circpc_core.analysis.checks import check
from circpc_core.analysis.compare import Comparison
from circpc_core.analysis.dependence import Allowance
from circpc_core.analysis.fit import ENGINES, Fit
from circpc_core.analysis.fitted import Parametric
from circpc_core.analysis.groups import fit_groups
from circpc_core.analysis.models import compare_models, suggest
from circpc_core.analysis.power_scaling import power_scaling
from circpc_core.analysis.uniformity import OPPOSED_MODES, direction_test
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError
from circpc_core.figures.checks import check_figure
from circpc_core.figures.groups import concentration_forest, direction_forest
from circpc_core.figures.posterior import concentration_figure, direction_figure, trace_figures
from circpc_core.figures.rose import rose
from circpc_core.priors.wording import statement_sentence
from circpc_core.report import tables
from circpc_core.report.methods import methods_text
from circpc_core.report.script import reproducing_script


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: list[str]
    tables: list[pd.DataFrame] = field(default_factory=list)
    figures: list[go.Figure] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)


def _data(sample: Sample) -> Section:
    source, convention = sample.provenance, sample.convention
    rows = [
        ("Source", source.source),
        ("Column", source.column or "–"),
        ("Unit", convention.unit + ", axial" * convention.axial),
        ("Resolution", convention.format_width(sample.resolution) if sample.resolution else "exact"),
        ("Angles used", f"{sample.n:,}"),
        *(
            [(f"Dropped: {why}", f"{count:,}") for why, count in source.dropped.items()]
            or [("Dropped", "none")]
        ),
    ]
    table = pd.DataFrame(rows, columns=["Item", "Value"])
    return Section("Data", [*source.notes, source.credit], [table], cautions=list(source.warnings))


def _results(result: Allowance[Parametric]) -> Section:
    lead, fits = result.leading, result.named()
    figures = [rose(lead.sample, {"Fitted density": lead.predictive})]
    if isinstance(lead, Fit):
        figures += [draw(result.curves(), lead.prior) for draw in (concentration_figure, direction_figure)]
    paragraphs = [lead.explain(), result.notice]
    return Section("Results", paragraphs, [tables.summary_table(fits)], figures, result.independent.warnings)


def _diagnostics(fit: Parametric) -> Section:
    found = fit.diagnostics
    if fit.engine == "exact":
        error = found["quadrature_error"]
        text = f"Quadrature on {found['nodes']} nodes, with an estimated relative error of {error:.0e}."
        return Section("Diagnostics", [text])
    text = f"{found['chains']} chains gave {found['draws']:,} draws, with {found['divergences']} divergences."
    return Section("Diagnostics", [text], [tables.diagnostics_table(fit)], trace_figures(fit))


def _comparison(fit: Parametric) -> Section:
    ranking = compare_models(fit.sample, fit.prior, "exact", fit.seed)
    if not isinstance(fit, Fit) and fit.is_ordinary:
        ranking = Comparison([*ranking.fits, fit], ranking.notes)
    test = direction_test(fit.sample, fit.prior)
    paragraphs = [" ".join([ranking.explain(), *ranking.notes]), f"{test.verdict} {OPPOSED_MODES}"]
    return Section(
        "Comparison of models", paragraphs, [tables.ranking_table(ranking), tables.direction_table(test)]
    )


def _sensitivity(fit: Fit) -> Section:
    text = "Power-scaling of the prior and the likelihood. From 0.05 up, a parameter counts as sensitive."
    return Section("Sensitivity", [text], [tables.power_scaling_table(power_scaling(fit))])


def _checks(fit: Parametric) -> Section:
    checks = check(fit)
    suggestion = suggest(checks)
    part = f"They use a random {checks.sample.n:,} of the angles." if checks.sample.n < fit.sample.n else ""
    text = f"{checks.explain()} {suggestion.reason if suggestion else ''} {part}"
    return Section(
        "Checks",
        [text],
        [tables.checks_table(checks)],
        [check_figure(checks, name) for name in checks.checks],
    )


def _groups(fit: Parametric) -> Section:
    grouped = fit_groups(fit.sample, fit.prior, "exact", fit.seed)
    paragraphs = [f"The {fit.prior.family.title}, fitted to each group by ordinary Bayes."]
    found = [tables.groups_table(grouped)]
    if grouped.contrasts:
        found.append(
            tables.contrasts_table(grouped.contrasts, fit.sample.convention, fit.prior.family.symbol)
        )
    if len(grouped.comparable) > 1:
        sharing = grouped.sharing()
        paragraphs += [sharing.explain(), *sharing.notes]
        found.append(tables.ranking_table(sharing))
    return Section(
        "Groups",
        paragraphs,
        found,
        [direction_forest(grouped), concentration_forest(grouped)],
        grouped.warnings,
    )


def _sections(result: Allowance[Parametric]) -> Iterator[Section]:
    fit = result.independent
    yield _results(result)
    yield _data(fit.sample)
    yield Section("Prior", [statement_sentence(fit.prior, fit.sample.convention), fit.label])
    yield _diagnostics(fit)
    optional = {"Comparison of models": _comparison, "Checks": _checks}
    optional |= {"Groups": _groups} if fit.sample.groups is not None else {}
    for title, build in optional.items():
        try:
            yield build(fit)
        except InputError as error:
            yield Section(title, [], cautions=[str(error)])
    if isinstance(fit, Fit):
        yield _sensitivity(fit)
    yield Section("Methods", methods_text(result))


def report_html(result: Allowance[Parametric]) -> str:
    fit = result.independent
    template = Environment(loader=PackageLoader("circpc_core.report", "."), autoescape=True).get_template(
        "report.html"
    )
    packages = ("circpc", "numpy", "scipy", "pandas", "cmdstanpy", "arviz-stats")
    return template.render(
        source=fit.sample.provenance.source,
        model=fit.title,
        date=datetime.date.today().isoformat(),
        sections=list(_sections(result)),
        spec=lambda figure: json.loads(figure.update_layout(template="plotly_white").to_json()),
        script=reproducing_script(fit),
        seed=fit.seed,
        engine=ENGINES[fit.engine],
        versions={"Python": platform.python_version()}
        | {name: version(name) for name in packages}
        | fit.toolchain,
        plotly=get_plotlyjs(),
    )
