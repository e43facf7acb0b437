"""The one value that says which model is fitted."""

from dataclasses import dataclass, field, replace
from typing import Any

from circpc_core.angles import Floats
from circpc_core.errors import InputError, choose
from circpc_core.families import FAMILIES, VON_MISES, Family
from circpc_core.model.draws import Draws
from circpc_core.model.loss import Loss
from circpc_core.model.shapes import BETWEEN, CONCENTRATION, CURVE, MIXTURES, ONE_MODE, Parameter, Shape
from circpc_core.model.terms import Term
from circpc_core.priors.carrying import carry
from circpc_core.priors.direction import DirectionPrior
from circpc_core.priors.pc import pc_prior
from circpc_core.priors.prior import Prior
from circpc_core.priors.sizes import USUAL_BEND, SizePrior

# The models on offer, by the name that options and project files give them.
MODELS: dict[str, tuple[Family, Shape]] = {name: (family, ONE_MODE) for name, family in FAMILIES.items()} | {
    name: (shape.family, shape) for name, shape in {CURVE.name: CURVE, **MIXTURES}.items() if shape.family
}
TITLES = {name: shape.title.format(family.title) for name, (family, shape) in MODELS.items()}
# Its base is that every subject agrees, and its boundary mass that they have no common direction.
USUAL_BETWEEN = pc_prior(base="point-mass")


@dataclass(frozen=True)
class Model:
    """A shape, with `prior` on each peak and its family, under a loss. `by_group` gives each group its own.

    With a prior `between` subjects, each subject's own direction is von Mises about the common one.
    `bend` is the smooth curve's prior, and `terms` make the model a regression.
    """

    prior: Prior
    shape: Shape = ONE_MODE
    loss: Loss = field(default_factory=Loss)
    by_group: bool = False
    between: Prior | None = None
    bend: SizePrior = USUAL_BEND
    terms: tuple[Term, ...] = ()

    def __post_init__(self) -> None:
        if self.shape.family not in (None, self.family):
            raise InputError(
                f"The {self.shape.title.format('von Mises')} is built on the von Mises, not the {self.family.title}. "
                "State a von Mises prior."
            )
        if self.terms and self.shape != ONE_MODE:
            raise InputError(
                f"Columns can move one peak only, and the {self.shape.title.format(self.family.title)} has no one "
                "direction for them to turn. Fit one mode, or drop the terms."
            )
        if self.between and self.between.family is not VON_MISES:
            raise InputError(
                f"Subjects' own directions are von Mises, not {self.between.family.title}. State a von Mises "
                "prior between subjects."
            )
        if self.shape.is_mixture and self.loss.beta != 1:
            raise InputError(
                "A mixture takes no β-loss, which would discount its lighter part as outliers. Use η alone, "
                "or fit one mode with β."
            )

    @property
    def family(self) -> Family:
        return self.prior.family

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.shape.parameters + (BETWEEN,) * bool(self.between)

    def prior_on(self, parameter: Parameter) -> Prior:
        """That of a concentration, which names its family too."""
        return self.between if parameter == BETWEEN and self.between else self.prior

    @property
    def vanishing(self) -> Parameter:
        """The concentration that is 0 if there is no direction."""
        return BETWEEN if self.between else CONCENTRATION

    @property
    def kind(self) -> str:
        """Models of one kind share their engines."""
        if self.terms:
            return "regression"
        return "curve" if self.shape == CURVE else "mixture" if self.shape.is_mixture else "one mode"

    @property
    def name(self) -> str:
        return self.family.name if self.shape == ONE_MODE else self.shape.name

    @property
    def title(self) -> str:
        return (
            "two-level " * bool(self.between)
            + self.shape.title.format(self.family.title)
            + " regression" * bool(self.terms)
        )

    @property
    def boundary_mass(self) -> float:
        """The prior probability of no direction. A mode with κ = 0 is no mode, so a mixture has none."""
        return self.prior_on(self.vanishing).boundary_mass if self.shape == ONE_MODE else 0.0

    @property
    def expected(self) -> DirectionPrior:
        """With two peaks it is unclear which one an expected direction means, so it is not used."""
        return self.prior.direction if self.shape.peaks == 1 else DirectionPrior()

    def carried_to(self, name: str) -> tuple["Model", str]:
        """Another of `MODELS` under the same statement, and what had to change, if anything."""
        family, shape = choose(MODELS, name, "model")
        prior, note = carry(self.prior, family)
        return replace(self, prior=prior, shape=shape), note

    def draws(self, points: Floats, z_limit: float) -> Draws:
        return Draws(self.family, *self.shape.unpacked(points), z_limit)

    def log_prior(self, draws: Draws, centre: float) -> Floats:
        """Given a direction, as a density of the weight, each z and each free direction."""
        draws = draws.base
        on_z = self.prior.log_density(draws.z[:, : self.shape.peaks]).sum(1)
        on_z += self.between.log_density(draws.of(BETWEEN)) if self.between else 0
        return on_z + self.expected.log_density(draws.mu[:, : self.shape.directions] + centre).sum(1)

    def to_dict(self) -> dict[str, Any]:
        prior = self.prior.to_dict() if self.parameters else None
        between = {"between_prior": self.between.to_dict()} if self.between else {}
        return {"model": self.title, "modes": self.shape.name, "prior": prior, **vars(self.loss)} | between
