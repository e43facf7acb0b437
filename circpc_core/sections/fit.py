"""A fit's results, and whether its engine can be trusted with them."""

from functools import partial

import pandas as pd

from circpc_core.analysis import words
from circpc_core.analysis.fit import Fit, labelled_like
from circpc_core.analysis.inputs import ENGINES
from circpc_core.engines.progress import Progress, silent
from circpc_core.figures.posterior import concentration_figure, direction_figure, trace_figure
from circpc_core.figures.rose import Density, rose
from circpc_core.model.shapes import BETWEEN, CURVE
from circpc_core.sections import tables
from circpc_core.sections.effects import apart_section, with_effects
from circpc_core.sections.files import draws_files
from circpc_core.sections.groups import groups_section
from circpc_core.sections.outline import peaks_section
from circpc_core.sections.section import Section
from circpc_core.sections.subjects import subjects_section

_HELP = (
    f"{tables.POSTERIOR_HELP} **Exact** comes from numerical integration, and **Quick** and **Stan** from "
    "simulation, so they should agree to about two figures. **ELPD** (higher is better) and **WAIC** (lower is "
    "better) score predictions of new angles. **Evidence** is the probability of the data under the model and its "
    "prior.\n\nA petal's area shows how many angles fall in it. A line is a fitted density, on the same scale."
)
_CURVES_HELP = (
    "The prior is your belief before the data, and the posterior after. Any probability of exactly zero "
    "concentration is in the table above, not under these curves."
)
_CHAINS_HELP = (
    "Stan's chains should overlap like one fuzzy band. **R-hat** under 1.01 says that they agree. **ESS** is how "
    "many independent draws they are worth: 400 is enough. A **divergence** is a step that went wrong, and there "
    "should be none. **E-BFMI** under 0.3 means poorly explored tails, and a **tree depth** at its limit means slow "
    "mixing. **p_loo** is the effective number of parameters: far above the real number, the model fits badly."
)
_WEIGHTS_HELP = (
    "The quick engine draws from an approximation, and weighs each draw to correct it. **Effective draws** is how "
    "many independent ones they are worth: 400 is enough. A **Pareto k** under 0.7 says that the weights can be "
    "trusted; otherwise Stan takes over."
)
_PROVISIONAL = "Provisional, while a smooth curve checks that the {} suits the shape of the data."


def _densities(fit: Fit, shows_curve: bool) -> dict[str, Density]:
    """A regression has a density for each row, and none for them all."""
    if fit.model.terms:
        return {}
    if not shows_curve:
        return {"Fitted density": fit.predictive}
    return {
        words.capitalised(fit.model.title): fit.predictive,
        "Smooth curve": fit.outline.posterior.predictive,
    }


def _handover(fit: Fit) -> str:
    is_taken_over = fit.engine == "stan" != fit.settings.engine
    return "The quick engine's draws could not be trusted here, so Stan took over." * is_taken_over


def _unchecked_groups(fit: Fit) -> Section:
    table = tables.posteriors_table(fit.groups, "Group", in_full=False)
    return Section("Groups", [_PROVISIONAL.format(fit.model.title)], [table], warnings=fit.warnings)


def fit_section(
    fit: Fit, twin: Fit | None = None, progress: Progress = silent, checked: bool = True
) -> Section:
    """`twin` is the same fit by another engine. Unless `checked`, it waits for no smooth curve, and says so."""
    if checked:
        fit.outlined(progress)
    if fit.groups:
        return (_unchecked_groups if not checked else apart_section if fit.model.terms else groups_section)(
            fit
        )
    engines = {ENGINES[own.engine]: labelled_like(own, fit) for own in (fit, twin) if own}
    independent = {"If independent": fit.independent(progress)} if fit.allows_for_design else {}
    named = {name + ", widened" * fit.is_widened: own for name, own in engines.items()} | independent
    model, alone = fit.model, {"Posterior": fit}
    # With subjects ignored, the concentration is another quantity.
    curves = [
        partial(concentration_figure, alone if model.between else alone | independent, model.prior),
        partial(direction_figure, alone | independent, model.prior),
    ]
    downloads, parts = [tables.summaries_file(named)], []
    misleads = checked and not model.terms and fit.adequacy.misleads
    if (misleads or (checked and model.shape == CURVE)) and fit.outline.peaks:
        parts.append(peaks_section(fit.outline))
    if model.between:
        curves.append(partial(concentration_figure, alone, model.between, parameter=BETWEEN))
        parts.append(subjects_section(fit))
    if fit.model.parameters:
        downloads += draws_files(twin or fit, f"{list(engines)[-1]} draws")
    # The curve's κ and μ describe the whole of it, and the prior is on its von Mises part.
    if model.parameters and model.shape != CURVE:
        parts.append(Section("Prior against posterior", drawings=curves, help=_CURVES_HELP))
    found = Section(
        "Results",
        [_PROVISIONAL.format(model.title) * (not checked), fit.explain(checked), _handover(fit)],
        [tables.summary_table(named)],
        [partial(rose, fit.sample, _densities(fit, misleads))],
        list(dict.fromkeys([*fit.warnings, *(twin.posterior.sampling_warnings if twin else ())])),
        help=_HELP + f"\n\n{tables.SUBJECTS_HELP}" * bool(model.between),
        downloads=downloads,
        fields=fit.to_dict,
        parts=parts,
    )
    return with_effects(found, fit, twin) if model.terms else found


def _chains_row(fit: Fit) -> dict[str, str]:
    found = fit.posterior.diagnostics
    return {
        "Worst R-hat": words.fixed(found["rhat"], 3),
        "Least bulk ESS": words.fixed(found["ess_bulk"], 0),
        "Least tail ESS": words.fixed(found["ess_tail"], 0),
        "Divergences": f"{found['divergences']:,} of {found['draws']:,}",
        "E-BFMI": words.fixed(found["ebfmi"]),
        "Tree depth": f"{found['tree_depth']} (limit {found['tree_depth_limit']})",
        "p_loo": words.fixed(found["p_loo"], 1),
    }


def _weights_row(fit: Fit) -> dict[str, str]:
    found = fit.posterior.diagnostics
    return {
        "Effective draws": f"{found['ess_bulk']:,.0f} of {found['proposed']:,}",
        "Pareto k of the weights": words.fixed(found["pareto_k"]),
        "p_loo": words.fixed(found["p_loo"], 1),
    }


def diagnostics_section(fit: Fit) -> Section:
    found = [own.posterior.diagnostics for own in fit.parts.values()]
    if not found[0]:
        return Section("Diagnostics", ["With no parameters, there was nothing to integrate or sample."])
    if fit.engine == "exact":
        nodes, error = (max(own[name] for own in found) for name in ("nodes", "quadrature_error"))
        reach = "up to " * bool(fit.groups)
        text = f"Quadrature on {reach}{nodes} nodes, with an estimated relative error of {reach}{error:.0e}."
        return Section("Diagnostics", [text])
    by_engine, helps = [], []
    for engine, row, help in (("quick", _weights_row, _WEIGHTS_HELP), ("stan", _chains_row, _CHAINS_HELP)):
        parts = {label: own for label, own in fit.parts.items() if own.engine == engine}
        if rows := [({"Group": label} if label else {}) | row(own) for label, own in parts.items()]:
            by_engine.append(pd.DataFrame(rows))
            helps.append(help)
    traced = fit.model.parameters if fit.engine == "stan" and not fit.groups else ()
    traces = [partial(trace_figure, fit, own) for own in traced if own.is_free]
    return Section("Diagnostics", [_handover(fit)], by_engine, traces, help="\n\n".join(helps))
