"""How far from the mean nine in ten observations fall: what a model says, held against a count."""

import math

import numpy as np

from circpc_core.analysis.words import noun
from circpc_core.angles import TAU, Floats, wrap
from circpc_core.data.dependence import turns_within
from circpc_core.engines.posterior import Posterior
from circpc_core.priors.implications import shown_value
from circpc_core.priors.scales import Arc

_SHARE = 0.9
# Fewer angles than this have no nine in ten.
_FEWEST = 5


def _distances(posterior: Posterior, mean: float) -> tuple[Floats, Floats]:
    """From the mean direction, or from each subject's own, with their weights under an even exposure."""
    sample, codes = posterior.sample.levelled, posterior.sample.subject_codes
    if codes is None or not posterior.model.between:
        return np.abs(wrap(sample.distinct[0] + sample.centre - mean)), sample.distinct[1]
    sizes = np.bincount(codes, posterior.sample.repeats)[codes]
    turns = np.abs(wrap(turns_within(sample.angles, codes, sample.weights)))[sizes > 1]
    # A subject's few angles lie nearer to their own mean than to its true direction.
    return turns * np.sqrt(1 + 1 / (sizes[sizes > 1] - 1)), sample.weights[sizes > 1]


def reach(posterior: Posterior, concentration: float, mean: float) -> str:
    """What follows "κ is about 3", with no last full stop."""
    family, sample, is_within = posterior.model.family, posterior.sample, bool(posterior.model.between)
    half = math.radians(shown_value(Arc(_SHARE), family, family.coordinate(concentration))) / 2
    distances, weights = _distances(posterior, mean)
    if (n := float(weights.sum())) < _FEWEST:
        return ""
    blur = max([sample.resolution, *(float(grid.widths.max()) for grid in sample.recording.grids)]) / 2
    least, seen, most = (float(weights[distances <= half + side].sum()) for side in (-blur, 0, blur))
    needed = float(np.quantile(distances, _SHARE, weights=weights, method="inverted_cdf"))
    slack = np.clip(2 * math.sqrt(_SHARE * (1 - _SHARE) / (n * posterior.likelihood.eta)), 0.02, 0.1) + 1e-9
    is_wide, width = half > 0.375 * TAU, sample.convention.format_width
    about = f"{'its own' if is_within else 'the'} mean {noun(sample.convention)}"
    subject = f"nine in ten {'of its ' * is_within}observations"
    effort = ", with even effort," * bool(sample.recording.exposure)
    if least / n - slack <= _SHARE <= most / n + slack and not (is_wide and needed + blur < TAU / 4):
        if is_wide:
            return f", so{effort} the observations spread round most of the circle"
        return f", so{effort} {subject} fall within {width(half)} of {about}"
    if effort:
        return ""
    is_count = not (is_within or sample.weighted_by)
    found = f"{seen:,.0f} of the {n:,.0f}" if is_count else f"{seen / n:.0%}"
    return (
        f". That would put {subject} within {width(half)} of {about}, but {found} are there, "
        f"and nine in ten are within {width(max(needed, blur))}"
    )
