"""The learning rate that makes a model's posterior as wide as its scores' dependence calls for."""

import math
from contextlib import suppress

import numpy as np
from scipy.optimize import minimize

from circpc_core.angles import Floats, wrap
from circpc_core.data.dependence import turns_within, von_mises_scores
from circpc_core.data.sample import Sample
from circpc_core.engines.curve.warp import basis_for
from circpc_core.engines.mixture.optima import bounded
from circpc_core.engines.regression.dependence import regression_rate
from circpc_core.errors import InputError
from circpc_core.model.model import Model
from circpc_core.model.shapes import CURVE, ONE_MODE
from circpc_core.priors.pc import pc_prior

_QUANTILES, _NODES = 200, 4001
_MOST_HARMONICS = 6


def _one_mode(model: Model, turns: Floats, resolution: float) -> Floats:
    """Roughly the likeliest point. Only the scores' shape matters, so bins and priors are left out."""
    seen = np.quantile(turns, (np.arange(size := min(len(turns), _QUANTILES)) + 0.5) / size, method="hazen")
    few = min(max(3, size // 20), size - 1)
    # No peak may close in on a few tied angles.
    narrowest = max(float((seen[few:] - seen[: size - few]).min()), resolution / 2, 1e-3 * np.ptp(seen), 1e-9)
    sharpest = max(2.0, -math.log(narrowest) / model.family.sharpening) if model.family.sharpening else 4.0
    rng = np.random.default_rng(0)
    starts = np.column_stack([rng.uniform(-3, sharpest, 300), rng.choice(seen, 300)])

    def misfit(points: Floats) -> Floats:
        return -model.draws(np.atleast_2d(points), model.family.z_limit).log_density(seen, 0.0).mean(1)

    limits = [(-3, sharpest), (-2 * math.pi, 2 * math.pi)]
    return minimize(
        lambda own: misfit(own)[0], starts[misfit(starts).argmin()], method="L-BFGS-B", bounds=limits
    ).x


def _curve_scores(sample: Sample) -> Floats:
    """Its scores are its functions. The worst of all 48 would be worst by chance, and most of them barely count.

    So these are the von Mises part's, the lowest harmonic's, and those of the strongest above that.
    """
    offsets, basis = wrap(sample.angles - sample.centre), basis_for(sample, 1.0)
    nodes, weights = sample.distinct
    orders = np.arange(1 if basis.lumps else 2, _MOST_HARMONICS + 1)
    some = slice(None, None, len(nodes) // _NODES + 1)
    moments = np.exp(1j * np.outer(orders, basis.warp(nodes[some]))) @ weights[some]
    kept, warped = [0, 1 + int(np.abs(moments[1:]).argmax())], basis.warp(offsets)
    turns = [offsets, *(orders[own] * warped - np.angle(moments[own]) for own in kept)]
    return np.vstack([von_mises_scores(own) for own in turns])


def _scores(model: Model, sample: Sample) -> Floats:
    """The slope of each row's log density in each parameter, about each subject's own direction if it has one."""
    if model.shape == CURVE:
        return _curve_scores(sample)
    turns = wrap(turns_within(sample.angles, sample.cells if model.between else None, sample.weights))
    if model.shape.is_mixture:
        # The usual prior, so that the rate does not move with the user's.
        target, optima = bounded(sample, Model(pc_prior(), model.shape), 0.0, np.random.default_rng(0))
        point, limit = optima[0], target.z_limit
    else:
        point, limit = _one_mode(model, turns, sample.resolution), model.family.z_limit
    nodes = np.unique(turns if len(turns) <= _NODES else np.quantile(turns, np.linspace(0, 1, _NODES)))
    steps = 1e-5 * np.eye(len(point))
    above, below = (model.draws(point + sign * steps, limit).log_density(nodes, 0.0) for sign in (1, -1))
    return np.array([np.interp(turns, nodes, slope) for slope in above - below])


def design_rate(model: Model, sample: Sample) -> float:
    """What the rows are worth to this model, as a share of their number. A level for subjects spares it those."""
    has_level = bool(model.between) or not model.parameters
    if not sample.is_series and (has_level or sample.subjects is None):
        return 1.0
    if model.terms:
        return regression_rate(model, sample)
    if not model.parameters or (model.family.is_conjugate and model.shape == ONE_MODE):
        return sample.serial_rate if has_level else sample.effective_rate
    if (key := (model.name, has_level)) not in sample.rates:
        # Too few angles for a mixture are refused where it is fitted, so that other groups can go ahead.
        with suppress(InputError):
            sample.rates[key] = sample.rate_of(_scores(model, sample), has_level)
    return sample.rates.get(key, 1.0)
