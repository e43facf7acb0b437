"""A prior in words: as a sentence for its owner, and as a paragraph for a methods section."""

import math
from collections.abc import Sequence
from dataclasses import replace

from circpc_core.angles import DEGREES, Convention
from circpc_core.priors.numbers import percent
from circpc_core.priors.pc import PCPrior
from circpc_core.priors.pool import PooledPrior
from circpc_core.priors.prior import Prior
from circpc_core.priors.scales import Arc, Resultant, Scale, Spread, Statement
from circpc_core.priors.tiers import ALL_ANGLES, BETWEEN_SUBJECTS, WITHIN_A_SUBJECT, Tier, noun

_SHARES = {0.5: "half the", 0.75: "three in four", 0.8: "four in five", 0.9: "nine in ten", 0.95: "19 in 20"}
_SIMPSON = (
    "Simpson, Rue, Riebler, Martins and Sørbye (2017), Penalising model component complexity: a principled, "
    "practical approach to constructing priors, Statistical Science 32, 1–28."
)
_YE = (
    "Ye, Van Niekerk and Rue (2026), Penalizing complexity priors for Bayesian inference of circular models, "
    "arXiv:2502.18223."
)


def scale_title(scale: Scale) -> str:
    return f"arc holding {percent(scale.share)}" if isinstance(scale, Arc) else scale.title


def event_words(scale: Scale, convention: Convention, tier: Tier) -> str:
    """The stated event, up to its threshold."""
    if isinstance(scale, Arc):
        share = _SHARES.get(scale.share, f"{percent(scale.share)} of")
        return f"{share} {tier.members(convention)} span more than"
    return f"the {scale.title}{' ψ' * isinstance(scale, Resultant)}{tier.whose(convention)} is above"


def _stated(said: Statement, convention: Convention, tier: Tier) -> str:
    threshold = said.scale.format(said.u, convention)
    return f"{percent(said.alpha)} chance that {event_words(said.scale, convention, tier)} {threshold}"


def is_conditioned(prior: Prior) -> bool:
    """Whether a mass at zero concentration has been dropped."""
    return isinstance(prior, PCPrior) and not (prior.keeps_boundary or prior.base.is_uniform)


def direction_sentence(prior: Prior, convention: Convention = DEGREES) -> str:
    expected, what = prior.direction, "axis" if convention.axial else "direction"
    if not expected.kappa:
        return f"Every mean {what} is equally likely."
    arc = expected.arc()
    return (
        f"{percent(expected.probability)} chance that the mean {what} is within {convention.format_width(arc / 2)} "
        f"of {convention.format(expected.mean, arc / 4)}."
    )


def concentration_sentence(prior: Prior, convention: Convention = DEGREES, tier: Tier = ALL_ANGLES) -> str:
    if isinstance(prior, PCPrior) and prior.statement:
        sentence = f"{_stated(prior.statement, convention, tier)}."
        if is_conditioned(prior):
            really = percent(prior.chance_of(prior.statement))
            sentence += f" Conditioning on {prior.family.symbol} > 0 makes that {really}."
        return tier.spelled(sentence)
    halfway = Statement(Resultant(), prior.family.largest_resultant / 2, 0.5)
    implied = replace(halfway, alpha=prior.chance_of(halfway))
    return tier.spelled(f"{prior.label[0].upper()}{prior.label[1:]}: {_stated(implied, convention, tier)}.")


def statement_sentence(prior: Prior, convention: Convention = DEGREES, tier: Tier = ALL_ANGLES) -> str:
    """What the prior claims, with angles in the data's unit."""
    sentence = concentration_sentence(prior, convention, tier)
    return f"{sentence} {direction_sentence(prior, convention)}" if prior.direction.kappa else sentence


def between_sentence(between: Prior, convention: Convention = DEGREES) -> str:
    """What the prior between subjects claims, as an arc in the data's unit too, and its mass at τ = 0."""
    sentences = [concentration_sentence(between, convention, BETWEEN_SUBJECTS)]
    if isinstance(between, PCPrior) and (said := between.statement) and not said.scale.is_angle:
        arc = said.translated(between.family, Arc())
        stated, width = between.chance_of(said), arc.scale.format(arc.u, convention, 3)
        chance = percent(1 - stated if said.scale.increasing else stated)
        sentences.append(f"So the chance is {chance} that nine in ten of them span more than {width}.")
    if mass := between.boundary_mass:
        sentences.append(f"The chance of {BETWEEN_SUBJECTS.boundary(convention)} is {percent(mass)}.")
    return " ".join(sentences)


def _members(prior: Prior) -> tuple[Prior, ...]:
    return prior.members if isinstance(prior, PooledPrior) else (prior,)


def _describe(prior: Prior, convention: Convention, tier: Tier) -> str:
    if isinstance(prior, PooledPrior):
        parts = (
            f"with weight {weight:.3g}, {_describe(member, convention, tier)}"
            for member, weight in zip(prior.members, prior.weights, strict=True)
        )
        return f"a linear pool of priors: {'; '.join(parts)}"
    if not isinstance(prior, PCPrior):
        detail = {"gamma": " (shape and rate)", "log-normal": " (mean and SD of log κ)"}
        name, _, quantity = prior.label.rpartition(" on ")
        on = f" on {quantity}, where ψ is the mean resultant length" if "ψ" in quantity else ""
        return f"a {name} prior{detail.get(prior.components[0].kind, on)}"
    text = f"a penalised-complexity (PC) prior with the {prior.base.title} base model and rate λ = {prior.rate:.4g}"
    if said := prior.statement:
        note = ", where the spread is 2π/(1 + κ)" if isinstance(said.scale, Spread) else ""
        text += (
            f", from the statement {replace(said, convention=convention)} of the form P(quantity > U) = α: "
            f"the chance that {event_words(said.scale, convention, tier)} "
            f"{said.scale.format(said.u, convention)} is {percent(said.alpha)}{note}"
        )
    elif prior.judgements:
        listed = (_stated(said, convention, tier) for said in prior.judgements)
        text += f", fitted by least squares to the probabilities of these judgements ({'; '.join(listed)})"
    return text


def _given(
    quantity: str, prior: Prior, convention: Convention, tier: Tier, keeps_mass: bool = True
) -> list[str]:
    """The sentence that gives a quantity its prior, and then those on any mass at zero."""
    symbol, sentences = prior.family.symbol, [f"was given {_describe(prior, convention, tier)}."]
    if prior.boundary_mass:
        meaning = tier.boundary(convention) if tier.is_between else "the circular uniform"
        sentences.append(
            f"The prior puts a probability of {prior.boundary_mass:.3g} on {symbol} = 0, {meaning}, "
            + (
                "and this mass was kept."
                if keeps_mass
                else f"but this model takes the prior given {symbol} > 0."
            )
        )
    if any(map(is_conditioned, _members(prior))):
        really = prior.achieved_alpha if isinstance(prior, PCPrior) else None
        effect = "" if really is None else f", which gives the stated event a probability of {really:.3g}"
        sentences.append(f"The prior was conditioned on {symbol} > 0{effect}.")
    first, *rest = map(tier.spelled, sentences)
    return [f"{quantity} {first}", *rest]


def methods_paragraph(prior: Prior, convention: Convention = DEGREES, between: Prior | None = None) -> str:
    """Plain text that states the `prior` in full, with its references, in the unit of a sample's `convention`.

    With a prior `between` subjects, it states the two-level model and both priors.

    >>> "P(ψ > 0.5) = 0.5" in cpc.methods_paragraph(cpc.pc_prior())
    True
    """
    return prior_paragraph(prior, convention, between)


def prior_paragraph(
    prior: Prior,
    convention: Convention,
    between: Prior | None,
    shape: Sequence[str] | None = None,
    terms: Sequence[str] = (),
    sizes: Sequence[str] = (),
) -> str:
    """With sentences on a `shape` other than one mode, on a regression's `terms`, and on the priors of `sizes`."""
    family = prior.family
    angles = "The data are axial, so the doubled angles" if convention.axial else "The angles"
    modelled = f"were modelled by a {family.title} distribution with"
    if between:
        sentences = [
            f"{angles} of each subject {modelled} that subject's own mean {noun(convention)} and concentration "
            f"{family.symbol}.",
            f"The {BETWEEN_SUBJECTS.members(convention)} were modelled by a von Mises distribution with "
            f"common {noun(convention)} μ and concentration τ.",
            *terms,
            *_given(f"The concentration {family.symbol}", prior, convention, WITHIN_A_SUBJECT),
            *_given("The concentration τ", between, convention, BETWEEN_SUBJECTS),
        ]
    else:
        sentences = [
            *(shape or [f"{angles} {modelled} mean direction μ and concentration {family.symbol}."]),
            *terms,
            *_given("The concentration", prior, convention, ALL_ANGLES, keeps_mass=not shape),
        ]
    members = (*_members(prior), *(_members(between) if between else ()))
    pc_bases = [member.base for member in members if isinstance(member, PCPrior)]
    if pc_bases:
        truncated = any(base.is_uniform and math.isfinite(base.largest) for base in pc_bases)
        sentences.append(
            "A PC prior is exponential with rate λ on the distance d = √KLD from the base model"
            f"{', here truncated at the largest distance and renormalised' * truncated} "
            "(Simpson et al. 2017; Ye et al. 2026)."
        )
    if prior.direction.kappa:
        sentences.append(
            f"Independently, μ had a von Mises prior with concentration {prior.direction.kappa:.4g}, that "
            f"is, a {direction_sentence(prior, convention)}"
        )
    else:
        sentences.append("Independently, μ had a uniform prior on the circle.")
    sentences += sizes
    if pc_bases:
        sentences.append(f"References: {_SIMPSON} {_YE}")
    elif sizes:
        sentences.append(f"Reference: {_SIMPSON}")
    return " ".join(sentences)
