"""What a posterior says, in sentences, and where its numbers alone would mislead."""

import math

import numpy as np

from circpc_core.analysis import outline_words
from circpc_core.analysis.mixture_words import mixture_sentences
from circpc_core.analysis.numbers import agreement, subject_count
from circpc_core.analysis.outline import SOME_EVIDENCE, Outline
from circpc_core.analysis.reach import reach
from circpc_core.analysis.words import (
    direction_text,
    interval_text,
    noun,
    number,
    odds,
    probability,
)
from circpc_core.data.options import counted
from circpc_core.engines.marginals import Interval
from circpc_core.engines.posterior import Posterior
from circpc_core.families import VON_MISES
from circpc_core.model.curve import BEND
from circpc_core.model.shapes import BETWEEN, CONCENTRATION, CURVE, DIRECTION, ONE_MODE, UNIFORM
from circpc_core.priors.implications import shown_value
from circpc_core.priors.numbers import percent
from circpc_core.priors.pc import PCPrior
from circpc_core.priors.scales import Arc
from circpc_core.priors.tiers import BETWEEN_SUBJECTS

_LEVEL = "The intervals have {} probability."


def _unexpected_agreement(posterior: Posterior) -> str:
    """Which way the prior errs, if that alone keeps the Bayes factor low at a τ that the data strongly favour."""
    prior, log_factor = posterior.model.between, posterior.evidence.log_bayes_factor
    if not prior or log_factor > SOME_EVIDENCE:
        return ""
    own = posterior.without_noise.marginal(BETWEEN)
    w = own.ppf(np.linspace(0.001, 0.999, 50))
    gains = np.log(own.pdf(w) + 1e-300) - prior.log_density(w)
    if log_factor + gains.max() < math.log(100):
        return ""
    return "less" if prior.tails(w[gains.argmax()])[0] < 0.5 else "more"


def model_verdict(posterior: Posterior) -> str:
    """Whether there is a preferred direction at all, by the model's own odds."""
    log_factor, what = posterior.evidence.log_bayes_factor, noun(posterior.sample.convention)
    claim, denial = f"a preferred {what}", f"a single preferred {what}"
    if posterior.model.between:
        claim = denial = f"a common {what} among the {counted(subject_count(posterior), 'subject')}"
    elif posterior.model.shape.peaks > 1:
        claim, denial = "a pattern", "a pattern of this form"
    found = outline_words.verdict(log_factor, claim, denial)
    if misfit := _unexpected_agreement(posterior):
        found = (
            f"The data point to {claim}, but they agree {misfit} closely than your prior between subjects expects, "
            f"so its Bayes factor against none is only {odds(log_factor)}"
        )
    if (none := posterior.boundary_probability) >= 0.001:
        found += f"; with your prior, the probability of none is {probability(none)}"
    return found + "."


def is_overruled(posterior: Posterior, outline: Outline | None) -> bool:
    """Whether the curve finds a pattern that the model's own odds would deny or misname.

    With subjects and one peak, the two-level model is the better judge.
    """
    model = posterior.model
    if outline is None or model.terms or not outline.has_pattern:
        return False
    if len(outline.peaks) > model.shape.peaks:
        return True
    return not model.between and posterior.evidence.log_bayes_factor < SOME_EVIDENCE


def _at_least(posterior: Posterior, level: float, given_direction: bool) -> str:
    family, low = posterior.model.family, posterior.summary(CONCENTRATION, level, given_direction).lower
    chance = percent((1 + level) / 2)
    return f"{family.symbol} is at least {number(low, family.limit - low)}, with {chance} probability."


def agreement_sentence(posterior: Posterior, level: float) -> str:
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
    within = f"{most} or less" if psi.upper >= 0.995 else f"about {usual} ({least} to {most})"
    return f"{opening}, so nine in ten lie within {within} of the common one."


def _typical(concentration: Interval) -> str:
    mean, median, interval = interval_text(concentration)
    # A long tail drags the mean away from anything typical.
    is_even = abs(concentration.mean - concentration.q50) < 0.1 * (concentration.q95 - concentration.q05)
    return f"about {mean if is_even else median} ({interval})"


def _one_for_several(posterior: Posterior, level: float, outline: Outline) -> str:
    """One mode's numbers, where they stand for no peak of the data."""
    model, convention = posterior.model, posterior.sample.convention
    direction, what = posterior.summary(DIRECTION, level), noun(convention)
    if math.isnan(direction.mean) or posterior.evidence.log_bayes_factor < SOME_EVIDENCE:
        return f"The peaks cancel in a mean {what}, so the {model.title} says little about these data."
    places = np.array([direction.mean, *(peak.direction.mean for peak in outline.peaks)])
    heights = outline.density_draws(places).mean(0)
    where = "where few observations fall" if heights[0] < 0.25 * heights.max() else "which blends the peaks"
    mean, arc = direction_text(direction, convention)
    spread = f"{model.family.symbol}{' within a subject' * bool(model.between)}"
    return (
        f"The {model.title} puts the mean {what} at {mean} ({arc}), {where}, and {spread} at "
        f"{_typical(posterior.summary(CONCENTRATION, level, True))}."
    )


def _one_mode(posterior: Posterior, level: float, outline: Outline | None) -> list[str]:
    family, convention = posterior.model.family, posterior.sample.convention
    what, doubtful = noun(convention), posterior.evidence.log_bayes_factor < math.log(20)
    overruling = outline if is_overruled(posterior, outline) else None
    verdict = (
        outline_words.pattern_verdict(overruling.log_bayes_factor) if overruling else model_verdict(posterior)
    )
    # The β-loss is not a likelihood, so it gives no odds.
    sentences = [verdict] * (posterior.likelihood.beta == 1)
    if overruling and not overruling.judge(posterior).misleads:
        sentences += outline_words.description(overruling)
    if outline and len(outline.peaks) > 1 and posterior.likelihood.beta == 1:
        return [*sentences, _one_for_several(posterior, level, outline), _LEVEL.format(percent(level))]
    direction, given = posterior.summary(DIRECTION, level), posterior.summary(CONCENTRATION, level, True)
    if math.isnan(direction.mean):
        return [*sentences, f"The angles balance exactly, so no {what} is more likely than its opposite."]
    mean, arc = direction_text(direction, convention)
    opening = f"The {'common' if posterior.model.between else 'mean'} {what}"
    if outline and posterior.likelihood.beta > 1 and outline.judge(posterior).misleads:
        opening = f"The β-loss discounts what lies far from the main body, whose mean {what}"
    elif doubtful and overruling:
        opening = f"The model itself is unsure of a preferred {what}. If there is one, it"
    elif doubtful:
        opening = "If there is one, it"
    sentences.append(f"{opening} is about {mean}, and lies from {arc} with {percent(level)} probability.")
    opening = "The concentration"
    if posterior.model.between:
        sentences.append(agreement_sentence(posterior, level))
        opening, doubtful = "Within a subject, the concentration", False
    if posterior.tail_decay < 1 and family.sharpening:
        return [*sentences, f"{opening} {_at_least(posterior, level, True)}"]
    spread = reach(posterior, given.q50, direction.mean)
    return [*sentences, f"{opening} {family.symbol} is {'then ' * doubtful}{_typical(given)}{spread}."]


def _mixture(posterior: Posterior, level: float, outline: Outline | None) -> list[str]:
    sentences = mixture_sentences(posterior, level)
    if outline is None or outline.problem or len(outline.peaks) >= posterior.model.shape.peaks:
        return sentences
    if outline.has_pattern:
        found = outline_words.peak_count(len(outline.peaks))
        return [*sentences, f"A smooth curve finds only {found}, so these modes need not be separate groups."]
    doubt = [outline_words.pattern_verdict(outline.log_bayes_factor), "So any modes may be chance."]
    return doubt * (posterior.evidence.log_bayes_factor < SOME_EVIDENCE) + sentences


def _curve(posterior: Posterior, level: float, outline: Outline | None) -> list[str]:
    sentences = [outline_words.pattern_verdict(posterior.evidence.log_bayes_factor)]
    if not (outline and outline.peaks):
        return [*sentences, "No peak is supported, so the curve's rises and dips may be chance."]
    bend = posterior.summary(BEND, level)
    sentences += outline_words.description(outline)
    sentences.append(f"The curve's bend σ, which is 0 for a von Mises, is {_typical(bend)}.")
    if posterior.sample.convention.unit == "hours":
        mean, _, interval = interval_text(outline.activity_level)
        sentences.append(f"The activity level, the mean rate over the highest, is {mean} ({interval}).")
    return [*sentences, _LEVEL.format(percent(level))]


def _uniform(posterior: Posterior, level: float, outline: Outline | None) -> list[str]:
    return ["The circular uniform spreads the angles evenly, and has nothing to estimate."]


def meaning(posterior: Posterior, level: float, outline: Outline | None) -> list[str]:
    """Of a model with no terms. Without an `outline`, it takes the model's shape on trust."""
    words_of = {ONE_MODE: _one_mode, CURVE: _curve, UNIFORM: _uniform}.get(posterior.model.shape, _mixture)
    return words_of(posterior, level, outline)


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
    elif model.prior.boundary_mass and model.shape == CURVE:
        found.append("The curve takes the prior given κ > 0. Its Bayes factor weighs a pattern against none.")
    elif model.prior.boundary_mass and not model.boundary_mass:
        found.append("Each mode takes the prior given κ > 0, since a mode with κ = 0 is no mode.")
    if model.prior.direction.kappa and not model.expected.kappa:
        found.append("The expected direction is not used, since it could mean any of the modes.")
    if not math.isfinite(posterior.scores.totals["elpd_loo"]):
        found.append(
            "LOO is undefined: with one angle left out, too little holds the concentration down. "
            "If some angles are identical, give the resolution to which they were recorded."
        )
    return posterior.sampling_warnings + found + posterior.cautions
