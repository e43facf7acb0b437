"""The columns that move a model's mean direction and its concentration, with a prior for each."""

from dataclasses import dataclass

from circpc_core.priors.sizes import USUAL_RATIO, USUAL_TURN, SizePrior

MEAN, SPREAD = "mean", "concentration"
USUAL = {MEAN: USUAL_TURN, SPREAD: USUAL_RATIO}


@dataclass(frozen=True)
class Term:
    """One column, or two that interact, acting on one `part`: the mean direction or the concentration."""

    part: str
    columns: tuple[str, ...]
    prior: SizePrior

    @property
    def name(self) -> str:
        return ":".join(self.columns)
