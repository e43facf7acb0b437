"""A learned rate in plain words."""

from circpc_core.analysis import words
from circpc_core.analysis.fit import Fit
from circpc_core.generalised.calibration import Calibration
from circpc_core.generalised.one_sample.gain import Gain
from circpc_core.generalised.one_sample.outliers import Outliers
from circpc_core.generalised.splits import Split
from circpc_core.model.loss import Loss
from circpc_core.priors.numbers import percent

# With fewer independent units held out, their number is the likely reason that they show nothing.
_ENOUGH = 25


def why_split(split: Split) -> str:
    if split.kind == "blocks":
        return "the rows are a series, so a random split would flatter the model"
    if split.whole.subjects is not None:
        return "one subject's angles resemble each other"
    return "the exposure describes the whole period" if split.whole.is_series else "the rows are not a series"


def no_gain(calibration: Calibration[Fit], split: Split, gain: Gain) -> str:
    """Why nothing is better than ordinary Bayes."""
    subjects = split.held_out.subjects
    count, what = (split.held_out.size, "angle") if subjects is None else (len(subjects.unique()), "subject")
    held = f"The {count:,} held-out {what}s"
    if count == 1 or (count * gain.worth < _ENOUGH and not calibration.posterior.informative):
        few = f"One held-out {what} is" if count == 1 else f"{held} are"
        return f"{few} too few to tell how far to trust the model."
    if not calibration.posterior.informative:
        symbols = " or ".join(own.symbol for own in calibration.posterior.hyperparameters)
        return f"{held} are predicted about equally well at any {symbols}: it hardly changes the predictions."
    return f"{held} are not predicted clearly better by the calibrated fit than by ordinary Bayes."


def gained(loss: Loss) -> str:
    opening = "The held-out angles are clearly predicted better when"
    if loss.beta == 1:
        return f"{opening} each angle counts for about {loss.eta:.2g} of what the model assumes."
    if loss.beta > 1:
        return f"{opening} outliers are discounted."
    return f"{opening} far angles count for more, not less."


def outlying(outliers: Outliers) -> str:
    among = "from their subject's other angles" if outliers.is_within_subjects else "from the rest"
    return (
        f"Outliers are the trouble: {outliers.count:,} of the {outliers.robust.sample.size:,} angles "
        f"{'lies' if outliers.count == 1 else 'lie'} too far {among} for the model. The β-loss is the remedy, "
        "since it discounts them, while η alone lowers every angle's weight alike."
    )


def advice(chosen: Fit, bayes: Fit, learned: float | None) -> str:
    """`learned` is the estimate of η."""
    if chosen is bayes:
        return f"Keep ordinary Bayes. {chosen.notice}".strip()
    loss = chosen.model.loss
    action = f"Use the {'calibrated fit' if loss.beta == 1 else 'β-loss'}, with {loss}."
    if loss.eta not in (1, learned):
        action += " That η keeps the arc no narrower than sampling allows."
    ratio = 1 if chosen.groups else chosen.direction.width / bayes.direction.width
    if abs(ratio - 1) > 0.05:
        level, times = percent(chosen.settings.level), f"{ratio:.3g}" if ratio >= 1 else f"{ratio:.2g}"
        action += f" Its {level} arc is {times} times as wide as that of ordinary Bayes."
    return f"{action} {chosen.notice}".strip()


def about_outliers(is_learned: bool) -> list[str]:
    """`is_learned` if the remedy is the calibrated fit."""
    apart = "The β-loss that is advised does not come from this posterior, but from scores that allow for outliers."
    return [apart] * (not is_learned) + [
        "ELPD scores the outliers too, so it is lower for a fit that discounts them.",
        "If they are a second mode, and of interest, fit a mixture instead.",
    ]


def gain_note(gain: Gain) -> list[str]:
    if not gain.total or gain.units < 1.5:
        return []
    total, se, needed = (words.fixed(value, 1) for value in (gain.total, gain.se, gain.needed))
    return [
        f"The calibrated fit's held-out log score, less that of ordinary Bayes, is {total} ± {se}. "
        f"A clear gain would be over {needed}."
    ]


def notes(calibration: Calibration[Fit], split: Split, fit: Fit) -> list[str]:
    found, eta = list(calibration.notes), fit.model.loss.eta
    if eta < calibration.estimate.get("eta", 0):
        found.append(
            f"The calibrated fit lowers η to {eta:.3g}, or its arc would be narrower than sampling allows "
            "(the sandwich variance)."
        )
    for own in calibration.posterior.hyperparameters:
        if own.lower > 0.051:
            found.append(f"{own.symbol} is kept above {own.lower:.2g}: {own.lower_edge.meaning}.")
    mismatch = abs(split.training.resolution - split.held_out.resolution)
    if split.kind == "file" and mismatch > 0.1 * split.whole.circular_sd:
        width = split.whole.resolution
        taken = f"rounded to {split.whole.convention.format_width(width)}" if width else "exact"
        found.append(f"The two files are rounded differently. The fit to both takes every angle as {taken}.")
    return found
