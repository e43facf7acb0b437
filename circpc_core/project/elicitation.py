"""Everything a user has said about their prior, as plain frozen values.

Angles here are degrees of the real circle: a whole turn is 360 in any unit, and nothing is doubled.
So a belief keeps its meaning when the data's unit changes. These fields are also version 1 of the
project file and the link: add to them, with defaults, but never rename or reinterpret one.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from circpc_core.angles import DEGREES, Convention
from circpc_core.errors import InputError, choose
from circpc_core.families import FAMILIES
from circpc_core.priors.direction import DirectionPrior
from circpc_core.priors.judgements import JudgementFit, fit_judgements
from circpc_core.priors.others import OTHER_PRIORS, other_prior
from circpc_core.priors.pc import KEEPS_BOUNDARY, PCPrior, base_named, calibrate
from circpc_core.priors.pool import pool
from circpc_core.priors.prior import Prior
from circpc_core.priors.scales import Statement, check_alpha, scale_named

MOST_EXPERTS = 12
MOST_JUDGEMENTS = 12
LONGEST_NAME = 60
KINDS = ("statement", "experts", *OTHER_PRIORS)
BASE_NAMES = dict.fromkeys(name for family in FAMILIES.values() for name in family.bases)


class Saved:
    """Tells pydantic, which only loading imports, to refuse what it does not know."""

    __pydantic_config__: ClassVar[dict[str, object]] = {"extra": "forbid", "allow_inf_nan": False}


@dataclass(frozen=True)
class Judgement(Saved):
    """P(quantity > u) = alpha. `share` is what the arc holds, on that scale."""

    scale: str = "resultant"
    u: float = 0.5
    alpha: float = 0.5
    share: float = 0.9

    def __post_init__(self) -> None:
        scale_named(self.scale)
        scale_named("arc", self.share)
        check_alpha(self.alpha)

    def statement(self, convention: Convention) -> Statement:
        scale = scale_named(self.scale, self.share)
        return Statement(scale, self.u * (1 + (convention.axial and scale.is_angle)), self.alpha, convention)

    def at(self, shown: float, convention: Convention) -> Self:
        """The judgement with U as typed in the data's unit."""
        return replace(self, u=convention.to_degrees(shown) if scale_named(self.scale).is_angle else shown)

    def shown(self, convention: Convention) -> float:
        """U in the data's unit."""
        return convention.from_degrees(self.u) if scale_named(self.scale).is_angle else self.u


@dataclass(frozen=True)
class Expert(Saved):
    """With no `base`, the one that fits the judgements better is used."""

    name: str
    judgements: tuple[Judgement, ...]
    weight: float = 1.0
    base: str | None = None

    def __post_init__(self) -> None:
        if not 0 < len(self.name.strip()) <= LONGEST_NAME:
            raise InputError(f"An expert needs a name of 1 to {LONGEST_NAME} characters.")
        if not 0 < len(self.judgements) <= MOST_JUDGEMENTS:
            raise InputError(
                f"An expert has from 1 to {MOST_JUDGEMENTS} judgements, not {len(self.judgements)}."
            )
        if not 0 <= self.weight <= 1e6:
            raise InputError(f"An expert's weight must be from 0 to a million, not {self.weight:g}.")
        if self.base is not None:
            choose(BASE_NAMES, self.base, "base")

    def chosen(self, fits: list[JudgementFit]) -> JudgementFit:
        return next((fit for fit in fits if fit.prior.base.name == self.base), fits[0])


@dataclass(frozen=True)
class Expectation(Saved):
    """The mean direction lies in the arc of this whole width about `direction`, with this probability."""

    direction: float
    arc: float
    probability: float = 0.9

    def prior(self, convention: Convention) -> DirectionPrior:
        in_degrees = replace(DEGREES, axial=convention.axial)
        return DirectionPrior.within(self.direction, self.arc, self.probability, in_degrees)


@dataclass(frozen=True)
class Elicitation(Saved):
    """`kind` says which part is the prior in use. The other parts are kept, so that nothing is lost."""

    kind: str = "statement"
    family: str = "von-mises"
    base: str = "uniform"
    boundary: str = "keep"
    judgement: Judgement = Judgement()
    experts: tuple[Expert, ...] = ()
    # Those of a gamma, log-normal or beta prior.
    parameters: tuple[float, float] = (2.0, 0.01)
    expected: Expectation | None = None
    convention: Convention = DEGREES

    def __post_init__(self) -> None:
        choose(dict.fromkeys(KINDS), self.kind, "kind of prior")
        base_named(choose(FAMILIES, self.family, "family"), self.base)
        choose(KEEPS_BOUNDARY, self.boundary, "boundary")
        if len(self.experts) > MOST_EXPERTS:
            raise InputError(f"A pool takes up to {MOST_EXPERTS} experts. Remove one first.")
        if len({expert.name for expert in self.experts}) < len(self.experts):
            raise InputError("Two experts have the same name. Give each their own.")
        if not (
            1e-100 < self.convention.period < 1e100 and abs(self.convention.start) <= self.convention.period
        ):
            raise InputError(f"The unit's period, {self.convention.period:g}, or its start is out of range.")

    @property
    def statement(self) -> Statement:
        return self.judgement.statement(self.convention)

    def stated_prior(self) -> PCPrior:
        """The PC prior of the single statement, whether or not it is the one in use."""
        family = FAMILIES[self.family]
        return calibrate(family, family.bases[self.base], self.statement, KEEPS_BOUNDARY[self.boundary])

    def fits(self, expert: Expert) -> list[JudgementFit]:
        """The expert's fit on each base, the best first."""
        statements = [judgement.statement(self.convention) for judgement in expert.judgements]
        return fit_judgements(statements, self.family, boundary=self.boundary)

    def pooled_prior(self) -> Prior:
        heard = [expert for expert in self.experts if expert.weight]
        if not heard:
            raise InputError("The pool needs an expert with a weight above 0.")
        priors = [expert.chosen(self.fits(expert)).prior for expert in heard]
        return priors[0] if len(heard) == 1 else pool(priors, [expert.weight for expert in heard])

    @property
    def direction(self) -> DirectionPrior:
        return self.expected.prior(self.convention) if self.expected else DirectionPrior()

    def prior(self) -> Prior:
        if self.kind in OTHER_PRIORS:
            return other_prior(self.kind, *self.parameters, self.family).expecting(self.direction)
        chosen = self.pooled_prior() if self.kind == "experts" else self.stated_prior()
        return chosen.expecting(self.direction)

    def checked(self) -> Self:
        """Itself, once it is known that both the statement and the prior in use can be built."""
        self.stated_prior()
        self.prior()
        return self

    def suited_to(self, convention: Convention) -> Self:
        """The same beliefs, about data in this convention."""
        return replace(self, convention=convention)


@dataclass(frozen=True)
class Agreement(Saved):
    """How closely subjects' own directions agree: one statement, on the point-mass base."""

    judgement: Judgement = Judgement()
    boundary: str = "keep"

    def __post_init__(self) -> None:
        choose(KEEPS_BOUNDARY, self.boundary, "boundary")

    def elicitation(self, convention: Convention) -> Elicitation:
        """The same belief in the form that the Prior page and the commands edit."""
        return Elicitation(
            base="point-mass", boundary=self.boundary, judgement=self.judgement, convention=convention
        )

    def prior(self, convention: Convention) -> PCPrior:
        try:
            return self.elicitation(convention).stated_prior()
        except InputError as error:
            raise InputError(f"In the prior between subjects: {error}") from None
