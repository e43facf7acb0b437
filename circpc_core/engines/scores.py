"""How well a fit predicts each row of its sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from circpc_core.angles import Floats
from circpc_core.data.dependence import Codes
from circpc_core.data.sample import Sample


def total_and_se(values: Floats, counts: Floats, units: Codes | None = None) -> tuple[float, float]:
    """A sum over observations, and its standard error as the loo package gives it, over any `units` of rows."""
    n, total = float(counts.sum()), float(values @ counts)
    size = n if units is None else np.count_nonzero(np.bincount(units))
    if size < 2 or not math.isfinite(total):
        return total, math.nan
    departures = values - total / n
    squares = (
        departures**2 @ counts if units is None else (np.bincount(units, departures * counts) ** 2).sum()
    )
    return total, math.sqrt(size / (size - 1) * float(squares))


@dataclass(frozen=True, eq=False)
class Scores:
    """Log predictive densities. Unless `is_by_row`, rows with the same angle share one entry."""

    sample: Sample
    loo: Floats
    waic: Floats
    # The variance of the log density, which WAIC takes off.
    penalty: Floats
    # For estimates from draws: each entry's Pareto k, and the Monte Carlo error of the LOO total.
    pareto_k: Floats | None = None
    monte_carlo_se: float = 0.0
    is_by_row: bool = False

    @classmethod
    def joined(cls, sample: Sample, parts: Sequence[tuple[np.ndarray, "Scores"]]) -> "Scores":
        """From the scores of parts of the sample, each after the positions of its rows."""
        values = np.zeros((4, len(sample.angles)))
        for rows, part in parts:
            own = [part.loo, part.waic, part.penalty] + ([] if part.pareto_k is None else [part.pareto_k])
            values[: len(own), rows] = np.array(own)[:, slice(None) if part.is_by_row else part.sample.places]
        is_sampled = any(part.pareto_k is not None for _, part in parts)
        noise = math.hypot(*(part.monte_carlo_se for _, part in parts))
        return cls(sample, values[0], values[1], values[2], values[3] if is_sampled else None, noise, True)

    @cached_property
    def by_row(self) -> "Scores":
        rows = np.arange(len(self.sample.angles))
        return self if self.is_by_row else self.joined(self.sample, [(rows, self)])

    @property
    def counts(self) -> Floats:
        return self.sample.weights if self.is_by_row else self.sample.distinct[1]

    @cached_property
    def _as_reported(self) -> "Scores":
        """With the exposure's own term, which is the same for every model, and by row if rows are in units."""
        if exposure := self.sample.recording.exposure:
            own, term = self.by_row, np.log(exposure.of_rows(self.sample.angles))
            return replace(own, loo=own.loo + term, waic=own.waic + term)
        return self if self.sample.units is None else self.by_row

    @property
    def table(self) -> pd.DataFrame:
        """A row for each of the sample's, with one observation's scores."""
        own, convention = self._as_reported.by_row, self.sample.convention
        angles = {"angle": convention.from_radians(self.sample.angles), "unit": convention.name}
        scores = {"elpd_loo": own.loo, "elpd_waic": own.waic, "pareto_k": own.pareto_k}
        return pd.DataFrame(angles | {"count": own.counts} | scores)

    def minus(self, other: "Scores", score: str) -> tuple[float, float]:
        """The difference in "loo" or "waic", paired row by row, and its standard error over independent units."""
        units = other.sample.units if self.sample.units is None else self.sample.units
        is_paired = self.counts is other.counts and self.is_by_row == other.is_by_row and units is None
        ours, theirs = (self, other) if is_paired else (self.by_row, other.by_row)
        with np.errstate(invalid="ignore"):
            return total_and_se(getattr(ours, score) - getattr(theirs, score), ours.counts, units)

    def count_pareto_k(self, above: float, up_to: float = math.inf) -> int | None:
        k = self.pareto_k
        return None if k is None else int(self.counts[(k > above) & (k <= up_to)].sum())

    @cached_property
    def totals(self) -> dict[str, float]:
        own = self._as_reported
        elpd, elpd_se = total_and_se(own.loo, own.counts, self.sample.units)
        waic, waic_se = total_and_se(own.waic, own.counts, self.sample.units)
        return {
            "elpd_loo": elpd,
            "elpd_loo_se": elpd_se,
            "elpd_loo_mcse": self.monte_carlo_se,
            "p_loo": waic + float(self.penalty @ self.counts) - elpd,
            "looic": -2 * elpd,
            "looic_se": 2 * elpd_se,
            "waic": -2 * waic,
            "waic_se": 2 * waic_se,
        }
