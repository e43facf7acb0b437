"""The data that stan/functions/recording.stan takes."""

from typing import Any

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.likelihood import Likelihood
from circpc_core.special.legendre import unit_rule


def _bins(likelihood: Likelihood, offsets: Floats) -> Floats:
    return np.column_stack([column for grid in likelihood.recorded.bins(offsets) for column in grid])


def recording_inputs(likelihood: Likelihood, offsets: Floats) -> dict[str, Any]:
    """What `recorded_log_density` needs to give `likelihood.log_p` at these offsets."""
    bins, shares = _bins(likelihood, offsets), likelihood.recorded.shares
    centres, widths, log_masses = likelihood.recorded.arcs
    return {
        "K": len(offsets),
        "grids": bins.shape[1] // 3,
        "bins": bins,
        "A": len(centres),
        "S": len(shares),
        "arcs": np.column_stack([centres, widths, log_masses.T]),
        "shares": shares,
        "short_rule": unit_rule(5),
        "long_rule": unit_rule(14),
    }


def outcome_inputs(likelihood: Likelihood) -> dict[str, Any]:
    """The values over which a β-loss sums. A plain recording needs none."""
    is_needed = likelihood.beta != 1 and not likelihood.recording.is_plain
    values, masses = likelihood.recorded.outcomes if is_needed else np.empty((2, 0))
    return {"O": len(values), "outcomes": _bins(likelihood, values), "outcome_weights": masses}
