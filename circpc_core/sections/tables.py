"""The tables of text that several sections share."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from circpc_core.analysis import words
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.numbers import agreement
from circpc_core.analysis.ranking import Ranking
from circpc_core.analysis.words import fixed
from circpc_core.model.curve import BEND
from circpc_core.model.shapes import CONCENTRATION
from circpc_core.priors.numbers import percent
from circpc_core.sections.files import as_csv
from circpc_core.sections.section import Download

POSTERIOR_HELP = (
    "**μ** is the mean direction. The **concentration** (κ, ρ or ℓ) is 0 when angles are spread evenly, and "
    "grows as they bunch."
)
SUBJECTS_HELP = (
    "Each subject has a direction of its own, and μ is the one that they have in common. **τ** is the concentration "
    "of their own directions, and **agreement** says the same from 0 (no common direction) to 1 (all alike). ELPD "
    "scores the prediction of a whole subject that was left out."
)
SCORES_HELP = (
    "**ELPD** adds up how well each angle is predicted when it is left out (LOO); higher is better. **LOOIC** is "
    "−2 × ELPD, and **WAIC** estimates the same; lower is better. **Δ** is the difference from the best, with its "
    "own standard error (**SE**), paired angle by angle. A **Pareto k** over 0.7 marks an angle whose score "
    "simulation cannot be trusted with."
)
_NO_MASS = "0, as in the prior"


def listing(cells: Mapping[str, str], heading: str = "Item") -> pd.DataFrame:
    return pd.DataFrame({heading: list(cells), "Value": list(cells.values())})


def _with_se(value: float, se: float, decimals: int = 2) -> str:
    return fixed(value, decimals) + f" ± {fixed(se, decimals)}" * math.isfinite(se)


def parameter_cells(fit: Fit, in_full: bool = True) -> dict[str, str]:
    """Each parameter's mean and interval."""
    model, posterior, convention, level = fit.model, fit.posterior, fit.sample.convention, fit.settings.level
    symbol, cells = model.family.symbol, {}
    for own in model.parameters:
        title = words.parameter_title(own, model, convention)
        cells[title] = words.with_interval(posterior.summary(own, level), convention)
    if BEND in posterior.parameters:
        cells["Bend σ"] = words.with_interval(posterior.summary(BEND, level), convention)
    if CONCENTRATION not in model.parameters:
        return cells
    if model.between:
        cells["Agreement ψ between subjects"] = words.with_interval(agreement(posterior, level), convention)
        symbol = "τ"
    elif in_full:
        cells[f"SD of {symbol}"] = words.number(fit.concentration.sd)
    if in_full and model.boundary_mass and not (model.between and posterior.boundary_probability < 0.02):
        given = posterior.summary(model.vanishing, level, given_direction=True)
        cells[f"{symbol} given {symbol} > 0"] = words.with_interval(given, convention)
    at_zero = words.probability(posterior.boundary_probability) if model.boundary_mass else _NO_MASS
    return cells | {f"P({symbol} = 0 | data)": at_zero}


def summary_table(fits: Mapping[str, Fit]) -> pd.DataFrame:
    """A column for each named fit, or for fits of groups a row for each group of each."""
    first, columns = next(iter(fits.values())), {}
    if first.groups:
        return posteriors_table(fits, "Fit")
    for name, fit in fits.items():
        totals, columns[name] = fit.scores.totals, parameter_cells(fit)
        if first.model.between and not fit.model.between:
            # With the subjects ignored, only the direction is the same quantity.
            columns[name] = dict(zip(parameter_cells(first), list(columns[name].values())[:1], strict=False))
            continue
        columns[name]["ELPD (LOO) ± SE"] = _with_se(totals["elpd_loo"], totals["elpd_loo_se"])
        # WAIC and the evidence mean what they say only under ordinary Bayes.
        if fit.losses[0].is_ordinary:
            columns[name]["WAIC ± SE"] = _with_se(totals["waic"], totals["waic_se"])
            columns[name]["Log evidence"] = fixed(fit.log_evidence)
    rows = list(dict.fromkeys(row for cells in columns.values() for row in cells))
    table = pd.DataFrame(columns, index=rows).fillna("–")
    return table.rename_axis(f"Mean ({percent(first.settings.level)} interval)").reset_index()


def posteriors_table(fits: Mapping[str, Fit], heading: str, in_full: bool = True) -> pd.DataFrame:
    """A row for each named fit, or for each of its groups. Zero concentration shows only if some prior allows it."""
    table = pd.DataFrame(
        {heading: name} | ({"Group": label} if label else {}) | parameter_cells(part, in_full and not label)
        for name, fit in fits.items()
        for label, part in fit.parts.items()
    ).fillna("–")
    return table.loc[:, ~table.eq(_NO_MASS).all()].replace(_NO_MASS, "0")


def summaries_file(fits: Mapping[str, Fit], label: str = "Summary", name: str = "summary") -> Download:
    """The numbers behind `summary_table`."""

    def table() -> pd.DataFrame:
        stacked = pd.concat({name: fit.summary() for name, fit in fits.items()}, names=["fit"])
        return stacked.rename_axis([*stacked.index.names[:-1], "parameter"]).reset_index()

    return as_csv(label, name, table)


def scores_table(
    ranking: Ranking[Any], names: Sequence[str], heading: str, ranked: bool = False
) -> pd.DataFrame:
    table = ranking.table
    # Exact scores of rival priors may differ only in the third decimal.
    decimals = 3 if table.elpd_diff.min() > -0.1 else 2 if table.elpd_diff.min() > -10 else 1

    def pairs(column: str, most: int = 2) -> list[str]:
        values = zip(table[column], table[f"{column}_se"], strict=True)
        return [_with_se(value, se, min(decimals, most)) for value, se in values]

    columns = {
        heading: names,
        "ELPD ± SE": pairs("elpd_loo"),
        "ΔELPD ± SE": pairs("elpd_diff", 3),
        "LOOIC ± SE": pairs("looic"),
        "WAIC ± SE": pairs("waic"),
        "ΔWAIC ± SE": pairs("waic_diff", 3),
        "Log evidence": [fixed(value, min(decimals, 2)) for value in table.log_evidence],
    }
    if table.pareto_k_bad.notna().any() or not ranked:
        counts = zip(table.pareto_k_bad, table.pareto_k_very_bad, strict=True)
        columns["Pareto k: 0.7 to 1, over 1"] = [
            "not needed" if pd.isna(a) else f"{a:.0f}, {b:.0f}" for a, b in counts
        ]
    shown = pd.DataFrame(columns | {"Verdict": table.verdict})
    return shown.loc[table.elpd_loo.sort_values(ascending=False).index] if ranked else shown


def ranking_table(ranking: Ranking[Any]) -> pd.DataFrame:
    names = [words.capitalised(name.removeprefix("model with ")) for name in ranking.names]
    return scores_table(ranking, names, "Model", ranked=True)


def by_part(fields: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """The JSON fields of a fit's one part, or of each group under its label."""
    return fields.get("", {"groups": fields})
