"""A trusted and a suspect source, from the cut to Bayes."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from circpc_core.analysis import words
from circpc_core.figures.two_sources import rate_figure, slider_figure, sources_rose
from circpc_core.generalised.two_sources import wording
from circpc_core.generalised.two_sources.analysis import TwoSources
from circpc_core.generalised.two_sources.estimates import Estimate
from circpc_core.generalised.two_sources.stages import METHODS
from circpc_core.priors.numbers import percent
from circpc_core.sections.files import as_csv
from circpc_core.sections.section import Section


def _table(result: TwoSources) -> pd.DataFrame:
    convention, level, rows = result.convention, percent(result.level), []
    for own, remark in ((result, ""), (result.independent, ", if independent")):
        if own:
            blend = f"{METHODS[own.method]}: {wording.label(own, own.fit)}"
            for name, fit in {
                "Cut: trusted only": own.cut,
                blend: own.fit,
                "Bayes: both in full": own.bayes,
            }.items():
                direction = words.direction_text(fit.direction, convention)
                rows.append([name + remark, *direction, *wording.offset_text(fit.offset, convention)])
    shared = f"Shared {words.noun(convention)}"
    return pd.DataFrame(rows, columns=["Fit", shared, f"{level} arc", "Offset", f"{level} range"])


def _sources(result: TwoSources) -> Section:
    symbol, kappa = result.stages.trusted.prior.family.symbol, result.stages.offset.kappa
    limit = result.convention.format_width(wording.offset_limit(kappa))
    notes = [f"The offset's prior has K = {words.number(kappa)}: within ±{limit} with 90% probability."]
    for role, found in result.fit.concentrations.items():
        if found:
            _, median, interval = words.interval_text(found)
            notes.append(f"The {role} source's concentration {symbol} is about {median} ({interval}).")
        else:
            notes.append(f"The {role} angles fall in too few bins to bound their concentration.")
    return Section(
        "The two sources", drawings=[partial(sources_rose, result.trusted, result.suspect)], notes=notes
    )


def two_sources_section(result: TwoSources, repeats: Sequence[Estimate] = ()) -> Section:
    """`repeats` are the fits from several splits."""
    sentences, convention = [wording.learning(result)], result.convention
    if repeats:
        pairs = ", ".join(
            f"{fit.rate:.2g} ({words.direction_text(fit.direction, convention)[0]})" for fit in repeats
        )
        sentences.append(
            f"Over {len(repeats)} splits, the rate and the shared {words.noun(convention)} are: {pairs}."
        )
    marginals = result.calibration.posterior.marginals.values() if result.calibration else ()
    drawings = [partial(rate_figure, marginal) for marginal in marginals]
    learning = Section(
        "How far to trust the suspect source", sentences, (), drawings, notes=wording.notes(result)
    )
    return Section(
        "Two sources",
        [result.explain()],
        [_table(result)],
        [partial(slider_figure, result)],
        result.warnings,
        downloads=[as_csv("Every position of the slider", "two-sources", result.path_table)],
        fields=result.to_dict,
        parts=[learning, _sources(result)],
    )
