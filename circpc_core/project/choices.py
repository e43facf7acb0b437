"""The choices of an analysis beyond its prior. They are fields of the project file: never rename or reinterpret one."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from circpc_core.analysis.inputs import Settings
from circpc_core.errors import choose
from circpc_core.generalised.calibration import TARGETS
from circpc_core.generalised.splits import SHARE
from circpc_core.generalised.two_sources.example import OFFSET_LIMIT
from circpc_core.generalised.two_sources.stages import METHODS, offset_prior
from circpc_core.model.loss import Loss
from circpc_core.model.model import MODELS
from circpc_core.priors.direction import DirectionPrior
from circpc_core.project.elicitation import Saved


@dataclass(frozen=True)
class ModelChoices(Saved):
    """With no `name`, the model is the prior's own family."""

    name: str | None = None
    eta: float = 1.0
    beta: float = 1.0
    pooled: bool = False

    def __post_init__(self) -> None:
        choose(MODELS, self.name or "von-mises", "model")
        Loss(self.eta, self.beta)

    @property
    def loss(self) -> Loss:
        return Loss(self.eta, self.beta)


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
