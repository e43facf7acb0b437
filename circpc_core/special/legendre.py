"""Gauss–Legendre quadrature on [0, 1]."""

from functools import cache

import numpy as np

from circpc_core.angles import Floats


@cache
def unit_rule(order: int) -> Floats:
    """A row for each node: its place and its weight."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return np.column_stack([(nodes + 1) / 2, weights / 2])
