"""Ways for groups to share parameters, scored on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from circpc_core.engines.posterior import Posterior
from circpc_core.engines.progress import Progress
from circpc_core.engines.quadrature.posterior import supports
from circpc_core.engines.quadrature.shared import fit_sharing
from circpc_core.engines.scores import Scores


@dataclass(frozen=True, eq=False)
class Arrangement:
    title: str
    log_evidence: float
    scores: Scores

    @property
    def traits(self) -> tuple[str, ...]:
        return (f"model with {self.title}", "")

    def to_dict(self) -> dict[str, Any]:
        return {"model": self.traits[0], **self.scores.totals, "log_evidence": self.log_evidence}


def arrangements(
    pooled: Posterior, separate: Sequence[Posterior], rows: Sequence[np.ndarray], progress: Progress
) -> list[Arrangement]:
    """Everything shared and nothing shared. One mode under its likelihood can also share one parameter alone."""

    def joined(title: str, log_evidence: float, scores: Sequence[Scores]) -> Arrangement:
        each = list(zip(rows, scores, strict=True))
        return Arrangement(title, log_evidence, Scores.joined(pooled.sample, each))

    model, parts = pooled.model, [own.likelihood for own in separate]
    partly = [
        joined(f"separate {own}s", *fit_sharing(shared, pooled.likelihood, parts, model.prior, progress))
        for own, shared in (("direction", "concentration"), ("concentration", "direction"))
        if supports(model) and model.loss.beta == 1
    ]
    apart = sum(own.evidence.log_evidence for own in separate), [own.scores for own in separate]
    return [
        Arrangement("everything shared", pooled.evidence.log_evidence, pooled.scores),
        *partly,
        joined("both separate" if partly else "everything separate", *apart),
    ]
