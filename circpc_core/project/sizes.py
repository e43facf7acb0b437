"""What a user has said about the smooth curve's bend and about effects. These are fields of the project file."""

import math
from dataclasses import dataclass, replace
from typing import Self

from circpc_core.angles import Convention
from circpc_core.model.terms import MEAN, SPREAD
from circpc_core.priors.sizes import (
    USUAL_BEND,
    USUAL_RATIO,
    USUAL_TURN,
    Kind,
    SizePrior,
    bend_prior,
    ratio_prior,
    turn_prior,
)
from circpc_core.project.elicitation import Saved

Columns = tuple[str, ...]
KINDS: dict[str, Kind] = {MEAN: "turn", SPREAD: "ratio"}


@dataclass(frozen=True)
class Size(Saved):
    """P(size > u) = alpha. A turn is in degrees of the real circle. With no `term`, it is for all of its kind."""

    kind: Kind
    u: float
    alpha: float = 0.5
    term: Columns = ()

    def __post_init__(self) -> None:
        (ratio_prior if self.kind == "ratio" else bend_prior)(self.u, self.alpha)

    @classmethod
    def usual(cls, kind: Kind, convention: Convention) -> Self:
        turn = math.degrees(USUAL_TURN.u) / (1 + convention.axial)
        return cls(kind, {"bend": USUAL_BEND.u, "turn": turn, "ratio": math.exp(USUAL_RATIO.u)}[kind])

    def is_about(self, kind: Kind, term: Columns) -> bool:
        return self.kind == kind and sorted(self.term) == sorted(term)

    def shown(self, convention: Convention) -> float:
        """U in the data's unit."""
        return convention.from_degrees(self.u) if self.kind == "turn" else self.u

    def at(self, shown: float, convention: Convention) -> Self:
        """The statement with U as typed in the data's unit."""
        if self.kind != "turn":
            return replace(self, u=shown)
        turn_prior(shown).written_in(convention)
        return replace(self, u=convention.to_degrees(shown))

    def prior(self, convention: Convention) -> SizePrior:
        if self.kind == "turn":
            turn_prior(self.shown(convention)).written_in(convention)
            return SizePrior(math.radians(self.u) * (1 + convention.axial), self.alpha)
        return (ratio_prior if self.kind == "ratio" else bend_prior)(self.u, self.alpha)
