"""A model in words: its priors on a bend or on effects as sentences, and the whole as a methods paragraph."""

import math
from collections.abc import Sequence

from circpc_core.angles import Convention
from circpc_core.data.sample import Sample
from circpc_core.families import Family
from circpc_core.model.columns import CYCLIC, FACTOR, NUMERIC, Coding
from circpc_core.model.curve_basis import HARMONICS
from circpc_core.model.design import OFFSET, SHARPNESS, SLOPE, TermDesign
from circpc_core.model.model import Model
from circpc_core.model.shapes import CURVE
from circpc_core.model.terms import MEAN, Term
from circpc_core.priors.numbers import percent
from circpc_core.priors.sizes import Kind, SizePrior
from circpc_core.priors.tiers import noun
from circpc_core.priors.wording import prior_paragraph

_SPANS = {
    NUMERIC: "from one SD below the mean of {} to one above",
    FACTOR: "between the first level of {} and any other",
    CYCLIC: "between the two extremes over a cycle of {}",
}
_STEPS = {
    NUMERIC: "by one SD more of {}",
    FACTOR: "by any level of {} but its first",
    CYCLIC: "by the cycle of {}",
}
_RATIOS = {"von-mises": "κ", "wrapped-cauchy": "ρ/(1 − ρ)", "cardioid": "2ℓ/(1 − 2ℓ)"}


def kind_of(term: Term) -> Kind:
    return "turn" if term.part == MEAN else "ratio"


def size_text(kind: Kind, size: float, convention: Convention) -> str:
    """A size on the model's scale, as it is stated."""
    if kind == "turn":
        return convention.format_width(size)
    return f"{math.exp(min(size, 700)) if kind == 'ratio' else size:.3g}"


def size_event(kind: Kind, columns: Sequence[str], convention: Convention) -> str:
    """The stated event, up to its threshold."""
    if kind == "bend":
        return "the curve's bend away from a von Mises is above"
    name = f"the interaction of {' and '.join(columns)}" if len(columns) > 1 else columns[0]
    if kind == "ratio":
        return f"{name} multiplies or divides the concentration by more than"
    what = noun(convention)
    return f"{name} {'turns' if what in ('direction', 'axis') else 'shifts'} the mean {what} by more than"


def size_claim(kind: Kind, columns: Sequence[str], prior: SizePrior, convention: Convention) -> str:
    event = size_event(kind, columns, convention)
    return f"{percent(prior.alpha)} chance that {event} {size_text(kind, prior.u, convention)}"


def leading_first(codings: Sequence[Coding]) -> list[Coding]:
    """An interaction is an effect of its first column, which the second one changes."""
    return sorted(codings, key=lambda own: (CYCLIC, NUMERIC, FACTOR).index(own.kind))


def span(codings: Sequence[Coding]) -> str:
    """Between which values an effect is measured."""
    first, *others = leading_first(codings)
    return _SPANS[first.kind].format(first.name) + "".join(
        f", as added {_STEPS[own.kind].format(own.name)}" for own in others
    )


def ratio_note(family: Family) -> str:
    return f"The ratio is of {_RATIOS[family.name]}."


def size_cells(model: Model, convention: Convention) -> dict[str, str]:
    """The priors on the bend and on each effect, as rows of a table."""
    cells = {}
    if model.shape == CURVE:
        cells["Prior on the bend"] = f"{size_claim('bend', (), model.bend, convention)}."
    for term in model.terms:
        claim = size_claim(kind_of(term), term.columns, term.prior, convention)
        cells[f"Prior on {term.name}, in the {term.part}"] = f"{claim}."
    return cells


def _coding(own: Coding) -> str:
    if own.kind == FACTOR:
        return f"{own.name} was a factor with {own.levels[0]} as its reference level"
    if own.kind == CYCLIC:
        return f"{own.name} entered as its cosine and sine, each less its mean"
    return f"{own.name} was centred at {own.centre:.6g} and divided by its SD of {own.scale:.4g}"


def _regression(model: Model, design: TermDesign) -> list[str]:
    def names(role: str) -> str:
        return ", ".join(dict.fromkeys(own.term.name for own in design.coefficients if own.role == role))

    link, ratio = "μ", _RATIOS[model.family.name]
    meanings = []
    if offsets := names(OFFSET):
        link += " + Σδ"
        meanings.append(f"each δ is the angle of one level of {offsets}")
    if slopes := names(SLOPE):
        link += " + 2 arctan(x′β)"
        meanings.append(f"x holds {slopes}")
    sentences = [f"An angle's mean direction was {link}, where {' and '.join(meanings)}."] * bool(meanings)
    if spread := names(SHARPNESS):
        sentences.append(f"Its concentration followed {ratio} = exp(z + w′γ), where w holds {spread}.")
    products = "; an interaction multiplied its two columns" * any(len(t.columns) > 1 for t in design.terms)
    return [
        *sentences,
        f"In the design, {'; '.join(map(_coding, design.columns.values()))}{products}.",
        f"So μ and {model.family.symbol} refer to the reference levels and the means of the other columns.",
    ]


def _effect_priors(design: TermDesign, convention: Convention) -> list[str]:
    sentences = [
        "Each effect had an independent PC prior with no effect as its base model: a coefficient b had the "
        "double-exponential density ∝ exp(−λ|b|)"
        + ", wrapped round the circle for a δ in radians" * bool(design.wraps.any())
        + ", where |b| is the joint length of a cosine's and a sine's" * bool(design.members.sum(0).max() > 1)
        + "."
    ]
    for term in design.terms:
        claim = size_claim(kind_of(term), term.columns, term.prior, convention)
        rate = design.coefficients[design.of_term(term)[0]].rate
        between = span([design.columns[name] for name in term.columns])
        sentences.append(f"A {claim}, {between}, gave λ = {rate:.4g}.")
    return sentences


def curve_sentences(model: Model, convention: Convention) -> tuple[str, str]:
    """The smooth curve's formula, and the prior on its bend."""
    return (
        f"The density f of the {'doubled ' * convention.axial}angles was a smooth curve, log f(x) = κ cos(x − μ) + "
        f"Σ (aₖ cos kx + bₖ sin kx) − log Z, over k = 2 to {HARMONICS}, with aₖ and bₖ independent N(0, σ²sₖ²), "
        "sₖ ∝ 1/k² and Σsₖ² = 1.",
        "The bend σ, the root-mean-square departure of log f from a von Mises, had a PC prior with the von "
        f"Mises as its base model: exponential with rate {model.bend.rate:.4g}, from the statement "
        f"P(σ > {model.bend.u:.4g}) = {model.bend.alpha:.4g}.",
    )


def model_paragraph(model: Model, convention: Convention, sample: Sample | None = None) -> str:
    """The model and every prior in it. A regression's coding and rates need the `sample`."""
    prior, shape = model.prior.expecting(model.expected), model.shape
    angles = "doubled angles" if convention.axial else "angles"
    opening: list[str] | None = None
    coding, more = [], []
    if shape == CURVE:
        formula, bend = curve_sentences(model, convention)
        opening, more = [formula], [bend]
    elif shape.is_mixture:
        background = " and a uniform background" * (shape.components > shape.peaks)
        opposed = ", half a turn apart," * (shape.directions < shape.peaks)
        opening = [
            f"The density of the {angles} was a weighted sum of {shape.peaks} von Mises "
            f"component{'s' * (shape.peaks > 1)}{opposed}{background}.".replace(",.", "."),
            f"The {shape.components} weights had a uniform prior, Dirichlet(1, …, 1).",
            "What follows holds for the mean direction μ and concentration κ of each von Mises component.",
        ]
    elif model.terms and sample:
        design = TermDesign.of(sample, model.terms)
        coding, more = _regression(model, design), _effect_priors(design, convention)
    elif model.terms:
        claims = (size_claim(kind_of(own), own.columns, own.prior, convention) for own in model.terms)
        more = [f"Each effect had a PC prior with no effect as its base model: a {'; a '.join(claims)}."]
    return prior_paragraph(prior, convention, model.between, opening, coding, more)
