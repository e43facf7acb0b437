"""Ranking models of the same rows by LOO, WAIC and evidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from circpc_core.analysis import words
from circpc_core.data.dependence import count_of
from circpc_core.data.sample import Sample
from circpc_core.engines.scores import Scores
from circpc_core.special.pareto import PARETO_LIMIT


class Scored(Protocol):
    @property
    def traits(self) -> tuple[str, ...]:
        """The model's title, its prior's label, and whatever else may tell it from its rivals."""

    @property
    def scores(self) -> Scores: ...

    @property
    def log_evidence(self) -> float: ...

    def to_dict(self) -> dict[str, Any]: ...


S = TypeVar("S", bound=Scored)

# The usual rule of thumb for LOO: smaller differences say little, whatever their SE.
MATERIAL_ELPD = 4.0


def clear_at_se(sample: Sample) -> float:
    """How many standard errors make a difference clear: 2, or Student's equivalent if the units are few."""
    return 2.0 if sample.units is None else float(stdtrit(max(count_of(sample.units) - 1, 1), ndtr(2)))


@dataclass(frozen=True)
class Difference:
    """A model's score minus the best model's, paired row by row, with standard errors over independent units."""

    elpd_diff: float
    elpd_diff_se: float
    elpd_diff_mcse: float
    waic_diff: float
    waic_diff_se: float
    clear_at_se: float = 2.0

    @property
    def is_noise(self) -> bool:
        # Three standard errors, since the best of several noisy scores is partly the luckiest.
        return abs(self.elpd_diff) < 3 * self.elpd_diff_mcse

    @property
    def is_clear(self) -> bool:
        return abs(self.elpd_diff) >= max(MATERIAL_ELPD, self.clear_at_se * self.elpd_diff_se)

    @property
    def verdict(self) -> str:
        if not math.isfinite(self.elpd_diff):
            return "undefined"
        if self.is_noise:
            return "within Monte Carlo noise"
        if abs(self.elpd_diff) < MATERIAL_ELPD:
            return "too small to matter"
        return "clearly worse" if self.is_clear else f"worse, but within {self.clear_at_se:.2g} SE"


@dataclass(frozen=True, eq=False)
class Ranking(Generic[S]):
    """Models in the order given. `notes` say what was changed or left out to rank them."""

    fits: Sequence[S]
    notes: tuple[str, ...] = ()

    def _best_by(self, total: str, sign: int) -> S:
        totals = [sign * fit.scores.totals[total] for fit in self.fits]
        return self.fits[int(np.argmax(np.nan_to_num(totals, nan=-np.inf)))]

    @cached_property
    def best(self) -> S:
        return self._best_by("elpd_loo", 1)

    @cached_property
    def differences(self) -> list[Difference]:
        best, best_waic, found = self.best.scores, self._best_by("waic", -1).scores, []
        clear_at = clear_at_se(best.sample)
        for scores in (fit.scores for fit in self.fits):
            waic, waic_se = scores.minus(best_waic, "waic")
            noise = 0.0 if scores is best else math.hypot(scores.monte_carlo_se, best.monte_carlo_se)
            found.append(Difference(*scores.minus(best, "loo"), noise, 0.0 - 2 * waic, 2 * waic_se, clear_at))
        return found

    @property
    def evidences(self) -> list[float]:
        return [fit.log_evidence for fit in self.fits]

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"model": fit.traits[0], "prior": fit.traits[1], "name": name}
            | fit.scores.totals
            | vars(difference)
            | {
                "log_evidence": evidence,
                "pareto_k_bad": fit.scores.count_pareto_k(PARETO_LIMIT, 1),
                "pareto_k_very_bad": fit.scores.count_pareto_k(1),
                "verdict": "best" if fit is self.best else difference.verdict,
            }
            for fit, name, difference, evidence in zip(
                self.fits, self.names, self.differences, self.evidences, strict=True
            )
        )

    @property
    def titles_differ(self) -> bool:
        return len({fit.traits[0] for fit in self.fits}) == len(self.fits)

    @cached_property
    def names(self) -> list[str]:
        """Each one's title if that is enough, and otherwise whatever sets it apart."""
        traits = [fit.traits for fit in self.fits]
        differing = [i for i, own in enumerate(zip(*traits, strict=True)) if len(set(own)) > 1]
        telling = [0] if self.titles_differ else differing
        return ["; ".join(own[i] for i in telling if own[i]) or own[0] for own in traits]

    def name_of(self, fit: S) -> str:
        title, name = fit.traits[0], self.names[self.fits.index(fit)]
        return f"The {title}" + f" ({name.removeprefix(f'{title}; ')})" * (name != title)

    def explain(self) -> str:
        """Whether the choice matters for prediction."""
        others = [d for fit, d in zip(self.fits, self.differences, strict=True) if fit is not self.best]
        name = self.name_of(self.best)
        if not others:
            return "There is only one fit, so nothing to compare."
        if not all(math.isfinite(d.elpd_diff) for d in others):
            leader = f"{name} leads the rest."
            return f"LOO is undefined for some of these fits, so they cannot all be ranked. {leader}"
        gap = max(-d.elpd_diff for d in others)
        alike = f"The fits predict equally well: the largest ELPD difference, {gap:.2g},"
        if all(d.is_noise for d in others):
            return f"{alike} is within Monte Carlo noise."
        if all(-d.elpd_diff < MATERIAL_ELPD for d in others):
            noise = " Some of the differences are only Monte Carlo noise." * any(d.is_noise for d in others)
            return f"{alike} is too small to matter (under {MATERIAL_ELPD:g}).{noise}"
        pairs = zip(self.fits, self.differences, strict=True)
        if close := [fit for fit, d in pairs if fit is not self.best and not d.is_clear]:
            rivals = " and ".join(f"the {fit.traits[0]}" for fit in close)
            if len(close) > 2 or not self.titles_differ:
                rivals = f"{len(close)} of the other {len(others)}"
            return f"{name} predicts best, though {rivals} cannot be told from it."
        nearest = max(others, key=lambda d: d.elpd_diff)
        behind, se = words.fixed(-nearest.elpd_diff, 1), words.fixed(nearest.elpd_diff_se, 1)
        return f"{name} predicts clearly best: the next is {behind} behind in ELPD (SE {se})."

    def to_dict(self) -> dict[str, Any]:
        return self._fields([fit.to_dict() for fit in self.fits])

    def _fields(self, each: list[dict[str, Any]]) -> dict[str, Any]:
        models = [own | vars(difference) for own, difference in zip(each, self.differences, strict=True)]
        best = self.fits.index(self.best)
        return {"models": models, "best": best, "verdict": self.explain(), "notes": self.notes}
