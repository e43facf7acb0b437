"""A prior in words: as a sentence for its owner, and as a paragraph for a methods section."""

import math
from dataclasses import replace

from circpc_core.angles import DEGREES, Convention
from circpc_core.priors.numbers import percent
from circpc_core.priors.pc import PCPrior
from circpc_core.priors.pool import PooledPrior
from circpc_core.priors.prior import Prior
from circpc_core.priors.scales import Arc, Resultant, Scale, Spread, Statement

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


def event_words(scale: Scale) -> str:
    """The stated event, up to its threshold."""
    if isinstance(scale, Arc):
        share = _SHARES.get(scale.share, f"{percent(scale.share)} of")
        return f"{share} observations span more than"
    return f"the {scale.title}{' ψ' * isinstance(scale, Resultant)} is above"


def _stated(said: Statement, convention: Convention) -> str:
    threshold = said.scale.format(said.u, convention)
    return f"{percent(said.alpha)} chance that {event_words(said.scale)} {threshold}"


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


def concentration_sentence(prior: Prior, convention: Convention = DEGREES) -> str:
    if isinstance(prior, PCPrior) and prior.statement:
        sentence = f"{_stated(prior.statement, convention)}."
        if is_conditioned(prior):
            really = percent(prior.chance_of(prior.statement))
            sentence += f" Conditioning on {prior.family.symbol} > 0 makes that {really}."
        return sentence
    halfway = Statement(Resultant(), prior.family.largest_resultant / 2, 0.5)
    implied = replace(halfway, alpha=prior.chance_of(halfway))
    return f"{prior.label[0].upper()}{prior.label[1:]}: {_stated(implied, convention)}."


def statement_sentence(prior: Prior, convention: Convention = DEGREES) -> str:
    """What the prior claims, with angles in the data's unit."""
    sentence = concentration_sentence(prior, convention)
    return f"{sentence} {direction_sentence(prior, convention)}" if prior.direction.kappa else sentence


def _describe(prior: Prior, convention: Convention) -> str:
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
            f"the chance that {event_words(said.scale)} {said.scale.format(said.u, convention)} "
            f"is {percent(said.alpha)}{note}"
        )
    elif prior.judgements:
        listed = (_stated(said, convention) for said in prior.judgements)
        text += f", fitted by least squares to the probabilities of these judgements ({'; '.join(listed)})"
    return text


def _boundary_sentences(prior: Prior, members: tuple[Prior, ...]) -> list[str]:
    symbol, sentences = prior.family.symbol, []
    if prior.boundary_mass:
        sentences.append(
            f"The prior puts a probability of {prior.boundary_mass:.3g} on {symbol} = 0, the circular "
            "uniform, and this mass was kept."
        )
    if any(map(is_conditioned, members)):
        really = prior.achieved_alpha if isinstance(prior, PCPrior) else None
        effect = "" if really is None else f", which gives the stated event a probability of {really:.3g}"
        sentences.append(f"The prior was conditioned on {symbol} > 0{effect}.")
    return sentences


def methods_paragraph(prior: Prior, convention: Convention = DEGREES) -> str:
    """Plain text that states the `prior` in full, with its references, in the unit of a sample's `convention`.

    >>> "P(ψ > 0.5) = 0.5" in cpc.methods_paragraph(cpc.pc_prior())
    True
    """
    family = prior.family
    members = prior.members if isinstance(prior, PooledPrior) else (prior,)
    described = _describe(members[0], convention)
    if isinstance(prior, PooledPrior):
        parts = (
            f"with weight {weight:.3g}, {_describe(member, convention)}"
            for member, weight in zip(members, prior.weights, strict=True)
        )
        described = f"a linear pool of priors: {'; '.join(parts)}"
    angles = "The data are axial, so the doubled angles" if convention.axial else "The angles"
    sentences = [
        f"{angles} were modelled by a {family.title} distribution with mean direction μ and concentration "
        f"{family.symbol}.",
        f"The concentration was given {described}.",
    ]
    pc_bases = [member.base for member in members if isinstance(member, PCPrior)]
    if pc_bases:
        truncated = any(base.is_uniform and math.isfinite(base.largest) for base in pc_bases)
        sentences.append(
            "A PC prior is exponential with rate λ on the distance d = √KLD from the base model"
            f"{', here truncated at the largest distance and renormalised' * truncated} "
            "(Simpson et al. 2017; Ye et al. 2026)."
        )
    sentences += _boundary_sentences(prior, members)
    if prior.direction.kappa:
        sentences.append(
            f"Independently, μ had a von Mises prior with concentration {prior.direction.kappa:.4g}, that "
            f"is, a {direction_sentence(prior, convention)}"
        )
    else:
        sentences.append("Independently, μ had a uniform prior on the circle.")
    if pc_bases:
        sentences.append(f"References: {_SIMPSON} {_YE}")
    return " ".join(sentences)
