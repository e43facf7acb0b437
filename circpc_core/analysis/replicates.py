"""Data sets simulated from a fit, with the subjects and the serial dependence of the real one."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr, ndtri

from circpc_core.angles import TAU, Floats, circular_mean, wrap
from circpc_core.data.dependence import Codes, Timeline, centred, count_of, totals, turns_within
from circpc_core.data.sample import Sample
from circpc_core.engines.posterior import Posterior
from circpc_core.model.draws import Draws

# A larger sample is checked through a random part of this size, which already shows any misfit that matters.
MOST_CHECKED = 5000
_MOST_SUBJECTS = 500


def checked_part(sample: Sample, rng: np.random.Generator, keeps_columns: bool = False) -> Sample:
    """One row for each observation, in an order that owes nothing to the file's unless it is a series."""

    def chosen(counts: Floats) -> Codes:
        n = int(counts.sum())
        some = np.arange(n) if n <= MOST_CHECKED else np.sort(rng.choice(n, MOST_CHECKED, replace=False))
        return np.searchsorted(np.cumsum(counts), some, side="right")

    if not (sample.has_dependent_rows or keeps_columns):
        offsets, counts = sample.distinct
        return sample.tallied((offsets[chosen(counts)] + sample.centre) % TAU, None).as_independent()
    codes = sample.subject_codes
    keys = [sample.angles] if codes is None else [sample.angles, codes]
    rows = sample.time_order if sample.is_series else np.lexsort(keys)
    if codes is not None and sample.n > MOST_CHECKED:
        rows = rows[rng.permutation(count_of(codes))[codes[rows]] < _MOST_SUBJECTS]
    part = sample.take(rows := rows[chosen(sample.weights[rows])])
    design = replace(sample.design, is_series=sample.is_series)
    return replace(part, counts=None, times=sample.timeline.times[rows], design=design)


def _normal_scores(values: Floats) -> Floats:
    _, places, counts = np.unique(values.round(12), return_inverse=True, return_counts=True)
    return ndtri((np.cumsum(counts) - counts / 2) / len(values))[places][None]


def _share_within(scores: Floats, codes: Codes) -> float:
    """The correlation of two rows that share a code."""
    sizes = np.bincount(codes)
    squares = float((scores**2).sum()) + 1e-300
    products = float((totals(scores, codes) ** 2).sum()) - squares
    return products / max(float(sizes @ (sizes - 1)), 1) / (squares / len(codes)) + 1 / len(sizes)


def _autoregression(scores: Floats, line: Timeline, centres: int) -> tuple[float, float]:
    """The share of the variance that follows an AR(1) over ticks, and its coefficient.

    They match the scores' likeness within a tick and to the next, and their long-run variance.
    """
    size = len(line.ticks) / len(line.strands)
    tied = float(np.clip(_share_within(scores, line.ticks), 0, 1)) if line.has_ties else 1.0
    lagged = float(line.likeness(totals(scores, line.ticks), centres)[0]) * (1 + (size - 1) * tied) / size
    lagged = min(max(lagged, 0), 0.995)
    beyond = line.inflation(scores, centres) - 1 - (size - 1) * tied
    phi = min(max(lagged / max(tied, 1e-9), 1 - 2 * size * lagged / max(beyond, 1e-9), 0), 0.999)
    return max(lagged / phi if phi else 0.0, tied * line.has_ties), phi


@dataclass(frozen=True, eq=False)
class Replicator:
    """For the rows of `sample`, which is a `checked_part` of the posterior's."""

    posterior: Posterior
    sample: Sample

    @cached_property
    def subjects(self) -> Codes | None:
        """Those that have a direction of their own in the model."""
        return self.sample.subject_codes if self.posterior.model.between else None

    @cached_property
    def observed(self) -> Floats:
        return wrap(self.sample.angles - self.posterior.sample.centre)

    @property
    def shown(self) -> Sample:
        """The `observed` angles, for a rose."""
        return self.sample

    def patterns(self, offsets: Floats) -> dict[str, dict[str, Floats]]:
        """By kind and then by column, how much pattern is left along the columns that the model has."""
        return {}

    def own_means(self, offsets: Floats) -> Floats:
        """The mean direction of each subject, for each row of `offsets`."""
        assert self.subjects is not None
        rows = np.arange(len(self.subjects))
        return np.angle(np.exp(1j * offsets) @ csr_array((np.ones(len(rows)), (rows, self.subjects))))

    def within(self, offsets: Floats) -> Floats:
        """As the family describes them: about each subject's own mean, if the model has subjects."""
        return (
            offsets if self.subjects is None else wrap(offsets - self.own_means(offsets)[..., self.subjects])
        )

    @property
    def _has_other_peaks(self) -> bool:
        return self.posterior.model.kind in ("mixture", "curve")

    @cached_property
    def _middle(self) -> float:
        """Opposite the place where the model expects the fewest angles, at which the circle is cut to rank them."""
        if not self._has_other_peaks:
            return float(circular_mean(self.observed)) if self.posterior.model.terms else 0.0
        offsets = np.linspace(-math.pi, math.pi, 72, endpoint=False)
        return float(offsets[self.posterior.log_predictive_given_direction(offsets).argmin()]) + math.pi

    @cached_property
    def _dependence(self) -> tuple[float, float, float]:
        """In normal scores: the share that is a subject's, the share of the rest that is serial, and its AR(1)."""
        sample, codes = self.sample, self.sample.subject_codes
        turns = self.observed - self._middle if self.subjects is None else turns_within(self.observed, codes)
        scores = centred(_normal_scores(wrap(turns)), None)
        shared = 0.0 if codes is None or self.subjects is not None else _share_within(scores, codes)
        serial = (0.0, 0.0)
        if sample.is_series:
            serial = _autoregression(centred(scores, sample.cells), sample.timeline, count_of(sample.cells))
        return min(max(shared, 0), 1), *serial

    def _quantiles(self, size: int, rng: np.random.Generator) -> Floats:
        """Uniform for each row, and as alike between rows as the data are."""
        (shared, serial, phi), line, codes = self._dependence, self.sample.timeline, self.sample.subject_codes
        path = rng.normal(size=(len(line.strands), size))
        for tick in np.flatnonzero(line.follows) if phi else ():
            path[tick + 1] = phi * path[tick] + math.sqrt(1 - phi**2) * path[tick + 1]
        noise = rng.normal(size=(len(line.ticks), size))
        scores = math.sqrt(serial) * path[line.ticks] + math.sqrt(1 - serial) * noise
        if codes is not None:
            own = rng.normal(size=(count_of(codes), size))[codes]
            scores = math.sqrt(shared) * own + math.sqrt(1 - shared) * scores
        return ndtr(scores.T)

    def _by_row(self, draws: Draws, rng: np.random.Generator) -> Floats:
        """With the rows independent, given their subjects' own directions."""
        likelihood, n = self.posterior.likelihood, len(self.observed)
        if self.subjects is None:
            return likelihood.simulate(draws, n, rng)
        return likelihood.simulate(draws.of_new_subjects(self.subjects, rng), 1, rng).reshape(-1, n)

    def _pool(self, draws: Draws, mu: Floats, depth: int, rng: np.random.Generator) -> Floats:
        """Independent angles about each of the directions `mu`, along a new last axis."""
        if self.subjects is not None:
            draws = Draws.single(draws.family, mu, np.broadcast_to(draws.z, mu.shape))
        return self.posterior.likelihood.simulate(draws, depth, rng).reshape(len(mu), -1, depth)

    def simulate(self, draws: Draws, rng: np.random.Generator) -> tuple[Floats, Floats | None]:
        """Offsets shaped (draw, row), with the quantiles that tie the rows together, if any do."""
        if not self.sample.is_series and (self.subjects is not None or self.sample.subjects is None):
            return self._by_row(draws, rng), None
        # Sorted simulations stand for the quantile function, whatever the shape, rounding and exposure.
        count, size = count_of(self.subjects), len(draws)
        mu = draws.own_directions(None if self.subjects is None else np.arange(count), rng)
        middle = self._middle if self._has_other_peaks else mu[..., None]
        depth = 2 * len(self.observed) // count + max(500 // count, 20)
        pool = np.sort(wrap(self._pool(draws, mu, depth, rng) - middle)) + middle
        quantiles = self._quantiles(size, rng)
        places = np.minimum((quantiles * depth).astype(np.intp), depth - 1)
        places += 0 if self.subjects is None else depth * self.subjects
        return np.take_along_axis(pool.reshape(size, -1), places, 1), quantiles
