"""The area under both of two smooth curves."""

import math

import numpy as np
from scipy.special import expit

from circpc_core.analysis.outline import Outline
from circpc_core.analysis.outline_peaks import cell_widths
from circpc_core.angles import TAU, Floats
from circpc_core.data.options import NONE
from circpc_core.data.subject_means import subject_means

# The prior odds that two curves are one. At these, a 90% interval reaches 1 if the evidence favours that.
_ODDS_OF_ONE = 1 / 19
# Subjects whose own mean resultant length is above this have one peak each, wherever they point.
_ONE_PEAK = 0.7


def of_rows(outline: Outline) -> Outline:
    """The curve with its subjects set aside, if each spans the circle as a camera's records do. Otherwise itself."""
    sample = outline.inputs.sample
    if sample.subjects is None or outline.problem or outline.posterior.model.loss == outline.model.loss:
        return outline
    if (key := ("of rows", outline.model, outline.inputs.settings)) not in sample.curves:
        subjects, rows = (
            subject_means(sample),
            Outline(outline.inputs._replace(sample=sample.with_subject(NONE))),
        )
        is_broad = subjects.deficits.sum() > (1 - _ONE_PEAK) * (subjects.sizes - 1).clip(0).sum()
        sample.curves[key] = rows if is_broad and not rows.problem else None
    return sample.curves[key] or outline


def curve_draws(outline: Outline, grid: Floats) -> Floats:
    """Densities on sorted angles that go once round.

    The rate for a few subjects flattens a curve as well as widening it, so the draws are moved back to the rows'.
    """
    draws = outline.density_draws(grid) + 1e-300
    if (rows := of_rows(outline)) is not outline:
        draws *= np.exp(np.log(rows.density_draws(grid) + 1e-300).mean(0) - np.log(draws).mean(0))
    return draws / (draws @ cell_widths(grid))[:, None]


def joint_grid(*outlines: Outline, thinning: int = 3) -> Floats:
    """Sorted angles that go once round, and resolve each curve."""
    return np.unique(np.concatenate([own.grid for own in outlines]) % TAU)[::thinning]


def overlap_draws(first: Outline, second: Outline, log_bayes_factor: float) -> Floats:
    """From 0 to 1, given the evidence that the two differ.

    Two noisy curves cross where the true ones coincide, which makes the plain overlap too low near 1. That noise
    cancels if another draw says which curve is the higher. Curves that are far apart need no such help, since
    smoothing already fills their troughs, so the correction fades with the square of the overlap.
    """
    grid = joint_grid(first, second)
    ours, theirs = (curve_draws(own, grid) * cell_widths(grid) for own in (first, second))
    # Both were drawn with one seed, so the second's are taken in another order.
    gaps = ours - theirs[::-1]
    plain = 1 - np.abs(gaps).sum(1) / 2
    crossed = 1 - (gaps * np.sign(np.roll(gaps, 1, 0))).sum(1) / 2
    draws = np.clip(plain + min(crossed.mean(), 1) ** 2 * (crossed - plain), 0, 1)
    draws[: round(len(draws) * expit(math.log(_ODDS_OF_ONE) - log_bayes_factor))] = 1
    return draws
