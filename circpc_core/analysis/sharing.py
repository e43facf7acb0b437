"""Ways for groups to share parameters, scored on the same rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from circpc_core.analysis.inputs import Inputs
from circpc_core.analysis.ranking import Ranking
from circpc_core.data.sample import Sample
from circpc_core.engines.choice import posteriors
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


@dataclass(frozen=True, eq=False)
class Sharing(Ranking[Arrangement]):
    """Everything shared comes first. `differ` is the evidence's verdict, which prediction need not follow."""

    differ: bool = False

    def explain(self) -> str:
        shared = self.differences[0]
        if not math.isfinite(shared.elpd_diff) or (self.differ and shared.is_clear):
            return super().explain()
        one = "angle" if self.best.scores.sample.subjects is None else "subject"
        if self.differ:
            return (
                f"The groups differ, but keeping them all apart does not clearly improve the prediction of a new "
                f"{one}. That takes differences that are large beside the scatter from one {one} to the next."
            )
        if shared.is_clear:
            return (
                f"{self.name_of(self.best)} predicts a new {one} better than one with everything shared. That "
                "hints at a difference, which the evidence above is too weak to establish."
            )
        return f"Keeping the groups apart does not clearly improve the prediction of a new {one}."


def _pooled(whole: Sample, separate: Sequence[Posterior], inputs: Inputs, progress: Progress) -> Posterior:
    """At the groups' mean rate, since differences between the groups would pass for dependence in the whole."""
    model, how = separate[0].model, inputs.settings
    if len(set(rates := [own.model.loss.eta for own in separate])) > 1:
        eta = float(np.average(rates, weights=[own.sample.n for own in separate]))
        model = replace(model, loss=replace(model.loss, eta=eta))
    if model.between:
        # The separate fits give a subject a direction of its own in each group, so this one must too.
        whole = replace(whole, subjects=pd.Categorical(whole.cells))
    return posteriors(whole, [model], "quick", how.seed, how.sampling, progress)[0]


def arrangements(inputs: Inputs, groups: Mapping[str, Posterior], progress: Progress) -> list[Arrangement]:
    """Everything shared and nothing shared. One mode under its likelihood can also share one parameter alone.

    A log evidence is NaN where it could not be set against the others.
    """
    whole, separate = inputs.sample.of_groups(list(groups)), list(groups.values())
    rows, pooled = [whole.group_rows[label] for label in groups], _pooled(whole, separate, inputs, progress)
    model, parts = pooled.model, [own.likelihood for own in separate]
    is_paired = whole.subjects is not None and len(whole.subjects.unique()) < len(pd.unique(whole.cells))
    has_evidence = not is_paired and all(own.model.loss == model.loss for own in separate)

    def joined(title: str, log_evidence: float, scores: Sequence[Scores]) -> Arrangement:
        places = rows if len(scores) > 1 else [np.arange(len(whole.angles))]
        each = list(zip(places, scores, strict=True))
        return Arrangement(title, log_evidence if has_evidence else math.nan, Scores.joined(whole, each))

    partly = [
        joined(f"separate {own}s", *fit_sharing(shared, pooled.likelihood, parts, model.prior, progress))
        for own, shared in (("direction", "concentration"), ("concentration", "direction"))
        if supports(model) and model.loss.beta == 1 and not model.between
    ]
    apart = sum(own.evidence.log_evidence for own in separate), [own.scores for own in separate]
    return [
        joined("everything shared", pooled.evidence.log_evidence, [pooled.scores]),
        *partly,
        joined("both separate" if partly else "everything separate", *apart),
    ]
