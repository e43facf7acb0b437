"""Results as tables of text, the same in the app, on the command line and in the report."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple

import numpy as np
import pandas as pd

from circpc_core.analysis import words
from circpc_core.analysis.checks import Checks
from circpc_core.analysis.compare import Comparison
from circpc_core.analysis.contrasts import Contrast
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.fitted import Parametric
from circpc_core.analysis.groups import GroupedFit
from circpc_core.analysis.modes import MixtureFit
from circpc_core.analysis.uniformity import DirectionTest
from circpc_core.analysis.words import fixed, number, probability
from circpc_core.angles import Convention
from circpc_core.engines.marginals import Interval


def _with_interval(interval: Interval) -> str:
    mean, median, reach = words.interval_text(interval)
    return f"{mean} ({reach})" if math.isfinite(interval.mean) else f"median {median} ({reach})"


def _with_se(value: float, se: float, decimals: int = 2) -> str:
    return (
        f"{fixed(value, decimals)} ± {fixed(se, decimals)}" if math.isfinite(se) else fixed(value, decimals)
    )


def parameter_cells(fit: Parametric) -> dict[str, str]:
    """Each parameter's mean and 90% interval."""
    convention, symbol = fit.sample.convention, fit.prior.family.symbol
    direction = f"Mean {words.noun(convention)} μ"
    if isinstance(fit, MixtureFit):
        cells = {}
        for order, peak in enumerate(fit.peaks, 1):
            cells[f"Mode {order}: weight"] = _with_interval(peak.weight)
            cells[f"Mode {order}: μ"] = "{} ({})".format(*words.direction_text(peak.direction, convention))
            cells[f"Mode {order}: κ"] = _with_interval(peak.concentration)
        return cells
    assert isinstance(fit, Fit)
    posterior = fit.posterior
    cells = {
        direction: "{} ({})".format(*words.direction_text(posterior.direction, convention)),
        f"Concentration {symbol}": _with_interval(posterior.concentration),
        f"SD of {symbol}": number(posterior.concentration.sd),
    }
    if fit.prior.boundary_mass:
        cells[f"{symbol} given {symbol} > 0"] = _with_interval(posterior.concentration_given_direction)
    at_zero = probability(posterior.boundary_probability) if fit.prior.boundary_mass else "0, as in the prior"
    return cells | {f"P({symbol} = 0 | data)": at_zero}


def summary_table(fits: Mapping[str, Parametric]) -> pd.DataFrame:
    """A column for each named fit."""
    columns: dict[str, dict[str, str]] = {}
    for name, fit in fits.items():
        columns[name] = parameter_cells(fit)
        scores = fit.scores.to_dict()
        columns[name]["ELPD (LOO) ± SE"] = _with_se(scores["elpd_loo"], scores["elpd_loo_se"])
        # WAIC and the evidence mean what they say only under ordinary Bayes.
        if fit.is_ordinary:
            columns[name]["WAIC ± SE"] = _with_se(scores["waic"], scores["waic_se"])
            columns[name]["Log evidence"] = fixed(fit.log_evidence)
    return (
        pd.DataFrame(columns)
        .loc[list(dict.fromkeys(row for cells in reversed(columns.values()) for row in cells))]
        .fillna("–")
        .rename_axis("Mean (90% interval)")
        .reset_index()
    )


def diagnostics_table(fit: Parametric) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Parameter": name.replace("_", " "),
            "R-hat": fixed(figures["rhat"], 3),
            "Bulk ESS": fixed(figures["ess_bulk"], 0),
            "Tail ESS": fixed(figures["ess_tail"], 0),
        }
        for name, figures in fit.diagnostics["parameters"].items()
    )


def posteriors_table(fits: Mapping[str, Parametric], heading: str) -> pd.DataFrame:
    """A row for each named fit. Rows about zero concentration appear only if some prior allows it."""
    table = pd.DataFrame({heading: name} | parameter_cells(fit) for name, fit in fits.items()).fillna("–")
    return table.loc[:, ~table.eq("0, as in the prior").all()].replace("0, as in the prior", "0")


def scores_table(
    comparison: Comparison, names: Sequence[str], heading: str, ranked: bool = False
) -> pd.DataFrame:
    table = comparison.table
    # Exact scores of rival priors may differ only in the third decimal.
    decimals = 3 if table.elpd_diff.min() > -0.1 else 2 if table.elpd_diff.min() > -10 else 1

    def pairs(column: str, decimals: int) -> list[str]:
        return [_with_se(v, se, decimals) for v, se in zip(table[column], table[f"{column}_se"], strict=True)]

    columns = {
        heading: names,
        "ELPD ± SE": pairs("elpd_loo", min(decimals, 2)),
        "ΔELPD ± SE": pairs("elpd_diff", decimals),
        "LOOIC ± SE": pairs("looic", min(decimals, 2)),
        "WAIC ± SE": pairs("waic", min(decimals, 2)),
        "ΔWAIC ± SE": pairs("waic_diff", decimals),
        "Log evidence": [fixed(value, min(decimals, 2)) for value in table.log_evidence],
    }
    if table.pareto_k_bad.notna().any() or not ranked:
        counts = zip(table.pareto_k_bad, table.pareto_k_very_bad, strict=True)
        columns["Pareto k: 0.7 to 1, over 1"] = [
            "not needed" if pd.isna(a) else f"{a:.0f}, {b:.0f}" for a, b in counts
        ]
    shown = pd.DataFrame(columns | {"Verdict": table.verdict})
    return shown.loc[table.elpd_loo.sort_values(ascending=False).index] if ranked else shown


def ranking_table(comparison: Comparison) -> pd.DataFrame:
    names = [words.capitalised(fit.title.removeprefix("model with ")) for fit in comparison.fits]
    return scores_table(comparison, names, "Model", ranked=True)


def checks_table(checks: Checks) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Check": c.title,
            "Tail probability": probability(c.tail_probability),
            "Outcome": c.outcome,
            "Verdict": c.verdict,
        }
        for c in checks.checks.values()
    )


def direction_table(test: DirectionTest) -> pd.DataFrame:
    rows = {"Bayes factor: any direction against none": words.odds(test.log_bayes_factor)}
    if test.log_bayes_factor_expected is not None:
        rows["Bayes factor: the expected direction against none"] = words.odds(test.log_bayes_factor_expected)
    if test.boundary_probability is not None:
        rows["Posterior probability of no direction"] = probability(test.boundary_probability)
    rows["Rayleigh test p-value" + ", if independent" * (test.eta < 1)] = probability(test.rayleigh_p)
    return pd.DataFrame({"Measure": list(rows), "Value": list(rows.values())})


def power_scaling_table(sensitivities: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Parameter": name,
            "Prior": fixed(row.prior, 3),
            "Likelihood": fixed(row.likelihood, 3),
            "Diagnosis": row.diagnosis,
        }
        for name, row in sensitivities.iterrows()
    )


def groups_table(grouped: GroupedFit) -> pd.DataFrame:
    table = posteriors_table(grouped.leading, "Group")
    table = table.drop(columns=[name for name in table if name.startswith("SD of") or " given " in name])
    table.insert(1, "n", [f"{fit.sample.n:,}" for fit in grouped.fits.values()])
    table["Bayes factor"] = [
        words.odds(fit.posterior.evidence.log_bayes_factor) for fit in grouped.leading.values()
    ]
    return table.assign(Note=[grouped.note(label) for label in grouped.fits])


def contrasts_table(contrasts: Sequence[Contrast], convention: Convention, symbol: str) -> pd.DataFrame:
    rows = []
    for contrast in contrasts:
        turn = contrast.direction
        step = 10.0 ** -convention.decimals(turn.width) / convention.width(1) if contrast.both_directed else 1
        mean, lower, upper = (convention.format_width(np.round(a / step) * step + 0.0) for a in astuple(turn))
        row = {
            "Pair": f"{contrast.first} − {contrast.second}",
            f"Difference in {words.noun(convention)}": f"{mean} ({lower} to {upper})"
            if contrast.both_directed
            else "–",
            f"Difference in {symbol}": _with_interval(contrast.concentration),
        }
        row |= {"Overlap": _with_interval(contrast.overlap)} if contrast.overlap else {}
        rows.append(row | {"Verdict": contrast.verdict(words.noun(convention))})
    return pd.DataFrame(rows)


def summaries(fits: Mapping[str, Parametric]) -> pd.DataFrame:
    """The numbers behind `summary_table`, for a file."""
    return pd.concat(
        {name: fit.summary() for name, fit in fits.items()}, names=["fit", "parameter"]
    ).reset_index()


def contrast_numbers(contrasts: Sequence[Contrast], convention: Convention) -> pd.DataFrame:
    """The numbers behind `contrasts_table`, for a file."""
    return pd.json_normalize([contrast.to_dict(convention) for contrast in contrasts], sep="_")
