"""Whether a doubt about the design is worth a question."""

import math

import numpy as np
from scipy.special import i0e, logsumexp

from circpc_core.data.sample import Sample

# The default prior's median. Its shape matters little to whether a Bayes factor passes 3.
_TYPICAL_KAPPA = 1.16
_KAPPAS = np.geomspace(1e-4, 1e4, 400)
_MOST_GROUPS = 30


def _log_bayes_factor(size: float, length: float) -> float:
    """Roughly, for a direction against none, from this many angles with this mean resultant length."""
    kappa, ratio = _KAPPAS, _KAPPAS / _TYPICAL_KAPPA
    log_masses = np.log(ratio / (1 + ratio) ** 2)
    gains = np.log(i0e(kappa * size * length)) - size * (np.log(i0e(kappa)) + kappa * (1 - length))
    return float(logsumexp(gains + log_masses) - logsumexp(log_masses))


def verdicts(sample: Sample) -> list[bool]:
    """Whether there is a direction, in the whole or in each group, and whether the groups differ."""
    is_grouped = sample.groups is not None and 1 < len(sample.groups.categories) <= _MOST_GROUPS
    parts = [sample.group(label) for label in sample.group_rows] if is_grouped else [sample]
    sizes = np.array([part.n * part.effective_rate for part in parts])
    lengths = np.array([part.mean_resultant_length for part in parts])
    each = list(map(_log_bayes_factor, sizes, lengths))
    pooled = abs(sizes * lengths @ np.exp(1j * np.array([part.centre for part in parts]))) / sizes.sum()
    differ = sum(each) - _log_bayes_factor(sizes.sum(), pooled)
    return [own > math.log(3) for own in (*each, differ)]
