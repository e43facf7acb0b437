"""What any fitted model offers to comparison, checks, figures and the report."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd

from circpc_core.angles import Floats, wrap
from circpc_core.data.sample import Sample
from circpc_core.engines.draws import Draws
from circpc_core.engines.likelihood import working_resolution
from circpc_core.engines.pointwise import Scores
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.stan.build import stan_version
from circpc_core.priors.prior import Prior
from circpc_core.special.condense import smoothly

# 4,000 draws at this many angles take 64 MB.
_MOST_POINTWISE = 2000


class Scored(ABC):
    """A model that can be ranked against others of the same angles."""

    # The model's name, and its prior's.
    title: str
    prior_label: str = ""

    @property
    def label(self) -> str:
        return f"{self.title}: {self.prior_label}" if self.prior_label else self.title

    @property
    @abstractmethod
    def scores(self) -> Scores: ...

    @property
    @abstractmethod
    def log_evidence(self) -> float: ...

    def to_dict(self) -> dict[str, Any]:
        return {"model": self.title, **self.scores.to_dict(), "log_evidence": self.log_evidence}


class Fitted(Scored):
    """A model of one sample. It carries the inputs and the seed that made it."""

    sample: Sample
    engine: str
    seed: int
    # The likelihood's power: 1 for ordinary Bayes.
    eta: float = 1.0
    beta: float = 1.0

    @abstractmethod
    def draws(self, size: int | None, rng: np.random.Generator) -> Draws:
        """That many draws of the whole posterior, or with None the engine's own set, chain by chain."""

    @abstractmethod
    def predictive(self, angles: Floats) -> Floats:
        """The density of a new angle, per radian of the model's circle."""

    @property
    def warnings(self) -> list[str]:
        return []

    def to_dict(self) -> dict[str, Any]:
        """The fields of `circpc fit --json`."""
        inputs = {"data": self.sample.to_dict(), "engine": self.engine, "seed": self.seed}
        return inputs | super().to_dict() | {"warnings": self.warnings}


class Parametric(Fitted):
    """A fitted model with parameters to report."""

    prior: Prior

    @property
    def is_ordinary(self) -> bool:
        """Whether this is plain Bayes, and not a generalised posterior."""
        return self.eta == 1 and self.beta == 1

    @abstractmethod
    def tempered(self, eta: float, progress: Progress = silent) -> Self:
        """The same model with its likelihood to this power, by the quickest engine."""

    @abstractmethod
    def explain(self) -> str:
        """What the fit means, in two or three sentences."""

    @abstractmethod
    def summary(self) -> pd.DataFrame:
        """Means and 90% intervals. A direction is in the data's unit, and its arc runs from q05 round to q95."""

    @property
    @abstractmethod
    def diagnostics(self) -> dict[str, Any]: ...

    @property
    @abstractmethod
    def sampling_warnings(self) -> list[str]:
        """The part of `warnings` that is about Stan's draws."""

    @property
    def toolchain(self) -> dict[str, str]:
        """The version of Stan that made the draws."""
        return {"Stan": stan_version()} if self.engine == "stan" else {}

    def _summary_table(self, rows: dict[str, dict[str, float]]) -> pd.DataFrame:
        table = pd.DataFrame(
            list(rows.values()), index=list(rows), columns=["mean", "sd", "q05", "q50", "q95"]
        )
        return table.join(pd.DataFrame(self.diagnostics.get("parameters", {})).T)

    @abstractmethod
    def chains(self) -> dict[str, Floats]:
        """Each parameter's draws, shaped (chain, draw), and from Stan also `diverging`."""

    def draws_table(self) -> pd.DataFrame:
        chains = self.chains()
        chain, draw = np.indices(next(iter(chains.values())).shape) + 1
        return pd.DataFrame(
            {name: v.ravel() for name, v in ({"chain": chain, "draw": draw} | chains).items()}
        )

    def to_arviz(self) -> Any:
        """An xarray DataTree for ArviZ, with `log_likelihood` while that stays a modest size."""
        from arviz_base import from_dict

        posterior, sample = self.chains(), self.sample
        shape = next(iter(posterior.values())).shape
        diverging = posterior.pop("diverging", np.zeros(shape, bool))
        groups = {"posterior": posterior, "sample_stats": {"diverging": diverging}}
        if sample.n <= _MOST_POINTWISE:
            angles = (
                sample.angles
                if sample.counts is None
                else np.repeat(sample.angles, sample.counts.astype(int))
            )
            draws = self.draws(None, np.random.default_rng(self.seed))
            offsets, width = wrap(angles - sample.centre), working_resolution(sample)
            log_p = smoothly(lambda x: draws.log_density(x, width), offsets, 1e-8, draws.spikes)
            groups["observed_data"] = {"angle": sample.convention.from_radians(angles)}
            groups["log_likelihood"] = {"angle": log_p.reshape(*shape, -1)}
        return from_dict(groups, dims={"angle": ["observation"]})
