"""Appendix F of the learning-rate paper: a power posterior for normal data, all in closed form.

The mean has a flat prior and the variance an inverse gamma one. The data are standard normal.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betaln, gammaln

from circpc_core.angles import Floats
from circpc_core.engines.progress import Progress, silent
from circpc_core.errors import InputError
from circpc_core.generalised.calibration import Model, learning_rate
from circpc_core.studies.replicates import check_sizes, generator, held_out_model

# The mean and variance of the variance's prior, in the columns of table F4.
F4_PRIORS = ((0.5, 0.1), (1.0, 0.1), (4.0, 0.1), (1.0, 1.0), (2.0, 4.0))


def inverse_gamma(mean: float, variance: float) -> tuple[float, float]:
    """The shape and scale that have these moments."""
    if not (0 < mean < np.inf and 0 < variance < np.inf):
        raise InputError(f"A prior cannot have mean {mean:g} and variance {variance:g}. Make both positive.")
    shape = 2 + mean**2 / variance
    return shape, mean * (shape - 1)


@dataclass(frozen=True, eq=False)
class NormalFit:
    x: Floats
    shape: float
    scale: float

    def _posterior(self, etas: Floats) -> tuple[Floats, Floats, Floats]:
        """The tempered sample size, and the variance's shape and scale."""
        size = len(self.x) * etas
        return size, self.shape + (size - 1) / 2, self.scale + size * self.x.var() / 2

    def _log_student(self, etas: Floats, count: int, scatter: Floats, offset: Floats) -> Floats:
        """The joint density of `count` points with this sum of squares about a mean this far from x̄."""
        size, shape, scale = (part.reshape(-1, *[1] * np.ndim(offset)) for part in self._posterior(etas))
        squares = scatter + offset**2 * count * size / (count + size)
        constant = gammaln(count / 2) - betaln(shape, count / 2) - count / 2 * np.log(2 * np.pi * scale)
        return constant - np.log1p(count / size) / 2 - (shape + count / 2) * np.log1p(squares / (2 * scale))

    def product(self, points: Floats, /, *axes: Floats) -> Floats:
        return self._log_student(axes[0], 1, np.zeros(()), points - self.x.mean()).sum(-1)

    def pooled(self, points: Floats, /, *axes: Floats) -> Floats:
        count = points.shape[-1]
        return self._log_student(axes[0], count, count * points.var(-1), points.mean(-1) - self.x.mean())


def normal_model(
    training: int = 10,
    held_out: int = 10,
    variance_prior: tuple[float, float] = (1.0, 1.0),
    prior: str = "exponential",
    seed: int = 1,
) -> Model[NormalFit]:
    """Ready for `calibrate`. The training data depend on the seed alone, whatever is held out."""
    check_sizes(2, training=training)
    check_sizes(held_out=held_out)
    x, y = np.split(generator(seed).standard_normal(training + held_out), [training])
    return held_out_model([learning_rate(prior)], NormalFit(x, *inverse_gamma(*variance_prior)), y)


def tail_coefficient(second: Floats, fourth: Floats, variance: Floats, shape: float, scale: float) -> Floats:
    """A for each held-out point, where the product score is the plug-in's plus A / (nη) for large η.

    `second` and `fourth` are the held-out data's moments about the training mean, and `variance` is the
    training variance. A > 0 puts the best η below infinity.
    """
    pull = 4 * (scale / variance - shape)
    return (fourth / variance**2 + (2 + pull) * second / variance - 5 - pull) / 4


def table_f4(
    replicates: int = 1_000_000,
    training: int = 10,
    held_out: int = 10,
    priors: Sequence[tuple[float, float]] = F4_PRIORS,
    seed: int = 1,
    progress: Progress = silent,
) -> pd.DataFrame:
    """The share of data sets with A > 0: for the held-out sample, and for the whole population."""
    check_sizes(1, 10_000_000, replicates=replicates)
    check_sizes(2, 10_000, training=training)
    check_sizes(1, 10_000, held_out=held_out)
    rng, shapes = generator(seed), [inverse_gamma(*prior) for prior in priors]
    positive, batch = np.zeros((len(priors), 2)), 400_000 // (training + held_out)
    for done in range(0, replicates, batch):
        progress("Simulating data sets", done / replicates)
        x, y = np.split(
            rng.standard_normal((min(batch, replicates - done), training + held_out)), [training], 1
        )
        centre, variance = x.mean(1), x.var(1)
        squares = (y - centre[:, None]) ** 2
        second = np.array([squares.mean(1), 1 + centre**2])
        fourth = np.array([(squares**2).mean(1), 3 + 6 * centre**2 + centre**4])
        for row, shape in zip(positive, shapes, strict=True):
            row += (tail_coefficient(second, fourth, variance, *shape) > 0).sum(1)
    columns = ["prior_mean", "prior_variance", "sample", "population"]
    return pd.DataFrame(np.hstack([priors, positive / replicates]), columns=columns)
