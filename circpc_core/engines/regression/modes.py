"""Finding a regression's modes. The link has false ones at steep slopes, so the climb starts from several places."""

import math

import numpy as np

from circpc_core.angles import Floats, floats, wrap
from circpc_core.data.dependence import Codes, centred, coded, count_of
from circpc_core.engines.regression.likelihood import MU, W, Z, summing
from circpc_core.engines.regression.target import Target
from circpc_core.model.design import OFFSET, SLOPE

_SCREENED_ROWS, _RUN = 600, 6
_STEEPNESS = np.geomspace(0.08, 12, 11)
_A_GROUPING = 3
_MOST_STEPS = 200
# A mode this many nats below the best holds no mass.
_REMOTE = 15.0


def _candidates(columns: Floats, unit: np.ndarray, codes: Codes) -> Floats:
    """Slopes of every steepness, along the ways in which the angles vary most within groups, and some others."""
    size, ways = columns.shape[1], np.ones((1, 1))
    if size > 1:
        turned = unit * np.exp(-1j * np.angle(summing(codes, unit).sum(1)))[codes]
        parts = centred(floats([turned.real, turned.imag]), codes).T
        leading = np.linalg.svd(np.linalg.lstsq(columns, parts, rcond=1e-3)[0], full_matrices=False)[0].T
        others = np.random.default_rng(count_of(codes)).normal(size=(min(3 * size, 12), size))
        ways = np.vstack([leading, leading[0] + 0.6 * others / math.sqrt(size), np.eye(size)[:8], others])
    ways = ways / np.maximum((columns @ ways.T).std(0), 0.1)[:, None]
    return np.vstack([sign * own * ways for own in _STEEPNESS for sign in (1, -1)])


def _slope_starts(target: Target, places: np.ndarray) -> Floats:
    """No slopes, and those that best line up the angles: all together, level by level, and subject by subject."""
    likelihood, layout = target.likelihood, target.likelihood.layout
    order = np.lexsort([layout.pattern_of, likelihood.unit_of])
    order = order[likelihood.weights[order] > 0]
    # Short runs keep several rows of a subject together.
    rows = order[np.arange(len(order)) // _RUN % math.ceil(len(order) / _SCREENED_ROWS) == 0]
    columns = layout.slopes[rows][:, np.isin(layout.places[SLOPE], places)]
    unit, patterns, units = (
        np.exp(1j * likelihood.density.offsets[rows]),
        layout.pattern_of,
        likelihood.unit_of,
    )
    groupings = [coded(own[rows]) for own in (0 * units, patterns, units, units * len(patterns) + patterns)]
    chosen, links = [np.zeros(len(places))], [np.ones(len(rows))]
    for codes in {count_of(own): own for own in groupings}.values():
        slopes = _candidates(columns, unit, codes)
        link = 2 / (1 + 1j * (columns @ slopes.T)) - 1
        fits = np.abs(summing(codes, likelihood.weights[rows] * unit) @ link).sum(0)
        for _ in range(_A_GROUPING + (len(places) > 1)):
            best = int(fits.argmax())
            fits[np.abs(link[:, best].conj() @ link) > 0.85 * len(rows)] = 0
            if np.abs(np.array(links) @ link[:, best].conj()).max() < 0.97 * len(rows):
                chosen, links = [*chosen, slopes[best]], [*links, link[:, best]]
    return floats(chosen)


def _log_concentration(shortfall: Floats) -> Floats:
    shortfall = np.clip(shortfall, 1e-9, 0.9)
    return np.log((1 - shortfall) * (2 - (1 - shortfall) ** 2) / (shortfall * (2 - shortfall)))


def starts(target: Target) -> Floats:
    """For each of a few sets of slopes, the circular means and resultants of what they leave."""
    likelihood, layout, weights = target.likelihood, target.likelihood.layout, target.likelihood.weights
    places = np.intersect1d(layout.places[SLOPE], target.free)
    slopes = _slope_starts(target, places) if len(places) and weights.any() else np.zeros((1, len(places)))
    points = target.whole(np.zeros((len(slopes), len(target.free))))
    points[:, places] = slopes
    unit = np.exp(1j * likelihood.residuals(points)[0])
    left = summing(layout.pattern_of, weights) @ unit
    members = {MU: np.ones(len(left), bool)} | dict(
        zip(layout.places[OFFSET], layout.patterns.T > 0, strict=True)
    )
    # Each level is first set against the rows at the reference, which opposed levels cannot cancel.
    points[:, MU] = np.angle(left[layout.patterns.sum(1).argmin()])
    for place in [own for own in [*layout.places[OFFSET], MU] if own in target.free] * 3:
        points[:, place] += np.angle(members[place] @ (left * np.exp(-1j * layout.turns(points))))
    sums = summing(likelihood.unit_of, weights) @ (
        unit * np.exp(-1j * layout.turns(points))[layout.pattern_of]
    )
    points[:, Z] = _log_concentration(1 - np.abs(sums).sum(0) / (weights.sum() + 1e-300))
    points[:, W] = np.minimum(_log_concentration(1 - np.abs(np.exp(1j * np.angle(sums)).mean(0))), 12)
    points[:, MU] = wrap(points[:, MU])
    return points[:, target.free]


def _softness(target: Target) -> Floats:
    return 0.5 / np.sqrt(target.design.rates**2 + target.likelihood.weights.sum())


def spreads(target: Target, points: Floats) -> Floats:
    """The inverse curvature at each point, made positive."""
    size = points.shape[1]
    nudged = (points[:, None] + 1e-5 * np.eye(size + 1, size)).reshape(-1, size)
    slopes = target.with_gradient(nudged, _softness(target))[1].reshape(len(points), size + 1, size)
    curvatures = (slopes[:, -1:] - slopes[:, :-1]) / 1e-5
    values, axes = np.linalg.eigh((curvatures + curvatures.mT) / 2)
    return (axes / (np.abs(values)[:, None] + 0.3)) @ axes.mT


def climbed(target: Target, points: Floats, inverses: Floats) -> tuple[Floats, Floats]:
    """BFGS from every point at once, given guesses at their inverse curvatures: the summits, and their heights."""
    points, inverses, softness, strides = (
        points.copy(),
        inverses.copy(),
        _softness(target),
        np.ones(len(points)),
    )
    heights, slopes = target.with_gradient(points, softness)
    for _ in range(_MOST_STEPS):
        steps = strides[:, None] * (inverses @ slopes[..., None])[..., 0]
        promise = np.vecdot(steps, slopes)
        # A climb that is far behind, and gaining slowly, is given up.
        on = np.flatnonzero(promise > np.maximum(0.01, (heights.max() - heights - _REMOTE) / 100))
        if not len(on):
            break
        step = steps[on] / np.maximum(np.abs(steps[on]).max(1, keepdims=True) / 1.5, 1)
        new, new_slopes = target.with_gradient(points[on] + step, softness)
        change, is_higher = slopes[on] - new_slopes, new > heights[on]
        bend = np.vecdot(step, change)
        scale = np.divide(1, bend, out=0 * bend, where=is_higher & (bend > 1e-8))[:, None, None]
        keep = np.eye(step.shape[1]) - scale * step[:, :, None] * change[:, None]
        inverses[on] = keep @ inverses[on] @ keep.mT + scale * step[:, :, None] * step[:, None]
        strides[on] = np.where(is_higher, np.minimum(4 * strides[on], 1), strides[on] / 4)
        moved = on[is_higher]
        points[moved] += step[is_higher]
        heights[moved], slopes[moved] = new[is_higher], new_slopes[is_higher]
    return points, heights


def summits(target: Target, points: Floats) -> tuple[Floats, Floats]:
    """The different modes above these points that may hold mass, best first, with their inverse curvatures."""
    points, heights = climbed(target, points, spreads(target, points))
    order = np.argsort(-heights)[: max(1, np.count_nonzero(heights > heights.max() - _REMOTE))]
    modes, inverses = list[Floats](), list[Floats]()
    for point in points[order]:
        gaps = (target.turned(point - own) for own in modes)
        if all(gap @ np.linalg.solve(own, gap) > 2 for gap, own in zip(gaps, inverses, strict=True)):
            modes.append(point)
            inverses.append(spreads(target, point[None])[0])
    return floats(modes), floats(inverses)
