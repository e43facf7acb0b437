"""The learning rate that makes a model's posterior as wide as its scores' dependence calls for."""

import math

import numpy as np
from scipy.optimize import minimize

from circpc_core.angles import Floats, wrap
from circpc_core.data.dependence import turns_within
from circpc_core.data.sample import Sample
from circpc_core.model.model import Model

_QUANTILES, _NODES = 200, 4001
_STARTS, _POLISHED = 300, 3


def _pilot(model: Model, turns: Floats, resolution: float) -> Floats:
    """Roughly the likeliest point. Only the scores' shape matters, so bins and priors are left out."""
    seen = np.quantile(turns, (np.arange(size := min(len(turns), _QUANTILES)) + 0.5) / size, method="hazen")
    shape, few = model.shape, min(max(3, size // 20), size - 1)
    # No peak may close in on a few tied angles.
    narrowest = max(float((seen[few:] - seen[: size - few]).min()), resolution / 2, 1e-3 * np.ptp(seen), 1e-9)
    sharpest = max(2.0, -math.log(narrowest) / model.family.sharpening) if model.family.sharpening else 4.0
    bounds = [(-4.0, 4.0)] * (shape.components - 1) + [(-3.0, sharpest)] * shape.peaks
    rng = np.random.default_rng(0)
    low, high = np.transpose(bounds)
    starts = np.hstack(
        [rng.uniform(low, high, (_STARTS, len(low))), rng.choice(seen, (_STARTS, shape.directions))]
    )

    def misfit(points: Floats) -> Floats:
        return -model.draws(np.atleast_2d(points), model.family.z_limit).log_density(seen, 0.0).mean(1)

    best = starts[np.argsort(misfit(starts))[: _POLISHED if shape.is_mixture else 1]]
    limits = bounds + [(-2 * math.pi, 2 * math.pi)] * shape.directions
    runs = (minimize(lambda point: misfit(point)[0], own, method="L-BFGS-B", bounds=limits) for own in best)
    return min(runs, key=lambda run: run.fun).x


def _scores(model: Model, sample: Sample) -> Floats:
    """The slope of each row's log density in each parameter, about each subject's own direction if it has one."""
    turns = wrap(turns_within(sample.angles, sample.cells if model.between else None, sample.weights))
    point = _pilot(model, turns, sample.resolution)
    nodes = np.unique(turns if len(turns) <= _NODES else np.quantile(turns, np.linspace(0, 1, _NODES)))
    steps = 1e-5 * np.eye(len(point))
    above, below = (
        model.draws(point + sign * steps, model.family.z_limit).log_density(nodes, 0.0) for sign in (1, -1)
    )
    return np.array([np.interp(turns, nodes, slope) for slope in above - below])


def design_rate(model: Model, sample: Sample) -> float:
    """What the rows are worth to this model, as a share of their number. A level for subjects spares it those."""
    has_level = bool(model.between) or not model.parameters
    if not sample.is_series and (has_level or sample.subjects is None):
        return 1.0
    if not model.parameters or (model.family.is_conjugate and not model.shape.is_mixture):
        return sample.serial_rate if has_level else sample.effective_rate
    if (key := (model.name, has_level)) not in sample.rates:
        sample.rates[key] = sample.rate_of(_scores(model, sample), has_level)
    return sample.rates[key]
