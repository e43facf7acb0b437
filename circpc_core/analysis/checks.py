"""Posterior predictive checks: would the fitted model have made data like these?"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import kolmogorov

from circpc_core.analysis.fitted import Fitted
from circpc_core.analysis.sectors import Sectors
from circpc_core.angles import TAU, Floats, floats, wrap
from circpc_core.data.sample import Sample
from circpc_core.engines.draws import Draws
from circpc_core.engines.likelihood import Likelihood
from circpc_core.errors import InputError
from circpc_core.special.condense import smoothly

FAILS_BELOW = 0.01
DOUBTFUL_BELOW = 0.05
# A larger sample is checked through a random part of this size, which already shows any misfit that matters.
MOST_CHECKED = 5000
_FEWEST_CHECKED = 3

# Title, then what it means when the observed value is too low and too high.
_STATISTICS = {
    "resultant": (
        "Mean resultant length",
        "The data are more spread out than the model expects.",
        "The data are more concentrated than the model expects.",
    ),
    "second_moment": (
        "Second trigonometric moment",
        "The data are flatter on top than the model, or have two peaks side by side.",
        "The data have a sharper peak and heavier tails than the model, or a second peak opposite the first.",
    ),
    "skewness": ("Skewness", *["The data are more lopsided than the model allows."] * 2),
    "gap": (
        "Largest gap",
        "The data reach farther round the circle than the model expects.",
        "The data leave more of the circle empty than the model expects.",
    ),
}


@dataclass(frozen=True, eq=False)
class Check:
    """`tail_probability` is the chance of a replicate at least this far out, on either side."""

    name: str
    title: str
    tail_probability: float
    # What a failure means.
    fault: str
    observed: float
    replicated: Floats | None = None

    @property
    def outcome(self) -> str:
        p = self.tail_probability
        return "fails" if p < FAILS_BELOW else "borderline" if p < DOUBTFUL_BELOW else "passes"

    @property
    def verdict(self) -> str:
        if self.outcome == "passes":
            return "The model reproduces this feature of the data."
        return self.fault if self.outcome == "fails" else f"A hint only. {self.fault}"

    @property
    def is_high(self) -> bool:
        return self.replicated is None or self.observed > float(np.median(self.replicated))


@dataclass(frozen=True, eq=False)
class Checks:
    fitted: Fitted
    # The angles checked: the whole sample, or a random part of a large one.
    sample: Sample
    checks: dict[str, Check]
    sectors: Sectors
    # The 5% and 95% quantiles of each sector's replicated count.
    band: Floats
    loo_pit: Floats

    @property
    def failed(self) -> list[Check]:
        return [check for check in self.checks.values() if check.outcome == "fails"]

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame.from_dict(self.to_dict()["checks"], orient="index")

    def explain(self) -> str:
        if not self.failed:
            return f"The {self.fitted.title} fails none of the {len(self.checks)} checks."
        names = ", ".join(c.title if c.name == "loo_pit" else c.title.lower() for c in self.failed)
        return f"The {self.fitted.title} fails {len(self.failed)} of the {len(self.checks)} checks: {names}."

    def to_dict(self) -> dict[str, Any]:
        fields = ("title", "observed", "tail_probability", "outcome", "verdict")
        checks = {
            name: {field: getattr(check, field) for field in fields} for name, check in self.checks.items()
        }
        return {"n_checked": self.sample.n, "checks": checks}


def _one_row_each(sample: Sample, rng: np.random.Generator) -> Sample:
    offsets, counts = sample.distinct
    chosen = (
        np.arange(sample.n) if sample.n <= MOST_CHECKED else rng.choice(sample.n, MOST_CHECKED, replace=False)
    )
    angles = offsets[np.searchsorted(np.cumsum(counts), np.sort(chosen), side="right")] + sample.centre
    return Sample(angles % TAU, resolution=sample.resolution, convention=sample.convention)


def _statistics(angles: Floats) -> dict[str, Floats]:
    """For each row. Moments are taken about that row's own mean direction."""
    unit = np.exp(1j * angles)
    first = unit.mean(-1)
    second = (unit * unit).mean(-1) * np.exp(-2j * np.angle(first))
    ordered = np.sort(wrap(angles), axis=-1)
    gap = np.diff(ordered, append=ordered[..., :1] + TAU).max(-1)
    return {"resultant": np.abs(first), "second_moment": second.real, "skewness": second.imag, "gap": gap}


def _upper_tail(observed: float, replicated: Floats) -> float:
    """Ties count half, and the data count as one more replicate, so that the answer is never 0."""
    tied = np.abs(replicated - observed) <= 1e-13
    return float(((replicated > observed) & ~tied).sum() + (tied.sum() + 1) / 2) / (len(replicated) + 1)


def _statistic_check(name: str, observed: float, replicated: Floats) -> Check:
    title, too_low, too_high = _STATISTICS[name]
    above = _upper_tail(observed, replicated)
    return Check(
        name, title, 2 * min(above, 1 - above), too_high if above < 0.5 else too_low, observed, replicated
    )


def _rose_check(observed: Floats, replicated: Floats) -> Check:
    """Freeman and Tukey's distance from the expected counts, which copes with empty sectors."""
    expected = np.sqrt(replicated.mean(0))
    distance, others = (((np.sqrt(counts) - expected) ** 2).sum(-1) for counts in (observed, replicated))
    fault = "Some petals are far from where the model puts them."
    return Check("rose", "Shape of the rose", _upper_tail(distance, others), fault, float(distance), others)


def _loo_pit(
    fitted: Fitted, draws: Draws, observed: Floats, replicates: Floats, rng: np.random.Generator
) -> Floats:
    """Each angle's rank among its replicates, weighted to leave it out. Ties are broken at random."""
    likelihood = Likelihood.of(fitted.sample, draws.family, fitted.eta, fitted.beta)
    log_p = smoothly(lambda x: draws.log_density(x, likelihood.resolution), observed, 1e-3, draws.spikes)
    log_weights = -likelihood.log_factor(log_p, likelihood.penalty_at(draws))
    weights = np.exp(log_weights - log_weights.max(0))
    # Truncating the largest weights bounds the noise that one draw can add.
    weights = np.minimum(weights, weights.mean(0) * math.sqrt(len(draws)))
    difference = wrap(replicates) - observed
    tied = np.abs(difference) < 1e-9 * min(1, TAU * np.ptp(observed) + fitted.sample.resolution)
    below, equal = (weights * ((difference < 0) & ~tied)).sum(0), (weights * tied).sum(0)
    own = weights.mean(0)
    return (below + rng.random(len(observed)) * (equal + own)) / (weights.sum(0) + own)


def _pit_check(pit: Floats) -> Check:
    """Watson's U², which does not depend on where the circle was cut."""
    n = len(pit)
    departures = np.sort(pit) - (np.arange(n) + 0.5) / n
    u2 = float(n * departures.var() + 1 / (12 * n))
    fault = "Angles left out of the fit do not fall where the model predicts."
    return Check("loo_pit", "LOO-PIT", float(kolmogorov(math.pi * math.sqrt(u2))), fault, u2)


def check(fitted: Fitted) -> Checks:
    """Compare the data with replicates from the posterior, rounded as the data were."""
    if fitted.sample.n < _FEWEST_CHECKED:
        raise InputError(
            f"Checking a model takes at least {_FEWEST_CHECKED} angles, and there are {fitted.sample.n}."
        )
    rng = np.random.default_rng(fitted.seed)
    sample, centre = _one_row_each(fitted.sample, rng), fitted.sample.centre
    observed = wrap(sample.angles - centre)
    draws = fitted.draws(1000 if sample.n <= 1000 else 400, rng)
    replicates = draws.simulate(sample.n, rng)
    if step := sample.resolution:
        replicates = observed[0] + step * np.round((wrap(replicates) - observed[0]) / step)

    ours, theirs = _statistics(observed), _statistics(replicates)
    found = [_statistic_check(name, float(ours[name]), theirs[name]) for name in _STATISTICS]
    sectors = Sectors.suiting(sample)
    cells = sectors.index(replicates + centre) + sectors.number * np.arange(len(draws))[:, None]
    counts = np.bincount(cells.ravel(), minlength=len(draws) * sectors.number).reshape(len(draws), -1)
    pit = _loo_pit(fitted, draws, observed, replicates, rng)
    found += [_rose_check(sectors.counts(sample), floats(counts)), _pit_check(pit)]
    return Checks(
        fitted, sample, {c.name: c for c in found}, sectors, np.quantile(counts, [0.05, 0.95], axis=0), pit
    )
