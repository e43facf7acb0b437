"""The evidence that two groups' smooth curves differ.

The log of the ratio of two curves is itself a sum of harmonics. So the group of a row, given its angle, follows
a logistic regression on them, and whatever the two curves share drops out, with any rounding. The harmonics are of
the angles' pooled ranks, which resolves narrow data. Their prior is the bend's, with "no difference" as its base.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit, log_expit

from circpc_core.angles import TAU, Floats, floats, wrap
from circpc_core.data.dependence import centred
from circpc_core.data.recording import SAME
from circpc_core.data.sample import Sample
from circpc_core.model.curve_basis import Basis
from circpc_core.model.model import Model
from circpc_core.special.sums import log_sum_exp

_ORDERS = np.arange(1, 9)
# Each harmonic's prior SD for a bend of 1 is a curve's, and the first is as free as the second.
_SDS = np.tile(Basis().scales[np.maximum(_ORDERS - 2, 0)], 2)
# Quantiles of the bend's prior, for a mean of 1.
_BENDS = -np.log1p(-(np.arange(400) + 0.5) / 400)
_MARKS = 200
# Keeps the fit finite when one group lies wholly beside the other.
_RIDGE = 1e-6
# The scores, in order of weight, that have rates of their own. The rest take the lowest of those.
_LEADING = 6
# With this many subjects in both groups, what each brings to both is seen to cancel.
_ENOUGH_PAIRED = 5


def _cells(samples: Sequence[Sample], origins: Sequence[float]) -> list[np.ndarray]:
    """Each row's cell. Few distinct angles have one each, and many are shared out by rank and by distance."""
    marks, turns = [], []
    for own, origin in zip(samples, origins, strict=True):
        # The hair's shift keeps a recorded value off the seam.
        turns.append(wrap(own.distinct[0] + own.centre - origin + 100 * SAME))
        ranked = np.sort(turns[-1])
        by_distance = np.searchsorted(ranked[:-1], np.linspace(ranked[0], ranked[-1], _MARKS))
        marks += [ranked[:: len(ranked) // _MARKS + 1], ranked[by_distance]]
    ranked = np.sort(np.concatenate(marks))
    edges = (ranked[1:] + ranked[:-1])[np.diff(ranked) > SAME] / 2
    return [np.searchsorted(edges, x)[own.places] for own, x in zip(samples, turns, strict=True)]


def _exposure(sample: Sample, angles: Floats) -> Floats:
    exposure = sample.recording.pooled(sample.angles, sample.weights).exposure
    return exposure.of_rows(angles) if exposure else np.ones(len(angles))


def _best(design: Floats, offset: Floats, counts: Floats, ridge: Floats) -> tuple[Floats, float]:
    """The logit of each cell's rows being the first group's, by damped Newton steps, and what those gained."""

    def gain(own: Floats) -> float:
        logits = offset + design @ own
        return counts[0] @ log_expit(logits) + counts[1] @ log_expit(-logits) - ridge @ own**2 / 2

    found, totals = np.zeros(design.shape[1]), counts.sum(0)
    for _ in range(60):
        chances, before = expit(offset + design @ found), gain(found)
        slope = design.T @ (counts[0] - totals * chances) - ridge * found
        curvature = (design.T * totals * chances * (1 - chances)) @ design + np.diag(ridge)
        step = np.linalg.lstsq(curvature, slope, rcond=None)[0]
        if slope @ step < 1e-8:
            break
        halvings = (found + step / 2**times for times in range(30))
        found = next((own for own in halvings if gain(own) >= before), found)
    return offset + design @ found, gain(found) - gain(0 * found)


def _rates(samples: Sequence[Sample], scores: Sequence[Floats]) -> tuple[Floats, int]:
    """What the rows are worth to the sum of each score, given an array for each group, and how many subjects say so.

    Each has a rate of its own, since subjects may weigh two peaks very differently and yet agree on where they are.
    """
    subjects = [set() if own.subjects is None else set(own.subjects.unique()) for own in samples]
    each, count = list(zip(samples, scores, subjects, strict=True)), len(subjects[0] | subjects[1])
    if len(subjects[0] & subjects[1]) >= _ENOUGH_PAIRED:
        both = np.hstack([centred(rows, None, own.weights) for own, rows, _ in each])
        whole = samples[0].joined(samples[1])
        return floats([whole.rate_of(row[None]) for row in both]), count
    # One subject cannot show how much subjects vary, so against others it counts as one row.
    alone = 1 if count > 1 else None
    inflations = [
        [own.n if len(who) == alone else 1 / own.rate_of(row[None]) for row in rows]
        for own, rows, who in each
    ]
    return 1 / np.average(inflations, 0, [rows**2 @ own.weights + 1e-300 for own, rows, _ in each]), count


def _terms(bends: Floats, slopes: Floats, spreads: Floats, rates: Floats | float) -> tuple[Floats, Floats]:
    """For each bend, what a quadratic log likelihood gains by it, and what its freedom costs."""
    narrowings = 1 + rates * (bends[:, None] * spreads) ** 2
    return ((rates * bends[:, None] * slopes) ** 2 / narrowings).sum(1) / 2, np.log(narrowings).sum(1) / 2


def log_curve_factor(
    samples: Sequence[Sample],
    model: Model,
    explained: Sequence[Callable[[Floats], Floats]] = (),
    turn: float = 0.0,
) -> float:
    """The log Bayes factor that two samples' curves differ, with the first turned back by `turn`.

    With the `explained` log density of each, it is for a difference beyond those, and beyond the first harmonic.
    """
    origins = samples[1].centre + turn, samples[1].centre
    cells = _cells(samples, origins)
    size, each = max(own.max() for own in cells) + 1, list(zip(samples, origins, cells, strict=True))
    counts = floats([np.bincount(at, own.weights, size) for own, _, at in each])
    sums = sum(np.bincount(at, own.weights * wrap(own.angles - o + 100 * SAME), size) for own, o, at in each)
    middles = sums / np.maximum(counts.sum(0), 1e-300) - 100 * SAME
    watched = np.array([_exposure(own, middles + origin) for own, origin, _ in each])
    # Where only one group could be seen, a row says nothing of the ratio.
    counts *= (is_shared := watched.all(0))
    if not counts.sum(1).all():
        return 0.0
    totals, offset = counts.sum(0), np.subtract(*np.log(np.where(is_shared, watched, 1)))

    free = np.empty((0, size))
    if explained:
        ratio = explained[0](middles + origins[0]) - explained[1](middles + origins[1])
        free = np.array([np.sin(middles), np.sin(middles / 2) ** 2, ratio])
        free -= np.average(free, 1, totals)[:, None]
        free /= np.sqrt(np.average(free**2, 1, totals))[:, None] + 1e-14
    design = np.vstack([np.ones(size), free]).T
    ridge = np.full(design.shape[1], _RIDGE)
    logits, _ = _best(design, offset, counts, ridge)

    # The harmonics' slope and curvature at no difference, less what the free terms take up.
    chances, ranks = expit(logits), TAU * (np.cumsum(totals) - totals / 2) / totals.sum()
    waves = np.hstack([part(ranks[:, None] * _ORDERS) for part in (np.cos, np.sin)]) * _SDS
    root = np.sqrt(totals * chances * (1 - chances))[:, None]
    waves -= design @ np.linalg.lstsq(root * design, root * waves, rcond=1e-6)[0]
    _, spreads, axes = np.linalg.svd(root * waves, full_matrices=False)
    waves = waves @ axes.T
    slopes = waves.T @ (counts[0] - totals * chances)

    eta, bends, scale = model.loss.eta, _BENDS / model.bend.rate, 1.0
    gains, costs = _terms(bends, slopes, spreads, eta)
    if gains[best := (gains - costs).argmax()] > 1:
        # The quadratic overrates a row that stands where its group was hardly expected, and underrates a large
        # difference. Laplace's method at the likeliest bend corrects it.
        bent, ridge = waves * bends[best], np.append(ridge, np.ones(len(slopes)))
        logits, gain = _best(np.hstack([design, bent]), logits, eta * counts, ridge)
        curvature = (bent.T * eta * totals * expit(logits) * expit(-logits)) @ bent + np.eye(len(slopes))
        scale = (gain - np.linalg.slogdet(curvature)[1] / 2 + costs[best]) / gains[best]
    if any(own.has_dependent_rows for own in samples):
        leading = waves.T[:_LEADING] * is_shared
        rates, count = _rates(
            samples, [(leading * (y - chances))[:, at] for y, at in zip((1, 0), cells, strict=True)]
        )
        rates = np.append(rates, np.full(len(slopes) - len(rates), rates.min()))
        if count > 1:
            # A variance from few subjects may be far too small, so each t² becomes its likelihood ratio.
            squares = rates * (slopes / (spreads + 1e-100)) ** 2 / count + 1e-300
            slopes = slopes * np.sqrt(np.log1p(squares) / squares)
        gains, costs = _terms(bends, slopes, spreads, np.where(rates < 1, np.minimum(rates, eta), eta))
    return float(log_sum_exp(scale * gains - costs)) - math.log(len(bends))
