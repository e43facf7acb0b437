"""Risk ratios: how much better one value of the hyperparameters predicts test data than another."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from circpc_core.angles import Floats
from circpc_core.special.sums import log_sum_exp


@dataclass(frozen=True, eq=False)
class RiskRatio:
    """The log of the predictive ratio on each test set. Above 0, the estimate beats the reference."""

    log_ratios: Floats

    @property
    def log_ratio(self) -> float:
        """The log of the mean ratio. One lucky test set can carry it, so read it beside `mean_log`."""
        return float(log_sum_exp(self.log_ratios)) - math.log(len(self.log_ratios))

    @property
    def ratio(self) -> float:
        return math.exp(self.log_ratio) if self.log_ratio < 700 else math.inf

    @property
    def mean_log(self) -> float:
        return float(self.log_ratios.mean())


def risk_ratios(
    test_score: Callable[..., Floats],
    estimate: Mapping[str, float],
    references: Mapping[str, Mapping[str, float]] | None = None,
) -> dict[str, RiskRatio]:
    """The estimate against each reference: by default "bayes" (all at 1) and "cut" (the first at 0).

    `test_score` is a surface that scores test data under the fit to training and held-out data together, with
    a last axis of test sets if there are several. A product score gives the ratio for prediction, and a
    pooled score the mean intrinsic Bayes factor.
    """
    if references is None:
        bayes = dict.fromkeys(estimate, 1.0)
        references = {"bayes": bayes, "cut": bayes | {next(iter(estimate)): 0.0}}

    def scores(point: Mapping[str, float]) -> Floats:
        return np.ravel(test_score(*(np.array([point[name]], float) for name in estimate)))

    own = scores(estimate)
    return {label: RiskRatio(own - scores(point)) for label, point in references.items()}
