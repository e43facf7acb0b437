"""How much better one fit predicts held-out angles than another, and whether that is more than noise."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from circpc_core.angles import TAU, Floats
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.scores import total_and_se
from circpc_core.generalised.splits import Split

# The best of many fits gains about a nat on the angles that chose it, even when the model is right.
_LEAST_GAIN = 2.0


def by_unit(likelihood: Likelihood, values: Floats) -> tuple[Floats, Floats]:
    """Values at the likelihood's stand-ins, totalled for each independent unit, and how often each total occurs."""
    sample, (offsets, counts) = likelihood.sample, likelihood.stand_ins
    if sample.units is None:
        return values, counts
    rows = np.interp(sample.distinct[0], offsets, values, period=TAU)[sample.places]
    totals = np.asarray(np.bincount(sample.units, rows * sample.weights), float)
    return totals, np.ones(len(totals))


@dataclass(frozen=True)
class Gain:
    """In nats, with its standard error over independent `units`. Each angle is `worth` that share of one."""

    total: float
    se: float
    units: float
    worth: float

    @classmethod
    def over(cls, split: Split, total: float, parts: Floats, counts: Floats, worth: float) -> "Gain":
        """`parts` are what each held-out unit adds to the total. The fitted angles are as noisy, and add theirs."""
        variance = total_and_se(parts, counts)[1] ** 2 * (1 + split.held_out.n / split.training.n)
        # A random split of a series leaves no blocks to take the noise over.
        variance /= worth if split.held_out.units is None else 1
        return cls(total, math.sqrt(variance), float(counts.sum()), worth)

    @classmethod
    def joined(cls, gains: Iterable["Gain"]) -> "Gain":
        totals, ses, units, worths = zip(*(vars(gain).values() for gain in gains), strict=True)
        return cls(sum(totals), math.hypot(*ses), sum(units), min(worths))

    @property
    def needed(self) -> float:
        """The least gain that is clear of the noise. One unit alone shows no noise to be clear of."""
        noise = float(stdtrit(self.units - 1, 0.975)) * self.se if self.units > 1.5 else math.inf
        return max(noise, _LEAST_GAIN / self.worth)

    @property
    def is_clear(self) -> bool:
        return bool(self.total > self.needed)

    def to_dict(self) -> dict[str, Any]:
        return {"total": self.total, "se": self.se, "needed": self.needed, "clear": self.is_clear}
