"""How far to trust the model, as held-out angles tell it."""

from functools import partial
from typing import Any

import pandas as pd

from circpc_core.analysis.fit import Fit
from circpc_core.analysis.words import number
from circpc_core.data.options import listed
from circpc_core.figures.learning_rate import discount_figure, rate_figure
from circpc_core.figures.posterior import concentration_figure, direction_figure
from circpc_core.generalised.one_sample.discounts import discounts
from circpc_core.generalised.one_sample.learning import LearnedRate
from circpc_core.priors.numbers import percent
from circpc_core.sections import tables
from circpc_core.sections.files import as_csv
from circpc_core.sections.section import Section

_ESTIMATORS = {"mean": "Mean", "mode": "Mode", "waic": "WAIC", "kl": "KL", "harmonic": "Harmonic mean"}
_HELP = (
    "The estimate is the posterior mean, or the mode if that is ordinary Bayes. The interval is central, or reaches "
    "the edge of the range if the mode is there. WAIC serves only the product target, and the harmonic mean only a "
    "posterior that vanishes at 0."
)


def _estimators(result: LearnedRate) -> pd.DataFrame:
    """A column for each thing learned. A dash is an estimator that does not exist here."""
    estimates, level = result.calibration.estimates, result.fit.settings.level
    columns = {"Estimator": ["Estimate", f"{percent(level)} interval", *_ESTIMATORS.values()]}
    for name, own in result.calibration.posterior.marginals.items():
        columns["b = 1/β" if name == "b" else "η"] = [
            f"{number(own.estimate)} (the {own.estimator})",
            " to ".join(map(number, own.interval(level))),
            *(number(point[name] if (point := estimates[key]) else None) for key in _ESTIMATORS),
        ]
    return pd.DataFrame(columns)


def _stability(repeats: pd.DataFrame) -> str:
    learned = {symbol: repeats[name] for name, symbol in (("eta", "η"), ("b", "b")) if name in repeats}
    ranges = " and ".join(
        f"{symbol} stays at {number(own.min())}"
        if own.min() == own.max()
        else f"{symbol} runs from {number(own.min())} to {number(own.max())}"
        for symbol, own in learned.items()
    )
    moves = any(own.max() > 2 * own.min() for own in learned.values())
    verdict = (
        "The split matters, so take the estimate as a rough guide." if moves else "The split matters little."
    )
    return f"Over {len(repeats)} splits, the estimate of {ranges}. {verdict}"


def _discounted(fit: Fit, label: str) -> Section:
    table, beta = discounts(fit), fit.model.loss.beta
    count, n = int(table["count"][table.discounted].sum()), int(table["count"].sum())
    where = "their subject's own" if fit.model.between else "the mean"
    text = f"{count:,} of the {n:,} angles count for less than a quarter of one at {where} direction."
    return Section(
        "Which angles are discounted",
        [text if beta > 1 else f"With β = {beta:.3g}, none is: that takes a β above 1."],
        drawings=[partial(discount_figure, fit.parts[label])],
        downloads=[
            as_csv("Weights of the angles", "weights", lambda: table.reset_index("group" if label else []))
        ],
    )


def learning_rate_section(result: LearnedRate, repeats: pd.DataFrame | None = None) -> Section:
    """`repeats` are the estimates on several splits."""
    fits = {"Calibrated": result.fit, "Ordinary Bayes": result.bayes}
    robust = result.remedy or result.fit
    if robust is not result.fit:
        fits = {"β-loss": robust} | (
            {"Ordinary Bayes": result.bayes} if result.fit.model.loss.is_ordinary else fits
        )
    label = max(result.fit.parts, key=lambda name: result.fit.parts[name].sample.n)
    curves = {name: own.parts[label] for name, own in fits.items()}
    beside = Section(
        "Beside ordinary Bayes",
        tables=[tables.summary_table(fits)],
        drawings=[partial(draw, curves) for draw in (concentration_figure, direction_figure)],
        warnings=robust.warnings,
        notes=[f"The figures are of the largest group, {listed([label])}."] * bool(label),
        downloads=[tables.summaries_file(fits, "Fits", "calibrated-fits")],
    )

    def fields() -> dict[str, Any]:
        trusted = result.split.held_out.to_dict() if result.split.kind == "file" else None
        return result.to_dict() | {
            "splits": [] if repeats is None else repeats.to_dict("records"),
            "held_out": trusted,
        }

    return Section(
        "Learning rate",
        [result.explain()],
        [_estimators(result)],
        [partial(rate_figure, result, repeats)],
        notes=[
            result.method,
            *result.notes,
            *([] if repeats is None or len(repeats) < 2 else [_stability(repeats)]),
        ],
        help=_HELP,
        downloads=[
            as_csv(
                "Posterior of the rate", "learning-rate", lambda: result.summary().reset_index(names="rate")
            )
        ],
        fields=fields,
        parts=[beside, *([_discounted(robust, label)] if robust.model.loss.beta != 1 else [])],
    )
