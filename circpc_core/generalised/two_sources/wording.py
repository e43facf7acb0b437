"""A two-source fit in plain words."""

import math
from dataclasses import astuple

from circpc_core.analysis import words
from circpc_core.angles import Convention, wrap
from circpc_core.engines.marginals import DirectionSummary
from circpc_core.families import VON_MISES
from circpc_core.generalised.calibration import TARGETS
from circpc_core.generalised.calibration.hyperparameters import SYMBOLS
from circpc_core.generalised.two_sources.blend import Blend
from circpc_core.generalised.two_sources.estimates import Estimate
from circpc_core.priors.numbers import percent


def offset_limit(kappa: float) -> float:
    """The size, in radians, that the offset's prior keeps it under with 90% probability."""
    return float(VON_MISES.central_arc(0.9, VON_MISES.coordinate(kappa))) / 2


def offset_text(offset: DirectionSummary, convention: Convention) -> tuple[str, str]:
    """The mean, and the arc."""
    if math.isnan(offset.mean):
        return "none", "the whole circle"
    decimals = convention.decimals(offset.width)
    values = (round(float(convention.width(angle)), decimals) + 0.0 for angle in astuple(offset))
    mean, lower, upper = (f"{v:+.{decimals}f}{convention.suffix}".replace("-", "−") for v in values)
    return mean, f"{lower} to {upper}"


def setting(result: Blend, rate: float | None = None) -> str:
    """Such as η = 0.21, β = 1.3."""
    text = f"{SYMBOLS[result.rate_name]} = {result.rate if rate is None else rate:.3g}"
    return text + f", β = {result.beta:.3g}" * (result.method == "eta-beta")


def label(result: Blend, estimate: Estimate) -> str:
    """For a row of a table, or a position of the slider."""
    if estimate.cut:
        return f"averaged over the learned {SYMBOLS[result.rate_name]}"
    return setting(result, estimate.rate)


def learning(result: Blend) -> str:
    """How the rate was learned."""
    if result.calibration is None:
        return f"The rate is fixed: {setting(result)}."
    training, held_out = result.split
    later = "the later half, since the rows are a series"
    whole = "whole subjects " * (held_out.subjects is not None)
    how = later if result.in_blocks else f"{whole}at random, seed {result.seed}"
    found = "; ".join(
        f"{own.hyperparameter.symbol} = {own.estimate:.3g} (the {own.estimator}; {percent(result.level)} "
        f"interval {' to '.join(f'{end:.3g}' for end in own.interval(result.level))})"
        for own in result.calibration.posterior.marginals.values()
    )
    guard = (
        f" The cut gets a further weight, the probability that the offset's prior is wrong "
        f"({words.probability(result.stages.chance_of_any_offset)}), and the arc always holds the cut's "
        f"{percent(2 * result.level - 1)} arc."
    )
    return (
        f"Learned for {TARGETS[result.target]}, by fitting {training.size:,} trusted angles and holding out "
        f"{held_out.size:,} ({how}): {found}. The fit to all the data is averaged over that posterior."
    ) + guard * bool(result.fit.cut)


def _advice(result: Blend) -> str:
    convention, calibration = result.convention, result.calibration
    cut, bayes = result.cut.direction, result.bayes.direction
    pull = abs(float(wrap(bayes.mean - cut.mean)))
    if pull < 0.1 * cut.width and bayes.width > 0.9 * cut.width:
        return "The cut and Bayes nearly agree, so it hardly matters how far you trust the suspect source."
    stakes = f"Trusting the suspect source in full moves it by {convention.format_width(pull)} from the cut."
    if calibration is None or result.fit.cut is None or math.isnan(pull):
        return "" if math.isnan(pull) else stakes
    if result.stages.chance_of_any_offset > 0.5:
        return f"{stakes} The sources are further apart than the offset's prior allows, so the cut leads."
    if not calibration.posterior.informative:
        return f"{stakes} The held-out angles cannot tell which is better, and the arc allows for both."
    best = {0.0: "leaving it out", 1.0: "trusting it in full"}.get(result.rate, "trusting it in part")
    return f"{stakes} Held-out trusted angles are predicted best by {best}, and the arc allows for the doubt."


def meaning(result: Blend) -> list[str]:
    convention, fit = result.convention, result.fit
    what = words.noun(convention)
    if math.isnan(fit.direction.mean):
        return [f"The angles balance exactly, so no {what} is more likely than its opposite."]
    mean, arc = words.direction_text(fit.direction, convention)
    offset, reach = offset_text(fit.offset, convention)
    opening = "Allowing for the uncertainty in the learned rate" if fit.cut else f"At {setting(result)}"
    sentences = [
        f"{opening}, the shared {what} is about {mean}, and lies from {arc} "
        f"with {'at least ' * bool(fit.cut)}{percent(result.level)} probability.",
        _advice(result),
        f"The suspect source is off by about {offset} ({reach}).",
    ]
    return [sentence for sentence in sentences if sentence]


def notes(result: Blend) -> list[str]:
    """About the edges and bounds behind the numbers."""
    found, suspect = result.calibration.notes if result.calibration else [], result.stages.suspect
    family = suspect.prior.family
    if result.beta > 1 and result.rate > 0 and family.sharpening:
        bound = float(family.concentration(suspect.scores.beta_ceiling))
        found.append(
            f"The β-loss takes the suspect source's {family.symbol} as at most "
            f"{words.number(bound, family.limit - bound)}, since beyond that it would reward spikes on single angles."
        )
    return found


def dependence(widened: Blend) -> str:
    sources = {"trusted": widened.stages.trusted, "suspect": widened.stages.suspect}
    worth = " and ".join(
        f"the {words.worth(own.sample.n, own.likelihood.eta, f'{name} angles')}"
        for name, own in sources.items()
        if own.likelihood.eta < 1
    )
    has_subjects = any(own.sample.subjects is not None for own in sources.values())
    alike = "One subject's angles" if has_subjects else "Neighbouring rows"
    return f"{alike} resemble each other, so {worth} independent ones. The intervals are widened to match."


def cautions(result: Blend) -> list[str]:
    """Where the numbers alone would mislead."""
    stages, convention, found = result.stages, result.convention, []
    if convention.unit != result.suspect.convention.unit:
        found.append(
            f"The trusted source is in {convention.unit} and the suspect one in {result.suspect.convention.unit}. "
            "They are taken to share a zero and to turn the same way."
        )
    chance = stages.chance_of_gap()
    if chance < 0.01:
        gap = abs(float(wrap(stages.suspect.centre - stages.trusted.centre)))
        found.append(
            f"The two sources' means are {convention.format_width(gap)} apart, which is hard to square with an "
            f"offset within {convention.format_width(offset_limit(stages.offset.kappa))} "
            f"(probability {words.probability(chance)}). Bayes is then misled, and the offset's prior pulls every "
            "estimate of the offset towards 0."
        )
    if stages.trusted.log_bayes_factor < math.log(3):
        found.append(
            f"The trusted angles alone show no clear preferred {words.noun(convention)}, so they can hardly "
            "check the suspect ones. The results are given that there is one."
        )
    if stages.suspect.log_bayes_factor < 0:
        found.append(
            f"The suspect angles show no preferred {words.noun(convention)}, so the offset is mostly its prior."
        )
    return found
