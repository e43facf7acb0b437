"""A learned rate in plain words."""

from circpc_core.analysis import words
from circpc_core.analysis.fit import Fit
from circpc_core.generalised.calibration import Calibration, Hyperposterior
from circpc_core.generalised.splits import Split
from circpc_core.priors.numbers import percent

SPLIT_REASONS = {
    "blocks": "neighbouring rows resemble each other, so a random split would flatter the model",
    "random": "the rows show no sign of being in time order",
}


def finding(posterior: Hyperposterior, held_out: int, eta: float, is_b_clear: bool) -> str:
    if not posterior.informative:
        return f"The {held_out:,} held-out angles are too few to tell how far to trust the model."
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
    if "eta" in posterior.marginals and is_b_clear:
        # The β-loss has a scale of its own, so η is then no share of an ordinary angle.
        return sentences[0]
    if "eta" in posterior.marginals:
        sentences.append(
            f"{'They' if sentences else 'The held-out angles'} give no reason to lower the learning rate."
            if eta >= 1
            else f"Each angle should count for about {eta:.2g} of what the model assumes."
        )
    return " ".join(sentences)


def advice(chosen: Fit, bayes: Fit) -> str:
    if chosen is bayes:
        return f"Keep ordinary Bayes. {chosen.notice}".strip()
    action = f"Use the calibrated fit, with {chosen.model.loss}."
    ratio = 1 if chosen.groups else chosen.direction.width / bayes.direction.width
    if abs(ratio - 1) > 0.05:
        level, times = percent(chosen.settings.level), words.number(round(ratio, 2))
        action += f" Its {level} arc is {times} times as wide as that of ordinary Bayes."
    return f"{action} {chosen.notice}".strip()


def notes(calibration: Calibration[Fit], split: Split) -> list[str]:
    found = list(calibration.notes)
    for own in calibration.posterior.hyperparameters:
        if own.lower > 0.051:
            found.append(f"{own.symbol} is kept above {own.lower:.2g}: {own.lower_edge.meaning}.")
    mismatch = abs(split.training.resolution - split.held_out.resolution)
    if split.kind == "file" and mismatch > 0.1 * split.whole.circular_sd:
        width = split.whole.resolution
        taken = f"rounded to {split.whole.convention.format_width(width)}" if width else "exact"
        found.append(f"The two files are rounded differently. The fit to both takes every angle as {taken}.")
    return found
