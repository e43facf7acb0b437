"""Where a mixture's samplers begin: at the best of many runs of expectation–maximisation."""

import math
from dataclasses import replace

import numpy as np

from circpc_core.angles import Floats
from circpc_core.data.sample import Sample
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.mixture.target import Mixture
from circpc_core.errors import InputError
from circpc_core.model.model import Model

_RUNS_A_COMPONENT = 12
_STEPS = 80
# Optima this close to the best in log density may hold real mass, so samplers start there too.
_RIVAL = 5.0
_FEWEST = 5
# Past this many distinct angles a node stands for several, and a spike on one would look like a good fit.
_MOST_SEEN = 60
# There, a mode may be this many times narrower than the narrowest that the search for optima found.
_SHARPER = 4


def _step(target: Mixture, points: Floats, angles: Floats, counts: np.ndarray) -> Floats:
    shape, draws, total = target.shape, target.draws(points), counts.sum()
    moments = draws.shares(angles) @ (counts * [np.ones(len(angles)), np.cos(angles), np.sin(angles)]).T
    size, sums = np.maximum(moments[..., 0].T, 1e-12), (moments[..., 1] + 1j * moments[..., 2]).T
    mu = np.angle(sums)
    if shape.peaks > shape.directions:
        pulls = sums * np.exp(draws.z)
        mu[:, :2] = np.angle(pulls[:, :1] - pulls[:, 1:2]) + np.array([0, math.pi])
    along = np.maximum((sums * np.exp(-1j * mu)).real, 0.05)
    # Discounting a few angles keeps a component from starting on one or two of them.
    is_few = (size < 4) | (size * target.likelihood.sample.n / total < 30)
    psi = np.clip(along / (size + 2 * np.exp(-size / 5) * is_few), 0.02, 1 - 1e-15)
    z = np.minimum(np.log(psi * (2 - psi**2) / (1 - psi**2)), target.z_limit - 0.5)
    return shape.packed(mu, z, size + 1)


def _optima(target: Mixture, rng: np.random.Generator) -> Floats:
    shape, likelihood = target.shape, target.likelihood
    angles, sample, runs = (
        target.quantile_angles(600),
        likelihood.sample,
        _RUNS_A_COMPONENT * shape.components,
    )
    if likelihood.recording.is_heaped:
        # Spread over its bin, a heap cannot pass for a narrow mode.
        widths = sum(own * weights for _, own, weights in likelihood.recorded.bins(angles))
        angles = angles + widths * rng.uniform(-0.5, 0.5, len(angles))
    size, widest = (runs, shape.components), -math.log(max(sample.deficit / sample.n, 1e-20))
    mu, z, weight = rng.choice(angles, size), widest + rng.uniform(0, 3, size), rng.gamma(2, 1, size)
    # Some runs begin with a narrow mode on each tight cluster, which a broad one would never close in on.
    places, widths = likelihood.lumps
    for shift in range(min(max(shape.directions - 1, 1), len(places))):
        rows = slice(shift * len(places), (shift + 1) * len(places))
        for peak in range(shift + 1):
            mu[rows, peak], z[rows, peak] = np.roll(places, -peak), -2 * np.log(8 * np.roll(widths, -peak))
            weight[rows, peak] = 0.1
    points, tally = shape.packed(mu, z, weight), np.unique(angles, return_counts=True)
    for _ in range(_STEPS):
        points = _step(target, points, *tally)
    heights = target.log_joint(points)
    _, unlike = np.unique(np.round(-heights, 0), return_index=True)
    return points[unlike[heights[unlike] > heights.max() - _RIVAL]]


def _least_sd(likelihood: Likelihood) -> float:
    sample, offsets = likelihood.sample, likelihood.sample.distinct[0]
    least = likelihood.resolution / 8 or sample.resolution or float(np.median(np.diff(offsets))) / 4
    if sample.weighted_by and sample.weights.max() > 2:
        # A heavy row would pass for a cluster of tied angles, so a peak must be wide enough to hold many rows.
        rows = np.sort(offsets[sample.places])
        many = math.ceil(len(rows) * min(max(0.05, 4 / sample.n), 0.25))
        least = max(least, float((rows[many:] - rows[:-many]).min()) / 2)
    return least


def bounded(
    sample: Sample, model: Model, narrowest: float, rng: np.random.Generator
) -> tuple[Mixture, Floats]:
    """The target, with its own floor under each peak's SD unless it is given one; and the rival optima, best first."""
    likelihood, offsets = Likelihood.of(sample, model), sample.distinct[0]
    fewest = max(_FEWEST, sum(own.is_free for own in model.shape.parameters))
    if sample.n < fewest or len(offsets) < 2:
        raise InputError(
            f"This mixture takes at least {fewest} angles, and they must not all be the same. "
            f"Fit {'one mode' if fewest == _FEWEST else 'fewer modes'}."
        )
    target = Mixture(model, likelihood, least := narrowest or _least_sd(likelihood))
    found = target.relabelled(_optima(target, rng), 0)
    if not narrowest and len(offsets) > _MOST_SEEN:
        sharpest = math.exp(-max(model.shape.split(found)[1].max(), 0) / 2)
        target = replace(target, narrowest=max(least, sharpest / _SHARPER))
    return target, found
