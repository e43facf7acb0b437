"""Where a mixture's chains begin: at the best of many runs of expectation–maximisation."""

import math

import numpy as np
from scipy.special import logit

from circpc_core.angles import Floats
from circpc_core.engines.stan.target import Target

_RUNS = 24
_STEPS = 80
# Optima this close to the best in log density may hold real mass, so chains start there too.
_RIVAL = 5.0


def _step(target: Target, points: Floats, angles: Floats) -> Floats:
    first = target.shares_of_first(target.draws(points), angles)
    shares = np.stack([first, 1 - first], 1)[:, : target.shape.peaks] + 1e-12
    sums = shares @ np.exp(1j * angles)
    mu = np.angle(sums)
    if target.shape.peaks > target.shape.directions:
        pulls = sums * np.exp(target.shape.split(points)[1])
        mu = np.angle(pulls[:, :1] - pulls[:, 1:]) + np.array([0, math.pi])
    along = np.maximum((sums * np.exp(-1j * mu)).real, 0.05)
    # Discounting a few angles keeps a component from starting on one or two of them.
    size = shares.sum(-1)
    is_few = (size < 4) | (size * target.likelihood.sample.n / len(angles) < 30)
    psi = np.clip(along / (size + 2 * np.exp(-size / 5) * is_few), 0.02, 1 - 1e-15)
    z = np.minimum(np.log(psi * (2 - psi**2) / (1 - psi**2)), target.z_limit - 0.5)
    weight = (first.sum(1, keepdims=True) + 1) / (len(angles) + 2)
    return np.hstack([logit(weight), z, mu[:, : target.shape.directions]])


def optima(target: Target, rng: np.random.Generator) -> Floats:
    """Local optima that rival the best, best first."""
    angles, shape = target.quantile_angles(600), target.shape
    if target.likelihood.recording.is_heaped:
        # Spread over its bin, a heap cannot pass for a narrow mode.
        widths = sum(own * weights for _, own, weights in target.likelihood.recorded.bins(angles))
        angles = angles + widths * rng.uniform(-0.5, 0.5, len(angles))
    widest = -math.log(max(target.likelihood.sample.deficit / target.likelihood.sample.n, 1e-20))
    logits, z = rng.normal(0, 1, (_RUNS, 1)), widest + rng.uniform(0, 3, (_RUNS, shape.peaks))
    points = np.hstack([logits, z, rng.choice(angles, (_RUNS, shape.directions))])
    # Some runs begin with a narrow mode on each tight cluster, which a broad one would never close in on.
    places, widths = target.likelihood.lumps
    narrow = np.column_stack([0 * places - 3, -2 * np.log(8 * widths), places])
    points[: len(places), [0, 1, 1 + shape.peaks]] = narrow
    for _ in range(_STEPS):
        points = _step(target, points, angles)
    heights = target.log_joint(points)
    _, unlike = np.unique(np.round(-heights, 0), return_index=True)
    return points[unlike[heights[unlike] > heights.max() - _RIVAL]]
