"""Comparing fits of one sample by LOO, WAIC and evidence."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from circpc_core.analysis import words
from circpc_core.analysis.fit import DEFAULT_SAMPLING, DEFAULT_SEED, Fit, fit_each
from circpc_core.analysis.fitted import Parametric, Scored
from circpc_core.data.sample import Sample
from circpc_core.engines.pointwise import total_and_se
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.stan.diagnostics import PARETO_LIMIT
from circpc_core.engines.stan.run import Sampling
from circpc_core.errors import InputError
from circpc_core.priors.prior import Prior

# The usual rule of thumb for LOO: smaller differences say little, whatever their SE.
MATERIAL_ELPD = 4.0


@dataclass(frozen=True)
class Difference:
    """A model's score minus the best model's, paired angle by angle."""

    elpd_diff: float
    elpd_diff_se: float
    elpd_diff_mcse: float
    waic_diff: float
    waic_diff_se: float

    @property
    def is_noise(self) -> bool:
        # Three standard errors, since the best of several noisy scores is partly the luckiest.
        return abs(self.elpd_diff) < 3 * self.elpd_diff_mcse

    @property
    def is_clear(self) -> bool:
        return abs(self.elpd_diff) >= max(MATERIAL_ELPD, 2 * self.elpd_diff_se)

    @property
    def verdict(self) -> str:
        if not math.isfinite(self.elpd_diff):
            return "undefined"
        if self.is_noise:
            return "within Monte Carlo noise"
        if abs(self.elpd_diff) < MATERIAL_ELPD:
            return "too small to matter"
        return "clearly worse" if self.is_clear else "worse, but within 2 SE"


def paired_difference(ours: np.ndarray, best: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    with np.errstate(invalid="ignore"):
        return total_and_se(ours - best, counts)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Fits of one sample, in the order given."""

    fits: Sequence[Scored]
    # What was changed or left out to make the comparison.
    notes: tuple[str, ...] = ()

    def _best_by(self, score: str) -> Scored:
        totals = [getattr(fit.scores, score) @ fit.scores.counts for fit in self.fits]
        return self.fits[int(np.argmax(np.nan_to_num(totals, nan=-np.inf)))]

    @cached_property
    def best(self) -> Scored:
        return self._best_by("loo")

    @cached_property
    def differences(self) -> list[Difference]:
        best, best_waic, found = self.best.scores, self._best_by("waic").scores.waic, []
        for scores in (fit.scores for fit in self.fits):
            waic, waic_se = paired_difference(scores.waic, best_waic, best.counts)
            noise = 0.0 if scores is best else math.hypot(scores.monte_carlo_se, best.monte_carlo_se)
            loo, loo_se = paired_difference(scores.loo, best.loo, best.counts)
            found.append(Difference(loo, loo_se, noise, 0.0 - 2 * waic, 2 * waic_se))
        return found

    @cached_property
    def table(self) -> pd.DataFrame:
        rows = [
            {"model": fit.title, "prior": fit.prior_label}
            | fit.scores.to_dict()
            | asdict(difference)
            | {
                "log_evidence": fit.log_evidence,
                "pareto_k_bad": fit.scores.count_pareto_k(PARETO_LIMIT, 1),
                "pareto_k_very_bad": fit.scores.count_pareto_k(1),
                "verdict": "best" if fit is self.best else difference.verdict,
            }
            for fit, difference in zip(self.fits, self.differences, strict=True)
        ]
        return pd.DataFrame(rows)

    @cached_property
    def posteriors(self) -> pd.DataFrame:
        """A row of posterior summaries for each single-mode fit, in the data's unit."""
        return pd.DataFrame(
            {"model": fit.title, "prior": fit.prior_label}
            | {f"direction_{k}": v for k, v in fit.posterior.direction.to_dict(fit.sample.convention).items()}
            | {f"concentration_{k}": v for k, v in asdict(fit.posterior.concentration).items()}
            | {"boundary_probability": fit.posterior.boundary_probability}
            for fit in self.fits
            if isinstance(fit, Fit)
        )

    @property
    def _titles_differ(self) -> bool:
        return len({fit.title for fit in self.fits}) == len(self.fits)

    def _name(self, fit: Scored) -> str:
        return f"The {fit.title}" + ("" if self._titles_differ else f" ({fit.prior_label})")

    @property
    def sampling_warnings(self) -> list[str]:
        sampled = [fit for fit in self.fits if isinstance(fit, Parametric) and fit.engine == "stan"]
        return [f"{self._name(fit)}: {warning}" for fit in sampled for warning in fit.sampling_warnings]

    def explain_posteriors(self) -> str:
        """Whether the choice among priors of one family matters for the concentration."""
        fits = [fit for fit in self.fits if isinstance(fit, Fit)]
        found = [fit.posterior.concentration for fit in fits]
        low, high = min(c.q50 for c in found), max(c.q50 for c in found)
        width = float(np.median([c.q95 - c.q05 for c in found]))
        with np.errstate(invalid="ignore"):
            ends = max(np.ptp([c.q05 for c in found]), np.ptp([c.q95 for c in found]), high - low)
        least, most = (words.number(median, width) for median in (low, high))
        reach = f"the median of {fits[0].prior.family.symbol} runs from {least} to {most}"
        if ends <= 0.15 * width:
            return f"The prior hardly matters: {reach}, and its interval barely moves."
        return f"The prior matters here: {reach}, and its interval moves by up to {words.number(ends)}."

    def explain(self) -> str:
        """Whether the choice matters for prediction."""
        others = [d for fit, d in zip(self.fits, self.differences, strict=True) if fit is not self.best]
        if not others:
            return "There is only one fit, so nothing to compare."
        if not all(math.isfinite(d.elpd_diff) for d in others):
            return (
                "LOO is undefined for some of these fits, so they cannot all be ranked. "
                + self.best.label
                + " leads the rest."
            )
        gap = f"{max(-d.elpd_diff for d in others):.2g}"
        if all(d.is_noise for d in others):
            return (
                f"They predict equally well: the largest ELPD difference, {gap}, is within Monte Carlo noise."
            )
        if all(-d.elpd_diff < MATERIAL_ELPD for d in others):
            noise = (
                " Some of the differences are only Monte Carlo noise."
                if any(d.is_noise for d in others)
                else ""
            )
            return (
                f"They predict equally well: the largest ELPD difference, {gap}, is too small to matter "
                f"(under {MATERIAL_ELPD:g}).{noise}"
            )
        name = self._name(self.best)
        pairs = zip(self.fits, self.differences, strict=True)
        if close := [fit for fit, d in pairs if fit is not self.best and not d.is_clear]:
            rivals = " and ".join(f"the {fit.title}" for fit in close)
            rivals = (
                rivals
                if self._titles_differ and len(close) <= 2
                else f"{len(close)} of the other {len(others)}"
            )
            return f"{name} predicts best, though {rivals} cannot be told from it."
        nearest = max(others, key=lambda d: d.elpd_diff)
        return (
            f"{name} predicts clearly best: the next is {words.fixed(-nearest.elpd_diff, 1)} behind in ELPD "
            f"(SE {words.fixed(nearest.elpd_diff_se, 1)})."
        )

    def to_dict(self) -> dict[str, Any]:
        models = [fit.to_dict() | asdict(d) for fit, d in zip(self.fits, self.differences, strict=True)]
        return {
            "models": models,
            "best": self.fits.index(self.best),
            "verdict": self.explain(),
            "notes": self.notes,
        }


def compare(
    data: Sample | ArrayLike,
    priors: Sequence[Prior],
    engine: str = "stan",
    seed: int = DEFAULT_SEED,
    *,
    sampling: Sampling = DEFAULT_SAMPLING,
    progress: Progress = silent,
) -> Comparison:
    """Fit each prior, with its own family, and compare the fits."""
    if isinstance(priors, Prior) or not priors:
        raise InputError("compare() takes a list of one or more priors.")
    return Comparison(fit_each(data, priors, engine, seed, sampling=sampling, progress=progress))
