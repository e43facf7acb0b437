"""What rows are worth when they resemble their neighbours in time, or the other rows of their subject.

`scores` have a row for each parameter and a column for each row of data. `codes` count from 0.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc, ndtri, stdtr, stdtrit

from circpc_core.angles import Floats

Codes = NDArray[np.intp]

FEWEST_IN_A_SERIES = 8
# Dependence that inflates a variance by less than this is not worth a word.
_SLIGHT = 1.25
# A longer series is measured through the sums of runs of its ticks.
_MOST_TICKS = 2**15
_MANY = 50_000


def coded(values: NDArray[Any]) -> Codes:
    """Each value's rank among the distinct ones."""
    if np.all(values[1:] >= values[:-1]):
        return np.cumsum(np.append(False, values[1:] != values[:-1]))
    if values.dtype.kind == "i" and values.min() >= 0 and values.max() < 4 * len(values):
        is_held = np.bincount(codes := values.astype(np.intp, copy=False)) > 0
        return codes if is_held.all() else (np.cumsum(is_held) - 1)[codes]
    return np.unique(values, return_inverse=True)[1]


def crossed(*columns: Codes | None) -> Codes | None:
    """A code for each combination that occurs, with the first column varying slowest."""
    found = None
    for own in (column for column in columns if column is not None):
        found = coded(own if found is None else found * (int(own.max()) + 1) + own)
    return found


def count_of(codes: Codes | None) -> int:
    return 1 if codes is None else int(codes.max()) + 1


def totals(scores: Floats, codes: Codes) -> Floats:
    return np.array([np.bincount(codes, own) for own in scores])


def turns_within(angles: Floats, codes: Codes | None, weights: Floats | None = None) -> Floats:
    """Each angle less the mean direction of the rows that share its code."""
    sin, cos = (part(angles) if weights is None else part(angles) * weights for part in (np.sin, np.cos))
    if codes is None:
        return angles - math.atan2(sin.sum(), cos.sum())
    return angles - np.arctan2(np.bincount(codes, sin), np.bincount(codes, cos))[codes]


def centred(scores: Floats, codes: Codes | None, weights: Floats | None = None) -> Floats:
    if codes is None:
        return scores - np.average(scores, 1, weights)[:, None]
    sums = totals(scores if weights is None else scores * weights, codes)
    return scores - (sums / np.maximum(np.bincount(codes, weights), 1e-300))[:, codes]


def von_mises_scores(turns: Floats) -> Floats:
    """For the direction and the concentration, up to scale and centring."""
    return np.array([np.sin(turns), -2 * np.sin(turns / 2) ** 2])


def signs_of_likeness(angles: Floats, codes: Codes | None = None, weights: Floats | None = None) -> Floats:
    """Scores for tests, about each code's own mean: trimmed, so that two outliers side by side prove nothing."""
    # Single precision makes sines ten times quicker, and is ample unless the angles are all but equal.
    if len(angles) > _MANY and np.std(np.sin(angles[:: len(angles) // 500] - angles[0])) > 0.01:
        angles = angles.astype(np.float32)
    scores = von_mises_scores(turns_within(angles, codes, weights))
    # Opposed peaks cancel in the first harmonic, so a drifting axis shows only in the second.
    (sines, drops), n = scores, len(angles)
    second = np.hypot(1 - 2 * (sines @ sines) / n, 2 * (sines.sum() + sines @ drops) / n)
    if second > max(0.3, 1.1 + drops.mean()):
        scores = np.vstack([np.sin(turns_within(2 * angles, codes)), scores])
    scores = centred(scores, codes, weights)
    limit = 2.5 * scores.std(1, keepdims=True)
    limit *= limit > 1e-13
    return centred(np.clip(scores, -limit, limit, out=scores), codes, weights)


def _least(chances: Floats) -> float:
    """One p-value from each score's. The first, for the direction, gets most of the allowance."""
    shares = np.append(0.8, np.full(len(chances) - 1, 0.2 / (len(chances) - 1)))
    return float(np.nan_to_num(chances / shares, nan=1.0).min())


def chance_of_clusters(
    scores: Floats, codes: Codes, centres: int = 1, inflation: float = 1.0, weights: Floats | None = None
) -> float:
    """The p-value of an F test that rows which share a code are no more alike than others."""
    sizes, weighted = np.bincount(codes, weights), scores if weights is None else scores * weights
    among, within = len(sizes) - centres, sizes.sum() - len(sizes)
    if among < 1 or within < 2:
        return 1.0
    between = (totals(weighted, codes) ** 2 / sizes).sum(1)
    squares = (scores * weighted).sum(1)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = between / among / (np.maximum(squares - between, 0) / within) / inflation
    return _least(fdtrc(among, max(within / inflation, 2), ratio))


def _allowing_for_noise(inflation: float, freedom: float) -> float:
    """So that a normal 90% interval is as wide as Student's, for a variance known to this many degrees."""
    return inflation * float(stdtrit(max(freedom, 1), 0.95) / ndtri(0.95)) ** 2


def cluster_inflation(
    scores: Floats, codes: Codes, centres: int = 1, weights: Floats | None = None
) -> tuple[float, float]:
    """The largest ratio of a score's variance over clusters to that over rows, and how many clusters count."""
    weights = np.ones(len(codes)) if weights is None else weights
    sizes = np.bincount(codes, weights)
    left = np.maximum(1 - centres * sizes / sizes.sum(), 0.1)
    among = (totals(scores * weights, codes) ** 2 / left).sum(1)
    # Unequal clusters count as fewer equal ones.
    return float((among / (scores**2 @ weights + 1e-300)).max()), float(sizes.sum() ** 2 / (sizes @ sizes))


def cluster_rate(scores: Floats, codes: Codes, weights: Floats) -> float:
    """The effective sample size over n. A cluster is worth at least one row."""
    if not codes.max():
        return 1.0
    inflation, count = cluster_inflation(centred(scores, None, weights), codes, 1, weights)
    return float(np.clip(1 / (_allowing_for_noise(inflation, count - 1) + 1e-300), count / weights.sum(), 1))


@dataclass(frozen=True, eq=False)
class Timeline:
    """Rows in time order. Those of one strand, such as a station, at one time make a tick and have no order.

    `ticks` has each row's, numbered strand by strand. `strands` has each tick's. `times` are by row.
    """

    ticks: Codes
    strands: Codes
    times: Codes

    @classmethod
    def of(cls, rows: int, times: Codes | None = None, strands: Codes | None = None) -> "Timeline":
        times = np.arange(rows) if times is None else coded(times)
        if strands is None:
            return cls(times, np.zeros(times.max() + 1, np.intp), times)
        strands = coded(strands)
        ticks = coded(strands * (int(times.max()) + 1) + times)
        of_tick = np.empty(ticks.max() + 1, np.intp)
        of_tick[ticks] = strands
        return cls(ticks, of_tick, times)

    @cached_property
    def follows(self) -> NDArray[np.bool_]:
        """Whether each tick after the first is in the same strand as the one before."""
        return self.strands[1:] == self.strands[:-1]

    @property
    def has_ties(self) -> bool:
        return len(self.strands) < len(self.ticks)

    def likeness(self, sums: Floats, centres: int) -> Floats:
        """The lag-1 autocorrelation of each row of `sums`, less the bias from taking off `centres` means."""
        count, pairs = len(self.strands), max(int(self.follows.sum()), 1)
        products = (sums[:, 1:] * sums[:, :-1]) @ self.follows / pairs
        seen = products / ((sums**2).mean(1) + 1e-300)
        return seen + ((1 + seen) * centres + 2 * seen) / count

    def chance(self, scores: Floats, centres: int = 1) -> float:
        """The p-value for independent rows, or 1 if the dependence is too slight to matter."""
        count, pairs = len(self.strands), int(self.follows.sum())
        found, sums = [], totals(scores, self.ticks)
        if len(self.ticks) - count >= FEWEST_IN_A_SERIES / 2:
            matters = cluster_inflation(scores, self.ticks, centres)[0] > _SLIGHT
            found.append(chance_of_clusters(scores, self.ticks, centres) if matters else 1.0)
        if pairs + 1 - centres >= FEWEST_IN_A_SERIES - 2:
            sums = sums / np.sqrt(np.bincount(self.ticks))
            squares = (sums**2).mean(1) + 1e-300
            r = (sums[:, 1:] * sums[:, :-1]) @ self.follows / count / squares + centres * pairs / count**2
            r = np.clip(r * count / max(pairs, count / 2), -0.999, 0.999)
            chances = stdtr(pairs, -r * np.sqrt(pairs / (1 - r**2)))
            found.append(_least(np.where((1 + r) / (1 - r) > _SLIGHT, chances, 1)))
        return min(1.0, len(found) * min(found)) if found else 1.0

    def _coarser(self, step: int) -> "Timeline":
        place = np.arange(len(self.strands)) - np.searchsorted(self.strands, self.strands)
        return Timeline.of(len(self.ticks), (place // step)[self.ticks], self.strands[self.ticks])

    def blocks(self, inflation: float) -> Codes:
        """Each row's block of time: long enough to be nearly independent of the next, and at least four."""
        count = len(self.strands)
        length = max(4 * inflation * count / len(self.ticks), count ** (1 / 3))
        return self._coarser(max(1, min(math.ceil(length), count // 4))).ticks

    def _covariances(self, sums: Floats) -> Floats:
        """Sums of products at each lag, within strands."""
        lengths = np.bincount(self.strands)
        lags = int(min(lengths.max(), 8 * lengths.mean()))
        places = np.arange(len(self.strands)) + lags * self.strands
        spaced = np.zeros((len(sums), 1 << int(places[-1] + lags).bit_length()))
        spaced[:, places] = sums
        found = np.fft.irfft(np.abs(np.fft.rfft(spaced)) ** 2)[:, :lags]
        return np.pad(found, [(0, 0), (0, lags % 2)])

    def long_run(self, scores: Floats, centres: int = 1) -> tuple[Floats, Floats]:
        """The variance of each score's total, and its degrees of freedom.

        It is an autoregression's, or that of Geyer's initial monotone sequence, each less its bias.
        """
        count, lengths = len(self.strands), np.bincount(self.strands)
        if count > _MOST_TICKS and lengths.mean() > 100:
            return self._coarser(math.ceil(min(2 * count / _MOST_TICKS, lengths.mean() / 20))).long_run(
                scores, centres
            )
        sums = totals(scores, self.ticks)
        covariances, phi = self._covariances(sums), np.clip(self.likeness(sums, centres), 0, 0.995)
        variance = covariances[:, 0] + 1e-300
        ends = (1 - phi[:, None] ** lengths).sum(1) / count
        by_model = (1 + phi) / (1 - phi) - 2 * phi * ends / (1 - phi) ** 2
        by_model /= np.maximum(1 - by_model * centres / count, 0.5)
        pairs = np.minimum.accumulate(np.maximum(covariances[:, ::2] + covariances[:, 1::2], 0), 1)
        window = np.clip(4 * np.count_nonzero(pairs, 1) - 1, 1, lengths.max())
        by_sum = (2 * pairs.sum(1) / variance - 1) / np.maximum(1 - window * centres / count, 0.5)
        # The sum assumes less but is noisy, so in a short series it must beat the model by its own error.
        error = np.sqrt(window / count)
        is_telling = (error < 0.1) | (by_sum > by_model * (1 + error))
        return variance * np.where(is_telling, by_sum, by_model), count * (1 - phi**2) / 2

    def inflation(self, scores: Floats, centres: int = 1, weights: Floats | None = None) -> float:
        """The largest ratio of a score's long-run variance to what independent rows would give."""
        weighted = scores if weights is None else scores * weights
        independent = (weighted * scores).sum(1) + 1e-300
        variance = self.long_run(weighted, centres)[0]
        # Stations that share the weather are one series.
        if self.strands[-1] and self.times.max() >= FEWEST_IN_A_SERIES:
            joint, fewer = Timeline.of(len(self.ticks), self.times).long_run(weighted)
            is_shared = joint > variance * (1 + 2 * np.sqrt(2 / np.maximum(fewer, 1)))
            variance = np.where(is_shared, joint, variance)
        return max(1.0, float((variance / independent).max()))
