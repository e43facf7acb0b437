"""Posterior predictive checks: would the fitted model have made data like these?"""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv, kolmogorov

from circpc_core.analysis.fit import Fit, fit_of
from circpc_core.analysis.replicates import Replicator, checked_part
from circpc_core.analysis.residual_replicates import ResidualReplicator
from circpc_core.analysis.sectors import Sectors
from circpc_core.angles import TAU, Convention, Floats, floats, wrap
from circpc_core.data.dependence import count_of
from circpc_core.data.options import listed
from circpc_core.data.sample import Sample
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.posterior import Posterior
from circpc_core.engines.progress import Progress, part_of, silent
from circpc_core.errors import InputError
from circpc_core.model.draws import Draws

FAILS_BELOW = 0.01
DOUBTFUL_BELOW = 0.05
FEWEST_CHECKED = 3
# Near a threshold the replicates are doubled, up to this many, or this many simulated angles.
_MOST_REPLICATES, _MOST_SIMULATED = 64_000, 10**7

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
    "subjects": (
        "Subjects' own directions",
        "The subjects' directions fall in clusters side by side, which one common direction cannot give.",
        "A few subjects head far from the rest, or the opposite way, which one common direction cannot give.",
    ),
}
_PATTERNS = {
    "turn": ("Turn left along a column", "The direction follows {} in a way that the model's terms do not."),
    "spread": (
        "Spread left along a column",
        "The spread changes with {} in a way that the model's terms do not.",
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
    unit: str = ""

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
class Battery:
    """Every check of one posterior. `sample` is what was checked: all the angles, or a part of many."""

    sample: Sample
    checks: dict[str, Check]
    sectors: Sectors
    # The 5% and 95% quantiles of each sector's replicated count.
    band: Floats
    loo_pit: Floats
    replicates: int
    # Where the sorted PIT values lie 95% of the time, at `pit_ranks`.
    pit_band: Floats

    def to_dict(self) -> dict[str, Any]:
        fields = ("title", "observed", "unit", "tail_probability", "outcome", "verdict")
        checks = {name: {field: getattr(own, field) for field in fields} for name, own in self.checks.items()}
        return {"n_checked": self.sample.n, "replicates": self.replicates, "checks": checks}


@dataclass(frozen=True, eq=False)
class Checks:
    """`parts` has a battery for each of the fit's parts that is large enough."""

    fit: Fit
    parts: dict[str, Battery]

    @property
    def failed(self) -> list[Check]:
        return [own for part in self.parts.values() for own in part.checks.values() if own.outcome == "fails"]

    @property
    def table(self) -> pd.DataFrame:
        tables = {
            label: pd.DataFrame.from_dict(own.to_dict()["checks"], "index")
            for label, own in self.parts.items()
        }
        return tables[""] if "" in tables else pd.concat(tables, names=["group"])

    def explain(self) -> str:
        total, named = sum(len(own.checks) for own in self.parts.values()), []
        for label, part in self.parts.items():
            failed = [own for own in part.checks.values() if own.outcome == "fails"]
            names = ", ".join(own.title if own.name == "loo_pit" else own.title.lower() for own in failed)
            named += [names + f" in {listed([label])}" * bool(label)] * bool(failed)
        count = f"{len(self.failed) or 'none'} of the {total} checks"
        which = f": {'; '.join(named)}" * (0 < len(named) <= 6)
        chance = f" Up to {total * FAILS_BELOW:.0f} would fail by chance." * (total >= 100)
        return f"The {self.fit.model.title} fails {count}{which}.{chance}"


def pit_ranks(n: int) -> np.ndarray:
    return np.unique(np.linspace(1, n, 200).astype(int))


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


def _statistic_check(name: str, observed: float, replicated: Floats, convention: Convention) -> Check:
    title, too_low, too_high = _STATISTICS[name]
    above = _upper_tail(observed, replicated)
    scale, unit = (float(convention.width(1)), convention.name) if name == "gap" else (1.0, "")
    fault = too_high if above < 0.5 else too_low
    return Check(name, title, 2 * min(above, 1 - above), fault, scale * observed, scale * replicated, unit)


def _pattern_check(name: str, by_column: dict[str, Floats], replicated: Floats) -> Check:
    """Of the column that has the most left, against the most that each replicate has."""
    column = max(by_column, key=lambda own: by_column[own].item())
    (title, fault), observed = _PATTERNS[name], by_column[column].item()
    tail = _upper_tail(observed, replicated)
    return Check(name, title, tail, fault.format(listed([column])), observed, replicated)


def _rose_check(observed: Floats, replicated: Floats) -> Check:
    """Freeman and Tukey's distance from the expected counts, which copes with empty sectors."""
    expected = np.sqrt(replicated.mean(0))
    distance, others = (((np.sqrt(counts) - expected) ** 2).sum(-1) for counts in (observed, replicated))
    fault = "Some petals are far from where the model puts them."
    return Check("rose", "Shape of the rose", _upper_tail(distance, others), fault, float(distance), others)


def _weights(likelihood: Likelihood, draws: Draws, observed: Floats) -> Floats:
    """Of each draw, to leave each angle out."""
    log_weights = -likelihood.log_factor(
        likelihood.tabulated(draws, observed, 1e-3), likelihood.penalty_at(draws)
    )
    weights = np.exp(log_weights - log_weights.max(0))
    # Truncating the largest weights bounds the noise that one draw can add.
    return np.minimum(weights, weights.mean(0) * math.sqrt(len(draws)))


def _ranks(observed: Floats, replicates: Floats, weights: Floats, resolution: float) -> Floats:
    """The shares of each angle's replicates that are below it and tied with it."""
    difference = wrap(replicates) - observed
    tied = np.abs(difference) < 1e-9 * min(1, TAU * np.ptp(observed) + resolution)
    below, equal = (weights * ((difference < 0) & ~tied)).sum(0), (weights * tied).sum(0)
    return np.array([below, equal]) / weights.sum(0)


def _watson(ordered: Floats) -> Floats:
    """Watson's U² of sorted PIT values, which does not depend on where the circle was cut."""
    n = ordered.shape[-1]
    return n * (ordered - (np.arange(n) + 0.5) / n).var(-1) + 1 / (12 * n)


def _pit_check(pit: Floats, replicated: Floats | None) -> Check:
    """Against the `replicated` statistics if the rows are dependent, and otherwise its known distribution."""
    u2 = float(_watson(np.sort(pit)))
    p = float(kolmogorov(math.pi * math.sqrt(u2))) if replicated is None else _upper_tail(u2, replicated)
    return Check(
        "loo_pit", "LOO-PIT", p, "Angles left out of the fit do not fall where the model predicts.", u2
    )


def _within_subjects(check: Check) -> Check:
    if check.name == "loo_pit":
        fault = "Angles do not fall about their subject's own direction as the model predicts."
        return replace(check, title="PIT within subjects", fault=fault)
    return (
        check
        if check.name in ("rose", "subjects", *_PATTERNS)
        else replace(check, title=f"{check.title} within subjects")
    )


def _summaries(replicator: Replicator, offsets: Floats) -> dict[str, Floats]:
    found = _statistics(replicator.within(offsets))
    if count_of(replicator.subjects) >= FEWEST_CHECKED:
        found["subjects"] = _statistics(replicator.own_means(offsets))["second_moment"]
    return found | {name: np.max([*own.values()], 0) for name, own in replicator.patterns(offsets).items()}


class _Batch(NamedTuple):
    statistics: dict[str, Floats]
    petals: Floats
    ranks: Floats
    # Each replicate's own U², and its sorted PIT values at `pit_ranks`, if the rows are dependent.
    watson: Floats | None = None
    pits: Floats | None = None


def _batch(replicator: Replicator, sectors: Sectors, size: int, rng: np.random.Generator) -> _Batch:
    posterior, observed = replicator.posterior, replicator.within(replicator.observed)
    draws = posterior.draws(size, rng)
    offsets, pits = replicator.simulate(draws, rng)
    cells = sectors.index(offsets + posterior.sample.centre) + sectors.number * np.arange(size)[:, None]
    petals = floats(np.bincount(cells.ravel(), minlength=size * sectors.number)).reshape(size, -1)
    within = replicator.within(offsets)
    if replicator.subjects is None and not posterior.model.terms:
        weights = _weights(posterior.likelihood, draws, observed)
    else:
        weights = np.ones(offsets.shape)
        pits = ((within + 1e-12 * rng.random(within.shape)).argsort(0).argsort(0) + 0.5) / size
    ranks = _ranks(observed, within, weights, posterior.sample.resolution)
    found = _Batch(_summaries(replicator, offsets), petals, ranks)
    if pits is None:
        return found
    ordered = np.sort(pits)
    return found._replace(watson=_watson(ordered), pits=ordered[:, pit_ranks(len(observed)) - 1])


def _is_near_a_threshold(check: Check, replicates: int) -> bool:
    """Within four standard errors of a tail probability that counts both sides."""
    p = check.tail_probability
    return any(
        abs(p - limit) < 4 * math.sqrt((p + limit) / replicates) for limit in (FAILS_BELOW, DOUBTFUL_BELOW)
    )


def _battery(posterior: Posterior, progress: Progress) -> Battery:
    # A verdict is a fact about the model and the data, so neither the fit's seed nor its engine enters.
    posterior, rng = posterior.without_noise, np.random.default_rng(1)
    has_terms = bool(posterior.model.terms)
    part = checked_part(posterior.sample, rng, has_terms)
    replicator = (ResidualReplicator if has_terms else Replicator)(posterior, part)
    sample, sectors, n = replicator.shown, Sectors.suiting(replicator.shown), part.n
    tie_breaks, batches = rng.random(n), list[_Batch]()
    ours, size = _summaries(replicator, replicator.observed), 1000 if n <= 1000 else 400
    patterns = replicator.patterns(replicator.observed)
    while True:
        for _ in range(len(batches) or 1):
            progress("Simulating replicates", None)
            batches.append(_batch(replicator, sectors, size, rng))
        theirs, petals, ranks, watsons, pits = zip(*batches, strict=True)
        counts, (below, tied), total = np.concatenate(petals), np.mean(ranks, 0), size * len(batches)
        # The angle itself counts as one more replicate, and ties are broken at random.
        pit = (total * below + tie_breaks * (total * tied + 1)) / (total + 1)
        pooled = {name: np.concatenate([own[name] for own in theirs]) for name in ours}
        found = [
            _statistic_check(name, float(own), pooled[name], sample.convention)
            for name, own in ours.items()
            if name in _STATISTICS
        ]
        found += [_pattern_check(name, own, pooled[name]) for name, own in patterns.items()]
        watson = None if watsons[0] is None else np.concatenate(watsons)
        found += [_rose_check(sectors.counts(sample), counts), _pit_check(pit, watson)]
        is_spent = 2 * total > min(_MOST_REPLICATES, _MOST_SIMULATED / n)
        if is_spent or not any(_is_near_a_threshold(own, total) for own in found):
            break
    levels, places = np.array([0.025, 0.975]), pit_ranks(n)
    pit_band = (
        betaincinv(places, n + 1 - places, levels[:, None])
        if watson is None
        else np.quantile(pits[0], levels, 0)
    )
    checks = {own.name: own if replicator.subjects is None else _within_subjects(own) for own in found}
    if has_terms and replicator.subjects is None:
        fault = "Angles do not fall about their fitted directions as the model predicts."
        checks["loo_pit"] = replace(checks["loo_pit"], title="PIT of the residuals", fault=fault)
    return Battery(sample, checks, sectors, np.quantile(counts, [0.05, 0.95], axis=0), pit, total, pit_band)


def check(result: Any, progress: Progress = silent) -> Checks:
    """Compare the data of any `result` with replicates from its fit, group by group.

    Replicates are rounded as the data were, and have new subjects or the series' dependence if the data do.

    >>> checks = cpc.check(cpc.fit(cpc.load_example("wind"), engine="exact"))
    >>> checks.table.outcome["skewness"]
    'fails'
    """
    fit = fit_of(result)
    large = {label: own for label, own in fit.parts.items() if own.sample.n >= FEWEST_CHECKED}
    if not large:
        most = max(own.sample.n for own in fit.parts.values())
        raise InputError(f"Checking a model takes at least {FEWEST_CHECKED} angles, and there are {most}.")
    reports = (part_of(progress, index, len(large), "Group") for index in range(len(large)))
    return Checks(fit, {label: _battery(own.posterior, next(reports)) for label, own in large.items()})
