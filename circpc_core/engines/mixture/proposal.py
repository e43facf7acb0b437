"""What the quick engine draws a mixture's points from: Student t densities at its optima, under every labelling.

They lie in a chart where each peak is a point of the plane, at its direction and at the radius √log(1 + κ). So there is
no seam, and a peak too weak to have a direction is near the origin.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_expit

from circpc_core.angles import Floats
from circpc_core.engines.importance.proposal import StudentMixture
from circpc_core.engines.mixture.target import Mixture
from circpc_core.model.shapes import Shape
from circpc_core.special.sums import log_sum_exp

_NEWTON_STEPS = 8
# Finite differences reach this many SDs from a mode.
_REACH = 0.3


def _charted(shape: Shape, points: Floats) -> Floats:
    (ratios, z, mu), free = shape.split(points), shape.directions
    radius = np.sqrt(np.logaddexp(0, z[:, :free]))
    return np.hstack([ratios, radius * np.cos(mu), z[:, free:], radius * np.sin(mu)])


def _uncharted(shape: Shape, places: Floats) -> Floats:
    (ratios, rest, y), free = shape.split(places), shape.directions
    square = rest[:, :free] ** 2 + y**2 + 1e-300
    z = square + np.log(-np.expm1(-square))
    return np.hstack([ratios, z, rest[:, free:], np.arctan2(y, rest[:, :free])])


def _log_stretch(shape: Shape, points: Floats) -> Floats:
    """Of the chart's volume, against the points'."""
    return (log_expit(shape.split(points)[1][:, : shape.directions]) - math.log(2)).sum(1)


def _laplace(target: Mixture, point: Floats) -> tuple[Floats, Floats, float]:
    """The nearby mode in the chart, the axes of one SD there as rows, and its height."""
    shape, size = target.shape, len(point)

    def log_density(places: Floats) -> Floats:
        points = _uncharted(shape, places)
        return target.log_joint(points) - _log_stretch(shape, points)

    # The SDs that there would be if each angle's component were known.
    _, z, weight = shape.unpacked(point[None])
    counts = 1 + target.likelihood.eta * target.likelihood.sample.n * weight
    precisions = counts[:, :-1], counts[:, : shape.peaks] / 2, (counts * np.exp(z) + 1)[:, : shape.directions]
    place = _charted(shape, point[None])[0]
    axes = (_charted(shape, point + 0.01 * np.diag(np.hstack(precisions)[0] ** -0.5)) - place) / 0.01
    first, second = np.triu_indices(size)
    steps = _REACH * (np.eye(size)[first] + np.eye(size)[second])
    for _ in range(_NEWTON_STEPS):
        values = log_density(place + np.vstack([steps, -steps, np.zeros(size)]) @ axes)
        up, down, height = *np.split(values[:-1], 2), float(values[-1])
        bends = np.zeros((size, size))
        bends[first, second] = bends[second, first] = (2 * height - up - down) / _REACH**2
        own = np.diag(bends) / 4
        curvatures, turn = np.linalg.eigh((bends - own - own[:, None]) / 2)
        # Along a ridge or a saddle, the axes grow a few times at each step, but never past the prior's spread.
        widening = np.maximum(np.abs(curvatures), 0.1) ** -0.5
        widening = np.minimum(widening, 1 / np.linalg.norm(turn.T @ axes, axis=1))
        slopes = widening * ((up - down)[first == second] / (4 * _REACH) @ turn)
        axes = widening[:, None] * turn.T @ axes
        tried = place + np.outer([0, 0.03, 0.1, 0.3, 0.6, 1], slopes @ axes)
        place = tried[(values := log_density(tried)).argmax()]
        if values.max() - values[0] < 0.3 and widening.max() < 2:
            break
    return place, axes, float(values.max())


@dataclass(frozen=True, eq=False)
class Labelled:
    """It draws one labelling, and its density is the mean over them all. The posterior cannot tell the difference."""

    shape: Shape
    students: StudentMixture

    @classmethod
    def at(cls, target: Mixture, optima: Floats) -> Self:
        modes, axes, heights = map(np.array, zip(*(_laplace(target, own) for own in optima), strict=True))
        return cls(
            target.shape, StudentMixture.of_modes(modes, np.linalg.inv(axes.swapaxes(1, 2) @ axes), heights)
        )

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        return _uncharted(self.shape, self.students.draw(size, rng))

    def _versions(self, points: Floats) -> tuple[Floats, Floats]:
        """The points' places under each labelling, and the log density of each."""
        places = _charted(self.shape, versions := np.vstack(self.shape.labellings(points)))
        each = self.students.log_density(places) + _log_stretch(self.shape, versions)
        return places.reshape(-1, *points.shape), each.reshape(-1, len(points))

    def log_density(self, points: Floats) -> Floats:
        return log_sum_exp(each := self._versions(points)[1], 0) - math.log(len(each))

    def refitted(self, points: Floats, weights: Floats) -> Self:
        places, each = self._versions(points)
        return replace(
            self, students=self.students.refitted(places[each.argmax(0), np.arange(len(points))], weights)
        )
