"""What the quick engine draws a mixture's points from: Student t densities at its optima, under every labelling.

They lie in a chart where each peak is a point of the plane, at its direction and at the radius √log(1 + κ). So there is
no seam, and a peak too weak to have a direction is near the origin.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_expit

from circpc_core.angles import Floats, floats
from circpc_core.engines.importance.proposal import StudentMixture
from circpc_core.engines.mixture.target import Mixture
from circpc_core.model.shapes import Shape
from circpc_core.special.sums import log_sum_exp

_NEWTON_STEPS = 8
# Finite differences reach this many SDs from a mode.
_REACH = 0.3
# A weak peak leaves the prior's exponential tails, so these stay heavy whatever the dimension.
_FREEDOM = 5.0
_NEW_PARTS, _MOST_PARTS = 2, 16
# Surveys go on, between these numbers of them, until this share of one's points count.
_FEWEST_SURVEYS, _MOST_SURVEYS, _ENOUGH = 4, 9, 0.2
_SURVEYED = 1500
# Over the dimension: how much wider than the proposal a survey draws, and how far it tempers the posterior.
_WIDER, _FLATTER = 2.5, 1.5
# At each refit, what was seen before keeps this share of its weight.
_KEPT = 0.7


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


def _joined(old: StudentMixture, centres: Floats, factors: Floats, share: float) -> StudentMixture:
    shares = np.append(old.shares, np.full(len(centres), share))
    parts = np.vstack([old.centres, centres]), np.vstack([old.factors, factors])
    return StudentMixture(shares / shares.sum(), *parts, old.freedom)


def _spares(target: Mixture, mode: Floats, axes: Floats, rng: np.random.Generator) -> list[Floats]:
    """Clouds of places where the lightest peak is not needed: it holds next to nothing, or shares another's angles."""
    shape, size = target.shape, 200
    mu, z, weight = shape.unpacked(_uncharted(shape, mode + rng.standard_normal((size, len(mode))) @ axes))
    spare, *others = np.argsort(weight.mean(0)[: shape.peaks])
    heir = max(others, key=lambda peak: np.cos(mu[:, peak] - mu[:, spare]).mean())
    weight[:, heir] += weight[:, spare]
    weight[:, spare] = rng.exponential(
        2 / (2 + target.likelihood.eta * target.likelihood.sample.n) ** 0.75, size
    )
    mu[:, spare], z[:, spare] = rng.uniform(-math.pi, math.pi, size), rng.normal(1, 2, size)
    clouds = [shape.packed(mu, z, weight)]
    for peak in others:
        own, cut = weight.copy(), rng.beta(2, 5, size)
        own[:, spare], own[:, peak] = cut * own[:, peak], (1 - cut) * own[:, peak]
        mu[:, spare] = mu[:, peak] + rng.normal(0, 0.5, size) * np.exp(-np.maximum(z[:, peak], 0) / 2)
        z[:, spare] = z[:, peak] + rng.normal(0, 0.6, size)
        clouds.append(shape.packed(mu, z, own))
    return [_charted(shape, cloud) for cloud in clouds]


@dataclass(frozen=True, eq=False)
class Labelled:
    """It draws one labelling, and its density is the mean over them all. The posterior cannot tell the difference."""

    shape: Shape
    students: StudentMixture
    # The places that it was last fitted to, and how many independent draws each is worth.
    seen: Floats
    worth: Floats

    @classmethod
    def at(cls, target: Mixture, optima: Floats, rng: np.random.Generator) -> Self:
        modes, axes, heights = map(np.array, zip(*(_laplace(target, own) for own in optima), strict=True))
        students = StudentMixture.of_modes(modes, np.linalg.inv(axes.swapaxes(1, 2) @ axes), heights)
        if target.shape.directions > 1:
            clouds = _spares(target, modes[0], axes[0], rng)
            factors = floats(np.linalg.cholesky([np.cov(own.T) for own in clouds]))
            students = _joined(students, np.mean(clouds, 1), factors, 0.15)
        return cls(target.shape, replace(students, freedom=_FREEDOM), modes[:0], heights[:0])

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
        """With new parts where the weights show that it falls short, and then all parts moved."""
        order = np.argsort(-weights)
        # No few points may decide the fit, and the many that weigh next to nothing need not slow it.
        weights = np.minimum(weights[order] / max(weights[order[10]], 1e-300), 1)
        weights = weights[: np.searchsorted(np.cumsum(weights), 0.98 * weights.sum()) + 10]
        (places, each), old = self._versions(points[order[: len(weights)]]), self.students
        places = places[each.argmax(0), np.arange(len(weights))]
        new = places[: min(_NEW_PARTS, _MOST_PARTS - len(old.shares))]
        nearest = np.linalg.norm(new[:, None] - old.centres, axis=2).argmin(1)
        students = _joined(old, new, old.factors[nearest], 0.05)
        seen = np.vstack([self.seen, places])
        worth = np.append(_KEPT * self.worth, weights * weights.sum() / (weights @ weights))
        for _ in range(2):
            students = students.refitted(seen, worth / worth.sum())
        return replace(self, students=students, seen=seen, worth=worth)

    def explored(self, target: Mixture, rng: np.random.Generator) -> Self:
        """Refitted to draws that reach well past it. Pareto k cannot see a shoulder that no draw has visited."""
        found, size = self, self.seen.shape[1]
        for survey in range(1, _MOST_SURVEYS + 1):
            own = found.students
            wide = replace(
                self, students=replace(own, factors=(1 + _WIDER / size) * own.factors, freedom=3.0)
            )
            points = wide.draw(_SURVEYED, rng)
            ratios = (1 - _FLATTER / max(size, 5)) * target.log_joint(points) - wide.log_density(points)
            found = found.refitted(points, weights := np.exp(ratios - log_sum_exp(ratios)))
            if survey >= _FEWEST_SURVEYS and 1 / (weights @ weights) > _ENOUGH * _SURVEYED:
                break
        return found
