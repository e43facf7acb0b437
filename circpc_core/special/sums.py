"""Sums of exponentials."""

import numpy as np

from circpc_core.angles import Floats


def log_sum_exp(values: Floats, axis: int = -1) -> Floats:
    """As SciPy's, whose generality costs more than the sum itself at the sizes used here."""
    top = np.maximum(values.max(axis, keepdims=True), -1e300)
    shifted = values - top
    with np.errstate(divide="ignore"):
        return np.log(np.exp(shifted, out=shifted).sum(axis)) + top.squeeze(axis)
