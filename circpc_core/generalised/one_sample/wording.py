"""A learned rate in plain words and small tables."""

from typing import TYPE_CHECKING

import pandas as pd

from circpc_core.analysis.words import number
from circpc_core.generalised.calibration import TARGETS

if TYPE_CHECKING:
    from circpc_core.generalised.one_sample.learning import LearnedRate

SPLIT_REASONS = {
    "blocks": "neighbouring rows resemble each other, so a random split would flatter the model",
    "random": "the rows show no sign of being in time order",
}
_ESTIMATORS = {"mean": "Mean", "mode": "Mode", "waic": "WAIC", "kl": "KL", "harmonic": "Harmonic mean"}


def rates(eta: float, beta: float) -> str:
    return f"η = {eta:.3g}" + (f" and β = {beta:.3g}" if beta != 1 else "")


def method(result: "LearnedRate") -> str:
    because, target = f", because {result.reason}" if result.reason else "", result.calibration.target
    return f"{result.split.description}{because}. The target is {target}, for {TARGETS[target]}."


def _finding(result: "LearnedRate") -> str:
    posterior = result.calibration.posterior
    if not posterior.informative:
        return (
            f"The {result.split.held_out.n:,} held-out angles are too few to tell how far to trust the model."
        )
    sentences = []
    if "b" in posterior.marginals:
        low, high = posterior["b"].quantile([0.05, 0.95])
        sentences.append(
            "The held-out angles are predicted better when outliers are discounted."
            if high < 1
            else "The held-out angles are predicted better when far angles count for more, not less."
            if low > 1
            else "The held-out angles give no clear reason to discount outliers."
        )
    if "eta" in posterior.marginals and result.is_b_clear:
        # The β-loss has a scale of its own, so η is then no share of an ordinary angle.
        return sentences[0]
    if "eta" in posterior.marginals:
        sentences.append(
            f"{'They' if sentences else 'The held-out angles'} give no reason to lower the learning rate."
            if result.eta >= 1
            else f"Each angle should count for about {result.eta:.2g} of what the model assumes."
        )
    return " ".join(sentences)


def advice(result: "LearnedRate") -> str:
    chosen = result.recommended
    if chosen is result.widened:
        worth = float(f"{chosen.eta * chosen.sample.n:.2g}")
        action = (
            f"But neighbouring rows resemble each other, which held-out data mend only in part: the "
            f"{chosen.sample.n:,} angles are worth about {worth:,.0f} independent ones. Use the rate from the "
            f"effective sample size, {rates(chosen.eta, chosen.beta)}."
        )
    elif chosen.is_ordinary:
        action = "Keep ordinary Bayes."
    else:
        action = f"Use the calibrated fit, with {rates(chosen.eta, chosen.beta)}."
        ratio = chosen.posterior.direction.width / result.bayes.posterior.direction.width
        if abs(ratio - 1) > 0.05:
            action += f" Its 90% arc is {number(round(ratio, 2))} times as wide as that of ordinary Bayes."
    return f"{_finding(result)} {action}"


def notes(result: "LearnedRate") -> list[str]:
    found, split = list(result.calibration.notes), result.split
    for own in result.calibration.posterior.hyperparameters:
        if own.lower > 0.051:
            found.append(f"{own.symbol} is kept above {own.lower:.2g}: {own.lower_edge.meaning}.")
    if abs(split.training.resolution - split.held_out.resolution) > 0.1 * split.whole.circular_sd:
        width = split.whole.resolution
        taken = f"rounded to {split.whole.convention.format_width(width)}" if width else "exact"
        found.append(f"The two files are rounded differently. The fit to both takes every angle as {taken}.")
    return found


def estimators_table(result: "LearnedRate") -> pd.DataFrame:
    """A column for each thing learned. A dash is an estimator that does not exist here."""
    calibration = result.calibration
    estimates, columns = calibration.estimates, {}
    for name, own in calibration.posterior.marginals.items():
        low, high = own.quantile([0.05, 0.95]).tolist()
        columns["b = 1/β" if name == "b" else "η"] = [
            f"{number(own.estimate)} (the {own.estimator})",
            f"{number(low)} to {number(high)}",
            *(number(point[name] if (point := estimates[key]) else None) for key in _ESTIMATORS),
        ]
    return pd.DataFrame({"Estimator": ["Estimate", "90% interval", *_ESTIMATORS.values()]} | columns)


def stability(repeats: pd.DataFrame) -> str:
    """How far the estimates move from split to split."""
    if len(repeats) < 2:
        return ""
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


def discounting(table: pd.DataFrame, beta: float) -> str:
    if beta <= 1:
        return f"With β = {beta:.3g}, no angle is discounted: that takes a β above 1."
    count, n = int(table["count"][table.discounted].sum()), int(table["count"].sum())
    return f"{count:,} of the {n:,} angles count for less than a quarter of one at the mean direction."
