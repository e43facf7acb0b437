"""What a posterior says, in sentences, and where its numbers alone would mislead."""

import math

import numpy as np

from circpc_core.analysis.numbers import agreement, subject_count
from circpc_core.analysis.words import (
    direction_text,
    interval_text,
    noun,
    number,
    odds,
    probability,
    strength,
)
from circpc_core.angles import TAU
from circpc_core.data.options import counted
from circpc_core.engines.posterior import Posterior
from circpc_core.families import VON_MISES
from circpc_core.model.shapes import BETWEEN, CONCENTRATION, DIRECTION, MIXTURES, ONE_MODE, UNIFORM
from circpc_core.priors.implications import shown_value
from circpc_core.priors.numbers import percent
from circpc_core.priors.pc import PCPrior
from circpc_core.priors.scales import Arc
from circpc_core.priors.tiers import BETWEEN_SUBJECTS


def _unexpected_agreement(posterior: Posterior) -> str:
    """Which way the prior errs, if that alone keeps the Bayes factor low at a τ that the data strongly favour."""
    prior, log_factor = posterior.model.between, posterior.evidence.log_bayes_factor
    if not prior or log_factor > math.log(3):
        return ""
    own = posterior.without_noise.marginal(BETWEEN)
    w = own.ppf(np.linspace(0.001, 0.999, 50))
    gains = np.log(own.pdf(w) + 1e-300) - prior.log_density(w)
    if log_factor + gains.max() < math.log(100):
        return ""
    return "less" if prior.tails(w[gains.argmax()])[0] < 0.5 else "more"


def direction_verdict(posterior: Posterior) -> str:
    """Whether there is a preferred direction at all."""
    log_factor, what = posterior.evidence.log_bayes_factor, noun(posterior.sample.convention)
    single, claim = "single " * (posterior.model.shape.peaks == 1), f"preferred {what}"
    if posterior.model.between:
        single, claim = "", f"common {what} among the {counted(subject_count(posterior), 'subject')}"
    if misfit := _unexpected_agreement(posterior):
        verdict = (
            f"The data point to a {claim}, but they agree {misfit} closely than your prior between subjects expects, "
            f"so its Bayes factor against none is only {odds(log_factor)}"
        )
    elif abs(log_factor) < math.log(3):
        verdict = f"The data cannot tell a {claim} from none (Bayes factor {odds(log_factor)})"
    else:
        side = f"of a {claim}" if log_factor > 0 else f"against a {single}{claim}"
        verdict = f"The data give {strength(log_factor)} evidence {side} ({odds(abs(log_factor))} to 1)"
    if (none := posterior.boundary_probability) >= 0.001:
        verdict += f"; with your prior, the probability of none is {probability(none)}"
    return verdict + "."


def _at_least(posterior: Posterior, level: float, given_direction: bool) -> str:
    family, low = posterior.model.family, posterior.summary(CONCENTRATION, level, given_direction).lower
    chance = percent((1 + level) / 2)
    return f"{family.symbol} is at least {number(low, family.limit - low)}, with {chance} probability."


def _agreement(posterior: Posterior, level: float) -> str:
    convention, tau = posterior.sample.convention, posterior.summary(BETWEEN, level)
    members, psi = BETWEEN_SUBJECTS.members(convention), agreement(posterior, level)
    typical = psi.mean if psi.lower <= psi.mean <= psi.upper else psi.q50
    amount = f"about {typical:.2f} ({psi.lower:.2f} to {psi.upper:.2f})"
    if psi.upper >= 0.995:
        amount = f"at least {math.floor(100 * psi.lower) / 100:.2f}" if psi.lower < 0.99 else "over 0.99"
    opening = f"The agreement between {members} is {amount}, on a scale from 0 to 1"
    arcs = shown_value(Arc(0.9), VON_MISES, VON_MISES.coordinate([tau.q50, tau.upper, tau.lower]))
    if arcs[0] > 270:
        return f"{opening}, so they spread round most of the circle."
    per_radian = float(convention.width(1))
    reaches = (float(f"{math.radians(arc / 2) * per_radian:.2g}") / per_radian for arc in arcs)
    usual, least, most = map(convention.format_width, reaches)
    reach = f"{most} or less" if psi.upper >= 0.995 else f"about {usual} ({least} to {most})"
    return f"{opening}, so nine in ten lie within {reach} of the common one."


def _one_mode(posterior: Posterior, level: float) -> list[str]:
    family, convention = posterior.model.family, posterior.sample.convention
    what, doubtful = noun(convention), posterior.evidence.log_bayes_factor < math.log(20)
    # The β-loss is not a likelihood, so it gives no odds.
    sentences = [direction_verdict(posterior)] if posterior.likelihood.beta == 1 else []
    direction, given = posterior.summary(DIRECTION, level), posterior.summary(CONCENTRATION, level, True)
    if math.isnan(direction.mean):
        return [*sentences, f"The angles balance exactly, so no {what} is more likely than its opposite."]
    mean, arc = direction_text(direction, convention)
    opening = (
        "If there is one, it" if doubtful else f"The {'common' if posterior.model.between else 'mean'} {what}"
    )
    sentences.append(f"{opening} is about {mean}, and lies from {arc} with {percent(level)} probability.")
    opening, their, about = "The concentration", "", "it"
    if posterior.model.between:
        sentences.append(_agreement(posterior, level))
        opening, their, about, doubtful = (
            "Within a subject, the concentration",
            "of its ",
            f"its own mean {what}",
            False,
        )
    if posterior.tail_decay < 1 and family.sharpening:
        return [*sentences, f"{opening} {_at_least(posterior, level, True)}"]
    mean, median, interval = interval_text(given)
    # A long tail drags the mean away from anything typical.
    typical = mean if abs(given.mean - given.q50) < 0.1 * (given.q95 - given.q05) else median
    share = math.radians(shown_value(Arc(0.9), family, family.coordinate(given.q50)))
    reach = (
        f", so nine in ten {their}observations fall within {convention.format_width(share / 2)} of {about}"
    )
    return [
        *sentences,
        f"{opening} {family.symbol} is {'then ' if doubtful else ''}about {typical} ({interval})"
        f"{reach if share < 0.75 * TAU else ', so the observations spread round most of the circle'}.",
    ]


def _mixture(posterior: Posterior, level: float) -> list[str]:
    summaries = [posterior.summary(parameter, level) for parameter in posterior.model.parameters]
    sentences = []
    for opening, weight, direction, concentration in zip(
        ("The main mode", "The second"), summaries[::3], summaries[1::3], summaries[2::3], strict=False
    ):
        mean, arc = direction_text(direction, posterior.sample.convention)
        _, median, reach = interval_text(concentration)
        decimals = int(weight.sd < 0.01)
        share, low, high = (f"{w:.{decimals}%}" for w in (weight.mean, weight.lower, weight.upper))
        sentences.append(
            f"{opening} holds about {share} of the observations ({low} to {high}), "
            f"at {mean} ({arc}), with κ about {median} ({reach})."
        )
    if len(sentences) == 1:
        sentences.append("The rest are spread evenly round the circle.")
    elif direction.width > math.pi or weight.q05 < 0.02:
        sentences.append("The second mode is poorly pinned down, and may not be there at all.")
    return [*sentences, f"The intervals have {percent(level)} probability."]


_MEANINGS = {
    ONE_MODE: _one_mode,
    UNIFORM: lambda *_: ["The circular uniform spreads the angles evenly, and has nothing to estimate."],
} | dict.fromkeys(MIXTURES.values(), _mixture)


def meaning(posterior: Posterior, level: float) -> list[str]:
    return _MEANINGS[posterior.model.shape](posterior, level)


def _about_the_concentration(posterior: Posterior, level: float) -> list[str]:
    likelihood, prior, found = posterior.likelihood, posterior.model.prior, []
    symbol = prior.family.symbol
    if likelihood.sample.n == 1:
        found.append(
            f"One angle says nothing about concentration, so the posterior of {symbol} is only the prior."
        )
    elif likelihood.bins_spanned in (1, 2):
        found.append(
            f"The angles all fall in {'one bin' if likelihood.bins_spanned == 1 else 'two neighbouring bins'} of "
            f"{likelihood.sample.convention.format_width(likelihood.resolution)}, so they give only a lower "
            f"bound: {_at_least(posterior, level, False)} How far above that is up to the prior; finer readings "
            "would tell."
        )
    if posterior.finite_moments(CONCENTRATION) == 0:
        found.append(f"The posterior mean of {symbol} is infinite. Use its quantiles.")
    if isinstance(prior, PCPrior) and prior.statement and not (prior.keeps_boundary or prior.base.is_uniform):
        found.append(
            f"Conditioning on {symbol} > 0 turns the stated probability of {prior.statement.alpha:.3g} "
            f"into {prior.achieved_alpha:.3g}."
        )
    return found


def cautions(posterior: Posterior, level: float) -> list[str]:
    model = posterior.model
    if not model.parameters:
        return []
    found = _about_the_concentration(posterior, level) if CONCENTRATION in model.parameters else []
    if model.prior.boundary_mass and model.between:
        found.append(
            f"The prior within a subject is taken given {model.family.symbol} > 0. The chance of no direction is "
            "stated between subjects."
        )
    elif model.prior.boundary_mass and not model.boundary_mass:
        found.append("Each mode takes the prior given κ > 0, since a mode with κ = 0 is no mode.")
    if model.prior.direction.kappa and not model.expected.kappa:
        found.append("The expected direction is not used, since it could mean either mode.")
    if not math.isfinite(posterior.scores.totals["elpd_loo"]):
        found.append(
            "LOO is undefined: with one angle left out, too little holds the concentration down. "
            "If some angles are identical, give the resolution to which they were recorded."
        )
    return posterior.sampling_warnings + found + posterior.cautions
