"""The choices of an analysis beyond its prior. They are fields of the project file: never rename or reinterpret one."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from circpc_core.analysis.inputs import Settings
from circpc_core.angles import Convention
from circpc_core.errors import InputError, choose
from circpc_core.generalised.calibration import TARGETS
from circpc_core.generalised.splits import SHARE
from circpc_core.generalised.two_sources.example import OFFSET_LIMIT
from circpc_core.generalised.two_sources.stages import METHODS, offset_prior
from circpc_core.model.loss import Loss
from circpc_core.model.model import MODELS
from circpc_core.model.shapes import ONE_MODE
from circpc_core.model.terms import MEAN, SPREAD, Term
from circpc_core.priors.direction import DirectionPrior
from circpc_core.priors.sizes import Kind
from circpc_core.project.elicitation import Saved
from circpc_core.project.sizes import KINDS, Columns, Size


@dataclass(frozen=True)
class ModelChoices(Saved):
    """With no `name`, the model is the prior's own family.

    `mean` and `concentration` hold terms, each one column or two that interact. `sizes` are the priors that were
    stated for them and for the curve's bend. One that the model has no use for is kept, so that nothing is lost.
    """

    name: str | None = None
    eta: float = 1.0
    beta: float = 1.0
    pooled: bool = False
    mean: tuple[Columns, ...] = ()
    concentration: tuple[Columns, ...] = ()
    sizes: tuple[Size, ...] = ()

    def __post_init__(self) -> None:
        choose(MODELS, self.name or "von-mises", "model")
        Loss(self.eta, self.beta)
        if any(len(term) not in (1, 2) for term in self.mean + self.concentration):
            raise InputError("A term is one column, or two that interact.")

    @property
    def loss(self) -> Loss:
        return Loss(self.eta, self.beta)

    @property
    def used_terms(self) -> list[tuple[str, Columns]]:
        """Each term's part and columns. A mixture and the curve take none."""
        if self.name and MODELS[self.name][1] != ONE_MODE:
            return []
        return [(MEAN, own) for own in self.mean] + [(SPREAD, own) for own in self.concentration]

    def stated(self, kind: Kind, term: Columns = ()) -> Size | None:
        return next((size for size in self.sizes if size.is_about(kind, term)), None)

    def size(self, kind: Kind, term: Columns, convention: Convention) -> Size:
        """The term's own statement, or else that for all of its kind, or else the usual one."""
        found = self.stated(kind, term) or self.stated(kind) or Size.usual(kind, convention)
        return replace(found, term=term)

    def forgetting(self, kind: Kind, term: Columns) -> Self:
        return replace(self, sizes=tuple(size for size in self.sizes if not size.is_about(kind, term)))

    def stating(self, size: Size) -> Self:
        return replace(self, sizes=(*self.forgetting(size.kind, size.term).sizes, size))

    def term(self, part: str, columns: Columns, convention: Convention) -> Term:
        """With the prior that was stated for it."""
        return Term(part, columns, self.size(KINDS[part], columns, convention).prior(convention))


@dataclass(frozen=True)
class SettingChoices(Saved):
    engine: str | None = None
    seed: int = Settings.seed
    level: float = Settings.level

    def __post_init__(self) -> None:
        self.settings()

    def settings(self) -> Settings:
        return Settings(self.engine or "exact", self.seed, level=self.level)


@dataclass(frozen=True)
class ActivityChoices(Saved):
    """The two groups whose curves are drawn, the middle of the picture, and the clock hours of day."""

    pair: tuple[str, ...] = ()
    centre: Literal["noon", "midnight"] = "noon"
    day: tuple[float, ...] = ()

    def keywords(self, labels: Collection[str] = ()) -> dict[str, Any]:
        """Those of `activity`, less the defaults and a pair that is not among these groups."""
        pair = self.pair if len(self.pair) == 2 and all(own in labels for own in self.pair) else ()
        found = {"pair": pair, "centre": self.centre != "noon" and self.centre, "day": self.day}
        return {name: value for name, value in found.items() if value}


@dataclass(frozen=True)
class RateChoices(Saved):
    """With no `hold_out`, the split suits the data. With no `group`, the first is trusted."""

    learn: Literal["eta", "beta", "both"] = "eta"
    hold_out: Literal["random", "blocks", "group", "file"] | None = None
    group: str | None = None
    share: float = SHARE
    target: str | None = None
    hyperprior: Literal["uniform", "exponential"] = "uniform"

    def __post_init__(self) -> None:
        choose(TARGETS, self.target or "product", "target")
        if not 0.05 <= self.share <= 0.8:
            raise ValueError("the share to hold out must be from 0.05 to 0.8")

    def keywords(self) -> dict[str, Any]:
        """Those of `learn_rate` that need no data, less the defaults."""
        found = {
            "loss": None if self.learn == "eta" else "beta",
            "eta": 1.0 if self.learn == "beta" else None,
            "split": self.hold_out if self.hold_out in ("random", "blocks") else None,
            "share": None if self.share == SHARE else self.share,
            "target": self.target,
            "hyperprior": None if self.hyperprior == "uniform" else self.hyperprior,
        }
        return {name: value for name, value in found.items() if value is not None}


@dataclass(frozen=True)
class SourceChoices(Saved):
    """`trusted` and `suspect` label groups, by default the first two. A `rate` or `beta` of None is learned."""

    kind: Literal["files", "groups", "example"] | None = None
    trusted: str | None = None
    suspect: str | None = None
    offset_kappa: float | None = None
    method: str = "eta"
    rate: float | None = None
    beta: float | None = None
    target: str | None = None

    def __post_init__(self) -> None:
        choose(METHODS, self.method, "method")
        choose(TARGETS, self.target or "product", "target")
        offset_prior(self.offset_kappa or 0.0)
        if not (0 <= (self.rate or 0) <= 1 and 1 / 3 <= (self.beta or 1) <= 4):
            raise ValueError("the rate must be from 0 to 1, and beta from 1/3 to 4")

    def keywords(self) -> dict[str, Any]:
        """Those of `two_sources`, less the defaults."""
        usual = DirectionPrior.within(0, 2 * math.radians(OFFSET_LIMIT if self.kind == "example" else 15))
        found = {
            "offset_kappa": usual.kappa if self.offset_kappa is None else self.offset_kappa,
            "method": None if self.method == "eta" else self.method,
            "gamma" if self.method == "gamma" else "eta": self.rate,
            "beta": self.beta if self.method == "eta-beta" else None,
            "target": self.target,
        }
        return {name: value for name, value in found.items() if value is not None}
